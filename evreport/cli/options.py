"""Command-line options made from the settings model, so that each is declared once."""

import argparse
from collections.abc import Collection
from contextlib import AbstractContextManager
from typing import Any, Literal, get_args, get_origin

from evreport.settings import OPTION_SECTIONS, OPTIONS, Settings, configured

_PLACEHOLDERS = {
    **dict.fromkeys(["score", "truth", "weight", "id", "by", "date", "key"], "COL"),
    **dict.fromkeys(["positive", "negative"], "LABEL"),
    **dict.fromkeys(["baseline", "outcomes"], "SOURCE"),
    **dict.fromkeys(["logo", "template", "script"], "FILE"),
    **dict.fromkeys(["since", "until", "as_of"], "DAY"),
    **dict.fromkeys(["threshold", "cost_fp", "cost_fn", "capacity", "min_precision", "min_recall", "resolution"], "X"),
    "r_home": "DIR",
    "scale": "COL=SCALE",
}
_NAMES_IN_R = {"positive": ["--pos-label"], "negative": ["--neg-label"], "resolution": ["--table-resolution"]}
_NOT_FLAGS = {"source", "profit"}


def add_settings(parser: argparse.ArgumentParser, without: Collection[str] = (), source_needed: bool = True) -> None:
    """Add SOURCE and a flag for each setting, except the settings and whole tables named in `without`."""
    parser.add_argument(
        "source",
        metavar="SOURCE",
        nargs=None if source_needed else "?",
        help=f"{OPTION_SECTIONS['data'].model_fields['source'].description}; or a review.toml",
    )
    parser.add_argument("--title", help=Settings.model_fields["title"].description)
    for table, section in OPTION_SECTIONS.items():
        if table in without:
            continue
        group = parser.add_argument_group(table)
        for name, field in section.model_fields.items():
            if name not in _NOT_FLAGS and name not in without:
                description = (field.description or "").replace("%", "%%")
                flags = (f"--{name.replace('_', '-')}", *_NAMES_IN_R.get(name, ()))
                group.add_argument(*flags, help=description, **_shape(name, field.annotation))


def _shape(name: str, kind: Any) -> dict[str, Any]:
    if kind is bool:
        return {"action": "store_true", "default": None}
    choices = [choice for part in (kind, *get_args(kind)) if get_origin(part) is Literal for choice in get_args(part)]
    choices = [choice for choice in choices if isinstance(choice, str)]
    return {
        "action": "append" if get_origin(kind) is tuple else "store",
        "metavar": "|".join(choices) or _PLACEHOLDERS.get(name, name.split("_")[-1].upper()),
    }


def settings_from(arguments: argparse.Namespace) -> AbstractContextManager[Settings]:
    return configured(arguments.source, {name: value for name, value in vars(arguments).items() if name in OPTIONS})
