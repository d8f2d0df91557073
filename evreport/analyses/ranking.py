"""How well the scores put positives ahead of negatives, and whether they still do."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evreport.analyses.base import Analysis
from evreport.analyses.checks import TOO_FEW, Cause, Check, CheckResult
from evreport.analyses.metric_table import metric_table
from evreport.data.evidence import Evidence
from evreport.document import curve_charts
from evreport.document import format as fmt
from evreport.document.blocks import Block, Columns, Heading, Table, Text, Verdict
from evreport.document.chart import MOST_LINES, Chart, Series, axis, steps
from evreport.evaluation.evaluate import Evaluation
from evreport.evaluation.parts import Part
from evreport.metrics.curves import Curves, Depth, depths
from evreport.metrics.ranking import auc_error_bound
from evreport.metrics.tally import Tally

_WEAK_AUC = 0.6
_HISTOGRAM_BINS = 25

REVERSED = Check(
    "reversed",
    Cause.MODEL,
    topic="ranking",
    title="direction of the scores",
    rule="Red where AUC is under 0.5",
    says="the scores look reversed: AUC {auc} is worse than guessing, "
    "so check that they predict “{positive}” and not its opposite",
    remedy="Settle which outcome the scores predict{where} before using any figure here.",
    explains=("no_skill", "gini_fall"),
    halts_advice=True,
)
NO_SKILL = Check(
    "no_skill",
    Cause.MODEL,
    topic="ranking",
    title="ranking against guessing",
    rule=f"Amber where AUC’s interval reaches 0.5, red if it also ends under {_WEAK_AUC}",
    says="the model cannot be shown to rank better than guessing: AUC {auc}",
    remedy="Do not rely on these scores until they are shown to rank.",
)
GINI_FALL = Check(
    "gini_fall",
    Cause.MODEL,
    topic="change over time",
    title="ranking against a reference",
    rule="Amber under {amber:.1%} of the reference’s Gini, red under {red:.1%}",
    says="the model ranks worse than in the {reference}: Gini {now} against {before}",
    remedy="Find out what the model is missing{where}, and consider retraining it.",
    limits=("gini_amber", "gini_red"),
    falls=True,
    is_drift=True,
)
_AMONG_PEERS = "Use a baseline to see whether the model always ranked less well{where}."


@dataclass(frozen=True)
class ModelRanking:
    depths: tuple[Depth, ...]
    auc_error_bound: float | None
    """None where no scores were grouped."""


class Ranking(Analysis):
    name = "ranking"
    checks = (REVERSED, NO_SKILL, GINI_FALL)
    models: list[ModelRanking]
    curves: Curves

    def __init__(self, review: Evaluation, evidence: Evidence) -> None:
        self.models = [
            ModelRanking(depths(t), None if t.tops is None else auc_error_bound(t)) for t in evidence.tallies
        ]
        self.curves = review.model_curves[0].curves
        self._by_outcome = scores_by_outcome(review, evidence.tallies[0])

    def judge(self, review: Evaluation) -> Iterator[CheckResult]:
        auc = review.champion.metrics["auc"]
        low, high = (auc.value, auc.value) if math.isnan(auc.low) else (auc.low, auc.high)
        level: Verdict = "green" if low > 0.5 else "red" if high < _WEAK_AUC else "amber"
        result = NO_SKILL.conclude(review.overall, level, auc=fmt.number(auc.value, 2))
        yield result if review.has_enough(review.overall) else NO_SKILL.not_run(TOO_FEW)

    def judge_part(self, review: Evaluation, part: Part) -> Iterator[CheckResult]:
        if not review.has_enough(part):
            yield from (REVERSED.not_run(TOO_FEW), GINI_FALL.not_run(TOO_FEW))
            return
        auc, drift = part.champion.metrics["auc"], part.drift
        at_stake = drift.at_stake if drift else 0
        # Without a standard error, the classes are wholly apart or wholly tied, and the figure is certain.
        p_value = float(auc.value >= 0.5) if math.isnan(auc.standard_error) else auc.p_below(0.5)
        words = {"auc": fmt.number(auc.value, 2), "positive": fmt.name(review.positive)}
        result = REVERSED.conclude(part, "red" if auc.value < 0.5 else "green", **words).tested(p_value)
        yield replace(result, size=-auc.value, at_stake=at_stake)
        if drift is None or math.isnan(drift.reference_auc):
            yield GINI_FALL.not_run(why_no_reference(review))
            return
        now, before = (fmt.number(2 * each - 1, 2) for each in (auc.value, drift.reference_auc))
        limits = review.settings.limits
        result = GINI_FALL.judge(part, drift.gini_ratio, limits, reference=drift.against, now=now, before=before)
        result = replace(result.tested(drift.fall_p_value), at_stake=at_stake)
        # Other segments say nothing of change over time.
        yield (
            replace(result, remedy=_AMONG_PEERS, topic="ranking among segments")
            if drift.against == "other segments"
            else result
        )

    def charts(self, review: Evaluation) -> list[Chart]:
        counts = review.champion.confusion
        kinds = (curve_charts.roc, curve_charts.precision_recall, curve_charts.gain, curve_charts.lift)
        return [
            *(kind(review.model_curves) for kind in kinds if counts.positives and counts.negatives),
            self._by_outcome,
        ]

    def section(self, review: Evaluation) -> Iterator[Block]:
        champion, charts = self.models[0], list[Block](self.charts(review))
        first = f" The charts show the first {MOST_LINES} models." if len(self.models) > MOST_LINES else ""
        yield Heading("Ranking")
        yield Text(f"How well the scores put positives ahead of negatives, whatever the threshold.{first}", "intro")
        yield from metric_table(review, "ranking")
        if champion.auc_error_bound is not None:
            yield Text(
                "There were too many distinct scores to keep, so they were grouped on a fine grid. That moves the AUC "
                f"by at most {champion.auc_error_bound:.1e}; the counts at the threshold and in each bin are exact.",
                "note",
            )
        note = (
            "What flagging only the likeliest share of cases would give. Cases with the same score count in proportion."
        )
        yield Columns([*charts, depth_table(champion.depths, note)] if review.champion.confusion.positives else charts)

    @classmethod
    def sheets(cls, stored: Mapping[str, Any]) -> dict[str, Any]:
        rows = [{"model": model["name"], **depth} for model in stored["models"] for depth in model["depths"]]
        return {"depths": rows, "curves": stored["curves"]}


def why_no_reference(review: Evaluation) -> str:
    if review.baseline or len(review.periods) > 1:
        return "the reference has too few cases"
    return "there is no baseline or earlier period"


def depth_table(shown: Sequence[Depth], note: str = "") -> Table:
    rows = [
        {
            "Likeliest": fmt.percent(depth.share_flagged, 0),
            "Positives caught": fmt.percent(depth.recall),
            "Precision": fmt.percent(depth.precision),
            "Lift": fmt.number(depth.lift, 2),
        }
        for depth in shown
    ]
    return Table(rows, "Working down the list", note)


def scores_by_outcome(review: Evaluation, tally: Tally) -> Chart:
    edges = np.linspace(tally.highest, tally.lowest, _HISTOGRAM_BINS + 1)
    counts = tally.take(np.concatenate([[0], tally.index_at(edges[1:-1]), [len(tally) - 1]])).counts
    shares = [each / (each.sum() or 1) for each in counts]
    x, y = curve_charts.score_axis(review.model_curves[0], "Score"), axis("Share of cases", [0, *shares], "%")
    edges = review.columns[0].scale.sign * edges
    if edges[0] == edges[-1]:
        edges = edges[0] + np.linspace(0.01, -0.01, len(edges)) * (x.high - x.low)
    closed = np.concatenate([edges[:1], edges, edges[-1:]])
    areas = [
        Series(fmt.name(label, 24), *steps(closed, np.pad(own, 1)), "area", style)
        for style, (label, own) in enumerate(zip((review.positive, review.negative), shares, strict=True))
        if own.any()
    ]
    reading = "The less the outcomes overlap, the better the ranking."
    return Chart("Scores by outcome", reading, x, y, [*areas, curve_charts.today_line(review.model_curves[0], y)])
