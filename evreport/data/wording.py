"""Cells and lists as messages quote them, and the spellings of a missing value."""

import unicodedata
from collections.abc import Iterable
from typing import Any

MISSING = frozenset(
    {"", ".", "-", "–", "—", "?", "\\n", "na", "n/a", "n.a.", "#n/a", "#nv", "<na>", "nan", "nat", "null"}
)
"""In lower case. Segments are exempt: there, NA may be North America."""


def as_text(value: Any) -> str:
    """A cell as a person would type it: 1.0 is 1, and a missing value is empty."""
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    return unicodedata.normalize("NFC", text).strip()


def quoted(value: Any) -> str:
    text = str(value)
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def listed(values: Iterable[Any], most: int = 10) -> str:
    found = list(values)
    shown = ", ".join(map(quoted, found[:most]))
    return f"{shown} and {len(found) - most:,} more" if len(found) > most else shown


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
