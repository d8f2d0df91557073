"""What the champion's decisions are worth, and which threshold to use."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass, replace
from typing import Any

from evreport.analyses.base import Analysis
from evreport.analyses.checks import TOO_FEW, Cause, Check, CheckResult
from evreport.analyses.decision import sentences, tables
from evreport.analyses.decision.policies import Advice, Decision, decide, maximum_profit
from evreport.analyses.metric_table import metric_table
from evreport.analyses.ranking import depth_table, scores_by_outcome
from evreport.data.evidence import Evidence
from evreport.document import curve_charts
from evreport.document import format as fmt
from evreport.document.blocks import Block, Columns, Facts, Heading, Stack, Text
from evreport.document.chart import Chart
from evreport.evaluation.evaluate import Evaluation
from evreport.evaluation.performance import operating_point
from evreport.metrics.catalog import OperatingPoint
from evreport.metrics.confusion import Confusion, statistics
from evreport.metrics.curves import depths
from evreport.metrics.profit import DecisionCurve, MaximumProfit, decision_curve
from evreport.naming import setting
from evreport.storable import Real, Reals

MOST_TIES = 100
_NO_THRESHOLD = "no threshold was given"

BELOW_NOBODY = Check(
    "below_nobody",
    Cause.THRESHOLD,
    topic="value",
    title="value against flagging no one",
    rule="Red where it is lower",
    says="at today’s threshold the model is worth about {shortfall} less than flagging {whom}",
)
BELOW_EVERYONE = replace(BELOW_NOBODY, kind="below_everyone", title="value against flagging everyone")
CONSTRAINT = Check(
    "constraint",
    Cause.THRESHOLD,
    topic="constraints",
    title="constraints",
    rule="Amber where the threshold in use breaks the capacity or a floor",
    says="today’s threshold breaks a constraint: {constraints}",
)


@dataclass(frozen=True, eq=False)
class ModelDecision:
    best_value: Real | None
    """Per case, at the best threshold on these rows. NaN where none meets the constraints."""
    tied_thresholds: Reals
    tied_threshold_count: int
    statistics: Mapping[str, Real]
    maximum_profit: MaximumProfit | None


def _statistics(review: Evaluation, point: OperatingPoint) -> dict[str, float]:
    def allowing(key: str) -> dict[str, float]:
        effect = point.dependence.on(key, point.model)
        return statistics(point.confusion, Confusion(*(cell * effect for cell in astuple(point.squares))))

    figures = allowing("accuracy") | {"mcnemar_p_value": allowing("errors")["mcnemar_p_value"]}
    if review.one_sided is None:
        return figures
    known = ("precision", "pos_pred_value") if review.one_sided.known == "flagged" else ("neg_pred_value",)
    return {key: figure if key in known else math.nan for key, figure in figures.items()}


class DecisionAnalysis(Analysis):
    name = "decision"
    checks = (BELOW_NOBODY, BELOW_EVERYONE, CONSTRAINT)
    models: list[ModelDecision]
    decision: Decision | None
    """None where no costs or values were given."""
    decision_curve: DecisionCurve | None

    def __init__(self, review: Evaluation, evidence: Evidence) -> None:
        points = [
            operating_point(review.columns[model], tally, review.matrix, review.dependence, model)
            for model, tally in enumerate(evidence.tallies)
        ]
        self.models = [
            ModelDecision(
                best_value=curves.best_value if review.has_values else None,
                tied_thresholds=column.scale.sign * point.tally.thresholds[ties[:MOST_TIES]] + 0.0,
                tied_threshold_count=len(ties),
                statistics=_statistics(review, point),
                maximum_profit=None if review.one_sided else maximum_profit(review.settings.decision, point.tally),
            )
            for column, point, ties, curves in zip(
                review.columns, points, review.best_entries, review.model_curves, strict=True
            )
        ]
        tally = evidence.tallies[0]
        self.decision = decide(review, points[0]) if review.has_values else None
        self.decision_curve = decision_curve(tally) if review.is_probability and not review.one_sided else None
        self._is_allowed = review.constraints.allow_entry(tally, points[0].entry)
        self._depths = depths(tally)[2:6]
        curves = review.model_curves[0] if review.has_threshold else replace(review.model_curves[0], mark="")
        if review.one_sided or not (self.decision or tally.positives):
            self.headline_chart = scores_by_outcome(review, tally, is_marked=review.has_threshold)
        elif self.decision:
            self.headline_chart = curve_charts.value(curves, tally.total, review.units.currency)
        else:
            self.headline_chart = curve_charts.gain([curves])

    def withhold_advice(self) -> None:
        if self.decision:
            self.decision = replace(self.decision, advice=Advice("wait"), break_even_loss=None)

    def judge(self, review: Evaluation) -> Iterator[CheckResult]:
        for check, policy in ((BELOW_NOBODY, "nobody"), (BELOW_EVERYONE, "everyone")):
            if self.decision is None:
                yield check.not_run("no costs or values were given")
            elif not review.has_threshold:
                yield check.not_run(_NO_THRESHOLD, applies=False)
            elif math.isnan(self.decision.leads[policy].value):
                yield check.not_run(self.decision.leads[policy].reason or TOO_FEW)
            elif not self.decision.policies[policy].allowed:
                yield check.not_run("that would break a constraint", applies=False)
            elif not review.has_enough(review.overall):
                yield check.not_run(TOO_FEW)
            else:
                lead = self.decision.leads[policy]
                words = {"shortfall": review.units.about(-lead.value), "whom": sentences.WHOM[policy]}
                result = check.conclude(review.overall, "red" if lead.value < 0 else "green", **words)
                # Where the two policies decide alike, there is no lead to test.
                yield result.tested(lead.p_below(0) if lead.value else 1)
        if not review.has_threshold:
            yield CONSTRAINT.not_run(_NO_THRESHOLD, applies=False)
        elif review.one_sided and review.has_unknowable_constraints:
            yield CONSTRAINT.not_run(review.one_sided.reason)
        elif constraints := sentences.constraints(review):
            yield CONSTRAINT.conclude(review.overall, "green" if self._is_allowed else "amber", constraints=constraints)
        else:
            yield CONSTRAINT.not_run("no constraints are set", applies=False)

    def page_one(self, review: Evaluation) -> Iterator[Block]:
        shown = [tables.outcome_table(review)] if review.has_threshold else []
        if self.decision:
            shown.insert(0, tables.policy_table(review, self.decision))
        if review.champion.confusion.positives and len(shown) < 2 and not review.one_sided:
            shown.append(depth_table(self._depths))
        yield Heading("What is it worth?" if self.decision else "What does it catch?")
        yield Text(sentences.worth(review, self.decision, self._depths[1]), "lead")
        yield Columns([Stack(shown), self.headline_chart])
        if not review.has_threshold:
            yield Text(f"To judge the threshold in use, give it with {setting('threshold', ...)}.", "hint")
        if self.decision is None:
            yield Text(f"For a value and a threshold, add {setting('value', 'tp=45,fp=-30')} or the like.", "hint")

    def advice(self, review: Evaluation) -> Iterator[tuple[Cause, str]]:
        return ((Cause.THRESHOLD, sentence) for sentence in sentences.advice(review, self.decision))

    def section(self, review: Evaluation) -> Iterator[Block]:
        champion, side = review.champion, "less" if review.columns[0].scale.sign < 0 else "more"
        threshold = review.units.threshold(champion.threshold)
        yield Heading("Decision")
        default = (
            "" if review.has_threshold else "No threshold was given, so this section takes the default, as R does. "
        )
        yield Text(f"{default}A case is flagged when {fmt.name(champion.name)} is {threshold} or {side}.", "intro")
        yield tables.result_table(review, self.decision)
        yield from metric_table(review, "decision", "Rates at this threshold")
        profits = {column.name: own.maximum_profit for column, own in zip(review.columns, self.models, strict=True)}
        facts = [*sentences.choice_facts(review, self.decision, self.models[0].tied_thresholds)]
        if facts := facts + sentences.profit_facts(review, profits):
            yield from (Heading("Choosing the threshold", 3), Facts(facts))
        yield Columns(self._charts(review))
        yield tables.caret_tables(review, self.models[0].statistics)

    def _charts(self, review: Evaluation) -> list[Chart]:
        champion = review.model_curves[0]
        if review.one_sided:
            return []
        charts = [curve_charts.cost(champion, review.units.currency)] if self.decision else []
        has_benefit = self.decision_curve and review.champion.confusion.positives
        charts += [] if self.decision and has_benefit else [curve_charts.rates(champion)]
        if self.decision_curve and has_benefit:
            charts.append(curve_charts.net_benefit(champion, self.decision_curve))
        return charts

    @classmethod
    def sheets(cls, stored: Mapping[str, Any]) -> dict[str, Any]:
        decision = dict(stored["decision"] or {})
        policies = [{"policy": name, **policy} for name, policy in decision.pop("policies", {}).items()]
        return {"policies": policies, "decision": decision, "decision_curve": stored["decision_curve"]}
