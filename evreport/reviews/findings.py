"""The checks, their findings and the verdict. Only the champion is judged, and improvement is never an alarm."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from evreport.data.evidence import OUTSIDE_PERIOD, Account
from evreport.reviews.drift import has_enough
from evreport.reviews.result import SEVERITY, Finding, Part, ReviewResult, Verdict
from evreport.settings.report import Limits

_WEEKEND_DAYS = 3
_WEAK_AUC = 0.6
# Among findings of one level, those that undermine the others come first.
_ORDER = (
    "parity",
    "reversed",
    "no_skill",
    "labels",
    "left_out",
    "stops_early",
    "below_nobody",
    "below_everyone",
    "gini_fall",
    "calibration",
    "shift",
)


@dataclass(frozen=True)
class _Test:
    """A statistical check. It is a finding if its size passes a limit and its p-value is small enough."""

    kind: str
    level: Verdict
    p_value: float
    size: float = 0


def _level(size: float, amber: float, red: float) -> Verdict:
    return "red" if size >= red else "amber" if size >= amber else "green"


def _worst(levels: Iterable[Verdict]) -> Verdict:
    return max(levels, key=SEVERITY.__getitem__, default="green")


def _part_tests(part: Part, limits: Limits) -> Iterator[_Test]:
    intercept = part.champion.metrics["calibration_intercept"]
    if not math.isnan(intercept.standard_error):
        size, below = abs(intercept.value), intercept.p_below(0)
        level = _level(size, math.log(limits.odds_amber), math.log(limits.odds_red))
        yield _Test("calibration", level, 2 * min(below, 1 - below), size)
    if part.drift:
        fall = 1 - part.drift.gini_ratio
        level = _level(fall, 1 - limits.gini_amber, 1 - limits.gini_red)
        yield _Test("gini_fall", level, part.drift.fall_p_value, fall)
    if part.drift and (shift := part.drift.shift):
        yield _Test("shift", _level(shift.psi, limits.psi_amber, limits.psi_red), shift.p_value, shift.psi)


def _overall_tests(review: ReviewResult) -> Iterator[_Test]:
    auc = review.overall.champion.metrics["auc"]
    yield _Test("reversed", "red", 0 if auc.value == 0 else auc.p_below(0.5))
    if review.decision:
        for name, lead in review.decision.leads.items():
            if review.decision.policies[name].allowed:
                yield _Test(f"below_{name}", "red", lead.p_below(0))


def left_out_share(account: Account) -> float:
    """Of the rows that belong to the period."""
    left_out = sum(each.rows for reason, each in account.left_out.items() if reason != OUTSIDE_PERIOD)
    return left_out / (left_out + account.evaluated)


def _facts(review: ReviewResult) -> Iterator[tuple[str, Verdict]]:
    """Checks that need no statistics, so they hold however few the rows."""
    limits, data = review.settings.limits, review.settings.data
    yield "left_out", _level(left_out_share(review.account), limits.left_out_amber, limits.left_out_red)
    if {abs(score) for score in review.details[0].curves.threshold[1:].tolist()} <= {0, 1}:
        yield "labels", "amber"
    if review.certificate and review.certificate.verdict in ("different", "not run"):
        yield "parity", "red" if review.certificate.verdict == "different" else "amber"
    if data.since and data.until and review.last_day:
        days, silent = (data.until - data.since).days + 1, (data.until - review.last_day).days
        if silent > max(_WEEKEND_DAYS, limits.silent_share * days):
            yield "stops_early", "amber"


def _raised(tests: dict[Part, list[_Test]], significance: float) -> dict[Part, list[_Test]]:
    """Bonferroni: the tests of one family share its part of the chance of a false alarm."""
    cutoff = significance / max(sum(map(len, tests.values())), 1)
    return {part: [t for t in own if t.level != "green" and t.p_value <= cutoff] for part, own in tests.items()}


def _gathered(raised: dict[Part, list[_Test]], overall: Sequence[Finding]) -> Iterator[Finding]:
    """One finding for each kind and column, naming its parts worst first."""
    by_kind: dict[tuple[str, str, str], list[tuple[Part, _Test]]] = defaultdict(list)
    for part, tests in raised.items():
        for test in tests:
            by_kind[test.kind, part.scope, part.column].append((part, test))
    for (kind, scope, column), found in by_kind.items():
        found.sort(key=lambda pair: -pair[1].size)
        level = found[0][1].level
        examined = sum((part.scope, part.column) == (scope, column) for part in raised)
        already_said = any(each.kind == kind and SEVERITY[each.level] >= SEVERITY[level] for each in overall)
        if not (already_said and len(found) > examined / 2):
            yield Finding(kind, level, tuple(part for part, _ in found))


def judge(review: ReviewResult) -> ReviewResult:
    """The review with its findings, and a verdict on the whole and on each part."""
    limits, whole = review.settings.limits, review.overall

    def tests_of(parts: Iterable[Part]) -> dict[Part, list[_Test]]:
        judged = (part for part in parts if has_enough(part.champion.profile, limits.least_cases))
        return {part: list(_part_tests(part, limits)) for part in judged}

    # A scheduled review's earlier periods were judged in their time, and a part with every row is the whole.
    parts = [part for part in (*review.segments, *(() if review.period else review.periods)) if part.rows < whole.rows]
    families = [tests_of([whole]), *(tests_of(p for p in parts if p.scope == s) for s in ("segment", "period"))]
    enough_data = whole in families[0]
    if enough_data:
        families[0][whole] += _overall_tests(review)
    share = limits.significance / max(sum(map(bool, families)), 1)
    raised = [_raised(family, share) for family in families]

    findings = [Finding(kind, level, (whole,)) for kind, level in _facts(review) if level != "green"]
    findings += _gathered(raised[0], ())
    auc = whole.champion.metrics["auc"]
    low, high = (auc.value, auc.value) if math.isnan(auc.low) else (auc.low, auc.high)
    if enough_data and low <= 0.5 and not any(finding.kind == "reversed" for finding in findings):
        findings.append(Finding("no_skill", "red" if high < _WEAK_AUC else "amber", (whole,)))
    findings += [finding for family in raised[1:] for finding in _gathered(family, findings)]
    findings.sort(key=lambda each: (-SEVERITY[each.level], _ORDER.index(each.kind)))

    verdict = _worst(finding.level for finding in findings) if enough_data else "grey"
    failed = {part: tests for family in raised for part, tests in family.items()}

    def judged(part: Part) -> Part:
        tests = failed.get(part if part.rows < whole.rows else whole)
        if tests is None:
            return replace(part, verdict="grey")
        return replace(part, verdict=_worst(t.level for t in tests), raised=frozenset(t.kind for t in tests))

    def as_scheduled(part: Part) -> Part:
        return replace(judged(part), verdict=verdict) if part.value == review.period else part

    return replace(
        review,
        overall=replace(judged(whole), verdict=verdict),
        segments=_worst_first([judged(part) for part in review.segments]),
        periods=tuple(map(as_scheduled if review.period else judged, review.periods)),
        findings=tuple(findings),
    )


def _worst_first(segments: list[Part]) -> tuple[Part, ...]:
    """Within each column: by verdict, with those too small to judge last, then by Gini against the reference."""
    columns = list(dict.fromkeys(part.column for part in segments))

    def rank(part: Part) -> tuple[int, int, float]:
        standing = part.drift.gini_ratio if part.drift else math.nan
        if part.verdict == "grey" or math.isnan(standing):
            standing = math.inf if part.verdict != "grey" else -part.rows
        return columns.index(part.column), ("red", "amber", "green", "grey").index(part.verdict), standing

    return tuple(sorted(segments, key=rank))
