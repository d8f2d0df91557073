"""The trend, and whether the scores are spread as they were in the reference."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evreport.analyses.base import Analysis
from evreport.analyses.by_part import MOST_CHARTED_PERIODS, measures, of_metric, part_table
from evreport.analyses.checks import Cause, Check, CheckResult
from evreport.analyses.ranking import why_not_compared
from evreport.document import format as fmt
from evreport.document.blocks import Block, Columns, Heading, Stack, Table, Text
from evreport.document.chart import Axis, Chart, Series, axis, steps
from evreport.evaluation.drift import Drift, has_rows_for_psi
from evreport.evaluation.evaluate import Evaluation
from evreport.evaluation.parts import Part
from evreport.metrics.estimate import undefined
from evreport.metrics.stability import Profile, population_shift, profile
from evreport.metrics.tally import Tally

MOST_LISTED = 24

SHIFT = Check(
    "shift",
    Cause.DATA,
    topic="change over time",
    title="shift in the scores",
    rule="Amber from PSI {amber:g}, red from {red:g}",
    says="the scores have shifted from those of the {reference}: PSI {size:.2f}",
    remedy="Check the data first: find out whether the population or the model’s inputs have changed{where}.",
    limits=("psi_amber", "psi_red"),
    explains=("outcomes", "outcome_rate"),
    is_drift=True,
    contrast=lambda now, before: (population_shift([now], _profile(now), _profile(before)).psi, 0),
)
_ACCEPT = " If the change is right, name a new baseline."
REFERENCE_LOST = Check(
    "reference_lost",
    Cause.DATA,
    topic="",
    title="the history",
    rule="Amber, once, where a schedule’s earlier reviews no longer serve as its reference",
    says="the history no longer applies, so nothing was compared with it: {reason}",
    remedy="Name the sample on which this model was validated as its baseline.",
)


def _profile(tally: Tally) -> Profile:
    return profile(tally, undefined("it is not needed"), 0, 100)


class Stability(Analysis):
    name = "trend"
    checks = (SHIFT, REFERENCE_LOST)

    def judge(self, review: Evaluation) -> Iterator[CheckResult]:
        if review.period is None or review.baseline or not (review.reference or review.lost_reference):
            yield REFERENCE_LOST.not_run("no history serves as the reference", applies=False)
        else:
            yield REFERENCE_LOST.conclude(
                review.overall, "amber" if review.lost_reference else "green", reason=review.lost_reference
            )

    def judge_part(self, review: Evaluation, part: Part) -> Iterator[CheckResult]:
        drift, limits = part.drift, review.settings.limits
        obstacle = why_not_compared(review, drift, needs_outcomes=False)
        if obstacle or drift is None or drift.against == "other segments":
            yield SHIFT.not_run(obstacle or review.why_no_reference)
        elif not has_rows_for_psi(part.champion.profile, limits.least_cases):
            yield SHIFT.not_run("there are too few rows")
        else:
            result = SHIFT.judge(part, drift.psi, limits, reference=drift.against).tested(drift.psi_p_value)
            # A shift this large is most often a broken input, and a threshold fitted to it fails once that is mended.
            remedy = result.remedy + _ACCEPT * bool(review.period)
            yield replace(result, remedy=remedy, halts_advice=result.level == "red")

    def section(self, review: Evaluation) -> Iterator[Block]:
        if len(review.periods) > 1 or review.overall.drift:
            yield Heading("Trend and stability")
        if len(review.periods) > 1:
            yield from _trend(review)
        if drift := review.overall.drift:
            yield Columns([_shift_chart(drift), _drift_table(review, drift)])


def _trend(review: Evaluation) -> Iterator[Block]:
    parts = review.periods[-MOST_CHARTED_PERIODS:]
    intro = "Period by period, with 95% intervals; a triangle marks a finding on that figure."
    if len(review.periods) > MOST_LISTED:
        intro += (
            f" Of {fmt.count(len(review.periods))} periods, the charts show the last {len(parts)} and the table the "
            f"last {MOST_LISTED}. The JSON and the workbook hold them all."
        )
    prevalence = of_metric(review, parts, "prevalence", "The share of cases that were positive.")
    labels, judged = [part.value for part in parts], [part.verdict != "grey" for part in parts]
    yield Text(intro, "intro")
    shown = (*measures(review, parts), *([] if review.one_sided else [prevalence]))
    yield Stack([Columns([each.over_time(labels, judged) for each in shown])], "keep")
    yield part_table(review, "Period", parts[-MOST_LISTED:])


def _shift_chart(drift: Drift) -> Chart:
    before, now = drift.shares
    edges, bins = np.arange(len(now) + 1) + 0.5, range(1, len(now) + 1)
    x = Axis(
        "The reference’s deciles or grades, least likely first",
        edges[0],
        edges[-1],
        [(n, str(n)) for n in bins[:: 1 + len(now) // 14]],
        False,
    )
    series = [Series("Now", *steps(edges, now)), Series(drift.against.capitalize(), *steps(edges, before), style=1)]
    reading = "Where the lines part, the population has changed."
    return Chart("Spread of scores", reading, x, axis("Share of cases", [0, now, before], "%"), series)


def _drift_table(review: Evaluation, drift: Drift) -> Table:
    auc, prevalence = (review.champion.metrics[key].value for key in ("auc", "prevalence"))
    assert drift.prevalence_change
    points = drift.prevalence_change.scaled(100)
    rows = [
        ("AUC", fmt.number(drift.reference_auc), fmt.number(auc), fmt.p_value(drift.fall_p_value)),
        ("Gini, of reference", "", fmt.percent(drift.gini_ratio), ""),
        ("PSI of the scores", "", fmt.fixed(drift.psi, 3), fmt.p_value(drift.psi_p_value)),
        ("Prevalence", fmt.percent(prevalence - drift.prevalence_change.value), fmt.percent(prevalence), ""),
    ]
    return Table(
        [dict(zip(("Measure", "Reference", "Now", "p"), row, strict=True)) for row in rows],
        f"All rows against the {drift.against}",
        f"The test of AUC is one-sided, for a fall. Prevalence has moved by {fmt.signed(fmt.number(points.value, 1))} "
        f"points (95% interval {fmt.interval(points, lambda end: fmt.number(end, 1))}). A dash means too few cases or "
        "scores to compare.",
    )
