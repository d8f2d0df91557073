"""Segments that have vanished, and segments that are new."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

from evreport.analyses.base import Analysis
from evreport.analyses.checks import Cause, Check, CheckResult
from evreport.analyses.completeness import CHECK_THE_FEED, LEAST_EXPECTED_ROWS, LEAST_PERIODS, is_whole_period
from evreport.data.crossings import Crossings
from evreport.data.evidence import Evidence
from evreport.document import format as fmt
from evreport.evaluation.evaluate import Evaluation
from evreport.evaluation.parts import Part
from evreport.settings.report import Limits

Shares = dict[str, float]

_NEARLY_NONE = 0.1

SEGMENT_GONE = Check(
    "segment_gone",
    Cause.DATA,
    topic="volume",
    title="vanished segments",
    rule="Amber where one with {limits.segment_share:.0%} of the reference keeps under a tenth of that share",
    says="{segments} had {share} of the rows in the {reference}, and now {now}",
    remedy=CHECK_THE_FEED,
    explains=("volume",),
    is_drift=True,
    halts_advice=True,
)
SEGMENT_NEW = Check(
    "segment_new",
    Cause.DATA,
    topic="volume",
    title="new segments",
    rule="Amber where one with {limits.segment_share:.0%} of the rows is not in the reference",
    says="{segments}, with {share} of the rows, had none in the {reference}",
    remedy="Check that the model was built for the new segment.",
)


class SegmentMix(Analysis):
    name = "segment_mix"
    checks = (SEGMENT_GONE, SEGMENT_NEW)

    def __init__(self, review: Evaluation, evidence: Evidence) -> None:
        self._results: dict[Part, list[CheckResult]] = {}
        for crossings in evidence.gathered(Crossings):
            periods = [part for part in review.periods if is_whole_period(review, part, evidence.days)]
            for column in crossings.columns:
                for part, result in _segments_that_stop(review, periods, crossings, column):
                    self._results.setdefault(part, []).append(result)

    def judge_part(self, review: Evaluation, part: Part) -> list[CheckResult]:
        return self._results.get(part, [])

    def judge(self, review: Evaluation) -> Iterator[CheckResult]:
        return _against_reference(review)


def _against_reference(review: Evaluation) -> Iterator[CheckResult]:
    reference, limits = review.reference, review.settings.limits
    for check in (SEGMENT_GONE, SEGMENT_NEW):
        if reference is None or reference.holds_these_rows or not reference.segments or not review.segments:
            reason = review.why_no_reference if review.segments else "there are no segments"
            yield check.not_run(reason, applies=bool(review.segments and review.period))
    if reference is None or reference.holds_these_rows:
        return
    whole = review.champion.profile
    assert whole
    for column in dict.fromkeys(part.column for part in review.segments):
        before = {
            value: own.scored[0] / reference.overall.scored[0]
            for (name, value), own in reference.segments.items()
            if name == column
        }
        now = {
            p.value: p.champion.profile.scored[0] / whole.scored[0]
            for p in review.segments
            if p.column == column and p.champion.profile
        }
        if not before:
            continue
        gone = _gone(before, now, whole.effective_total, limits)
        yield _segments_result(SEGMENT_GONE, review.overall, column, gone, now, reference.against)
        least = _least_share(min(reference.overall.effective_total, whole.effective_total), limits)
        new = {value: share for value, share in now.items() if share >= least and value not in before}
        yield _segments_result(SEGMENT_NEW, review.overall, column, new, now, reference.against)


def _segments_that_stop(
    review: Evaluation, periods: Sequence[Part], crossings: Crossings, column: str
) -> Iterator[tuple[Part, CheckResult]]:
    """Within one source: segments that each of the first periods has, and a later one lacks."""
    shares = {part: own for part in periods if (own := crossings.shares(column, part.value))}
    if not shares:
        return
    first = list(shares.values())[:LEAST_PERIODS]
    usual = {value: median(own[value] for own in first) for value in first[0] if all(value in own for own in first)}
    for part, now in list(shares.items())[LEAST_PERIODS:]:
        # Where others take their place, the column follows time, as one of samples or of model versions does.
        if sum(share for value, share in now.items() if value not in usual) < _NEARLY_NONE:
            gone = _gone(usual, now, sum(part.effective), review.settings.limits)
            yield part, _segments_result(SEGMENT_GONE, part, column, gone, now, "first periods")


def _least_share(rows: float, limits: Limits) -> float:
    return max(limits.segment_share, LEAST_EXPECTED_ROWS / rows)


def _gone(before: Shares, now: Shares, rows: float, limits: Limits) -> Shares:
    least = _least_share(rows, limits)
    return {
        value: share for value, share in before.items() if share >= least and now.get(value, 0) < _NEARLY_NONE * share
    }


def _segments_result(check: Check, part: Part, column: str, found: Shares, now: Shares, reference: str) -> CheckResult:
    left = sum(now.get(value, 0) for value in found)
    result = check.conclude(
        part,
        "amber" if found else "green",
        segments=f"{fmt.name(column)} {fmt.listing([fmt.name(value) for value in found])}",
        share=fmt.percent(sum(found.values()), 0),
        now=fmt.percent(left) if left else "none",
        reference=reference,
    )
    return replace(result, size=sum(found.values()), column=column, values=tuple(found))
