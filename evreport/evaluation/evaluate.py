"""The evaluation of one source."""

import math
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime

from evreport.data.dependence import Dependences, Repetition
from evreport.data.evidence import Evidence, Origin, RowCounts, ScoreColumn
from evreport.document import format as fmt
from evreport.document.blocks import Verdict
from evreport.document.curve_charts import ModelCurves, model_curves
from evreport.document.format import Units
from evreport.evaluation.drift import has_enough
from evreport.evaluation.one_sided import OneSided, one_sided
from evreport.evaluation.parts import Part, PartMaker, Reference
from evreport.evaluation.performance import Performance, operating_point, performance
from evreport.metrics.clusters import Dependence
from evreport.metrics.optimum import Constraints, best_entries
from evreport.metrics.stability import is_near_copy
from evreport.metrics.tally import Indices, Tally
from evreport.metrics.threads import parallel_map
from evreport.metrics.value import CostBenefit, average_matrix
from evreport.periods import Period
from evreport.settings import Settings
from evreport.settings.decision import DecisionSettings


@dataclass(frozen=True, eq=False)
class History:
    """The earlier reviews of a schedule, oldest first."""

    shown: tuple[Part, ...]
    """Those that the trend shows."""
    parts: tuple[Part, ...]
    baselines: tuple[Origin | None, ...]
    """One for each of `parts`."""
    reference: Reference | None
    lost: str | None
    """Why there is no reference, where the schedule had one."""


@dataclass(frozen=True, eq=False)
class Evaluation:
    """It holds no tally, so it stays small however large the data. Its tuples have one entry for each model."""

    settings: Settings
    created: datetime
    origins: tuple[Origin, ...]
    reference: Reference | None
    lost_reference: str | None
    row_counts: RowCounts
    positive: str
    negative: str
    period: str | None
    """The period of a scheduled review."""
    first_day: date | None
    last_day: date | None
    as_of: date | None
    one_sided: OneSided | None
    repetition: Repetition | None
    dependence: Dependence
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
    earlier: tuple[Part, ...]
    """A schedule's periods since its baseline was named, however many the trend shows."""

    @property
    def baseline(self) -> Origin | None:
        return self.reference.origin if self.reference else None

    @property
    def baseline_repeats(self) -> float | None:
        return self.reference.repeats if self.reference and not self.reference.holds_these_rows else None

    @property
    def why_no_reference(self) -> str:
        if self.reference and self.reference.holds_these_rows:
            return "the baseline holds these same rows"
        if self.lost_reference or not (self.reference or len(self.periods) > 1):
            return self.lost_reference or "there is no baseline or earlier period"
        return "the reference has too few cases"

    @property
    def has_threshold(self) -> bool:
        """Whether the user gave one. The default serves the R-style statistics only."""
        return self.settings.decision.threshold is not None

    @property
    def has_unknowable_constraints(self) -> bool:
        """Flagged cases alone can show a precision and a number of flags; passed cases alone show neither."""
        given, found = self.settings.decision, self.one_sided
        needs_both = bool(given.min_recall or (given.capacity or 1) < 1)
        return found is not None and given.has_constraints and (found.known == "passed" or needs_both)

    @property
    def threshold_name(self) -> str:
        return "today’s threshold" if self.has_threshold else "the default threshold"

    @property
    def is_weighted(self) -> bool:
        """Whether sums of weights, such as exposures, stand where counts of cases would."""
        return bool(self.settings.data.weight) and self.settings.data.weight_kind == "sampling"

    def cases(self, amount: float, noun: str = "") -> str:
        """A number of cases, or with sampling weights their share, since a sum of weights counts no one."""
        if self.is_weighted:
            return f"{fmt.percent(amount / self.champion.confusion.total)} of the cases by weight"
        return fmt.plural(amount, noun) if noun else fmt.count(amount)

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
        return Units(self.settings.decision.currency, self.model_curves[0].as_percent)

    def has_enough(self, part: Part) -> bool:
        """Whether it has the positives and the negatives to be judged by."""
        return has_enough(part.champion.profile, self.settings.limits.least_cases)


def matrix_of(settings: DecisionSettings, tally: Tally) -> CostBenefit:
    """The cost-benefit matrix. Values that come row by row are averaged over `tally`."""
    return average_matrix(tally) if settings.amount_columns else settings.matrix


def _constraints_of(settings: DecisionSettings, tally: Tally, unknown: OneSided | None) -> Constraints:
    """Those that cannot be known do not bind."""
    capacity = settings.capacity or math.inf
    if unknown and unknown.known == "passed":
        return Constraints()
    if unknown:
        return Constraints(math.inf if capacity < 1 else capacity, settings.min_precision or 0)
    most = capacity * tally.total if capacity < 1 else capacity
    return Constraints(most, settings.min_precision or 0, settings.min_recall or 0)


def evaluate(
    settings: Settings, evidence: Evidence, baseline: Reference | None, period: str | None, history: History
) -> Evaluation:
    """A scheduled review names its `period`."""
    tally, counts, reference = evidence.tallies[0], evidence.row_counts, baseline or history.reference
    matrix, unknown = matrix_of(settings.decision, tally), one_sided(settings, evidence)
    values = matrix if settings.decision.has_values else None
    dependences, constraints = (
        Dependences(settings, evidence, matrix),
        _constraints_of(settings.decision, tally, unknown),
    )

    def measure(model: int) -> tuple[Performance, ModelCurves, Indices]:
        column, own = evidence.models[model], evidence.tallies[model]
        best, point = (
            best_entries(own, matrix, constraints),
            operating_point(column, own, values, dependences.whole, model),
        )
        curves = model_curves(column, own, matrix, int(best[0]) if len(best) else None)
        is_chosen, as_percent = settings.decision.threshold is not None, settings.data.scale_of(column.name).is_percent
        curves = replace(curves, as_percent=as_percent, mark="Today" if is_chosen else "Default")
        if unknown:
            hidden = dict.fromkeys(
                ("recall", "false_positive_rate", "share_flagged", "lift"), curves.curves.lift * math.nan
            )
            curves = replace(curves, curves=replace(curves.curves, **hidden))
        return performance(column, point, best, 100, evidence.unlabelled, unknown), curves, best

    models, curves, best = zip(*parallel_map(measure, range(len(evidence.models))), strict=True)
    if reference and baseline and models[0].profile and is_near_copy(models[0].profile, baseline.overall):
        reference = replace(reference, holds_these_rows=True)
    maker = PartMaker(settings, evidence, dependences, values, reference, unknown)
    volume = maker.volume(evidence.whole, Period.parse(period, settings.every) if period else None)
    overall = Part("overall", "", "", counts.evaluated, volume, models)
    if reference:
        overall = maker.set_against(overall, evidence.whole, reference.overall, reference.against)
    periods = (*history.shown, replace(overall, scope="period", value=period)) if period else maker.periods()
    # A new baseline accepts what went before, so what is usual starts anew with it.
    same = [
        (each and each.name) == (baseline and baseline.origin and baseline.origin.name) for each in history.baselines
    ]
    notes = (*counts.notes, *dependences.notes, *(reference.notes if reference else ()))
    return Evaluation(
        settings=settings,
        created=datetime.now(UTC).replace(microsecond=0),
        origins=evidence.origins,
        reference=reference,
        lost_reference=history.lost,
        row_counts=replace(counts, notes=notes),
        positive=evidence.positive,
        negative=evidence.negative,
        period=period,
        first_day=evidence.first_day,
        last_day=evidence.last_day,
        as_of=evidence.as_of,
        one_sided=unknown,
        repetition=dependences.repetition,
        dependence=dependences.whole,
        matrix=matrix,
        constraints=constraints,
        columns=evidence.models,
        model_curves=curves,
        best_entries=best,
        overall=overall,
        segments=tuple(maker.segments()),
        periods=tuple(periods),
        earlier=tuple(part for part, is_same in zip(history.parts, same, strict=True) if is_same),
    )
