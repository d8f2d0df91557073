"""From settings to a review."""

from collections.abc import Iterable
from dataclasses import replace

from evreport.analyses import ANALYSES
from evreport.data.accumulator import Accumulator
from evreport.data.control_totals import control_totals
from evreport.data.crossings import Crossings
from evreport.data.customers import Customers
from evreport.data.load import load_evidence
from evreport.evaluation.evaluate import evaluate
from evreport.metrics.clusters import INDEPENDENT
from evreport.reviews.reference import history_of, load_baseline, read_history
from evreport.reviews.result import ReviewResult
from evreport.reviews.stored import StoredReview
from evreport.reviews.verdict import judge
from evreport.settings import Settings


def build_review(
    settings: Settings, period: str | None = None, earlier: Iterable[StoredReview] = (), lost: str | None = None
) -> ReviewResult:
    """A scheduled review names its `period` and gives the `earlier` ones, newest first, or why they were `lost`."""
    gather: list[type[Accumulator]] = [Customers] if period else [Customers, Crossings]
    gather += [each for kind in ANALYSES for each in kind.accumulators]
    evidence = load_evidence(settings, gather)
    history = history_of(read_history(earlier, settings), settings, evidence, lost)
    evaluation = evaluate(settings, evidence, load_baseline(settings, evidence), period, history)
    analyses = tuple(kind(evaluation, evidence) for kind in ANALYSES)
    judged, results, findings = judge(evaluation, analyses, evidence.gathered(Crossings))
    review = ReviewResult(
        # The sample of rows behind the design effects has done its work.
        **vars(replace(judged, dependence=INDEPENDENT)),
        analyses=analyses,
        results=tuple(results),
        findings=tuple(findings),
        control_totals=control_totals(evidence) if period else None,
    )
    for analysis in analyses if review.halting_finding else ():
        analysis.withhold_advice()
    return review
