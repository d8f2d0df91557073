"""Whether a score can be read as a probability."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from evreport.analyses.base import Analysis
from evreport.analyses.calibration.late_outcomes import judge_late, late_periods
from evreport.analyses.calibration.odds import (
    BINS,
    CALIBRATION,
    OUTCOME_COUNT,
    OUTCOME_RATE,
    SLOPE,
    against_reference,
    count_p_value,
    either_way,
    in_words,
    is_too_small,
    log_odds_gap,
)
from evreport.analyses.calibration.reliability import Reliability, bin_row, brier_table, reliability_chart
from evreport.analyses.checks import TOO_FEW, CheckResult
from evreport.analyses.checks import Cause as Cause
from evreport.analyses.checks import Check as Check
from evreport.analyses.metric_table import metric_table
from evreport.analyses.ranking import why_not_compared as why_not_compared
from evreport.data.evidence import Evidence
from evreport.document import format as fmt
from evreport.document.blocks import Block, Columns, Heading, Table, Text
from evreport.document.blocks import Cell as Cell
from evreport.document.chart import Chart as Chart
from evreport.document.chart import Series as Series
from evreport.document.chart import axis as axis
from evreport.document.chart import whiskers as whiskers
from evreport.document.chart import with_intervals as with_intervals
from evreport.document.curve_charts import today_line as today_line
from evreport.evaluation.drift import CLEARLY
from evreport.evaluation.evaluate import Evaluation
from evreport.evaluation.parts import Part
from evreport.metrics.calibration import CalibrationBin, brier_parts, calibration_bins
from evreport.metrics.calibration import binomial_p_value as binomial_p_value
from evreport.metrics.calibration import intercept as intercept
from evreport.metrics.catalog import NOT_PROBABILITIES
from evreport.metrics.threads import parallel_map
from evreport.settings.report import Limits as Limits

_SAMPLED_FROM = 3
_IF_LATE = " If they are merely late, say how many days they take with the setting outcome_days."
_IF_SAMPLED = (
    "If these rows are a sample that keeps more of the positives, every total here is off: name its weights with the "
    "setting weight. If not, recalibrate the scores."
)


@dataclass(frozen=True)
class ModelCalibration:
    calibration: Reliability | None


class Calibration(Analysis):
    name = "calibration"
    checks = (OUTCOME_COUNT, OUTCOME_RATE, CALIBRATION, SLOPE, BINS)
    models: list[ModelCalibration]

    def __init__(self, review: Evaluation, evidence: Evidence) -> None:
        def measure(model: int) -> ModelCalibration:
            own = review.overall.models[model]
            if own.overall_bin is None:
                return ModelCalibration(None)
            bins = calibration_bins(evidence.tallies[model], partial(review.dependence.on_rate_between, model=model))
            return ModelCalibration(Reliability(bins, own.overall_bin, brier_parts(bins, own.metrics["brier"].value)))

        self.models = parallel_map(measure, range(len(evidence.models)))
        self._late = late_periods(review)

    def judge(self, review: Evaluation) -> Iterator[CheckResult]:
        slope = review.champion.metrics["calibration_slope"]
        if not slope.value > 0:
            yield SLOPE.not_run(slope.reason or "the outcomes fall as the scores rise")
        elif not review.has_enough(review.overall):
            yield SLOPE.not_run(TOO_FEW)
        else:
            words = {"manner": "extreme" if slope.value < 1 else "cautious", "slope": fmt.number(slope.value, 2)}
            p_value = 2 * min(slope.p_below(1), 1 - slope.p_below(1))
            yield either_way(SLOPE, review, review.overall, math.log(slope.value), p_value, **words)
        yield from self._judge_bins(review)

    def _judge_bins(self, review: Evaluation) -> Iterator[CheckResult]:
        own, limits = self.models[0].calibration, review.settings.limits
        if own is None or not review.has_enough(review.overall):
            yield BINS.not_run(TOO_FEW if own else NOT_PROBABILITIES)
            return
        level = review.champion.metrics["calibration_intercept"].value
        for each in own.bins:
            p_value, gap = count_p_value(each), log_odds_gap(each)
            if abs(level) >= math.log(limits.odds_amber) and level * gap > 0 and each.mean_score < 1:
                # Where all the scores are off, a bin counts as off by more only if it clearly is.
                odds = each.mean_score / (1 - each.mean_score) * math.exp(level)
                if count_p_value(each, odds / (1 + odds)) * len(own.bins) > CLEARLY:
                    gap = min(gap, level, key=abs)
            ends = list(
                dict.fromkeys(f"{fmt.threshold(end, 3, as_percent=True)}" for end in (each.lowest, each.highest))
            )
            scores = f"scores from {ends[0]} to {ends[1]}" if ends[1:] else f"the score {ends[0]}"
            words = in_words(review, each) | {"scores": scores}
            result = either_way(BINS, review, review.overall, gap, min(p_value * len(own.bins), 1), **words)
            # Bins that are off in opposite ways are one fault, in the shape of the scores.
            yield replace(result, values=(" to ".join(ends),), direction=0)

    def judge_part(self, review: Evaluation, part: Part) -> Iterator[CheckResult]:
        level, whole = part.champion.metrics["calibration_intercept"], part.champion.overall_bin
        if review.is_probability:
            yield OUTCOME_RATE.not_run("calibration is tested instead", applies=False)
        if part in self._late:
            yield judge_late(review, part, self._late)
        elif whole is None:
            yield from (check.not_run(level.reason or NOT_PROBABILITIES) for check in (CALIBRATION, OUTCOME_COUNT))
            yield from () if review.is_probability else [self._compare_rate(review, part)]
        elif review.has_enough(part) and not math.isnan(level.standard_error):
            words = {"manner": "understate" if level.value > 0 else "overstate", "positive": fmt.name(review.positive)}
            p_value = 2 * min(level.p_below(0), 1 - level.p_below(0))
            result = either_way(CALIBRATION, review, part, level.value, p_value, **words)
            may_be_sampled = part is review.overall and level.value > math.log(_SAMPLED_FROM)
            yield replace(result, remedy=_IF_SAMPLED) if may_be_sampled and not review.settings.data.weight else result
            yield OUTCOME_COUNT.not_run("the level of the scores was tested instead", applies=False)
        else:
            yield CALIBRATION.not_run(level.reason or TOO_FEW)
            yield self._count_outcomes(review, part, whole)

    def _compare_rate(self, review: Evaluation, part: Part) -> CheckResult:
        counted = against_reference(review, part)
        if counted is None or part.drift is None:
            return OUTCOME_RATE.not_run(review.why_no_reference)
        if is_too_small(counted, review.settings.limits):
            return OUTCOME_RATE.not_run(TOO_FEW)
        words = in_words(review, counted) | {"reference": part.drift.against}
        return either_way(OUTCOME_RATE, review, part, log_odds_gap(counted), count_p_value(counted), **words)

    def _count_outcomes(self, review: Evaluation, part: Part, whole: CalibrationBin) -> CheckResult:
        """Counts are tested where either side is large. A few cases cannot pass, but may be too many by far."""
        if is_too_small(whole, review.settings.limits) and count_p_value(whole) > 1e-5:
            return OUTCOME_COUNT.not_run("there are too few cases of one outcome, seen or expected")
        result = either_way(
            OUTCOME_COUNT, review, part, log_odds_gap(whole), count_p_value(whole), **in_words(review, whole)
        )
        if result.direction < 0:
            may_be_late = part.scope == "period" and review.settings.data.outcome_days is None
            return replace(result, remedy=result.remedy + _IF_LATE * may_be_late, halts_advice=True)
        return replace(result, remedy="Check the scores’ scale, and recalibrate them{where} if that is right.")

    def section(self, review: Evaluation) -> Iterator[Block]:
        if (own := self.models[0].calibration) is None:
            return
        yield Heading("Calibration")
        yield Text(
            f"Whether a score can be read as a probability. The scores expect {fmt.percent(own.overall.mean_score)} "
            f"of cases to be positive, and {fmt.percent(own.overall.observed.value)} were.",
            "intro",
        )
        yield from metric_table(review, "calibration")
        yield Columns([reliability_chart(review, own), brier_table(own, review.champion.metrics["brier"].value)])
        yield Table(
            [
                *(bin_row(each, review.units) for each in own.bins),
                bin_row(own.overall, review.units) | {"Scores": "All"},
            ],
            "Bin by bin",
            "The Jeffreys test is one-sided: a p near 0 means that the scores understate the rate, and one near 1 "
            "that they overstate it.",
            strong=-1,
        )

    @classmethod
    def sheets(cls, stored: Mapping[str, Any]) -> dict[str, Any]:
        rows = [
            {"model": model["name"], "bin": number, **each}
            for model in stored["models"]
            if (own := model["calibration"])
            for number, each in (*enumerate(own["bins"], 1), ("all", own["overall"]))
        ]
        parts = [(model["calibration"] or {}).get("brier_parts", {}) for model in stored["models"]]
        return {"calibration": rows, "models": [{f"brier.{key}": size for key, size in own.items()} for own in parts]}
