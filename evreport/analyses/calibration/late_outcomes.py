"""Outcomes that have not matured show as too few positives in the latest periods alone."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from evreport.analyses.calibration.odds import (
    OUTCOME_COUNT,
    against_reference,
    count_p_value,
    either_way,
    in_words,
    is_too_small,
    log_odds_gap,
)
from evreport.analyses.checks import CheckResult
from evreport.evaluation.drift import CLEARLY
from evreport.evaluation.evaluate import Evaluation
from evreport.evaluation.parts import Part
from evreport.metrics.calibration import CalibrationBin

_IMMATURE = (
    "positives fall short in the latest periods, as when outcomes have not matured (see the setting outcome_days): "
    "{seen} from {first} on, where the scores expect {expected}"
)
_SAY_HOW_LATE = (
    "Say how many days an outcome takes with the setting outcome_days, which leaves open cases out. "
    "If the outcomes are final, set it to 0."
)
_FOLLOW_FROM_LATE_OUTCOMES = (
    *("outcomes", "outcome_rate", "calibration", "slope", "calibration_bins", "gini_fall", "below_nobody"),
)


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


def late_periods(review: Evaluation) -> dict[Part, CalibrationBin]:
    """The latest periods, if they fall short of positives while the earlier ones do not; each with all of them."""
    limits = review.settings.limits
    if review.period or review.settings.data.outcome_days is not None:
        return {}
    bins = {
        part: own for part in review.periods if (own := part.champion.overall_bin or against_reference(review, part))
    }
    early, late, short = list(bins), list[Part](), -math.log(limits.odds_amber)
    while early and (log_odds_gap(bins[early[-1]]) <= short or (not late and is_too_small(bins[early[-1]], limits))):
        late.append(early.pop())
    # Scores that have shifted upwards fall short too, but then the cause is another.
    if not (late and early) or any(
        part.drift and part.drift.psi >= limits.psi_amber and part.drift.psi_p_value < CLEARLY for part in late
    ):
        return {}
    before, since = (_together([bins[part] for part in parts]) for parts in (early, late))
    if log_odds_gap(since) - min(log_odds_gap(before), 0) > short or log_odds_gap(before) <= 2 * short:
        return {}
    # With the same customers in each period, the periods together are worth little more than one.
    effect = review.dependence.on("observed_over_expected") * len(late) / len(bins)
    return dict.fromkeys(late, replace(since, effective_cases=since.effective_cases / max(effect, 1)))


def judge_late(review: Evaluation, part: Part, late: Mapping[Part, CalibrationBin]) -> CheckResult:
    """Its own shortfall gives the size, and that of all the late periods the significance."""
    own = part.champion.overall_bin or against_reference(review, part)
    assert own
    words = in_words(review, late[part]) | {"first": min(each.value for each in late)}
    result = either_way(OUTCOME_COUNT, review, part, log_odds_gap(own), count_p_value(late[part]), "both", **words)
    claim, far = _IMMATURE.format(**words), _FOLLOW_FROM_LATE_OUTCOMES
    return replace(result, claim=claim, remedy=_SAY_HOW_LATE, halts_advice=True, explains_everywhere=far)
