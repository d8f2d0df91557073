"""Value without fixed costs: net benefit, and expected maximum profit (Verbraken et al.)."""

from dataclasses import dataclass

import numpy as np

from evreport.metrics.tally import Floats, Tally
from evreport.storable import Real, Reals


@dataclass(frozen=True, eq=False)
class DecisionCurve:
    threshold: Reals
    net_benefit: Reals
    flag_everyone: Reals


def decision_curve(tally: Tally) -> DecisionCurve:
    """Net benefit at t = 0.01 to 0.99: TP/n − FP/n × t/(1 − t)."""
    thresholds = np.arange(1, 100) / 100
    points, odds = tally.take(tally.index_at(thresholds)), thresholds / (1 - thresholds)
    everyone = tally.positives - tally.negatives * odds
    return DecisionCurve(thresholds, (points.tp - points.fp * odds) / tally.total, everyone / tally.total)


@dataclass(frozen=True)
class MaximumProfit:
    per_case: Real
    share_flagged: Real


def convex_hull(tally: Tally) -> Tally:
    """The entries that are best for some ratio of costs: the corners of the ROC curve's hull."""
    corners, spans = {0, len(tally) - 1}, [(0, len(tally) - 1)]
    while spans:
        first, last = spans.pop()
        span = tally.take(slice(first, last + 1))
        height = (span.tp - span.tp[0]) * (span.fp[-1] - span.fp[0])
        height -= (span.fp - span.fp[0]) * (span.tp[-1] - span.tp[0])
        peak = first + int(height.argmax())
        if first < peak < last:
            corners.add(peak)
            spans += [(first, peak), (peak, last)]
    return tally.take(sorted(corners))


def _turning_ratios(hull: Tally) -> Floats:
    """For each corner after the first: the gain per positive, over the loss per negative, from which it is best."""
    positives, negatives = hull.counts
    return np.asarray(np.divide(negatives, positives, out=np.full_like(negatives, np.inf), where=positives > 0))


def churn_profit(
    tally: Tally, lifetime_value: float, incentive: float, contact: float, alpha: float, beta: float
) -> MaximumProfit:
    """A flagged churner accepts the offer at a rate that is Beta(alpha, beta); anyone else flagged just takes it."""
    from scipy.special import betainc

    hull, saved, wasted = convex_hull(tally), lifetime_value - incentive, incentive + contact
    ratios = _turning_ratios(hull)
    rates = (contact + wasted * np.minimum(ratios, 1e100)) / saved
    bounds = np.concatenate([[0], np.minimum(rates, 1), [1]])
    chance = np.diff(betainc(alpha, beta, bounds))
    mean_rate = np.diff(betainc(alpha + 1, beta, bounds)) * alpha / (alpha + beta)
    profit = hull.tp @ (saved * mean_rate - contact * chance) - wasted * (hull.fp @ chance)
    return MaximumProfit(float(profit) / tally.total, float((hull.tp + hull.fp) @ chance) / tally.total)


def credit_profit(tally: Tally, no_loss: float, full_loss: float, roi: float) -> MaximumProfit:
    """Refusing a defaulter saves the share that would be lost: 0, 1, or uniform between. Refusing another costs roi."""
    hull = convex_hull(tally)
    losses = roi * np.minimum(_turning_ratios(hull), 1e100)
    bounds = np.concatenate([[0], np.minimum(losses, 1), [1]])
    between = 1 - no_loss - full_loss
    chance, mean_loss = between * np.diff(bounds), between * np.diff(bounds**2) / 2
    best_at_full_loss = np.searchsorted(losses, 1)
    chance[best_at_full_loss] += full_loss
    mean_loss[best_at_full_loss] += full_loss
    profit = hull.tp @ mean_loss - roi * (hull.fp @ chance)
    return MaximumProfit(float(profit) / tally.total, float((hull.tp + hull.fp) @ chance) / tally.total)
