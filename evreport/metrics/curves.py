"""The points of the ROC, cost, precision-recall, gain, lift and value curves."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evreport.metrics.estimate import ratio
from evreport.metrics.tally import Tally
from evreport.metrics.value import CostBenefit, regret, total_values
from evreport.storable import Real, Reals


@dataclass(frozen=True, eq=False)
class Curves:
    """One point a threshold, from infinity (flag nobody) down. Undefined is NaN."""

    threshold: Reals
    recall: Reals
    false_positive_rate: Reals
    precision: Reals
    share_flagged: Reals
    lift: Reals
    cost: Reals
    """What errors cost per case, against a model that makes none."""
    value: Reals
    """The value per case."""

    def index_of(self, threshold: float) -> int:
        """Where one of these thresholds stands."""
        return int(np.argmax(self.threshold == threshold))


def curves(tally: Tally, matrix: CostBenefit, entries: Any = None) -> Curves:
    """At the chosen entries, or at all of them."""
    entries = np.arange(len(tally)) if entries is None else entries
    points = tally.take(entries)
    flagged = points.tp + points.fp
    with np.errstate(divide="ignore", invalid="ignore"):
        return Curves(
            threshold=points.thresholds,
            recall=points.tp / tally.positives,
            false_positive_rate=points.fp / tally.negatives,
            precision=points.tp / flagged,
            share_flagged=flagged / tally.total,
            lift=points.tp / flagged / (tally.positives / tally.total),
            cost=regret(points, tally, matrix) / tally.total,
            value=total_values(tally, matrix, entries) / tally.total,
        )


def outline(tally: Tally, matrix: CostBenefit, *marked: int) -> Curves:
    """A few hundred points that draw like all of them, with the marked entries among them."""
    evenly_by_score = tally.index_at(np.linspace(tally.lowest, tally.highest, 50))
    entries = np.concatenate([tally.outline_entries(100), evenly_by_score, np.array(marked, np.intp)])
    return curves(tally, matrix, np.unique(entries))


@dataclass(frozen=True)
class Depth:
    share_flagged: Real
    recall: Real
    precision: Real
    lift: Real


def depths(tally: Tally) -> tuple[Depth, ...]:
    """The gains table. Where a depth falls among tied scores, they count in proportion, whatever their row order."""
    entries = tally.quantile_entries(100)
    around = tally.take(np.union1d(entries, entries[1:] - 1))
    shares = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)
    caught = np.interp(np.array(shares) * tally.total, around.tp + around.fp, around.tp).tolist()
    return tuple(
        Depth(share, ratio(tp, tally.positives), tp / (share * tally.total), ratio(tp, share * tally.positives))
        for share, tp in zip(shares, caught, strict=True)
    )
