"""Whether a score can be read as a probability."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from evreport.analyses.base import Analysis
from evreport.analyses.checks import TOO_FEW, Cause, Check, CheckResult
from evreport.analyses.metric_table import metric_table
from evreport.data.evidence import Evidence
from evreport.document import format as fmt
from evreport.document.blocks import Block, Cell, Columns, Heading, Table, Text
from evreport.document.chart import Chart, Series, axis, whiskers, with_intervals
from evreport.document.curve_charts import today_line
from evreport.evaluation.evaluate import Evaluation
from evreport.evaluation.parts import Part
from evreport.metrics.calibration import CalibrationBin, brier_parts, calibration_bins
from evreport.metrics.catalog import NOT_PROBABILITIES
from evreport.metrics.threads import parallel_map

OUTCOME_COUNT = Check(
    "outcomes",
    Cause.DATA,
    topic="calibration",
    title="count of positives",
    rule="The same from plain counts, where there are too few to fit",
    says="{seen} of {cases} cases were positive, where the scores expect about {expected}",
    remedy="Check that the outcomes are complete{where}.",
    limits=("odds_amber", "odds_red"),
)
CALIBRATION = Check(
    "calibration",
    Cause.MODEL,
    topic="calibration",
    title="level of the scores",
    rule="Amber where the odds are off by a factor of {amber:g}, red by {red:g}",
    says="the scores {manner} the odds of “{positive}” by a factor of {size:,.2f}",
    remedy="Recalibrate the scores{where} before reading them as probabilities.",
    limits=("odds_amber", "odds_red"),
)
SLOPE = Check(
    "slope",
    Cause.MODEL,
    topic="calibration",
    title="calibration slope",
    rule="Amber where it is off by a factor of {amber:g}, red by {red:g}",
    says="the scores are too {manner} to be read as probabilities: the calibration slope is {slope}",
    remedy="Recalibrate the scores before reading them as probabilities.",
    limits=("slope_amber", "slope_red"),
)


@dataclass(frozen=True)
class Reliability:
    bins: tuple[CalibrationBin, ...]
    overall: CalibrationBin
    brier_parts: Mapping[str, float]


@dataclass(frozen=True)
class ModelCalibration:
    calibration: Reliability | None


def _either_way(
    check: Check, review: Evaluation, part: Part, log_ratio: float, p_below: float, **words: str
) -> CheckResult:
    result = check.judge(part, math.exp(min(abs(log_ratio), 700)), review.settings.limits, **words)
    return result.tested(2 * min(p_below, 1 - p_below), 1 if log_ratio > 0 else -1)


def _log_odds(rate: float, cases: float) -> float:
    return math.log((rate * cases + 0.5) / ((1 - rate) * cases + 0.5))


class Calibration(Analysis):
    name = "calibration"
    checks = (OUTCOME_COUNT, CALIBRATION, SLOPE)
    models: list[ModelCalibration]

    def __init__(self, review: Evaluation, evidence: Evidence) -> None:
        def measure(model: int) -> ModelCalibration:
            own = review.overall.models[model]
            if own.overall_bin is None:
                return ModelCalibration(None)
            bins = calibration_bins(evidence.tallies[model])
            return ModelCalibration(Reliability(bins, own.overall_bin, brier_parts(bins, own.metrics["brier"].value)))

        self.models = parallel_map(measure, range(len(evidence.models)))

    def judge(self, review: Evaluation) -> Iterator[CheckResult]:
        slope = review.champion.metrics["calibration_slope"]
        if not slope.value > 0:
            yield SLOPE.not_run(slope.reason or "the outcomes fall as the scores rise")
        elif not review.has_enough(review.overall):
            yield SLOPE.not_run(TOO_FEW)
        else:
            words = {"manner": "extreme" if slope.value < 1 else "cautious", "slope": fmt.number(slope.value, 2)}
            yield _either_way(SLOPE, review, review.overall, math.log(slope.value), slope.p_below(1), **words)

    def judge_part(self, review: Evaluation, part: Part) -> Iterator[CheckResult]:
        intercept, whole = part.champion.metrics["calibration_intercept"], part.champion.overall_bin
        if whole is None:
            yield from (CALIBRATION.not_run(NOT_PROBABILITIES), OUTCOME_COUNT.not_run(NOT_PROBABILITIES))
        elif review.has_enough(part) and not math.isnan(intercept.standard_error):
            words = {
                "manner": "understate" if intercept.value > 0 else "overstate",
                "positive": fmt.name(review.positive),
            }
            yield _either_way(CALIBRATION, review, part, intercept.value, intercept.p_below(0), **words)
            yield OUTCOME_COUNT.not_run("the level of the scores was tested instead", applies=False)
        else:
            yield CALIBRATION.not_run(intercept.reason or TOO_FEW)
            yield self._count_outcomes(review, part, whole)

    def _count_outcomes(self, review: Evaluation, part: Part, whole: CalibrationBin) -> CheckResult:
        """Too few outcomes to judge by is itself a fault where the scores expect plenty."""
        cases = whole.effective_cases
        if cases * min(whole.mean_score, 1 - whole.mean_score) < review.settings.limits.least_cases:
            return OUTCOME_COUNT.not_run("the scores expect too few cases of one outcome")
        gap = _log_odds(whole.observed.value, cases) - _log_odds(whole.mean_score, cases)
        expected = fmt.about(whole.mean_score * whole.cases)
        words = {"seen": fmt.count(whole.positives), "cases": fmt.count(whole.cases), "expected": expected}
        return _either_way(OUTCOME_COUNT, review, part, gap, whole.jeffreys_p, **words)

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
        yield Columns([_reliability_chart(review, own), _brier_table(own, review.champion.metrics["brier"].value)])
        yield Table(
            [
                *(_bin_row(each, review.units) for each in own.bins),
                _bin_row(own.overall, review.units) | {"Scores": "All"},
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


def _bin_row(each: CalibrationBin, units: fmt.Units) -> dict[str, Cell]:
    return {
        "Scores": " to ".join(dict.fromkeys(units.threshold(end, 3) for end in (each.lowest, each.highest))),
        "Cases": fmt.count(each.cases),
        "Positives": fmt.count(each.positives),
        "Mean score": fmt.percent(each.mean_score),
        "Observed": fmt.percent(each.observed.value),
        "95% interval": fmt.interval(each.observed, fmt.percent),
        "Jeffreys p": fmt.p_value(each.jeffreys_p),
    }


def _brier_table(own: Reliability, brier: float) -> Table:
    sizes = {
        "Uncertainty of the outcome": own.brier_parts["uncertainty"],
        "Resolution: what ranking takes off": -own.brier_parts["resolution"],
        "Reliability: what miscalibration adds": own.brier_parts["reliability"],
        "Variation within bins": own.brier_parts["within_bins"],
        "Brier score": brier,
    }
    return Table(
        [{"Part": name, "Size": fmt.fixed(size, 4)} for name, size in sizes.items()],
        "What makes up the Brier score",
        "Murphy’s decomposition, over the bins below. Reliability near 0 means that rescaling the scores would gain "
        "little.",
        strong=-1,
    )


def _reliability_chart(review: Evaluation, own: Reliability) -> Chart:
    predicted = [each.mean_score for each in own.bins]
    observed, low, high = with_intervals([each.observed for each in own.bins])
    span = [0, predicted, high, review.champion.threshold]
    x, y = axis("Mean score", span, "%"), axis("Share that was positive", span, "%")
    series = [
        Series("Perfect", [0, x.high], [0, x.high], "guide", 2),
        today_line(review.model_curves[0], y),
        whiskers(predicted, low, high),
        Series("Observed, with 95% interval", predicted, observed, "dot"),
    ]
    return Chart("Reliability", "Points above the diagonal mean that the scores run too low there.", x, y, series)
