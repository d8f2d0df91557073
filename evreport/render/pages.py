"""HTML from templates. They autoescape, fail on an undefined name, and read no file that they were not given."""

import base64
import io
import math
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, TemplateError

from evreport.errors import InputError
from evreport.render import chart, svg
from evreport.render import format as fmt
from evreport.settings.report import ReportSettings
from evreport.version import VERSION

_IMAGE_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".svg": "image/svg+xml"}
LARGEST_LOGO = 5_000_000


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(str(files("evreport.templates"))),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(fmt=fmt, svg=svg, palette=chart, version=VERSION)
    environment.tests["nan"] = math.isnan
    return environment


def render_html(template: str | Path, look: ReportSettings, /, **context: Any) -> str:
    """Fill one of our templates, by name, or a user's own, by path."""
    context |= {"look": look, "logo": look.logo and _data_url(look.logo)}
    if isinstance(template, str):
        return _environment().get_template(template).render(context)
    try:
        return _environment().from_string(_read(template, "template").decode("utf-8-sig")).render(context)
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
