"""From settings to a review."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from evreport.data.evidence import Evidence
from evreport.data.load import load_evidence, load_rows
from evreport.metrics.profit import decision_curve
from evreport.metrics.threads import parallel_map
from evreport.metrics.threshold_table import bin_table
from evreport.reviews.comparison import compare
from evreport.reviews.decision import constraints_of, decide, matrix_of, maximum_profit
from evreport.reviews.drift import has_enough
from evreport.reviews.figures import operating_point, overall_figures
from evreport.reviews.findings import judge
from evreport.reviews.parts import PartMaker
from evreport.reviews.reference import Document, earlier_periods, earlier_reviews, load_baseline
from evreport.reviews.result import Part, ReviewResult
from evreport.settings import Settings


def build_review(settings: Settings, period: str | None = None, history: Sequence[Document] = ()) -> ReviewResult:
    """A scheduled review names its `period`, and gives the JSON of the earlier ones, oldest first, as `history`."""
    if not settings.parity.script:
        return judge(_measure(settings, load_evidence(settings), period, history))
    from evreport.parity.certify import certify

    rows, evidence = load_rows(settings)
    review = _measure(settings, evidence, period, history)
    return judge(replace(review, certificate=certify(settings, (rows, evidence))))


def _measure(settings: Settings, evidence: Evidence, period: str | None, history: Sequence[Document]) -> ReviewResult:
    champion, tally = evidence.models[0], evidence.tallies[0]
    matrix, constraints = matrix_of(settings.decision, tally), constraints_of(settings.decision, tally)
    values = matrix if settings.decision.has_values else None
    baseline = load_baseline(settings, evidence)
    reference = baseline or earlier_reviews(history, evidence)
    maker = PartMaker(evidence, values, reference, settings.limits)

    models = list(zip(evidence.models, evidence.tallies, strict=True))
    points = [operating_point(column, own, values) for column, own in models]
    measured = parallel_map(lambda n: overall_figures(evidence.models[n], points[n], constraints), range(len(models)))
    figures, details, bests = zip(*measured, strict=True)
    overall = Part("overall", "", "", evidence.row_counts.evaluated, figures)
    if reference:
        overall = maker.set_against(overall, tally, reference.overall, reference.against)

    if period:
        column = settings.data.date or "period"
        periods = (*earlier_periods(history, column), replace(overall, scope="period", column=column, value=period))
    else:
        periods = tuple(maker.periods())

    decision = None
    if values:
        enough_data = has_enough(overall.champion.profile, settings.limits.least_cases)
        decision = decide(champion, points[0], bests[0], constraints, enough_data)

    return ReviewResult(
        settings=settings,
        created=datetime.now(UTC).replace(microsecond=0),
        origins=evidence.origins,
        baseline=baseline.origin if baseline else None,
        row_counts=evidence.row_counts,
        positive=evidence.positive,
        negative=evidence.negative,
        period=period,
        first_day=evidence.first_day,
        last_day=evidence.last_day,
        overall=overall,
        details=details,
        decision=decision,
        decision_curve=decision_curve(tally) if champion.scale.is_probability else None,
        maximum_profit={c.name: profit for c, own in models if (profit := maximum_profit(settings.decision, own))},
        table=bin_table(tally, champion.scale, settings.decision.resolution),
        comparisons=tuple(
            compare(overall.champion, challenger, pairing, tally, matrix)
            for challenger, pairing in zip(figures[1:], evidence.pairings, strict=True)
        ),
        segments=tuple(maker.segments()),
        periods=periods,
        certificate=None,
    )
