"""From checks to findings, and a verdict on the whole and on each part."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from evreport.reviews.checks import Check, facts, overall_checks, part_checks, skill_level
from evreport.reviews.drift import has_enough
from evreport.reviews.result import SEVERITY, Finding, Part, ReviewResult, Verdict

Checks = dict[Part, list[Check]]

# Among findings of one level, those that undermine the others come first.
_ORDER = (
    *("parity", "reversed", "no_skill", "labels", "outcomes", "left_out", "stops_early"),
    *("below_nobody", "below_everyone", "gini_fall", "calibration", "slope", "shift", "constraint"),
)


def _worst(levels: Iterable[Verdict], default: Verdict) -> Verdict:
    return max(levels, key=SEVERITY.__getitem__, default=default)


def _failed(family: Checks, significance: float) -> Checks:
    """Bonferroni: the checks of one family share its part of the chance of a false alarm."""
    cutoff = significance / max(sum(map(len, family.values())), 1)
    return {part: [c for c in own if c.level != "green" and c.p_value <= cutoff] for part, own in family.items()}


def _gathered(failed: Checks, overall: Sequence[Finding]) -> Iterator[Finding]:
    """One finding for each fault and column, naming its parts worst first."""
    by_fault: dict[tuple[str, int, str], list[tuple[Part, Check]]] = defaultdict(list)
    for part, checks in failed.items():
        # Reversed scores have also fallen.
        is_reversed = any(check.kind == "reversed" for check in checks)
        for check in checks:
            if not (is_reversed and check.kind == "gini_fall"):
                by_fault[check.kind, check.direction, part.column].append((part, check))
    for (kind, direction, column), found in by_fault.items():
        found.sort(key=lambda pair: -pair[1].size)
        level = found[0][1].level
        already_said = any(
            (each.kind, each.direction) == (kind, direction) and SEVERITY[each.level] >= SEVERITY[level]
            for each in overall
        )
        if not (already_said and len(found) > sum(part.column == column for part in failed) / 2):
            yield Finding(kind, level, tuple(part for part, _ in found), direction)


def judge(review: ReviewResult) -> ReviewResult:
    limits, whole = review.settings.limits, review.overall
    enough_data = has_enough(whole.champion.profile, limits.least_cases)

    def family(parts: Iterable[Part]) -> Checks:
        return {part: checks for part in parts if (checks := list(part_checks(part, limits)))}

    # A scheduled review's earlier periods were judged in their time, and a part with every row is the whole.
    groups = (review.segments, () if review.period else review.periods)
    families = [family([whole]), *(family(part for part in parts if part.rows < whole.rows) for parts in groups)]
    if enough_data:
        families[0][whole] += overall_checks(review)
    share = limits.significance / max(sum(map(bool, families)), 1)
    of_whole, *of_parts = (_failed(each, share) for each in families)

    findings = [Finding(kind, level, (whole,)) for kind, level in facts(review) if level != "green"]
    findings += _gathered(of_whole, ())
    skill = skill_level(whole.champion.metrics["auc"])
    if enough_data and skill != "green" and not any(finding.kind == "reversed" for finding in findings):
        findings.append(Finding("no_skill", skill, (whole,)))
    findings += [finding for each in of_parts for finding in _gathered(each, findings)]
    findings.sort(key=lambda each: (-SEVERITY[each.level], _ORDER.index(each.kind)))

    verdict = _worst((finding.level for finding in findings), "green") if enough_data else "grey"
    failed = {part: checks for each in (of_whole, *of_parts) for part, checks in each.items()}

    def judged(part: Part) -> Part:
        checks = failed.get(part if part.rows < whole.rows else whole, [])
        passed: Verdict = "green" if has_enough(part.champion.profile, limits.least_cases) else "grey"
        level = _worst((check.level for check in checks), passed)
        return replace(part, verdict=level, raised=frozenset(check.kind for check in checks))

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
