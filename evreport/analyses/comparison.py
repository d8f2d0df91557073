"""The champion against each challenger, on the same rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from evreport.analyses.base import Analysis
from evreport.analyses.checks import Cause
from evreport.analyses.metric_table import shown_metrics
from evreport.analyses.ranking import LEAST_RISE
from evreport.data.evidence import Evidence
from evreport.data.pairings import Pairings
from evreport.document import format as fmt
from evreport.document.blocks import Block, Cell, Heading, Stack, Table, Text
from evreport.evaluation.evaluate import Evaluation
from evreport.metrics import pairing
from evreport.metrics.estimate import Estimate
from evreport.settings.report import Limits
from evreport.storable import Real

LEAST_AUC_LEAD = 0.005
_SUSPECT = (
    "Before considering the challenger {name}, check that the outcome has not leaked into it: its AUC is {own}, "
    "against the champion’s {champions}."
)
_WHO_FLAGS = {
    "both": (pairing.BOTH, "By both"),
    "champion_only": (pairing.CHAMPION_ONLY, "By the champion only"),
    "challenger_only": (pairing.CHALLENGER_ONLY, "By the challenger only"),
    "neither": (pairing.NEITHER, "By neither"),
}


@dataclass(frozen=True, eq=False)
class Comparison:
    """Differences are the champion's figure less the challenger's."""

    models: tuple[str, str]
    auc_difference: Estimate
    z: Real
    p_value: Real
    value_difference: Estimate
    """Per case, at today's threshold."""
    flagged_by: Mapping[str, tuple[float, float]]
    """The positives and the negatives that both, either or neither flag."""


class ModelComparison(Analysis):
    name = "comparison"
    accumulators = (Pairings,)
    comparisons: tuple[Comparison, ...]

    def __init__(self, review: Evaluation, evidence: Evidence) -> None:
        (champion, *challengers), tally, comparisons = review.overall.models, evidence.tallies[0], []
        pairings = [each for gathered in evidence.gathered(Pairings) for each in gathered.pairings]
        for model, (challenger, paired) in enumerate(zip(challengers, pairings, strict=True), 1):
            lead = champion.metrics["auc"].value - challenger.metrics["auc"].value
            test = pairing.delong_test(paired, tally, lead, review.dependence.on_difference("auc", model))
            value = pairing.value_difference(paired, tally, review.matrix)
            value = value.widened(review.dependence.on_difference("expected_value", model))
            flagged_by = {
                who: tuple(paired.overlap["weight"][:, cell].tolist()) for who, (cell, _) in _WHO_FLAGS.items()
            }
            comparisons.append(Comparison((champion.name, challenger.name), *test, value, flagged_by))
        self.comparisons = tuple(comparisons)

    def advice(self, review: Evaluation) -> Iterator[tuple[Cause, str]]:
        """On the challenger that ranks best, if it beats the champion by enough, allowing for how many tried."""
        cutoff = review.settings.limits.significance / max(len(self.comparisons), 1)
        better = [c for c in self.comparisons if c.p_value <= cutoff and -c.auc_difference.value >= LEAST_AUC_LEAD]
        if not review.has_enough(review.overall) or review.one_sided:
            return
        errors = 1 - review.champion.metrics["auc"].value
        for each in [each for each in better if _is_too_good(errors, each, review.settings.limits)]:
            better.remove(each)
            own, champions = (fmt.number(1 - errors - lead, 2) for lead in (each.auc_difference.value, 0))
            yield Cause.DATA, _SUSPECT.format(name=fmt.name(each.models[1]), own=own, champions=champions)
        if not better:
            return
        best = min(better, key=lambda each: each.auc_difference.value)
        lead = fmt.number(-best.auc_difference.value)
        sentence = f"Consider the challenger {fmt.name(best.models[1])}: its AUC is {lead} higher"
        # At a shared threshold, a challenger may flag more than is allowed.
        is_matched = next(column.is_matched for column in review.columns if column.name == best.models[1])
        if review.has_values and review.has_threshold and (is_matched or not review.settings.decision.has_constraints):
            gain = best.value_difference.scaled(-review.champion.confusion.total)
            at = "flagging as many cases" if is_matched else "at today’s threshold"
            sentence += f", {'and' if gain.value > 0 else 'but'} {at} it would {review.units.change(gain)}"
        yield Cause.MODEL, f"{sentence}."

    def section(self, review: Evaluation) -> Iterator[Block]:
        if not self.comparisons:
            return
        matched = [f"{fmt.name(c.name)} at {fmt.threshold(c.threshold, 6)}" for c in review.columns if c.is_matched]
        scales = f"A model on another scale flags as many cases as the champion does: {fmt.listing(matched)}."
        flattered = (
            "Each best threshold is chosen on these rows, which flatters every model a little. Gains from a new "
            "threshold and from a new model do not add up."
        )
        reasons = dict.fromkeys(each.auc_difference.reason for each in self.comparisons)
        blocks: list[Block] = [
            Heading("Models compared"),
            Text(
                f"All models on the same rows, at {review.threshold_name}. Differences are the challenger’s figure "
                "less the champion’s.",
                "intro",
            ),
            Text(scales if matched else ""),
            Table(list(_model_rows(review)), note=flattered if review.has_values else "", strong=0),
            Table([_difference_row(review, each) for each in self.comparisons], "Is the difference real?"),
            *(Text(f"A dash: {reason}.", "note") for reason in reasons if reason),
            Table(list(map(_flagged_row, self.comparisons)), "Who is flagged", "Cases, with positives in brackets."),
        ]
        yield Stack(blocks, "keep" if len(self.comparisons) <= 2 else "")

    @classmethod
    def sheets(cls, stored: Mapping[str, Any]) -> dict[str, Any]:
        """The JSON's differences run against the page's, so these columns are turned, and say which way they run."""

        def turned(difference: Mapping[str, Any]) -> dict[str, Any]:
            ends = {"value": difference["value"], "low": difference["high"], "high": difference["low"]}
            return {**difference, **{key: end and -end for key, end in ends.items()}}

        rows = [
            {
                "models": each["models"],
                "auc_challenger_less_champion": turned(each["auc_difference"]),
                "z_challenger_less_champion": each["z"] and -each["z"],
                "p_value": each["p_value"],
                "value_challenger_less_champion": turned(each["value_difference"]),
                "flagged_by": each["flagged_by"],
            }
            for each in stored["comparisons"]
        ]
        return {"comparisons": rows}


def _is_too_good(champions_errors: float, comparison: Comparison, limits: Limits) -> bool:
    lead = -comparison.auc_difference.value
    return lead >= LEAST_RISE and champions_errors - lead <= limits.leakage_red * champions_errors


def _model_rows(review: Evaluation) -> Iterator[dict[str, Cell]]:
    for model, curves in zip(review.overall.models, review.model_curves, strict=True):
        row: dict[str, Cell] = {"Model": fmt.name(model.name, 28)}
        for metric in (metric for metric in shown_metrics(review) if metric.compares_models):
            row[metric.title] = review.units.style(metric.style)(model.metrics[metric.key].value)
            row.setdefault("95% interval", fmt.interval(model.metrics["auc"], fmt.number))
        yield row | {"At its best threshold": review.units.money(curves.best_value) if review.has_values else None}


def _difference_row(review: Evaluation, comparison: Comparison) -> dict[str, Cell]:
    auc, about = comparison.auc_difference.scaled(-1), review.units.about
    value = comparison.value_difference.scaled(-review.champion.confusion.total)
    return {
        "Challenger": fmt.name(comparison.models[1], 28),
        "AUC difference": fmt.signed(fmt.number(auc.value)),
        "95% interval": fmt.interval(auc, fmt.number),
        "DeLong p": fmt.p_value(comparison.p_value),
        "Value difference": fmt.signed(about(value.value)) if review.has_values else None,
        "Its 95% interval": fmt.interval(value, about) if review.has_values else None,
    }


def _flagged_row(comparison: Comparison) -> dict[str, str]:
    return {"Challenger": fmt.name(comparison.models[1], 28)} | {
        _WHO_FLAGS[who][1]: f"{fmt.count(positives + negatives)} ({fmt.count(positives)})"
        for who, (positives, negatives) in comparison.flagged_by.items()
    }
