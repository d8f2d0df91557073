"""Write the settings page and the types of the keyword arguments. A test fails when either is out of date."""

import json
from datetime import date
from pathlib import Path
from typing import Annotated, Literal, get_args, get_origin

from evreport.settings import NOT_FOR_PARITY, OPTION_SECTIONS, OPTIONS, Settings
from evreport.settings.base import Number, Section, tables_of

ROOT = Path(__file__).resolve().parents[1]
INTRODUCTION = """# Settings

One set of names serves `review.toml`, the command line and Python. A key of {tables}, and `title`, is also
an option (`cost_fn` is `--cost-fn`) and an argument of `ev.review`. Options override the file:

```sh
evreport report review.toml --threshold 0.3 --paper Letter -o what-if.pdf
```

Paths in the file are relative to it. An unknown key is an error. `evreport init SOURCE` proposes a file.

| Exit code | Meaning |
| --- | --- |
| 0 | Done |
| 1 | A check failed: parity differs, or `--fail-on` was reached |
| 2 | Bad input or settings: one message on standard error |
| 3 | Something outside failed: R, the mail server, a database, the disk |
"""


def table(section, path=()):
    keys = tables_of(section)
    yield f"\n## [{'.'.join(path)}]\n" if path else "\n## Top level\n"
    yield "| Key | Meaning | Default |\n| --- | --- | --- |"
    for name, field in section.model_fields.items():
        if keys[field.alias or name] is None:
            meaning, _, stated = field.description.partition(" (default: ")
            has_default = not field.is_required() and field.default not in (None, (), "")
            default = (
                f"`{str(field.default).lower() if field.default is False else field.default}`"
                if has_default
                else stated.rstrip(")")
            )
            yield f"| `{field.alias or name}` | {meaning} | {'needed' if field.is_required() else default} |"
    for name, inner in keys.items():
        if inner:
            yield from table(inner, (*path, name))


def page():
    *others, last = (f"`[{name}]`" for name in OPTION_SECTIONS)
    return INTRODUCTION.format(tables=f"{', '.join(others)} or {last}") + "\n".join(table(Settings)) + "\n"


def accepted(name, kind):
    """What a caller may pass for a setting, which is more than what the setting then holds."""
    parts = [each for each in (kind, *get_args(kind)) if each is not type(None)]
    plain = [get_args(each)[0] if get_origin(each) is Annotated else each for each in parts]
    if name == "id":
        return "str | Literal[False]"
    if literal := next((each for each in plain if get_origin(each) is Literal), None):
        return f"Literal{json.dumps(get_args(literal))}"
    if name == "scale":
        return "str | Mapping[str, str]"
    if name == "value":
        return "str | Mapping[str, float | str] | CostBenefit"
    if isinstance(kind, type) and issubclass(kind, Section):
        return "Mapping[str, Any]"
    if get_origin(kind) is tuple:
        return "str | Sequence[str]"
    if Number in parts or name == "resolution":
        return "float | str"
    names = {
        Path: "str | PathLike[str]",
        date: "datetime.date | str",
        str: "str",
        float: "float",
        int: "int",
        bool: "bool",
    }
    return " | ".join(dict.fromkeys(names[each] for each in plain if each in names)) or "Any"


def keyword_types():
    def keys(for_parity):
        kinds = {name: accepted(name, field.annotation) for name, field in OPTIONS.items()}
        return "".join(
            f"    {name}: {kind}{'' if kind == 'Any' else ' | None'}\n"
            for name, kind in kinds.items()
            if (name not in NOT_FOR_PARITY) == for_parity
        )

    return f'''"""The keyword arguments, for editors and type checkers. scripts/from_settings.py writes this file."""

import datetime
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypedDict

from evreport.metrics.value import CostBenefit


class ParityOptions(TypedDict, total=False):
{keys(True)}

class ReviewOptions(ParityOptions, total=False):
{keys(False)}'''


WRITTEN = {ROOT / "docs/settings.md": page, ROOT / "evreport/api/options.py": keyword_types}

if __name__ == "__main__":
    for path, text in WRITTEN.items():
        path.write_text(text(), encoding="utf-8")
