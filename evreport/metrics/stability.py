"""Change against a reference: the population stability index, prevalence, and a fall in AUC."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evreport.metrics.estimate import Estimate, normal_estimate, normal_tail, ratio
from evreport.metrics.tally import ByClass, Floats, Tally
from evreport.storable import Real, Reals


@dataclass(frozen=True, eq=False)
class Profile:
    """As much of a tally as later comparisons need. It is stored in JSON, so old rows need not be kept."""

    scores: Reals
    """Rising. Each has its next float beside it, so that interpolating between them is exact for tied scores."""
    tp: Reals
    """The positives at or above each score."""
    fp: Reals
    effective: tuple[Real, Real]
    auc: Real
    auc_variance: float

    def reaching(self, thresholds: ArrayLike) -> ByClass:
        points = np.asarray(thresholds, float)
        return ByClass(np.interp(points, self.scores, self.tp), np.interp(points, self.scores, self.fp))

    @property
    def total(self) -> float:
        return float(self.tp[0] + self.fp[0])

    @property
    def effective_total(self) -> float:
        sums = (float(self.tp[0]), float(self.fp[0]))
        return self.total**2 / sum(each**2 / size for each, size in zip(sums, self.effective, strict=True) if size)

    @property
    def prevalence(self) -> Estimate:
        rate = float(self.tp[0]) / self.total
        error = rate * (1 - rate) * math.sqrt(sum(1 / size for size in self.effective if size))
        return Estimate(rate, standard_error=error)


def profile(tally: Tally, auc: Estimate, threshold: float, cells: int) -> Profile:
    """Exact at `cells` quantiles and at today's threshold."""
    entries = np.arange(len(tally)) if len(tally) <= cells else np.union1d(tally.quantile_entries(cells), [1])
    scores = tally.thresholds[entries[1:]].astype(tally.dtype)
    points = np.unique([*scores, *np.nextafter(scores, np.inf), *tally.rounded([threshold])])
    counts = tally.take(tally.index_at(points))
    variance = 0.0 if math.isnan(auc.standard_error) else auc.standard_error**2
    return Profile(points, counts.tp, counts.fp, tally.effective, auc.value, variance)


def pooled(profiles: Sequence[Profile]) -> Profile:
    """Several periods as one reference. Its AUC is their mean, since ranking across periods is another question."""
    scores = np.unique(np.concatenate([each.scores for each in profiles]))
    tp, fp = np.sum([each.reaching(scores) for each in profiles], axis=0)
    if len(scores) > 4000:
        steps = np.searchsorted(-(tp + fp), -(tp[0] + fp[0]) * np.linspace(0, 1, 1001)).clip(0, len(scores) - 1)
        kept = np.unique([0, *steps, *np.maximum(steps - 1, 0), len(scores) - 1])
        scores, tp, fp = scores[kept], tp[kept], fp[kept]
    ranked = [each for each in profiles if not math.isnan(each.auc)]
    weights = [math.prod(each.effective) / sum(each.effective) for each in ranked]
    shares = [(weight / sum(weights), each) for weight, each in zip(weights, ranked, strict=True)]
    positives, negatives = np.sum([each.effective for each in profiles], axis=0).tolist()
    auc = sum(share * each.auc for share, each in shares) if ranked else math.nan
    variance = sum(share**2 * each.auc_variance for share, each in shares)
    return Profile(scores, tp, fp, (positives, negatives), auc, variance)


@dataclass(frozen=True, eq=False)
class Shift:
    psi: float
    p_value: float
    before: Floats
    """The share of cases in each of the reference's deciles, lowest scores first."""
    now: Floats


def population_shift(tally: Tally, now: Profile, reference: Profile) -> Shift:
    """PSI = Σ (a − b) ln(a/b) over the reference's deciles. Unchanged, it is χ²(bins − 1) × (1/n + 1/m)."""
    from scipy.special import chdtrc

    reached = (reference.tp + reference.fp) / reference.total
    # Of the scores that reach the same share, the highest is one that occurred.
    candidates = np.flatnonzero(np.diff(reached, append=0) < 0)
    nearest = np.abs(reached[candidates] - np.arange(9, 0, -1)[:, None] / 10).argmin(axis=1)
    cuts = candidates[np.unique(nearest[nearest > 0])]
    edges = reference.scores[cuts]
    # A tied score that was saved with fewer digits must not change bins.
    slack = np.minimum(2e-7 * np.abs(edges), 1e-3 * (edges - reference.scores[cuts - 1]))
    counts = tally.take(tally.index_at(edges - slack))
    shares_before = -np.diff([1, *reached[cuts], 0])
    shares_now = -np.diff([1, *(counts.tp + counts.fp) / tally.total, 0])
    if not len(cuts):
        return Shift(math.nan, math.nan, shares_before, shares_now)
    # An empty bin counts as half a case, or PSI would be infinite.
    a = np.where(shares_now > 0, shares_now, 0.5 / now.effective_total)
    psi = float((a - shares_before) @ np.log(a / shares_before))
    chi_squared = psi / (1 / now.effective_total + 1 / reference.effective_total)
    return Shift(psi, float(chdtrc(len(cuts), chi_squared)), shares_before, shares_now)


def prevalence_change(now: Profile, reference: Profile) -> Estimate:
    after, before = now.prevalence, reference.prevalence
    return normal_estimate(after.value - before.value, after.standard_error**2 + before.standard_error**2)


def gini_ratio(auc: float, reference_auc: float) -> float:
    """NaN where the reference ranks no better than chance."""
    return ratio(auc - 0.5, max(reference_auc - 0.5, 0))


def fall_p_value(now: Profile, reference_auc: float, reference_variance: float) -> float:
    """One-sided, for independent samples: small where AUC is below the reference's."""
    fall, error = reference_auc - now.auc, math.sqrt(now.auc_variance + reference_variance)
    return normal_tail(fall / error) if error else math.nan if math.isnan(fall) else float(fall <= 0)


def medians_of_others(values: Floats) -> Floats:
    """For each of two or more values, the low median of the rest, so that one high value moves nothing."""
    order, middle = np.argsort(values), (len(values) - 2) // 2
    return np.asarray(values[order][middle + (np.argsort(order) <= middle)])
