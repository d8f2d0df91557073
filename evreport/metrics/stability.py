"""Change against a reference: the population stability index, prevalence, and a fall in AUC."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from evreport.metrics.calibration import MOST_GRADES
from evreport.metrics.clusters import INDEPENDENT, Dependence
from evreport.metrics.estimate import Estimate, normal_estimate, normal_tail, ratio
from evreport.metrics.tally import ByClass, Floats, Indices, Tally
from evreport.storable import Real, Reals

_LEAST_COPIED_ROWS, _LEAST_COPIED_SCORES = 400, 12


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
    unlabelled: Reals = field(default_factory=lambda: np.zeros(1))
    """The same for the cases that have a score but are not evaluated; one 0 where there are none."""
    independent_rows: float | None = None
    """How many independent rows would show the spread of all the scores as well."""
    prevalence_effect: float = 1
    rows_per_customer: tuple[float, float] = (1, 1)

    def reaching(self, thresholds: ArrayLike) -> ByClass:
        points = np.asarray(thresholds, float)
        return ByClass(np.interp(points, self.scores, self.tp), np.interp(points, self.scores, self.fp))

    @property
    def scored(self) -> Floats:
        """All the cases at or above each score, whether or not their outcome is known."""
        return self.tp + self.fp + self.unlabelled

    @property
    def total(self) -> float:
        return float(self.tp[0] + self.fp[0])

    @property
    def effective_total(self) -> float:
        if self.independent_rows is not None:
            return self.independent_rows
        sums = (float(self.tp[0]), float(self.fp[0]))
        return self.total**2 / sum(each**2 / size for each, size in zip(sums, self.effective, strict=True) if size)

    @property
    def customers(self) -> tuple[float, float]:
        """The positives and the negatives, as so many unweighted cases that are each about someone else."""
        return self.effective[0] / self.rows_per_customer[0], self.effective[1] / self.rows_per_customer[1]

    @property
    def prevalence(self) -> Estimate:
        rate = ratio(float(self.tp[0]), self.total)
        variance = self.prevalence_effect * sum(1 / size for size in self.effective if size)
        return Estimate(rate, standard_error=rate * (1 - rate) * math.sqrt(variance))


def _reaching(tally: Tally | None, points: Floats) -> ByClass:
    counts = tally and tally.take(tally.index_at(points))
    return ByClass(counts.tp, counts.fp) if counts else ByClass(*np.zeros((2, len(points))))


def profile(
    tally: Tally | None,
    auc: Estimate,
    threshold: float,
    cells: int,
    unlabelled: Tally | None = None,
    dependence: Dependence = INDEPENDENT,
) -> Profile:
    """Exact at `cells` quantiles, at the score below each, and at today's threshold. One tally may be absent."""
    tallies = [each for each in (tally, unlabelled) if each]
    total, points = sum(each.total for each in tallies), [*tallies[0].rounded([threshold])]
    for each in tallies:
        own = math.ceil(cells * each.total / total)
        is_short = len(each) <= max(own, MOST_GRADES + 1)
        entries = np.arange(1, len(each)) if is_short else np.union1d(each.quantile_entries(own)[1:], [1])
        scores, below = (each.thresholds[at].astype(each.dtype) for at in (entries, entries[:-1] + 1))
        points += [*scores, *np.nextafter(scores, np.inf), *np.nextafter(below, np.inf)]
    scores = np.unique(points).astype(np.float64)
    squares = sum(float(running[-1]) for each in tallies for running in each.squares)
    return Profile(
        scores,
        *_reaching(tally, scores),
        effective=tally.effective if tally else (0, 0),
        auc=auc.value,
        auc_variance=0.0 if math.isnan(auc.standard_error) else auc.standard_error**2,
        unlabelled=np.add(*_reaching(unlabelled, scores)) if unlabelled else np.zeros(1),
        independent_rows=total**2 / squares / dependence.on("spread"),
        prevalence_effect=dependence.on("prevalence"),
        rows_per_customer=dependence.rows_per_customer,
    )


def pooled(profiles: Sequence[Profile]) -> Profile:
    """Several periods as one reference. Its AUC is their mean, since ranking across periods is another question."""
    scores = np.unique(np.concatenate([each.scores for each in profiles]))
    tp, fp = np.sum([each.reaching(scores) for each in profiles], axis=0)
    scored = np.sum([np.interp(scores, each.scores, each.scored) for each in profiles], axis=0)
    if len(scores) > 4000:
        steps = np.searchsorted(-scored, -scored[0] * np.linspace(0, 1, 1001)).clip(0, len(scores) - 1)
        kept = np.unique([0, *steps, *np.maximum(steps - 1, 0), *np.maximum(steps - 2, 0), len(scores) - 1])
        scores, tp, fp, scored = scores[kept], tp[kept], fp[kept], scored[kept]
    ranked = [each for each in profiles if not math.isnan(each.auc)]
    weights = [math.prod(each.effective) / sum(each.effective) for each in ranked]
    shares = [(weight / sum(weights), each) for weight, each in zip(weights, ranked, strict=True)]
    effective, customers = np.sum([(each.effective, each.customers) for each in profiles], axis=0)
    per_positive, per_negative = np.divide(effective, customers, out=np.ones(2), where=customers > 0).tolist()
    return Profile(
        scores,
        tp,
        fp,
        effective=tuple(effective.tolist()),
        auc=sum(share * each.auc for share, each in shares) if ranked else math.nan,
        auc_variance=sum(share**2 * each.auc_variance for share, each in shares),
        unlabelled=scored - (tp + fp),
        independent_rows=sum(each.effective_total for each in profiles),
        prevalence_effect=max(each.prevalence_effect for each in profiles),
        rows_per_customer=(per_positive, per_negative),
    )


@dataclass(frozen=True, eq=False)
class Shift:
    psi: float
    p_value: float
    before: Floats
    """The share of cases in each of the reference's grades or deciles, lowest scores first."""
    now: Floats
    edges: Floats


def _lowest_of_bins(scores: Floats, reached: Floats) -> Indices:
    """For each bin after the first: one for each grade, else for each decile."""
    drops = -np.diff(reached, append=0) > 1e-13
    # Scores as close as this are one score, saved with more or fewer digits.
    sizes = np.abs(scores[1:])
    is_close = np.append(
        np.diff(scores) <= np.maximum(1e-4 * np.minimum(sizes, np.abs(1 - sizes)), 3e-7 * sizes + 1e-300), True
    )
    starts_a_cluster = np.append(True, ~is_close[:-1])
    cluster = np.cumsum(starts_a_cluster)
    with_cases = np.flatnonzero(drops & is_close) if (drops & is_close).sum() > 1 else np.flatnonzero(drops)
    candidates = with_cases[np.unique(cluster[with_cases], return_index=True)[1]]
    if len(candidates) <= MOST_GRADES and not (drops & ~is_close).any():
        return candidates[1:]
    nearest = np.abs(reached[candidates] - np.arange(9, 0, -1)[:, None] / 10).argmin(axis=1)
    chosen = np.unique(candidates[nearest])
    return np.asarray(chosen[reached[chosen] < 1 - 1e-13])


def _between_rounded(edges: Floats, tally: Tally) -> Floats:
    """Where these scores were rounded, an edge moves to where the rounding turns."""
    entries = tally.index_at(edges).clip(1, max(len(tally) - 2, 1))
    above, below = tally.thresholds[entries], tally.thresholds[np.minimum(entries + 1, len(tally) - 1)]
    step = 10.0 ** np.round(np.log10(np.maximum(above - below, 1e-12)))
    is_rounded = np.isclose(above - below, step, rtol=1e-4, atol=0) & np.isclose(
        above / step, np.round(above / step), rtol=0, atol=1e-4
    )
    return np.where(
        is_rounded & (below < edges) & (edges <= above) & (len(tally) > MOST_GRADES), (above + below) / 2, edges
    )


def population_shift(tallies: Sequence[Tally], now: Profile, reference: Profile) -> Shift:
    """PSI = Σ (a − b) ln(a/b) over all the scored rows. Unchanged, it is χ²(bins − 1) × (1/n + 1/m)."""
    from scipy.special import chdtrc

    scores, reached = reference.scores, reference.scored / reference.scored[0]
    lowest = _lowest_of_bins(scores, reached)
    # An edge lies halfway down the empty stretch below a score, so that ties keep their bin however they were saved.
    empty_from = np.searchsorted(-reached, -reached[lowest] - 1e-13)
    slack = np.where(
        empty_from < lowest, (scores[lowest] - scores[empty_from]) / 2, (scores[lowest] - scores[lowest - 1]) / 100
    )
    edges = np.unique(_between_rounded(scores[lowest] - slack, tallies[0]))
    counts = np.sum([_reaching(tally, edges) for tally in tallies], axis=(0, 1))
    shares_before = -np.diff([1, *np.interp(edges, scores, reached), 0])
    shares_now = -np.diff([1, *counts / now.scored[0], 0])
    if not len(edges):
        return Shift(math.nan, math.nan, shares_before, shares_now, edges)
    # An empty bin counts as half a case, or PSI would be infinite.
    a, b = (
        np.where(shares > 1e-13, shares, 0.5 / own.effective_total)
        for shares, own in ((shares_now, now), (shares_before, reference))
    )
    both = (shares_now > 1e-13) | (shares_before > 1e-13)
    psi = float((a - b)[both] @ np.log(a / b)[both])
    chi_squared = psi / (1 / now.effective_total + 1 / reference.effective_total)
    return Shift(psi, float(chdtrc(len(edges), chi_squared)), shares_before, shares_now, edges)


def is_near_copy(now: Profile, other: Profile) -> bool:
    """Whether the counts of both classes agree at every score, far more closely than those of fresh rows would."""
    rows = sum(now.effective)
    if rows < _LEAST_COPIED_ROWS or len(np.unique(other.tp + other.fp)) < _LEAST_COPIED_SCORES:
        return False
    # Two samples of n rows differ somewhere by about 1.2 √n.
    apart = np.abs(np.subtract(now.reaching(other.scores), (other.tp, other.fp)))
    return bool(np.quantile(apart.sum(axis=0), 0.9) <= 0.15 * now.total / math.sqrt(rows))


def expected_prevalence(tally: Tally, reference: Profile, edges: Floats) -> float:
    """The share of positives there would be, if each bin of scores had the reference's."""
    positives, negatives = (
        -np.diff([all_, *each, 0])
        for all_, each in zip((reference.tp[0], reference.fp[0]), reference.reaching(edges), strict=True)
    )
    cases, known = -np.diff([tally.total, *np.add(*_reaching(tally, edges)), 0]), positives + negatives > 0
    return ratio(float(cases[known] @ (positives[known] / (positives + negatives)[known])), float(cases[known].sum()))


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


def rise_p_value(now: Profile, reference: Profile) -> float:
    """Small where AUC is above the reference's. A lucky sample near 1 has little variance of its own to go by."""
    sizes = [ratio(math.prod(each.customers), sum(each.customers)) for each in (now, reference)]
    unchanged = reference.auc_variance * ratio(sizes[1], sizes[0])
    error = math.sqrt(max(now.auc_variance, unchanged) + reference.auc_variance)
    return normal_tail((now.auc - reference.auc) / error) if error else float(now.auc <= reference.auc)


def medians_of_others(values: Floats) -> Floats:
    """For each of two or more values, the low median of the rest, so that one high value moves nothing."""
    order, middle = np.argsort(values), (len(values) - 2) // 2
    return np.asarray(values[order][middle + (np.argsort(order) <= middle)])
