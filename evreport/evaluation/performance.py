"""One model's figures on one set of rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from evreport.data.evidence import ScoreColumn
from evreport.evaluation.one_sided import OneSided
from evreport.metrics import catalog
from evreport.metrics.calibration import CalibrationBin, calibration_bin, exponentiated
from evreport.metrics.catalog import OperatingPoint, measure
from evreport.metrics.clusters import INDEPENDENT, Dependence
from evreport.metrics.confusion import Confusion
from evreport.metrics.estimate import Estimate, undefined
from evreport.metrics.stability import Profile, profile
from evreport.metrics.tally import Indices, Tally
from evreport.metrics.value import CostBenefit


@dataclass(frozen=True, eq=False)
class Performance:
    """Thresholds are on the user's scale."""

    name: str
    threshold: float
    optimal_threshold: float
    """Infinite for flagging nobody; NaN where no threshold meets the constraints."""
    confusion: Confusion
    metrics: Mapping[str, Estimate]
    profile: Profile | None = field(default=None, repr=False)
    overall_bin: CalibrationBin | None = field(default=None, repr=False)
    """Observed against expected over all these rows; made with the profile, for probabilities."""

    @property
    def odds_ratio(self) -> Estimate:
        """The true odds over those that the scores give: the calibration intercept, exponentiated."""
        return exponentiated(self.metrics["calibration_intercept"])


def operating_point(
    column: ScoreColumn,
    tally: Tally,
    values: CostBenefit | None,
    dependence: Dependence,
    model: int,
    is_group: bool = False,
) -> OperatingPoint:
    entry = int(tally.index_at(column.scale.sign * column.threshold))
    return OperatingPoint(tally, entry, values, column.scale.is_probability, dependence, model, is_group)


def performance(
    column: ScoreColumn,
    point: OperatingPoint,
    best: Indices,
    profile_cells: int,
    unlabelled: Tally | None,
    one_sided: OneSided | None,
) -> Performance:
    """With `profile_cells` 0, no profile is made. `unlabelled` is the champion's."""
    sign, tally, own, overall_bin = column.scale.sign, point.tally, None, None
    if profile_cells:
        # A challenger's spread is never tested, so it is spared the design effects.
        extras = (None, INDEPENDENT) if point.model else (unlabelled, point.dependence)
        own = profile(tally, point.auc, sign * column.threshold, profile_cells, *extras)
    if profile_cells and point.is_probability:
        effect = max(point.dependence.on_count(point.model), 1)
        overall_bin = calibration_bin(tally, 0, len(tally) - 1, lambda *_: effect)
    unknown = dict.fromkeys(one_sided.unknown_metrics, undefined(one_sided.reason)) if one_sided else {}
    return Performance(
        name=column.name,
        threshold=column.threshold,
        optimal_threshold=sign * float(tally.thresholds[best[0]]) + 0.0 if len(best) else np.nan,
        confusion=point.confusion,
        metrics=measure(point) | unknown,
        profile=own,
        overall_bin=overall_bin,
    )


def without_outcomes(
    column: ScoreColumn, scores: Tally | None, profile_cells: int, dependence: Dependence
) -> Performance:
    """For a segment or a period in which no row is evaluated, though its scores can still be compared."""
    unknown, threshold = undefined("no outcome is known"), column.scale.sign * column.threshold
    own = profile(None, unknown, threshold, profile_cells, scores, dependence) if profile_cells else None
    metrics = {metric.key: unknown for metric in catalog.METRICS if metric.in_groups}
    return Performance(column.name, column.threshold, np.nan, Confusion(0, 0, 0, 0), metrics, own)
