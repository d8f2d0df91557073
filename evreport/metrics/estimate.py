"""A figure with its 95% interval, and the general ways to get one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from evreport.storable import Real

Z_95 = 1.959963984540054
_SCALES: dict[str, tuple[Callable[[float], Any], Callable[[float], Any]]] = {
    "log": (np.log, np.exp),
    "logit": (lambda share: np.log(share) - np.log1p(-share), lambda logit: 1 / (1 + np.exp(-logit))),
}


@dataclass(frozen=True)
class Estimate:
    """NaN marks what is undefined; `reason` then says why."""

    value: Real
    low: Real = math.nan
    high: Real = math.nan
    standard_error: Real = math.nan
    reason: str | None = None

    def scaled(self, factor: float, shift: float = 0) -> "Estimate":
        low, high = sorted(end * factor + shift for end in (self.low, self.high))
        return Estimate(self.value * factor + shift, low, high, self.standard_error * abs(factor), self.reason)

    def widened(self, effect: float, scale: Literal["plain", "wilson", "log", "logit"] = "plain") -> "Estimate":
        """With `effect` times the variance, on the scale on which its interval was made."""
        if effect == 1 or math.isnan(self.low):
            return self
        if scale == "wilson":
            # Each end b of Wilson's interval solves (rate − b)² = z² b (1 − b) / trials.
            end = self.high if self.value < 0.5 else self.low
            return wilson(self.value, Z_95**2 * end * (1 - end) / (self.value - end) ** 2 / effect)
        factor = math.sqrt(effect)
        if scale == "plain":
            return normal_estimate(self.value, effect * self.standard_error**2)
        onto, back = _SCALES[scale]
        with np.errstate(divide="ignore", over="ignore"):
            centre = onto(self.value)
            low, high = (float(back(centre + (onto(end) - centre) * factor)) for end in (self.low, self.high))
        return Estimate(self.value, low, high, self.standard_error * factor)

    def within(self, least: float, most: float) -> "Estimate":
        return replace(self, low=max(self.low, least), high=min(self.high, most))

    def p_below(self, level: float) -> float:
        """The one-sided p-value for the figure being below `level`. NaN where it has no standard error."""
        return normal_tail((level - self.value) / self.standard_error) if self.standard_error else math.nan


def undefined(reason: str) -> Estimate:
    return Estimate(math.nan, reason=reason)


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


def normal_estimate(value: float, variance: float) -> Estimate:
    """An interval of width 0 would claim certainty, so none is given."""
    if not variance > 0:
        return Estimate(value, reason="no interval: the rows show no variation")
    error = math.sqrt(variance)
    return Estimate(value, value - Z_95 * error, value + Z_95 * error, error)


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
