"""The evaluation of one source."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime

from evreport.data.evidence import Evidence, Origin, RowCounts, ScoreColumn
from evreport.document.blocks import Verdict
from evreport.document.curve_charts import ModelCurves, model_curves
from evreport.document.format import Units
from evreport.evaluation.drift import has_enough
from evreport.evaluation.parts import Part, PartMaker, Reference
from evreport.evaluation.performance import Performance, operating_point, performance
from evreport.metrics.optimum import Constraints, best_entries
from evreport.metrics.tally import Indices, Tally
from evreport.metrics.threads import parallel_map
from evreport.metrics.value import CostBenefit, average_matrix
from evreport.settings import Settings
from evreport.settings.decision import DecisionSettings


@dataclass(frozen=True, eq=False)
class Evaluation:
    """It holds no tally, so it stays small however large the data. Its tuples have one entry for each model."""

    settings: Settings
    created: datetime
    origins: tuple[Origin, ...]
    baseline: Origin | None
    row_counts: RowCounts
    positive: str
    negative: str
    period: str | None
    """The period of a scheduled review."""
    first_day: date | None
    last_day: date | None
    matrix: CostBenefit
    """Where no values are given, each error costs 1."""
    constraints: Constraints
    columns: tuple[ScoreColumn, ...]
    model_curves: tuple[ModelCurves, ...]
    best_entries: tuple[Indices, ...]
    overall: Part
    segments: tuple[Part, ...]
    """Column by column; once judged, worst first."""
    periods: tuple[Part, ...]

    @property
    def title(self) -> str:
        return self.settings.title or f"Model review: {self.champion.name}"

    @property
    def verdict(self) -> Verdict:
        return self.overall.verdict

    @property
    def champion(self) -> Performance:
        return self.overall.champion

    @property
    def has_values(self) -> bool:
        return self.settings.decision.has_values

    @property
    def is_probability(self) -> bool:
        return self.columns[0].scale.is_probability

    @property
    def units(self) -> Units:
        return Units(self.settings.decision.currency, self.settings.data.percent)

    def has_enough(self, part: Part) -> bool:
        """Whether it has the positives and the negatives to be judged by."""
        return has_enough(part.champion.profile, self.settings.limits.least_cases)


def matrix_of(settings: DecisionSettings, tally: Tally) -> CostBenefit:
    """The cost-benefit matrix. Values that come row by row are averaged over `tally`."""
    return average_matrix(tally) if settings.amount_columns else settings.matrix


def _constraints_of(settings: DecisionSettings, tally: Tally) -> Constraints:
    capacity = settings.capacity or math.inf
    most = capacity * tally.total if capacity < 1 else capacity
    return Constraints(most, settings.min_precision or 0, settings.min_recall or 0)


def evaluate(
    settings: Settings, evidence: Evidence, reference: Reference | None, period: str | None, earlier: Sequence[Part]
) -> Evaluation:
    """A scheduled review names its `period`, and gives the `earlier` ones as they were archived."""
    tally, counts = evidence.tallies[0], evidence.row_counts
    matrix, constraints = matrix_of(settings.decision, tally), _constraints_of(settings.decision, tally)
    values = matrix if settings.decision.has_values else None

    def measure(model: int) -> tuple[Performance, ModelCurves, Indices]:
        column, own = evidence.models[model], evidence.tallies[model]
        best = best_entries(own, matrix, constraints)
        curves = model_curves(column, own, matrix, int(best[0]) if len(best) else None, settings.data.percent)
        return performance(column, operating_point(column, own, values), best, profile_cells=100), curves, best

    models, curves, best = zip(*parallel_map(measure, range(len(evidence.models))), strict=True)
    maker = PartMaker(evidence, values, reference, settings.limits)
    overall = Part("overall", "", "", counts.evaluated, models)
    if reference:
        overall = maker.set_against(overall, tally, reference.overall, reference.against)
    periods = (*earlier, replace(overall, scope="period", value=period)) if period else maker.periods()
    return Evaluation(
        settings=settings,
        created=datetime.now(UTC).replace(microsecond=0),
        origins=evidence.origins,
        baseline=reference.origin if reference else None,
        row_counts=replace(counts, notes=counts.notes + reference.notes) if reference else counts,
        positive=evidence.positive,
        negative=evidence.negative,
        period=period,
        first_day=evidence.first_day,
        last_day=evidence.last_day,
        matrix=matrix,
        constraints=constraints,
        columns=evidence.models,
        model_curves=curves,
        best_entries=best,
        overall=overall,
        segments=tuple(maker.segments()),
        periods=tuple(periods),
    )
