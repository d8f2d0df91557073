"""Write docs/settings.md from the settings model. A test fails when the page is out of date."""

from pathlib import Path

from evreport.settings import OPTION_SECTIONS, Settings
from evreport.settings.base import tables_of

PAGE = Path(__file__).resolve().parents[1] / "docs/settings.md"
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


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
