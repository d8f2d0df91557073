"""One model's figures on one set of rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from evreport.data.evidence import ScoreColumn
from evreport.metrics.calibration import CalibrationBin, calibration_bin, exponentiated
from evreport.metrics.catalog import OperatingPoint, measure
from evreport.metrics.confusion import Confusion
from evreport.metrics.estimate import Estimate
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
    column: ScoreColumn, tally: Tally, values: CostBenefit | None, is_group: bool = False
) -> OperatingPoint:
    entry = int(tally.index_at(column.scale.sign * column.threshold))
    return OperatingPoint(tally, entry, values, column.scale.is_probability, is_group)


def performance(column: ScoreColumn, point: OperatingPoint, best: Indices, profile_cells: int) -> Performance:
    """With `profile_cells` 0, no profile is made."""
    sign, tally = column.scale.sign, point.tally
    return Performance(
        name=column.name,
        threshold=column.threshold,
        optimal_threshold=sign * float(tally.thresholds[best[0]]) + 0.0 if len(best) else np.nan,
        confusion=point.confusion,
        metrics=measure(point),
        profile=profile(tally, point.auc, sign * column.threshold, profile_cells) if profile_cells else None,
        overall_bin=calibration_bin(tally, 0, len(tally) - 1) if profile_cells and point.is_probability else None,
    )
