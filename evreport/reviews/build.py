"""From settings to a review."""

from collections.abc import Sequence

from evreport.analyses import ANALYSES
from evreport.data.control_totals import control_totals
from evreport.data.load import load_evidence
from evreport.evaluation.evaluate import evaluate
from evreport.reviews.reference import earlier_reviews, load_baseline
from evreport.reviews.result import ReviewResult
from evreport.reviews.stored import StoredReview
from evreport.reviews.verdict import judge
from evreport.settings import Settings


def build_review(settings: Settings, period: str | None = None, history: Sequence[StoredReview] = ()) -> ReviewResult:
    """A scheduled review names its `period`, and gives the earlier ones, oldest first, as `history`."""
    evidence = load_evidence(settings, [each for kind in ANALYSES for each in kind.accumulators])
    reference = load_baseline(settings, evidence) or earlier_reviews(history, evidence)
    evaluation = evaluate(settings, evidence, reference, period, [earlier.as_period() for earlier in history])
    analyses = tuple(kind(evaluation, evidence) for kind in ANALYSES)
    judged, results, findings = judge(evaluation, analyses)
    totals = control_totals(evidence) if period else None
    return ReviewResult(
        **vars(judged), analyses=analyses, results=tuple(results), findings=tuple(findings), control_totals=totals
    )
