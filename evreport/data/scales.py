"""Whether a column holds probabilities, and so which threshold it gets."""

from collections.abc import Sequence

import numpy as np

from evreport.data.evidence import ScoreColumn
from evreport.data.wording import quoted
from evreport.errors import InputError
from evreport.metrics.ranking import auc
from evreport.metrics.tally import Tally
from evreport.metrics.threshold_table import Scale
from evreport.naming import setting
from evreport.settings.data import DataSettings, ScoreScale

DEFAULT_THRESHOLD = 0.5


def _ends(tally: Tally, given: ScoreScale) -> list[float]:
    """The lowest and the highest score, as the user has them."""
    return sorted((-end if given.is_low else end) + 0.0 for end in (tally.lowest, tally.highest))


def _scale(tally: Tally, given: ScoreScale) -> Scale:
    low, high = _ends(tally, given)
    return Scale(low >= 0 and high <= 1 and not given.ranks_only and not given.is_low, -1 if given.is_low else 1)


def score_columns(
    data: DataSettings, names: Sequence[str], tallies: Sequence[Tally], threshold: float | None
) -> tuple[ScoreColumn, ...]:
    """The threshold is the champion's."""
    for name, tally in zip(names, tallies, strict=True):
        if data.scale_of(name).is_percent and _ends(tally, data.scale_of(name))[1] <= 0.01:
            way_out = (
                f"Say so with {setting('scale', f'{name}=probability')}"
                if names[1:] or data.scale
                else f"Drop {setting('percent', True)}"
            )
            raise InputError(
                f"No score in {quoted(name)} is over 1%, so they seem to be probabilities already, as a spreadsheet's "
                f"percentages are. {way_out}; if they really are so small, divide them by 100."
            )
    champion = score_column(names[0], tallies[0], threshold, data.scale_of(names[0]))
    others = zip(names[1:], tallies[1:], strict=True)
    return champion, *(_challenger(data, name, tally, champion, tallies[0]) for name, tally in others)


def _challenger(data: DataSettings, name: str, tally: Tally, champion: ScoreColumn, of_champion: Tally) -> ScoreColumn:
    given = data.scale_of(name)
    scale, (low, high) = _scale(tally, given), _ends(tally, given)
    if scale == champion.scale and (scale.is_probability or low <= champion.threshold <= high):
        return ScoreColumn(name, scale, champion.threshold)
    if name not in (data.scale or ()) and min(tally.effective) >= 10 and auc(tally) < 0.5 < auc(of_champion):
        meant = "low" if not given.is_low else "probability" if low >= 0 and high <= 1 else "high"
        raise InputError(
            f"The scores in {quoted(name)} run from {low:g} to {high:g}, on another scale than those in "
            f"{quoted(champion.name)}, and rank the other way. Name their own scale, as in "
            f"{setting('scale', f'{name}={meant}')}."
        )
    today = of_champion.take([int(of_champion.index_at(champion.scale.sign * champion.threshold))])
    entry = max(int(np.abs(tally.tp + tally.fp - (today.tp + today.fp)).argmin()), 1)
    return ScoreColumn(name, scale, scale.sign * float(tally.thresholds[entry]) + 0.0, is_matched=True)


def score_column(name: str, tally: Tally, threshold: float | None, given: ScoreScale | None = None) -> ScoreColumn:
    """The functions that take arrays have no settings for a scale, and give none."""
    from_arrays, given = given is None, given or ScoreScale()
    low, high = _ends(tally, given)
    looks_like_probability = low >= 0 and high <= 1 and not given.ranks_only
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
    return ScoreColumn(name, _scale(tally, given), float(threshold))
