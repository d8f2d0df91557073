"""Checks of the rows themselves. They need no statistics, so they hold however few the rows."""

from collections.abc import Iterator

from evreport.analyses.base import Analysis
from evreport.analyses.checks import Cause, Check, CheckResult
from evreport.data.evidence import OUTSIDE_PERIOD
from evreport.document import format as fmt
from evreport.evaluation.evaluate import Evaluation

_WEEKEND_DAYS = 3

LABELS = Check(
    "labels",
    Cause.DATA,
    topic="the data",
    title="scores that are labels",
    rule="Amber where every score is 0 or 1",
    says="every score is 0 or 1, so they look like predicted labels, which offer no other threshold",
    remedy="Review the scores behind the labels, if the model gives them.",
)
LEFT_OUT = Check(
    "left_out",
    Cause.DATA,
    topic="the data",
    title="rows left out",
    rule="Amber from {amber:.1%} of the rows, red from {red:.1%}",
    says="{share} of the rows were left out, which may bias every figure",
    remedy="Find out why so many rows are incomplete.",
    limits=("left_out_amber", "left_out_red"),
)
STOPS_EARLY = Check(
    "stops_early",
    Cause.DATA,
    topic="the data",
    title="rows that stop early",
    rule="Amber where the last 3 days, and {limits.silent_share:.0%} of the period, have none",
    says="the rows stop on {last}, {days} days before the period ends, so some may be missing",
)


class DataQuality(Analysis):
    name = "data_quality"
    checks = (LABELS, LEFT_OUT, STOPS_EARLY)

    def judge(self, review: Evaluation) -> Iterator[CheckResult]:
        whole, limits, data = review.overall, review.settings.limits, review.settings.data
        scores = set(review.model_curves[0].curves.threshold[1:].tolist())
        yield LABELS.conclude(whole, "amber" if scores <= {0, 1} else "green")

        left_out = sum(rows for reason, rows in review.row_counts.excluded.items() if reason != OUTSIDE_PERIOD)
        share = left_out / (left_out + whole.rows)
        yield LEFT_OUT.judge(whole, share, limits, share=fmt.percent(share))

        if not (data.since and data.until and review.last_day):
            yield STOPS_EARLY.not_run("the review has no set period", applies=False)
            return
        days, silent = (data.until - data.since).days + 1, (data.until - review.last_day).days
        is_early = silent > max(_WEEKEND_DAYS, limits.silent_share * days)
        yield STOPS_EARLY.conclude(whole, "amber" if is_early else "green", last=fmt.day(review.last_day), days=silent)
