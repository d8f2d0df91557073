"""What moving to the best threshold gains, allowing for its having been chosen on the same rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evreport.metrics.estimate import Z_95, Estimate, normal_estimate
from evreport.metrics.optimum import Constraints
from evreport.metrics.ranking import RESAMPLES, SEED
from evreport.metrics.tally import Flags, Floats, Indices, Tally
from evreport.metrics.value import CostBenefit, gains, priced, total_values, value_change


@dataclass(frozen=True, eq=False)
class ValueBootstrap:
    """Total value over a coarse set of entries, and how it varies from sample to sample."""

    tally: Tally
    matrix: CostBenefit
    entries: Indices
    allowed: Flags
    values: Floats
    variances: Floats
    """Running totals: the variance of the difference between two entries is the difference of these."""
    noise: Floats
    """One row a resample: what it adds to `values`."""
    effect: float
    """The design effect on a small step near the best threshold. A longer step has one of its own."""
    roughness: float = 1
    """The effect on a tiny step, over `effect`. It is under 1 where a customer's scores are alike but not equal."""

    def index_of(self, entry: int) -> int:
        return int(np.searchsorted(self.entries, entry))


def bootstrap_values(
    tally: Tally, matrix: CostBenefit, constraints: Constraints, effect: float, *marked: int
) -> ValueBootstrap:
    """A Gaussian multiplier bootstrap on about 1,000 cells, which serves weights and row-by-row values alike."""
    entries = np.union1d(tally.outline_entries(250), marked)
    coarse = priced(tally.take(entries), matrix)
    variances = effect * np.add(*coarse.sums["gain_squared"])
    steps = np.sqrt(np.maximum(np.diff(variances, prepend=0), 0))
    noise = (np.random.default_rng(SEED).standard_normal((RESAMPLES // 2, len(entries))) * steps).cumsum(axis=1)
    values = np.add(*gains(coarse, matrix))
    allowed = constraints.allow(coarse, tally)
    return ValueBootstrap(tally, matrix, entries, allowed, values, variances, np.vstack([noise, -noise]), effect)


def corrected_gain(bootstrap: ValueBootstrap, start: int, chosen: int, effect: float) -> Estimate:
    """The gain per case from moving to the entry chosen as best, less the bootstrap's estimate of its optimism."""
    apparent = value_change(bootstrap.tally, bootstrap.matrix, start, chosen).widened(effect)
    if chosen == start:
        return Estimate(0.0, reason="no interval: the threshold is already the best on these rows")
    picks = np.where(bootstrap.allowed, bootstrap.values + bootstrap.noise, -np.inf).argmax(axis=1)
    luck = bootstrap.noise[np.arange(len(picks)), picks] - bootstrap.noise[:, bootstrap.index_of(start)]
    # Optimism at a smooth peak grows as the noise's variance to the power 2/3. A resample has twice the variance
    # and sees only its own half of the effect, so it finds 2^(2/3) / 2 of what there is.
    optimism = 2 ** (1 / 3) * float(luck.mean()) / bootstrap.tally.total
    # Smoother noise has fewer lucky peaks: the effect that counts is the geometric mean of the two steps'.
    optimism *= bootstrap.roughness ** (1 / 3)
    # The variance at the chosen entry leaves out the choosing, and that of the resamples' picks overstates it.
    # Two parts to one gave the truest coverage in simulation.
    at_chosen, of_picks = (
        np.nan_to_num(apparent.standard_error) ** 2,
        luck.var() * effect / bootstrap.effect / bootstrap.tally.total**2,
    )
    return normal_estimate(apparent.value - optimism, float(2 * at_chosen + of_picks) / 3)


def about_as_good(bootstrap: ValueBootstrap, best: int) -> tuple[int, int]:
    """The outermost allowed entries whose value is not significantly below the best."""
    index = bootstrap.index_of(best)
    errors = np.sqrt(np.abs(bootstrap.variances - bootstrap.variances[index]))
    near = bootstrap.entries[bootstrap.allowed & (bootstrap.values[index] - bootstrap.values <= Z_95 * errors)]
    return int(near[0]), int(near[-1])


def _roundings(exact: float, least_digits: int) -> Iterator[float]:
    """Ever closer decimals on either side of a number, and last the number itself."""
    if exact and math.isfinite(exact):
        for digits in range(least_digits, 16):
            places = digits - 1 - math.floor(math.log10(abs(exact)))
            nearest = round(exact, places)
            yield nearest
            yield round(nearest + math.copysign(10.0**-places, exact - nearest), places)
    yield exact


def written_threshold(tally: Tally, entry: int) -> float:
    """A short threshold that flags exactly what the entry does: 0.666 for 2/3, which 0.667 would pass."""
    return next(each for each in _roundings(float(tally.thresholds[entry]), 3) if tally.index_at(each) == entry)


def round_threshold(tally: Tally, matrix: CostBenefit, constraints: Constraints, start: int, best: int) -> float:
    """The threshold with the fewest digits that keeps to the constraints and to 97% of the best one's gain."""
    at_start, at_best = total_values(tally, matrix, [start, best])

    def serves(threshold: float) -> bool:
        entry = int(tally.index_at(threshold))
        keeps_gain = at_best - total_values(tally, matrix, [entry])[0] <= 0.03 * abs(at_best - at_start)
        return bool(keeps_gain) and constraints.allow_entry(tally, entry)

    return next(filter(serves, _roundings(float(tally.thresholds[best]), 2)))
