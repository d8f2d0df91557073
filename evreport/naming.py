"""A message names a setting as its reader gives it: an argument in Python, an option in a shell, a key in a file."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any

Spelling = Callable[[str, Any], str]


def _as_argument(name: str, value: Any) -> str:
    return name if value is None else f"{name}={'…' if value is ... else repr(value)}"


def as_option(name: str, value: Any) -> str:
    option = f"--{name.replace('_', '-')}"
    return option if value is None or value is ... or value is True else f"{option} {shlex.quote(str(value))}"


_spelling: ContextVar[Spelling] = ContextVar("spelling", default=_as_argument)


def setting(name: str, value: Any = None) -> str:
    """Such as `decimal=','` or `--decimal ,`. With `...` for the value, it is one that the reader should supply."""
    return _spelling.get()(name, value)


def current_spelling() -> Spelling:
    return _spelling.get()


@contextmanager
def spelled(spelling: Spelling) -> Iterator[None]:
    token = _spelling.set(spelling)
    try:
        yield
    finally:
        _spelling.reset(token)


def renamed(**names: str) -> AbstractContextManager[None]:
    """Within it, some settings go by other names, as `sheet` is `baseline_table` while the baseline is read."""
    outer = current_spelling()
    return spelled(lambda name, value: outer(names.get(name, name), value))
