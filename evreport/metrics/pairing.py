"""Two models on the same rows. The sums here add, so rows may come in pieces."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evreport.metrics.estimate import Estimate, normal_estimate, normal_tail, undefined
from evreport.metrics.ranking import auc, delong_variance, missing_class, placements
from evreport.metrics.tally import Flags, Floats, Tally
from evreport.metrics.terms import value_terms
from evreport.metrics.threads import parallel_map
from evreport.metrics.value import CostBenefit, change_estimate

NEITHER, CHAMPION_ONLY, CHALLENGER_ONLY, BOTH = range(4)


@dataclass(frozen=True, eq=False)
class Pairing:
    overlap: Mapping[str, Floats]
    """Each term's sums, indexed [positives or negatives, who flags them]."""
    deviations: Floats
    """By class, the squared deviations of the difference in placements; NaN where the rows could not be paired."""

    def __add__(self, other: "Pairing") -> "Pairing":
        overlap = {name: sums + other.overlap[name] for name, sums in self.overlap.items()}
        return Pairing(overlap, self.deviations + other.deviations)


def pair_with_champion(
    scores: Sequence[NDArray[Any]],
    is_positive: Flags,
    terms: Mapping[str, Floats],
    tallies: Sequence[Tally],
    thresholds: Sequence[float],
) -> list[Pairing]:
    """One pairing for each model after the first. `tallies` cover all the rows; `thresholds` are on their scale."""
    spread = terms.get("square", terms.get("weight", 1.0))

    def flags(model: int) -> Flags:
        return scores[model] >= tallies[model].rounded(thresholds[model])

    champion_flags, champion_placements = flags(0), _centred_placements(scores[0], is_positive, tallies[0])

    def pair(model: int) -> Pairing:
        gaps = _centred_placements(scores[model], is_positive, tallies[model]) - champion_placements
        deviations = np.bincount(is_positive, np.square(gaps) * spread, minlength=2)[::-1].astype(np.float64)
        return Pairing(overlap_sums(champion_flags, flags(model), is_positive, terms), deviations)

    return parallel_map(pair, range(1, len(tallies)))


def overlap_sums(
    champion_flags: Flags, challenger_flags: Flags, is_positive: Flags, terms: Mapping[str, Floats]
) -> dict[str, Floats]:
    cells = (champion_flags + np.uint8(2) * challenger_flags + np.uint8(4) * ~is_positive).astype(np.intp)
    columns: dict[str, Any] = {"weight": None, **terms}
    return {name: np.bincount(cells, column, 8).reshape(2, 4).astype(np.float64) for name, column in columns.items()}


def _centred_placements(scores: NDArray[Any], is_positive: Flags, tally: Tally) -> Floats:
    if missing_class(tally):
        return np.full(len(scores), np.nan)
    # Looking scores up in order is several times faster than at random.
    order = np.argsort(scores)
    entries = np.clip(tally.index_at(scores[order]) - 1, 0, len(tally) - 2)
    positives, negatives = placements(tally.take(slice(None)), tally)
    placed = np.empty(len(scores))
    placed[order] = np.where(is_positive[order], positives[entries], negatives[entries])
    return placed - auc(tally)


def delong_test(
    pairing: Pairing, champion: Tally, difference: float, effect: float = 1
) -> tuple[Estimate, float, float]:
    """The difference in AUC with its interval, its z and its two-sided p."""
    if reason := missing_class(champion):
        return undefined(reason), math.nan, math.nan
    variance = effect * delong_variance(champion, *pairing.deviations.tolist())
    if math.isnan(variance):
        too_many = np.isnan(pairing.deviations).any()
        cause = "too many distinct pairs of scores to fetch" if too_many else "it takes two cases of each class"
        return Estimate(difference, reason=f"test not computed: {cause}"), math.nan, math.nan
    if variance < 1e-24:
        if abs(difference) < 1e-12:
            return Estimate(0.0, reason="no interval: the models rank the rows alike"), 0.0, 1.0
        return normal_estimate(difference, 0), math.nan, math.nan
    z = difference / math.sqrt(variance)
    return normal_estimate(difference, variance), z, 2 * normal_tail(abs(z))


def value_difference(pairing: Pairing, champion: Tally, matrix: CostBenefit) -> Estimate:
    """The champion's value per case less the challenger's. Only rows that one flags and the other passes count."""
    sums = pairing.overlap
    if "flagged" not in sums:
        flagged, passed = np.array([[matrix.tp], [matrix.fp]]), np.array([[matrix.fn], [matrix.tn]])
        sums = value_terms(sums["weight"], sums.get("square"), flagged, passed)
    lead = {name: float(np.sum(cells[:, CHAMPION_ONLY] - cells[:, CHALLENGER_ONLY])) for name, cells in sums.items()}
    return change_estimate(champion, lead, float(sums["gain_squared"][:, [CHAMPION_ONLY, CHALLENGER_ONLY]].sum()))
