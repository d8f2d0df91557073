"""For a test suite: assert that a Python function gives what a legacy R function gives."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from evreport.parity.agreement import CLOSE, Tolerance, gap
from r_compat.values import from_r, to_r

_MOST_LINES = 10


def assert_matches_r(
    python_function: Callable[..., Any],
    r_function: Callable[..., Any],
    inputs: Iterable[tuple[Any, ...] | Mapping[str, Any]],
    *,
    relative: float = CLOSE.relative,
    absolute: float = CLOSE.absolute,
) -> None:
    """Each input is a tuple of arguments, or a dict of named ones. `r_function` comes from `Session.function`."""
    __tracebackhide__ = True
    calls = list(inputs)
    if not calls or not all(isinstance(each, tuple | Mapping) for each in calls):
        raise ValueError("Give at least one input, each a tuple of arguments or a dict of named ones: [(x,), (y,)].")
    for number, given in enumerate(calls, 1):
        arguments, named = ((), given) if isinstance(given, Mapping) else (given, {})
        # R goes first, in case the Python function changes its arguments.
        in_r = r_function(*arguments, **named)
        # As it would come back from R, so that a list equals a vector and a scalar a vector of one.
        in_python = from_r(to_r(python_function(*arguments, **named)))
        found = _differences("result", in_python, in_r, Tolerance(relative, absolute))
        if lines := list(islice(found, _MOST_LINES + 1)):
            shown = "\n  ".join(lines[:_MOST_LINES] + ["and more"] * (len(lines) > _MOST_LINES))
            name = getattr(python_function, "__name__", "The function")
            raise AssertionError(f"{name} differs from R on input {number} of {len(calls)}:\n  {shown}")


def _differences(place: str, ours: Any, theirs: Any, tolerance: Tolerance) -> Iterator[str]:
    mine, other = _members(ours), _members(theirs)
    if mine is None and other is None:
        yield from _cells(place, ours, theirs, tolerance)
    elif mine is None or other is None:
        yield f"{place}: Python gives {_kind(ours)}, R gives {_kind(theirs)}"
    else:
        for name in mine | other:
            if name in mine and name in other:
                yield from _differences(f"{place}[{name!r}]", mine[name], other[name], tolerance)
            else:
                yield f"{place}[{name!r}]: only {'Python' if name in mine else 'R'} has it"


def _members(value: Any) -> dict[Any, Any] | None:
    """By name or position; None for a plain vector. Row names are not compared."""
    if isinstance(value, list):
        return dict(enumerate(value))
    if isinstance(value, dict | pd.DataFrame | pd.Series):
        pairs = [(name, each.array if isinstance(value, pd.DataFrame) else each) for name, each in value.items()]
        return dict(pairs) if len(dict(pairs)) == len(pairs) else dict(enumerate(map(list, pairs)))
    return None


def _kind(value: Any) -> str:
    return "nothing" if value is None else f"a {type(value).__name__}"


def _cells(place: str, ours: Any, theirs: Any, tolerance: Tolerance) -> Iterator[str]:
    mine, other = _array(ours), _array(theirs)
    if mine.shape != other.shape:
        yield f"{place}: Python gives shape {mine.shape}, R gives {other.shape}"
        return
    for cell in gap(mine.ravel(), other.ravel(), tolerance).positions:
        index = f"[{', '.join(map(str, np.unravel_index(cell, mine.shape)))}]" if mine.size > 1 else ""
        one, another = mine.item(cell), other.item(cell)
        off = f" (off by {one - another:.2g})" if mine.dtype == other.dtype == np.float64 else ""
        yield f"{place}{index}: Python gives {one!r}, R gives {another!r}{off}"


def _array(value: Any) -> Any:
    """Doubles with NaN for what is missing, or else objects with None."""
    if value is None:
        return np.empty(0)
    cells = np.atleast_1d(np.array(value.tolist() if isinstance(value, np.ndarray) else value, object))
    cells[pd.isna(cells)] = None
    return cells.astype(np.float64) if all(isinstance(each, int | float | None) for each in cells.flat) else cells
