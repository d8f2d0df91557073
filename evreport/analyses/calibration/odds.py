"""The checks of the scores' odds, and the tests of counts that they share."""

import math
from dataclasses import replace

from evreport.analyses.checks import Cause, Check, CheckResult
from evreport.analyses.ranking import why_not_compared
from evreport.document import format as fmt
from evreport.evaluation.evaluate import Evaluation
from evreport.evaluation.parts import Part
from evreport.metrics.calibration import CalibrationBin, binomial_p_value, intercept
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
OUTCOME_RATE = Check(
    "outcome_rate",
    Cause.MODEL,
    topic="change over time",
    title="share of positives",
    rule="For scores that only rank: amber where the odds moved by a factor of {amber:g}, red by {red:g}",
    says="{seen} were positive, where the same scores in the {reference} would give {expected}",
    remedy="Find out why the same scores now mean another risk{where}, and check that the outcomes are complete.",
    limits=("odds_amber", "odds_red"),
    ideal=1,
    is_drift=True,
)
_MAY_BE_LATE = (
    "If the outcomes are not all in yet, say how many days they take with the setting outcome_days. If they are, set "
    "it to 0, and act on the finding."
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
    ideal=1,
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


def either_way(
    check: Check, review: Evaluation, part: Part, log_ratio: float, p_value: float, tested: str = "", /, **words: str
) -> CheckResult:
    """`p_value` is two-sided. Unless `tested` names the side, a team may test the odds on one only."""
    limits, side = review.settings.limits, "understate" if log_ratio > 0 else "overstate"
    is_tested = check is SLOPE or (tested or limits.odds_side) in ("both", side)
    result = check.judge(part, math.exp(min(abs(log_ratio), 700)) if is_tested else 1, limits, **words)
    result = result.tested(p_value, 1 if log_ratio > 0 else -1)
    # A schedule reviews each period as it ends, so no later period can show that its outcomes were merely late.
    may_be_late = review.period and review.settings.data.outcome_days is None and log_ratio < 0
    if may_be_late and part is review.overall and check in (CALIBRATION, OUTCOME_RATE):
        return replace(result, remedy=_MAY_BE_LATE, halts_advice=True)
    return result


def _log_odds(rate: float, cases: float) -> float:
    return math.log((rate * cases + 0.5) / ((1 - rate) * cases + 0.5))


def log_odds_gap(counted: CalibrationBin) -> float:
    """The log of the observed odds over the expected."""
    return _log_odds(counted.observed.value, counted.effective_cases) - _log_odds(
        counted.mean_score, counted.effective_cases
    )


def count_p_value(counted: CalibrationBin, chance: float | None = None) -> float:
    cases = counted.effective_cases
    return binomial_p_value(counted.observed.value * cases, cases, counted.mean_score if chance is None else chance)


def in_words(review: Evaluation, counted: CalibrationBin) -> dict[str, str]:
    if review.is_weighted:
        seen = f"{fmt.percent(counted.observed.value)} of the cases by weight"
        return {"seen": seen, "expected": fmt.percent(counted.mean_score)}
    expected = counted.mean_score * counted.cases
    about = (
        f"about {fmt.count(expected) if expected >= 10 else fmt.number(expected, 1)}" if expected >= 0.05 else "none"
    )
    return {"seen": f"{fmt.count(counted.positives)} of {fmt.plural(counted.cases, 'case')}", "expected": about}


def against_reference(review: Evaluation, part: Part) -> CalibrationBin | None:
    """Scores that only rank expect what they gave in the reference, which is a sample too."""
    drift, own = part.drift, part.champion.profile
    if not (drift and own and 0 < drift.expected_prevalence < 1) or why_not_compared(review, drift, True):
        return None
    cases = 1 / (own.prevalence_effect / sum(own.effective) + 1 / drift.reference_cases)
    counts = part.champion.confusion
    return CalibrationBin(
        0, 1, counts.total, counts.positives, drift.expected_prevalence, own.prevalence, math.nan, cases
    )


def is_too_small(counted: CalibrationBin, limits: Limits) -> bool:
    """Whether neither the scores nor the outcomes have enough of the rarer class for a count to tell anything."""
    rates = (counted.mean_score, counted.observed.value)
    return counted.effective_cases * max(min(rate, 1 - rate) for rate in rates) < limits.least_cases / 2
