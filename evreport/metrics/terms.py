"""What each row adds to a tally. Only arithmetic is used, so columns may be arrays or an engine's expressions."""

from typing import Any


def row_terms(weight: Any = None, sampling: bool = False, flagged: Any = None, passed: Any = None) -> dict[str, Any]:
    """The columns to sum; none for plain rows.

    `flagged` and `passed` are what a row is worth if it is flagged and if it is not, where that differs by row.
    """
    terms = {} if weight is None else {"weight": weight}
    if weight is not None and sampling:
        terms["square"] = weight * weight
    if flagged is not None:
        terms |= value_terms(terms.get("weight", 1.0), terms.get("square"), flagged, passed)
    return terms


def value_terms(weight: Any, square: Any, flagged: Any, passed: Any) -> dict[str, Any]:
    """The sums behind a value and its variance. `square` is None unless the weights are sampling weights."""
    spread = weight if square is None else square
    gain = flagged - passed
    terms = {
        "flagged": flagged * weight,
        "passed": passed * weight,
        "flagged_squared": flagged * flagged * spread,
        "passed_squared": passed * passed * spread,
        "gain_squared": gain * gain * spread,
    }
    if square is not None:
        terms |= {"flagged_by_square": flagged * square, "passed_by_square": passed * square}
    return terms
