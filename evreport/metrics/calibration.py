"""Whether scores that claim to be probabilities are: overall, by regression and by bin."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from evreport.metrics.estimate import Estimate, effective_trials, normal_estimate, undefined, wilson
from evreport.metrics.ranking import missing_class
from evreport.metrics.tally import BLOCK, ByClass, Floats, Tally, dot
from evreport.metrics.value import mean_estimate
from evreport.storable import Real

MOST_GRADES = 25
"""A model with no more distinct scores than this is read as a set of rating grades."""
BinEffect = Callable[[float, float], float]
"""From a bin's lowest and highest score to the design effect on its share of positives."""


def _row_sums(tally: Tally, measure: Callable[[Floats], tuple[Floats, Floats]]) -> tuple[float, float, float]:
    """The sums that `mean_estimate` takes. `measure` gives x for a positive and for a negative at each score."""
    total = by_square = squared = 0.0
    for block in tally.blocks():
        counts = block.counts
        spreads = map(np.diff, block.squares) if "square" in tally.sums else counts
        for x, count, spread in zip(measure(block.scores), counts, spreads, strict=True):
            weighted = spread * x
            total += dot(count, x)
            by_square += float(weighted.sum())
            squared += dot(weighted, x)
    return total, by_square, squared


def expected_positives(tally: Tally, first: int = 0, last: int | None = None) -> float:
    """The sum of the scores of the cases after entry `first`, up to entry `last`."""
    return sum(dot(np.diff(block.tp + block.fp), block.scores) for block in tally.blocks(first, last))


def brier(tally: Tally) -> Estimate:
    """The mean of (outcome − score)²."""
    return mean_estimate(tally, *_row_sums(tally, lambda s: (np.square(1 - s), np.square(s)))).within(0, 1)


def log_loss(tally: Tally) -> Estimate:
    """The mean of −ln(the probability given to what happened). Infinite where that was 0; never clipped."""
    if (tally.lowest == 0 and tally.tp[-1] > tally.tp[-2]) or (tally.scores[0] == 1 and tally.fp[1] > 0):
        return undefined("infinite: a case scored exactly 0 or 1 had the other outcome")
    # The floor only keeps 0 × ln 0 finite.
    floor = np.finfo(float).smallest_subnormal
    sums = _row_sums(tally, lambda s: (-np.log(np.maximum(s, floor)), -np.log(np.maximum(1 - s, floor))))
    return mean_estimate(tally, *sums).within(0, math.inf)


def observed_over_expected(tally: Tally) -> Estimate:
    """Positives over the sum of the scores, with the interval of a ratio on the log scale."""
    expected = expected_positives(tally)
    if expected < 1e-100:
        return undefined("every score is 0")
    value = tally.positives / expected
    if not value:
        return Estimate(0.0, reason="no interval: there are no positives")
    squared = _row_sums(tally, lambda s: (1 - value * s, -value * s))[2]
    return exponentiated(normal_estimate(math.log(value), squared / tally.positives**2))


def exponentiated(log: Estimate) -> Estimate:
    value, low, high = (math.exp(min(each, 700)) for each in (log.value, log.low, log.high))
    return Estimate(value, low, high, value * log.standard_error, log.reason)


def intercept(tally: Tally) -> Estimate:
    """a in logit P(positive) = a + logit(score). Scores of 0 and 1 count as they are."""
    if reason := missing_class(tally):
        return undefined(reason)
    uncertain = tally.take(list(_uncertain_entries(tally)))
    surely, possibly = uncertain.tp + uncertain.fp
    if not surely < tally.positives < possibly:
        return undefined("too many scores are exactly 0 or 1")
    return _regression(tally, with_slope=False)


def slope(tally: Tally) -> Estimate:
    """b in logit P(positive) = a + b × logit(score), over the scores between 0 and 1, whose logit is finite."""
    if reason := missing_class(tally):
        return undefined(reason)
    first, last = _uncertain_entries(tally)
    if last - first < 2:
        return undefined("it takes two different scores between 0 and 1")
    # The entries of the first and the last case of each class.
    positives, negatives = (
        (np.searchsorted(totals, totals[first], "right"), np.searchsorted(totals, totals[last]))
        for totals in (tally.tp, tally.fp)
    )
    if positives[1] <= negatives[0] or negatives[1] <= positives[0]:
        return undefined("the classes do not overlap")
    return _regression(tally, with_slope=True)


def _uncertain_entries(tally: Tally) -> tuple[int, int]:
    """The entries between which the scores are neither 1 nor 0."""
    return int(tally.scores[0] == 1), len(tally) - 1 - (tally.lowest == 0)


def fitted_coefficients(tally: Tally, with_slope: bool) -> Floats | None:
    """The intercept, and with it the slope. None where they are undefined."""
    if math.isnan((slope if with_slope else intercept)(tally).value) or not (fit := _newton(tally, with_slope)):
        return None
    return fit[0]


def _regression(tally: Tally, with_slope: bool) -> Estimate:
    fit = _newton(tally, with_slope)
    if fit is None:
        return undefined("the regression did not converge")
    coefficients, covariance = fit
    return normal_estimate(float(coefficients[-1]), float(covariance[-1, -1]))


def _newton(tally: Tally, with_slope: bool) -> tuple[Floats, Floats] | None:
    first, last = _uncertain_entries(tally)
    coefficients = np.array([0.0, 1.0] if with_slope else [0.0])
    if len(tally) > 8 * BLOCK:
        # A coarse fit leaves only a pass or two over the long tally.
        coarse = tally.take(np.union1d(tally.outline_entries(4000), [first, last]))
        coefficients = rough[0] if (rough := _newton(coarse, with_slope)) else coefficients
    widest_logit = max(abs(math.log(s) - math.log1p(-s)) for s in tally.thresholds[[first + 1, last]])
    reach = np.array([1.0, widest_logit])[: len(coefficients)]
    for _ in range(2000):
        gradient, information, spread = _derivatives(tally, coefficients, first, last)
        try:
            inverse = np.linalg.inv(information).astype(np.float64)
        except np.linalg.LinAlgError:
            return None
        step = inverse @ gradient
        change = float(np.abs(step) @ reach)
        if not math.isfinite(change):
            return None
        if change < 1e-6:
            return coefficients + step, inverse @ spread @ inverse if "square" in tally.sums else inverse
        # A step shortened like this always raises the likelihood, however far off the start is.
        coefficients = coefficients + step * (math.log1p(change) / change if change > 0.1 else 1)
    return None


def _derivatives(tally: Tally, coefficients: Floats, first: int, last: int) -> tuple[Floats, Floats, Floats]:
    """The log-likelihood's gradient, its information, and the gradient's variance under sampling weights."""
    size = len(coefficients)
    gradient, information, spread = np.zeros(size), np.zeros((size, size)), np.zeros((size, size))
    for block in tally.blocks(first, last):
        odds = block.scores / (1 - block.scores)
        with np.errstate(over="ignore", divide="ignore"):
            if size == 2:
                logit = np.log(odds)
                against = 1 / (1 + np.exp(coefficients[0] + coefficients[1] * logit))
            else:
                logit, against = None, 1 / (1 + odds * np.exp(coefficients[0]))
        chance = 1 - against
        positives, negatives = block.counts
        gradient += _moments(positives * against - negatives * chance, logit)[0]
        information += _moments((positives + negatives) * chance * against, logit)
        if "square" in tally.sums:
            squares = ByClass(*map(np.diff, block.squares))
            spread += _moments(squares.positives * against**2 + squares.negatives * chance**2, logit)
    if size == 1:
        # A certain score that was wrong is a residual that no intercept moves.
        gradient += float(tally.tp[-1] - tally.tp[last]) - float(tally.fp[first])
        spread += float(tally.squares.positives[-1] - tally.squares.positives[last] + tally.squares.negatives[first])
    return gradient, information, spread


def _moments(weights: Floats, x: Floats | None) -> Floats:
    """The sum of weight × (1, x)(1, x)ᵀ."""
    if x is None:
        return np.array([[weights.sum()]])
    weighted = weights * x
    first = weighted.sum()
    return np.array([[weights.sum(), first], [first, dot(weighted, x)]])


@dataclass(frozen=True)
class CalibrationBin:
    lowest: float
    highest: float
    cases: float
    positives: float
    mean_score: float
    observed: Estimate
    jeffreys_p: Real
    """Small where the scores understate the rate."""
    effective_cases: Real


def binomial_p_value(hits: float, trials: float, chance: float) -> float:
    """Two-sided and exact: twice the smaller tail. The counts need not be whole."""
    from scipy.special import betainc

    misses = max(trials - hits, 0)
    at_least = betainc(hits, misses + 1, chance) if hits > 0 else 1
    at_most = betainc(misses, hits + 1, 1 - chance) if misses > 0 else 1
    return float(min(2 * at_least, 2 * at_most, 1))


def calibration_bin(tally: Tally, first: int, last: int, effect: BinEffect = lambda *_: 1) -> CalibrationBin:
    """The cases after entry `first`, up to entry `last`. Jeffreys: p = BetaCDF(mean score; D + ½, N − D + ½)."""
    from scipy.special import betainc

    ends = tally.take([first, last])
    positives, negatives, *squares = (float(totals[1] - totals[0]) for totals in (ends.tp, ends.fp, *ends.squares))
    cases = positives + negatives
    lowest, highest = tally.thresholds[[last, first + 1]].tolist()
    trials = effective_trials(positives, negatives, *squares) / effect(lowest, highest)
    rate, mean_score = positives / cases, min(expected_positives(tally, first, last) / cases, 1.0)
    jeffreys_p = float(betainc(rate * trials + 0.5, (1 - rate) * trials + 0.5, mean_score))
    return CalibrationBin(lowest, highest, cases, positives, mean_score, wilson(rate, trials), jeffreys_p, trials)


def calibration_bins(tally: Tally, effect: BinEffect = lambda *_: 1) -> tuple[CalibrationBin, ...]:
    """One for each rating grade, else ten of equal count; highest scores first."""
    entries = np.arange(len(tally)) if len(tally) - 1 <= MOST_GRADES else tally.quantile_entries(10)
    return tuple(calibration_bin(tally, first, last, effect) for first, last in pairwise(entries.tolist()))


def brier_parts(bins: tuple[CalibrationBin, ...], brier_score: float) -> dict[str, float]:
    """Murphy's decomposition: Brier = uncertainty − resolution + reliability + what varies within the bins."""
    cases = sum(each.cases for each in bins)
    rate = sum(each.positives for each in bins) / cases
    uncertainty = rate * (1 - rate)
    resolution = sum(each.cases * (each.observed.value - rate) ** 2 for each in bins) / cases
    reliability = sum(each.cases * (each.observed.value - each.mean_score) ** 2 for each in bins) / cases
    return {
        "uncertainty": uncertainty,
        "resolution": resolution,
        "reliability": reliability,
        "within_bins": brier_score - (uncertainty - resolution + reliability),
    }
