"""HTML from templates. They autoescape, fail on an undefined name, and read no file that they were not given."""

import base64
import io
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, DictLoader, Environment, FileSystemLoader, StrictUndefined, TemplateError

from evreport.document import chart
from evreport.document import format as fmt
from evreport.document.blocks import Document, Table
from evreport.errors import InputError
from evreport.render import svg
from evreport.settings.report import ReportSettings
from evreport.version import VERSION

_IMAGE_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".svg": "image/svg+xml"}
LARGEST_LOGO = 5_000_000


@cache
def _environment(sections: tuple[str, ...] = ()) -> Environment:
    # Jinja2 needs each block's name in a template's source, so that a user's template can replace it.
    blocks = "".join(f"{{% block {name} %}}{{{{ write(sections[{name!r}]) }}}}{{% endblock %}}" for name in sections)
    page = f'{{% extends "base.html" %}}{{% block content %}}{blocks}{{% endblock %}}'
    environment = Environment(
        loader=ChoiceLoader([DictLoader({"review.html": page}), FileSystemLoader(str(files("evreport.templates")))]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(fmt=fmt, svg=svg, palette=chart, version=VERSION, dense_size=_dense_size)
    environment.tests["kind"] = lambda block, name: type(block).__name__ == name
    environment.tests["unbroken"] = lambda cell: any(len(word) > 14 for word in cell.split())
    return environment


def _dense_size(table: Table) -> float:
    """The type shrinks as the counts grow, so that every column fits the 57 rem of a portrait page in any font."""
    widths = (max(len(str(cell)) for cell in (key, *(row[key] for row in table.rows))) for key in table.headings)
    return round(min(0.85, 57 / sum(0.64 * width + 0.5 for width in widths)), 3)


def render_fragment(template: str, look: ReportSettings, **context: Any) -> str:
    """A mail's body, or a result in a notebook."""
    return _environment().get_template(template).render(context, look=look)


def render_page(document: Document, look: ReportSettings, template: Path | None = None, **context: Any) -> str:
    """The page, which also becomes the PDF. `context` is for a user's own `template`."""
    environment = _environment(tuple(document.sections))
    macros: Any = environment.get_template("blocks.html").make_module({"look": look})
    context |= vars(document) | {"look": look, "logo": look.logo and _data_url(look.logo), "write": macros.write}
    if template is None:
        return environment.get_template("review.html").render(context)
    try:
        return environment.from_string(_read(template, "template").decode("utf-8-sig")).render(context)
    except (TemplateError, UnicodeDecodeError, TypeError, ArithmeticError) as error:
        line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
        raise InputError(f"{template}{line}: {type(error).__name__}: {error}. Correct the template.") from error


def _read(path: Path, role: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the {role} {path}: {error.strerror}. Check its path.") from None


def _data_url(logo: Path) -> str:
    from xml.etree import ElementTree

    from PIL import Image

    kind, image = _IMAGE_TYPES.get(logo.suffix.lower()), _read(logo, "logo")
    if kind is None or len(image) > LARGEST_LOGO:
        raise InputError(f"The logo {logo} must be a .png, .jpg or .svg file under {LARGEST_LOGO // 10**6} MB.")
    try:
        # WeasyPrint would leave out a broken image without a word.
        ElementTree.fromstring(image) if kind == "image/svg+xml" else Image.open(io.BytesIO(image)).load()
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise InputError(f"The logo {logo} is not a readable {logo.suffix} image. Export it again.") from None
    return f"data:{kind};base64,{base64.b64encode(image).decode()}"
