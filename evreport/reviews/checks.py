"""The checks of a review. Only the champion is checked, and improvement is never an alarm."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from evreport.data.evidence import OUTSIDE_PERIOD, RowCounts
from evreport.metrics.estimate import Estimate
from evreport.reviews.drift import has_enough, shows_spread
from evreport.reviews.result import Part, ReviewResult, Verdict
from evreport.settings.report import Limits

DRIFT_KINDS = ("gini_fall", "shift")
_WEEKEND_DAYS = 3
_WEAK_AUC = 0.6


@dataclass(frozen=True)
class Check:
    """It becomes a finding if its size has passed a limit and its p-value is small enough."""

    kind: str
    level: Verdict
    p_value: float
    size: float = 0
    direction: int = 0


def _level(size: float, amber: float, red: float) -> Verdict:
    return "red" if size >= red else "amber" if size >= amber else "green"


def _either_way(kind: str, log_ratio: float, p_below: float, amber: float, red: float) -> Check:
    level = _level(abs(log_ratio), math.log(amber), math.log(red))
    return Check(kind, level, 2 * min(p_below, 1 - p_below), abs(log_ratio), 1 if log_ratio > 0 else -1)


def _log_odds(rate: float, cases: float) -> float:
    return math.log((rate * cases + 0.5) / ((1 - rate) * cases + 0.5))


def part_checks(part: Part, limits: Limits) -> Iterator[Check]:
    """Those that this part has the cases for."""
    champion, drift = part.champion, part.drift
    enough, intercept = has_enough(champion.profile, limits.least_cases), champion.metrics["calibration_intercept"]
    if enough:
        auc = champion.metrics["auc"]
        yield Check("reversed", "red", 0 if auc.value == 0 else auc.p_below(0.5), 0.5 - auc.value)
        if drift and not math.isnan(fall := 1 - drift.gini_ratio):
            level = _level(fall, 1 - limits.gini_amber, 1 - limits.gini_red)
            yield Check("gini_fall", level, drift.fall_p_value, fall)
    if enough and not math.isnan(intercept.standard_error):
        yield _either_way("calibration", intercept.value, intercept.p_below(0), limits.odds_amber, limits.odds_red)
    elif whole := champion.as_one_bin:
        # Too few outcomes to judge by is itself a fault where the scores expect plenty.
        cases = whole.effective_cases
        if cases * min(whole.mean_score, 1 - whole.mean_score) >= limits.least_cases:
            gap = _log_odds(whole.observed.value, cases) - _log_odds(whole.mean_score, cases)
            yield _either_way("outcomes", gap, whole.jeffreys_p, limits.odds_amber, limits.odds_red)
    if drift and (shift := drift.shift) and shows_spread(champion.profile, limits.least_cases):
        yield Check("shift", _level(shift.psi, limits.psi_amber, limits.psi_red), shift.p_value, shift.psi)


def has_clearly_drifted(part: Part, limits: Limits) -> bool:
    return any(c.kind in DRIFT_KINDS and c.level != "green" and c.p_value < 0.001 for c in part_checks(part, limits))


def overall_checks(review: ReviewResult) -> Iterator[Check]:
    """Those made on all the rows only, given enough cases."""
    limits, slope = review.settings.limits, review.overall.champion.metrics["calibration_slope"]
    if slope.value > 0:
        yield _either_way("slope", math.log(slope.value), slope.p_below(1), limits.slope_amber, limits.slope_red)
    if review.decision:
        for name, lead in review.decision.leads.items():
            if review.decision.policies[name].allowed:
                yield Check(f"below_{name}", "red", lead.p_below(0))


def skill_level(auc: Estimate) -> Verdict:
    """Green only where the interval shows that the model ranks better than guessing."""
    low, high = (auc.value, auc.value) if math.isnan(auc.low) else (auc.low, auc.high)
    return "green" if low > 0.5 else "red" if high < _WEAK_AUC else "amber"


def left_out_share(row_counts: RowCounts) -> float:
    """Of the rows that belong to the period."""
    left_out = sum(each.rows for reason, each in row_counts.left_out.items() if reason != OUTSIDE_PERIOD)
    return left_out / (left_out + row_counts.evaluated)


def facts(review: ReviewResult) -> Iterator[tuple[str, Verdict]]:
    """Checks that need no statistics, so they hold however few the rows."""
    limits, data, detail = review.settings.limits, review.settings.data, review.details[0]
    yield "left_out", _level(left_out_share(review.row_counts), limits.left_out_amber, limits.left_out_red)
    if set(detail.curves.threshold[1:].tolist()) <= {0, 1}:
        yield "labels", "amber"
    if not detail.meets_constraints:
        yield "constraint", "amber"
    if review.certificate and review.certificate.verdict in ("different", "not run"):
        yield "parity", "red" if review.certificate.verdict == "different" else "amber"
    if data.since and data.until and review.last_day:
        days, silent = (data.until - data.since).days + 1, (data.until - review.last_day).days
        if silent > max(_WEEKEND_DAYS, limits.silent_share * days):
            yield "stops_early", "amber"
