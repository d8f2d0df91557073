"""Every figure of R's `table.at.threshold`."""

from dataclasses import dataclass

from evreport.metrics.bins import BinColumns, probability_table, quantile_table
from evreport.metrics.confusion import Confusion, confusion_at, squares_at, statistics
from evreport.metrics.optimum import best_entries
from evreport.metrics.ranking import auc
from evreport.metrics.tally import Floats, Tally
from evreport.metrics.value import CostBenefit


@dataclass(frozen=True)
class Scale:
    """How a column's scores relate to those in its tally."""

    is_probability: bool
    """Whether they can be read as probabilities of the positive class."""
    sign: int = 1
    """−1 where lower scores mean positive: the tally then holds their negatives."""


@dataclass(frozen=True, eq=False)
class ThresholdTable:
    """Thresholds here are on the scale of the user's scores."""

    label: str
    positive: str
    negative: str
    threshold: float
    matrix: CostBenefit
    confusion: Confusion
    statistics: dict[str, float]
    auc: float
    optimal_thresholds: Floats
    """All that tie for the lowest cost, the one that flags fewest first."""
    bins: BinColumns
    tally: Tally
    scale: Scale

    @property
    def optimal_threshold(self) -> float:
        """Infinite where it is best to flag nobody."""
        return float(self.optimal_thresholds[0])

    @property
    def one_sided(self) -> bool:
        return self.confusion.one_sided


def bin_table(tally: Tally, scale: Scale, resolution: float) -> BinColumns:
    if scale.is_probability:
        return probability_table(tally, resolution)
    return quantile_table(tally, resolution, scale.sign)


def threshold_table(
    tally: Tally,
    scale: Scale,
    *,
    threshold: float,
    matrix: CostBenefit,
    resolution: float,
    label: str,
    positive: str,
    negative: str,
) -> ThresholdTable:
    entry = int(tally.index_at(scale.sign * threshold))
    confusion = confusion_at(tally, entry)
    return ThresholdTable(
        label=label,
        positive=positive,
        negative=negative,
        threshold=threshold,
        matrix=matrix,
        confusion=confusion,
        statistics=statistics(confusion, squares_at(tally, entry)),
        auc=auc(tally),
        optimal_thresholds=scale.sign * tally.thresholds[best_entries(tally, matrix)] + 0.0,
        bins=bin_table(tally, scale, resolution),
        tally=tally,
        scale=scale,
    )
