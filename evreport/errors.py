"""The two ways a job fails, each with its exit code."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input or settings. The message gives the place, the value and the way out."""

    exit_code = 2


class OutsideError(RuntimeError):
    """Something outside evreport failed: R, the mail server, a database or the disk."""

    exit_code = 3


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, with a leading space; empty where none is near."""
    spellings = {option.casefold(): option for option in known}
    nearest = get_close_matches(name.casefold(), spellings, n=1)
    return f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""
