"""One model's figures on one set of rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from evreport.data.evidence import ScoreColumn
from evreport.metrics.calibration import CalibrationBin, brier_parts, calibration_bin, calibration_bins, exponentiated
from evreport.metrics.catalog import OperatingPoint, measure
from evreport.metrics.confusion import Confusion, statistics
from evreport.metrics.curves import Curves, Depth, depths, outline
from evreport.metrics.estimate import Estimate
from evreport.metrics.optimum import Constraints, best_entries
from evreport.metrics.ranking import auc_error_bound
from evreport.metrics.stability import Profile, profile
from evreport.metrics.tally import ByClass, Floats, Indices, Tally
from evreport.metrics.value import CostBenefit


@dataclass(frozen=True, eq=False)
class Performance:
    """What is known of a model in every segment and period. Thresholds are on the user's scale."""

    name: str
    threshold: float
    optimal_threshold: float
    """Infinite for flagging nobody; NaN where no threshold meets the constraints."""
    confusion: Confusion
    metrics: Mapping[str, Estimate]
    profile: Profile | None = field(default=None, repr=False)
    as_one_bin: CalibrationBin | None = field(default=None, repr=False)
    """Observed against expected over all these rows; made with the profile, for probabilities."""

    @property
    def odds_ratio(self) -> Estimate:
        """The true odds over those that the scores give: the calibration intercept, exponentiated."""
        return exponentiated(self.metrics["calibration_intercept"])


@dataclass(frozen=True, eq=False)
class Calibration:
    bins: tuple[CalibrationBin, ...]
    overall: CalibrationBin
    brier_parts: Mapping[str, float]


@dataclass(frozen=True, eq=False)
class Detail:
    """What is known of a model on all the rows only."""

    column: ScoreColumn
    tied_thresholds: Floats
    statistics: Mapping[str, float]
    curves: Curves
    today: int
    """Today's place in `curves`."""
    best: int | None
    meets_constraints: bool
    """At today's threshold."""
    depths: tuple[Depth, ...]
    histogram_edges: Floats
    histogram: ByClass
    """The share of each class between the edges."""
    calibration: Calibration | None
    auc_error_bound: float | None
    """None where no scores were grouped."""

    @property
    def best_value(self) -> float:
        """Per case, at the best threshold on these rows. NaN where none meets the constraints."""
        return np.nan if self.best is None else float(self.curves.value[self.best])


def operating_point(
    column: ScoreColumn, tally: Tally, values: CostBenefit | None, is_group: bool = False
) -> OperatingPoint:
    entry = int(tally.index_at(column.scale.sign * column.threshold))
    return OperatingPoint(tally, entry, values, column.scale.is_probability, is_group)


def figures(column: ScoreColumn, point: OperatingPoint, best: Indices, profile_cells: int) -> Performance:
    """With `profile_cells` 0, no profile is made."""
    sign, tally = column.scale.sign, point.tally
    return Performance(
        name=column.name,
        threshold=column.threshold,
        optimal_threshold=sign * float(tally.thresholds[best[0]]) + 0.0 if len(best) else np.nan,
        confusion=point.confusion,
        metrics=measure(point),
        profile=profile(tally, point.auc, sign * column.threshold, profile_cells) if profile_cells else None,
        as_one_bin=calibration_bin(tally, 0, len(tally) - 1) if profile_cells and point.is_probability else None,
    )


def group_figures(column: ScoreColumn, tally: Tally, values: CostBenefit | None, profile_cells: int) -> Performance:
    """A capacity or a floor binds the whole, not each part, so a group's best threshold is unconstrained."""
    point = operating_point(column, tally, values, is_group=True)
    return figures(column, point, best_entries(tally, point.matrix), profile_cells)


def overall_figures(
    column: ScoreColumn, point: OperatingPoint, constraints: Constraints
) -> tuple[Performance, Detail, int | None]:
    """The figures, their detail, and the best entry."""
    tally, sign = point.tally, column.scale.sign
    ties = best_entries(tally, point.matrix, constraints)
    best = int(ties[0]) if len(ties) else None
    measured = figures(column, point, ties, profile_cells=100)
    curves = outline(tally, point.matrix, point.entry, best or 0)
    edges, histogram = _histogram(tally)
    detail = Detail(
        column=column,
        tied_thresholds=sign * tally.thresholds[ties] + 0.0,
        statistics=statistics(point.confusion, point.squares),
        curves=replace(curves, threshold=sign * curves.threshold),
        today=curves.index_of(tally.thresholds[point.entry]),
        best=None if best is None else curves.index_of(tally.thresholds[best]),
        meets_constraints=constraints.allow_entry(tally, point.entry),
        depths=depths(tally),
        histogram_edges=sign * edges,
        histogram=histogram,
        calibration=_calibration(tally, measured) if column.scale.is_probability else None,
        auc_error_bound=None if tally.tops is None else auc_error_bound(tally),
    )
    return measured, detail, best


def _calibration(tally: Tally, measured: Performance) -> Calibration:
    assert measured.as_one_bin
    bins = calibration_bins(tally)
    return Calibration(bins, measured.as_one_bin, brier_parts(bins, measured.metrics["brier"].value))


def _histogram(tally: Tally, bins: int = 25) -> tuple[Floats, ByClass]:
    edges = np.linspace(tally.highest, tally.lowest, bins + 1)
    points = tally.take(np.concatenate([[0], tally.index_at(edges[1:-1]), [len(tally) - 1]]))
    positives, negatives = points.counts
    return edges, ByClass(positives / (tally.positives or 1), negatives / (tally.negatives or 1))
