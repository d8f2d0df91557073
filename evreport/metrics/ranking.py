"""How well scores rank positives above negatives."""

import math

import numpy as np

from evreport.metrics.estimate import Z_95, Estimate, normal_estimate, ratio, undefined
from evreport.metrics.tally import ByClass, Tally, dot

SEED = 20160810
RESAMPLES = 1000


def missing_class(tally: Tally) -> str | None:
    if tally.positives and tally.negatives:
        return None
    return f"there are no {'negatives' if tally.positives else 'positives'}"


def auc(tally: Tally) -> float:
    """The chance that a positive outscores a negative, ties counting half. NaN where a class is absent."""
    twice_won = sum(dot(np.diff(block.fp), block.tp[1:] + block.tp[:-1]) for block in tally.blocks())
    return min(ratio(twice_won, 2 * tally.positives * tally.negatives), 1.0)


def placements(block: Tally, whole: Tally) -> ByClass:
    """At each score: the share of negatives that a positive there beats, and of positives that beat a negative."""
    return ByClass(
        1 - (block.fp[1:] + block.fp[:-1]) / (2 * whole.negatives),
        (block.tp[1:] + block.tp[:-1]) / (2 * whole.positives),
    )


def delong_variance(tally: Tally, of_positives: float, of_negatives: float) -> float:
    """From each class's sum of squared deviations of placements. NaN under two cases of a class."""
    positives, negatives = tally.effective
    if min(positives, negatives) <= 1 + 1e-9:
        return math.nan
    from_positives = of_positives / tally.positives**2 * positives / (positives - 1)
    return from_positives + of_negatives / tally.negatives**2 * negatives / (negatives - 1)


def auc_estimate(tally: Tally) -> Estimate:
    """AUC with DeLong's interval."""
    if reason := missing_class(tally):
        return undefined(reason)
    value = auc(tally)
    deviations = np.zeros(2)
    for block in tally.blocks():
        for side, (placed, squares) in enumerate(zip(placements(block, tally), block.squares, strict=True)):
            deviations[side] += dot(np.diff(squares), np.square(placed - value))
    variance = delong_variance(tally, *deviations.tolist())
    if math.isnan(variance):
        return Estimate(value, reason="no interval: it takes two cases of each class")
    if variance < 1e-24:
        cause = "every score is the same" if len(tally) == 2 else "the classes are perfectly separated"
        return Estimate(value, reason=f"no interval: {cause}")
    return normal_estimate(value, variance).within(0, 1)


def auc_error_bound(tally: Tally) -> float:
    """The most that grouping scores on a grid can have moved the AUC: half the pairs that it made into ties."""
    if tally.tops is None or missing_class(tally):
        return 0.0
    grouped = tally.tops[1:] > tally.scores
    positives, negatives = tally.counts
    return dot(positives[grouped].astype(float), negatives[grouped]) / (2 * tally.positives * tally.negatives)


def ks(tally: Tally) -> float:
    """The widest gap between the classes' score distributions. NaN where a class is absent."""
    if missing_class(tally):
        return math.nan
    return max(float(np.abs(b.tp / tally.positives - b.fp / tally.negatives).max()) for b in tally.blocks())


def average_precision(tally: Tally) -> float:
    """The mean, over positives, of the precision at their score. NaN where there are no positives."""
    summed = sum(dot(np.diff(b.tp), b.tp[1:] / (b.tp[1:] + b.fp[1:])) for b in tally.blocks())
    return ratio(summed, tally.positives)


def average_precision_estimate(tally: Tally) -> Estimate:
    """With a Poisson bootstrap's spread on a coarse tally, centred on the exact figure on the logit scale."""
    if not tally.positives:
        return undefined("there are no positives")
    value = average_precision(tally)
    if min(tally.effective) < 2 or value > 1 - 1e-12:
        return Estimate(value, reason="no interval: it takes two cases of each class, and some overlap")
    coarse = tally.take(tally.outline_entries(60))
    random = np.random.default_rng(SEED)
    redrawn = []
    for counts, squares in zip(coarse.counts, map(np.diff, coarse.squares), strict=True):
        # Rows of this weight would give the cell its sum and its variance.
        unit = np.divide(squares, counts, out=np.ones_like(counts), where=(counts > 0) & (squares > 0))
        redrawn.append(random.poisson(counts / unit, (RESAMPLES, len(counts))) * unit)
    positives, negatives = redrawn
    drawn = positives.any(axis=1)
    tp, fp = positives[drawn].cumsum(axis=1), negatives[drawn].cumsum(axis=1)
    precisions = np.divide(tp, tp + fp, out=np.zeros_like(tp), where=tp > 0)
    error = float(np.std((positives[drawn] * precisions).sum(axis=1) / tp[:, -1], ddof=1))
    odds, reach = value / (1 - value), math.exp(min(Z_95 * error / (value * (1 - value)), 700))
    return Estimate(value, odds / (odds + reach), odds / (odds + 1 / reach), error)
