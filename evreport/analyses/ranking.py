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
from evreport.evaluation.drift import Drift
from evreport.evaluation.evaluate import Evaluation
from evreport.evaluation.one_sided import STRAY_SHARE
from evreport.evaluation.parts import Part
from evreport.metrics.curves import Curves, Depth, depths
from evreport.metrics.ranking import auc, auc_error_bound
from evreport.metrics.stability import Profile, gini_ratio
from evreport.metrics.tally import Tally
from evreport.settings.report import Limits

_WEAK_AUC = 0.6
_HISTOGRAM_BINS = 25
_PERFECT_AUC, _LEAST_PAIRS, LEAST_RISE = 0.9999, 2500, 0.05
_OF_THE_THRESHOLD = ("below_nobody", "below_everyone")

REVERSED = Check(
    "reversed",
    Cause.MODEL,
    topic="ranking",
    title="direction of the scores",
    rule="Red where AUC is under 0.5",
    says="the scores look reversed, as if they predicted the opposite of “{positive}”: "
    "AUC {auc} is worse than guessing",
    remedy="Settle which outcome the scores predict{where} before using any figure here.",
    explains=("no_skill", "gini_floor", "gini_fall", "calibration", "slope", "calibration_bins", *_OF_THE_THRESHOLD),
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
    explains=("gini_floor", "slope", "calibration_bins"),
)
GINI_FLOOR = Check(
    "gini_floor",
    Cause.MODEL,
    topic="ranking",
    title="strength of the ranking",
    rule="Amber where Gini’s whole interval is under {limits.gini_floor:g}",
    says="the model ranks weakly: Gini {gini}, with its whole interval under {floor:g}",
    remedy="Look for stronger inputs before relying on these scores.",
)
LEAKAGE = Check(
    "leakage",
    Cause.DATA,
    topic="ranking",
    title="leakage",
    rule="Red if perfect; amber where 1 − AUC falls under {amber:.0%} of the reference’s, red under {red:.0%}",
    says="{sign}, so the outcome may have leaked into the score, or be the model’s own prediction",
    remedy="Check that the outcome is what really happened{where}, and that no input was recorded after it.",
    limits=("leakage_amber", "leakage_red"),
    ideal=1,
    falls=True,
    explains=("outcomes", "outcome_rate", "calibration", "slope", "calibration_bins"),
    is_drift=True,
    halts_advice=True,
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
    ideal=1,
    falls=True,
    explains=("slope", "calibration_bins"),
    is_drift=True,
    contrast=lambda now, before: (gini_ratio(auc(now), auc(before)), 0),
)
_AMONG_PEERS = "Use a baseline to see whether the model always ranked less well{where}."


@dataclass(frozen=True)
class ModelRanking:
    depths: tuple[Depth, ...]
    auc_error_bound: float | None
    """None where no scores were grouped."""


class Ranking(Analysis):
    name = "ranking"
    checks = (LEAKAGE, REVERSED, NO_SKILL, GINI_FLOOR, GINI_FALL)
    models: list[ModelRanking]
    curves: Curves

    def __init__(self, review: Evaluation, evidence: Evidence) -> None:
        self.models = [
            ModelRanking(depths(t), None if t.tops is None else auc_error_bound(t)) for t in evidence.tallies
        ]
        if review.one_sided:
            self.models = [replace(each, depths=()) for each in self.models]
        self.curves = review.model_curves[0].curves
        self._by_outcome = scores_by_outcome(review, evidence.tallies[0])

    def judge(self, review: Evaluation) -> Iterator[CheckResult]:
        whole, figure, floor = review.overall, review.champion.metrics["auc"], review.settings.limits.gini_floor
        low, high = (figure.value, figure.value) if math.isnan(figure.low) else (figure.low, figure.high)
        level: Verdict = "green" if low > 0.5 else "red" if high < _WEAK_AUC else "amber"
        words = {"auc": fmt.number(figure.value, 2), "gini": fmt.number(2 * figure.value - 1, 2), "floor": floor}
        skill = NO_SKILL.conclude(whole, level, **words)
        for result in (skill, GINI_FLOOR.conclude(whole, "amber" if 2 * high - 1 < floor else "green", **words)):
            if not review.has_enough(whole):
                yield result.check.not_run(TOO_FEW)
            elif review.one_sided and result.level != "green":
                # Within a narrow range of scores, even a good model ranks weakly.
                yield result.check.not_run(review.one_sided.reason)
            else:
                yield result

    def judge_part(self, review: Evaluation, part: Part) -> Iterator[CheckResult]:
        if not review.has_enough(part):
            yield from (check.not_run(TOO_FEW) for check in (LEAKAGE, REVERSED, GINI_FALL))
            return
        figure, drift, limits = part.champion.metrics["auc"], part.drift, review.settings.limits
        at_stake = drift.at_stake if drift else 0
        # Without a standard error, the classes are wholly apart or wholly tied, and the figure is certain.
        p_value = float(figure.value >= 0.5) if math.isnan(figure.standard_error) else figure.p_below(0.5)
        words = {"auc": fmt.number(figure.value, 2), "positive": fmt.name(review.positive)}
        result = REVERSED.conclude(part, "red" if figure.value < 0.5 else "green", **words).tested(p_value)
        everywhere = ("reversed", *REVERSED.explains) * (part.scope == "overall")
        yield replace(result, size=-figure.value, at_stake=at_stake, explains_everywhere=everywhere)

        obstacle = why_not_compared(review, drift, needs_outcomes=True)
        yield _leakage(part, None if obstacle else drift, limits)
        if obstacle or drift is None or math.isnan(drift.reference_auc):
            yield GINI_FALL.not_run(obstacle or review.why_no_reference)
            return
        now, before = (fmt.number(2 * each - 1, 2) for each in (figure.value, drift.reference_auc))
        result = GINI_FALL.judge(part, drift.gini_ratio, limits, reference=drift.against, now=now, before=before)
        result = replace(result.tested(drift.fall_p_value), at_stake=at_stake)
        # Other segments say nothing of change over time.
        is_among_peers = drift.against == "other segments"
        yield replace(result, remedy=_AMONG_PEERS, topic="ranking among segments") if is_among_peers else result

    def charts(self, review: Evaluation) -> list[Chart]:
        counts = review.champion.confusion
        kinds = (curve_charts.roc, curve_charts.precision_recall, curve_charts.gain, curve_charts.lift)
        return [
            *(
                kind(review.model_curves)
                for kind in kinds
                if counts.positives and counts.negatives and not review.one_sided
            ),
            self._by_outcome,
        ]

    def section(self, review: Evaluation) -> Iterator[Block]:
        champion, charts = self.models[0], list[Block](self.charts(review))
        first = f" The charts show the first {MOST_LINES} models." if len(self.models) > MOST_LINES else ""
        yield Heading("Ranking")
        yield Text(f"How well the scores put positives ahead of negatives, whatever the threshold.{first}", "intro")
        yield Text(
            f"These figures are of the {review.one_sided.known} cases alone." if review.one_sided else "", "strong"
        )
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
        yield Columns(
            [*charts, depth_table(champion.depths, note)]
            if review.champion.confusion.positives and champion.depths
            else charts
        )

    @classmethod
    def sheets(cls, stored: Mapping[str, Any]) -> dict[str, Any]:
        rows = [{"model": model["name"], **depth} for model in stored["models"] for depth in model["depths"]]
        return {"depths": rows, "curves": stored["curves"]}


def _leakage(part: Part, drift: Drift | None, limits: Limits) -> CheckResult:
    figure, (positives, negatives) = part.champion.metrics["auc"].value, part.effective
    # A small part of a very good model is perfect now and then by chance.
    if figure >= _PERFECT_AUC and positives * negatives >= _LEAST_PAIRS and part.scope == "overall":
        result = LEAKAGE.conclude(part, "red", sign="the scores part the outcomes perfectly")
    elif drift and not math.isnan(drift.error_ratio):
        before, now = fmt.number(drift.reference_auc, 2), fmt.number(figure, 2)
        sign = f"AUC has jumped from {before} in the {drift.against} to {now}"
        size = drift.error_ratio if figure - drift.reference_auc >= LEAST_RISE else 1
        result = LEAKAGE.judge(part, size, limits, sign=sign).tested(drift.rise_p_value)
    else:
        return LEAKAGE.conclude(part, "green") if part.scope == "overall" else LEAKAGE.not_run(TOO_FEW)
    return replace(result, explains_everywhere=LEAKAGE.explains)


def why_not_compared(review: Evaluation, drift: Drift | None, needs_outcomes: bool) -> str | None:
    """What makes a comparison with the reference meaningless, though its figures can be computed."""
    reference, found = review.reference, review.one_sided
    if reference is None or (drift and drift.against == "other segments"):
        return None
    if reference.holds_these_rows:
        return review.why_no_reference
    if found is None or found.sign == "zero":
        return None
    threshold = review.columns[0].scale.sign * review.champion.threshold

    def is_one_side(profile: Profile | None) -> bool:
        assert profile
        cases = profile.tp + profile.fp if needs_outcomes else profile.scored
        flagged = float(np.interp(threshold, profile.scores, cases)) / (cases[0] or 1)
        return (1 - flagged if found.known == "flagged" else flagged) <= STRAY_SHARE

    here, there = is_one_side(review.champion.profile), is_one_side(reference.overall)
    if here == there:
        return None
    one, other = ("these rows", f"the {reference.against}")[:: 1 if here else -1]
    return f"only {found.known} cases {'have outcomes' if needs_outcomes else 'are'} in {one}, unlike in {other}"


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


def scores_by_outcome(review: Evaluation, tally: Tally, is_marked: bool = True) -> Chart:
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
    return Chart(
        "Scores by outcome", reading, x, y, [*areas, *[curve_charts.today_line(review.model_curves[0], y)] * is_marked]
    )
