"""Whether a score can be read as a probability."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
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
from evreport.metrics.calibration import CalibrationBin, binomial_p_value, brier_parts, calibration_bins, intercept
from evreport.metrics.catalog import NOT_PROBABILITIES
from evreport.metrics.threads import parallel_map
from evreport.settings.report import Limits

OUTCOME_COUNT = Check(
    "outcomes",
    Cause.DATA,
    topic="calibration",
    title="count of positives",
    rule="The same from plain counts, where there are too few to fit",
    says="{seen} were positive, where the scores expect {expected}",
    remedy="Check that the outcomes are complete{where}.",
    limits=("odds_amber", "odds_red"),
    ideal=1,
    explains=("slope", "calibration_bins"),
)
_IMMATURE = (
    "positives fall short in the latest periods, as when outcomes have not matured (see the setting outcome_days): "
    "{seen}, where the scores expect {expected}"
)
_SAY_HOW_LATE = (
    "Say how many days an outcome takes with the setting outcome_days, which leaves open cases out. "
    "If the outcomes are final, set it to 0."
)
_FOLLOW_FROM_LATE_OUTCOMES = ("outcomes", "calibration", "slope", "calibration_bins", "gini_fall", "below_nobody")
CALIBRATION = Check(
    "calibration",
    Cause.MODEL,
    topic="calibration",
    title="level of the scores",
    rule="Amber where the odds are off by a factor of {amber:g}, red by {red:g}",
    says="the scores {manner} the odds of “{positive}” by a factor of {size:,.2f}",
    remedy="Recalibrate the scores{where} before reading them as probabilities.",
    limits=("odds_amber", "odds_red"),
    ideal=1,
    explains=("calibration_bins",),
    contrast=lambda now, _: (math.exp(abs(level := intercept(now).value)), 1 if level > 0 else -1),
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
    ideal=1,
    explains=("calibration_bins",),
)
BINS = Check(
    "calibration_bins",
    Cause.MODEL,
    topic="calibration",
    title="each grade or tenth of the scores",
    rule="Amber where its odds are off by a factor of {amber:g}, red by {red:g}",
    says="at {scores}, {seen} were positive, where the scores expect {expected}",
    remedy="Recalibrate the scores in that range before reading them as probabilities.",
    limits=("odds_amber", "odds_red"),
    ideal=1,
    follows_from=("gini_fall", "calibration", "outcomes", "shift"),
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
    check: Check, review: Evaluation, part: Part, log_ratio: float, p_value: float, **words: str
) -> CheckResult:
    """`p_value` is two-sided. A team may test the odds on one side only."""
    limits, side = review.settings.limits, "understate" if log_ratio > 0 else "overstate"
    is_tested = check is SLOPE or limits.odds_side in ("both", side)
    result = check.judge(part, math.exp(min(abs(log_ratio), 700)) if is_tested else 1, limits, **words)
    return result.tested(p_value, 1 if log_ratio > 0 else -1)


def _log_odds(rate: float, cases: float) -> float:
    return math.log((rate * cases + 0.5) / ((1 - rate) * cases + 0.5))


def _gap(counted: CalibrationBin) -> float:
    """The log of the observed odds over the expected."""
    return _log_odds(counted.observed.value, counted.effective_cases) - _log_odds(
        counted.mean_score, counted.effective_cases
    )


def _p_value(counted: CalibrationBin, chance: float | None = None) -> float:
    cases = counted.effective_cases
    return binomial_p_value(counted.observed.value * cases, cases, counted.mean_score if chance is None else chance)


def _in_words(review: Evaluation, counted: CalibrationBin) -> dict[str, str]:
    if review.is_weighted:
        seen = f"{fmt.percent(counted.observed.value)} of the cases by weight"
        return {"seen": seen, "expected": fmt.percent(counted.mean_score)}
    expected = counted.mean_score * counted.cases
    about = (
        f"about {fmt.count(expected) if expected >= 10 else fmt.number(expected, 1)}" if expected >= 0.05 else "none"
    )
    return {"seen": f"{fmt.count(counted.positives)} of {fmt.plural(counted.cases, 'case')}", "expected": about}


def _together(bins: Sequence[CalibrationBin]) -> CalibrationBin:
    cases, positives = sum(each.cases for each in bins), sum(each.positives for each in bins)
    return replace(
        bins[0],
        cases=cases,
        positives=positives,
        mean_score=sum(each.mean_score * each.cases for each in bins) / cases,
        observed=replace(bins[0].observed, value=positives / cases),
        effective_cases=sum(each.effective_cases for each in bins),
    )


def _late_periods(review: Evaluation) -> dict[Part, CalibrationBin]:
    """The latest periods, if they fall short of positives while the earlier ones do not; each with all of them."""
    limits = review.settings.limits
    if review.period or review.settings.data.outcome_days is not None:
        return {}
    bins = {part: own for part in review.periods if (own := part.champion.overall_bin)}
    early, late, short = list(bins), list[Part](), -math.log(limits.odds_amber)
    while early and (_gap(bins[early[-1]]) <= short or (not late and _is_too_small(bins[early[-1]], limits))):
        late.append(early.pop())
    # Scores that have shifted upwards fall short too, but then the cause is another.
    if not (late and early) or any(
        part.drift and part.drift.psi >= limits.psi_amber and part.drift.psi_p_value < 0.001 for part in late
    ):
        return {}
    before, since = (_together([bins[part] for part in parts]) for parts in (early, late))
    if _gap(since) - min(_gap(before), 0) > short or _gap(before) <= 2 * short:
        return {}
    # With the same customers in each period, the periods together are worth little more than one.
    effect = review.dependence.on("observed_over_expected") * len(late) / len(bins)
    return dict.fromkeys(late, replace(since, effective_cases=since.effective_cases / max(effect, 1)))


def _is_too_small(counted: CalibrationBin, limits: Limits) -> bool:
    """Whether neither the scores nor the outcomes have enough of the rarer class for a count to tell anything."""
    rates = (counted.mean_score, counted.observed.value)
    return counted.effective_cases * max(min(rate, 1 - rate) for rate in rates) < limits.least_cases / 2


class Calibration(Analysis):
    name = "calibration"
    checks = (OUTCOME_COUNT, CALIBRATION, SLOPE, BINS)
    models: list[ModelCalibration]

    def __init__(self, review: Evaluation, evidence: Evidence) -> None:
        def measure(model: int) -> ModelCalibration:
            own = review.overall.models[model]
            if own.overall_bin is None:
                return ModelCalibration(None)
            bins = calibration_bins(evidence.tallies[model], partial(review.dependence.on_rate_between, model=model))
            return ModelCalibration(Reliability(bins, own.overall_bin, brier_parts(bins, own.metrics["brier"].value)))

        self.models = parallel_map(measure, range(len(evidence.models)))
        self._late = _late_periods(review)

    def judge(self, review: Evaluation) -> Iterator[CheckResult]:
        slope = review.champion.metrics["calibration_slope"]
        if not slope.value > 0:
            yield SLOPE.not_run(slope.reason or "the outcomes fall as the scores rise")
        elif not review.has_enough(review.overall):
            yield SLOPE.not_run(TOO_FEW)
        else:
            words = {"manner": "extreme" if slope.value < 1 else "cautious", "slope": fmt.number(slope.value, 2)}
            p_value = 2 * min(slope.p_below(1), 1 - slope.p_below(1))
            yield _either_way(SLOPE, review, review.overall, math.log(slope.value), p_value, **words)
        yield from self._judge_bins(review)

    def _judge_bins(self, review: Evaluation) -> Iterator[CheckResult]:
        own, limits = self.models[0].calibration, review.settings.limits
        if own is None or not review.has_enough(review.overall):
            yield BINS.not_run(TOO_FEW if own else NOT_PROBABILITIES)
            return
        level = review.champion.metrics["calibration_intercept"].value
        for each in own.bins:
            p_value, gap = _p_value(each), _gap(each)
            if abs(level) >= math.log(limits.odds_amber) and level * gap > 0 and each.mean_score < 1:
                # Where all the scores are off, a bin is a fault of its own only if it is off by more.
                odds = each.mean_score / (1 - each.mean_score) * math.exp(level)
                p_value = max(p_value, _p_value(each, odds / (1 + odds)))
            ends = list(
                dict.fromkeys(f"{fmt.threshold(end, 3, as_percent=True)}" for end in (each.lowest, each.highest))
            )
            scores = f"scores from {ends[0]} to {ends[1]}" if ends[1:] else f"the score {ends[0]}"
            words = _in_words(review, each) | {"scores": scores}
            result = _either_way(BINS, review, review.overall, gap, min(p_value * len(own.bins), 1), **words)
            # Bins that are off in opposite ways are one fault, in the shape of the scores.
            yield replace(result, values=(" to ".join(ends),), direction=0)

    def judge_part(self, review: Evaluation, part: Part) -> Iterator[CheckResult]:
        level, whole = part.champion.metrics["calibration_intercept"], part.champion.overall_bin
        if whole is None:
            yield from (check.not_run(level.reason or NOT_PROBABILITIES) for check in (CALIBRATION, OUTCOME_COUNT))
        elif late := self._late.get(part):
            result = _either_way(OUTCOME_COUNT, review, part, _gap(whole), _p_value(late), **_in_words(review, late))
            claim, far = _IMMATURE.format(**_in_words(review, late)), _FOLLOW_FROM_LATE_OUTCOMES
            yield replace(result, claim=claim, remedy=_SAY_HOW_LATE, halts_advice=True, explains_everywhere=far)
        elif review.has_enough(part) and not math.isnan(level.standard_error):
            words = {"manner": "understate" if level.value > 0 else "overstate", "positive": fmt.name(review.positive)}
            p_value = 2 * min(level.p_below(0), 1 - level.p_below(0))
            yield _either_way(CALIBRATION, review, part, level.value, p_value, **words)
            yield OUTCOME_COUNT.not_run("the level of the scores was tested instead", applies=False)
        else:
            yield CALIBRATION.not_run(level.reason or TOO_FEW)
            yield self._count_outcomes(review, part, whole)

    def _count_outcomes(self, review: Evaluation, part: Part, whole: CalibrationBin) -> CheckResult:
        """Counts are tested where either side is large. A few cases cannot pass, but may be too many by far."""
        if _is_too_small(whole, review.settings.limits) and _p_value(whole) > 1e-5:
            return OUTCOME_COUNT.not_run("there are too few cases of one outcome, seen or expected")
        result = _either_way(OUTCOME_COUNT, review, part, _gap(whole), _p_value(whole), **_in_words(review, whole))
        if result.direction < 0:
            return replace(result, halts_advice=True)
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
