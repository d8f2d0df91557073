"""Whether a column holds probabilities, and so which threshold it gets."""

from evreport.data.evidence import ScoreColumn
from evreport.errors import InputError
from evreport.metrics.tally import Tally
from evreport.metrics.threshold_table import Scale
from evreport.naming import setting

DEFAULT_THRESHOLD = 0.5


def score_column(
    name: str,
    tally: Tally,
    threshold: float | None,
    *,
    lower_is_positive: bool = False,
    ranking_only: bool = False,
    from_arrays: bool = False,
) -> ScoreColumn:
    """`ranking_only` is for scores that merely happen to lie within 0 to 1."""
    sign = -1 if lower_is_positive else 1
    low, high = sorted((sign * tally.lowest + 0.0, sign * tally.highest + 0.0))
    looks_like_probability = low >= 0 and high <= 1 and not ranking_only
    runs = f"The scores in {name!r} run from {low:g} to {high:g}"
    if threshold is None and not looks_like_probability:
        way_out = f"Say where to flag with {setting('threshold', ...)}"
        if low >= 0 and 1 < high <= 100:
            rescale = "divide by 100" if from_arrays else f"add {setting('percent', True)}"
            way_out += f", or {rescale} if they are percentages"
        raise InputError(f"{runs} and are not probabilities, so the threshold 0.5 does not apply. {way_out}.")
    if threshold is None:
        threshold = DEFAULT_THRESHOLD
    if looks_like_probability and not 0 <= threshold <= 1:
        meant = f", such as {threshold / 100:g} for {threshold:g}%" if 1 < threshold <= 100 else ""
        otherwise = "" if from_arrays else f" If they are not probabilities, add {setting('ranking_only', True)}."
        raise InputError(
            f"{runs}, as probabilities do, but the threshold is {threshold:g}. Give one from 0 to 1{meant}.{otherwise}"
        )
    return ScoreColumn(name, Scale(looks_like_probability and not lower_is_positive, sign), float(threshold))
