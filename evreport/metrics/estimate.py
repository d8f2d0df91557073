"""A figure with its 95% interval, and the general ways to get one."""

import math
from dataclasses import dataclass

Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    """NaN marks what is undefined; `reason` then says why."""

    value: float
    low: float = math.nan
    high: float = math.nan
    standard_error: float = math.nan
    reason: str | None = None

    def scaled(self, factor: float, shift: float = 0) -> "Estimate":
        value, low, high = (each * factor + shift for each in (self.value, self.low, self.high))
        return Estimate(value, low, high, self.standard_error * factor, self.reason)


def undefined(reason: str) -> Estimate:
    return Estimate(math.nan, reason=reason)


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


def normal_estimate(value: float, variance: float, least: float = -math.inf, most: float = math.inf) -> Estimate:
    """An interval of width 0 would claim certainty, so none is given."""
    if not variance > 0:
        return Estimate(value, reason="no interval: the rows show no variation")
    error = math.sqrt(variance)
    return Estimate(value, max(value - Z_95 * error, least), min(value + Z_95 * error, most), error)


def normal_tail(z: float) -> float:
    """P(Z > z)."""
    return math.erfc(z / math.sqrt(2)) / 2


def effective_trials(hits: float, misses: float, hit_squares: float, miss_squares: float) -> float:
    """How many unweighted trials would pin a rate as well as these weighted ones do."""
    trials = hits + misses
    if not hits or not misses:
        return ratio(trials**2, hit_squares + miss_squares)
    return ratio(trials**2 * hits * misses, hit_squares * misses**2 + miss_squares * hits**2)


def wilson(rate: float, trials: float) -> Estimate:
    """Wilson's score interval for a rate."""
    pull = Z_95**2 / trials
    error = math.sqrt(rate * (1 - rate) / trials)
    centre = (rate + pull / 2) / (1 + pull)
    reach = Z_95 * math.sqrt(error**2 + pull / trials / 4) / (1 + pull)
    return Estimate(rate, centre - reach if rate > 0 else 0.0, centre + reach if rate < 1 else 1.0, error)
