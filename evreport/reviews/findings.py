"""One cause gives one finding: failed checks are gathered by fault, and those that follow from another are let go."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evreport.analyses.checks import SEVERITY, Cause, Check, CheckResult
from evreport.data.crossings import Crossings
from evreport.document.blocks import Verdict
from evreport.evaluation.evaluate import Evaluation
from evreport.evaluation.parts import Part
from evreport.reviews.onset import Course, negligible_beside

Results = Mapping[Part, Sequence[CheckResult]]


@dataclass(frozen=True, eq=False)
class Finding:
    results: tuple[CheckResult, ...]
    """One fault wherever it was found, worst first."""
    level: Verdict
    """The worst of these results, and of any finding that it accounts for."""
    since: str | None = None
    """The period in which a segment's fault began."""

    @property
    def check(self) -> Check:
        return self.results[0].check

    @property
    def kind(self) -> str:
        return self.check.kind

    @property
    def parts(self) -> tuple[Part, ...]:
        return tuple(dict.fromkeys(result.part for result in self.results if result.part))

    @property
    def values(self) -> list[str]:
        """The segments, the periods, or whatever else it was found in."""
        if self.parts[0].scope != "overall":
            return [part.value for part in self.parts]
        return [value for result in self.results for value in result.values]

    @property
    def at_stake(self) -> float:
        return sum(result.at_stake for result in self.results)

    def with_level_of(self, other: "Finding") -> "Finding":
        return replace(self, level=worst([self.level, other.level]))


def worst(levels: Iterable[Verdict], default: Verdict = "green") -> Verdict:
    return max(levels, key=SEVERITY.__getitem__, default=default)


def failed(results: Iterable[CheckResult]) -> list[CheckResult]:
    return [result for result in results if result.status == "failed"]


def _follows_from(result: CheckResult, cause: CheckResult) -> bool:
    if SEVERITY[cause.level] < SEVERITY[result.level] or not result.part:
        return False
    if cause.check.kind in result.check.follows_from:
        return True
    if result.part is cause.part:
        return (
            result.check.kind in (*cause.check.explains, *cause.explains_everywhere) and result.check is not cause.check
        )
    is_apart = result.part.scope == "period" and cause.part is not None and cause.part.scope == "period"
    return result.check.kind in cause.explains_everywhere and not is_apart


def _spoilt_by(causes: Sequence[CheckResult], results: Results) -> set[CheckResult]:
    """Broken rows in one segment or period also spoil the model's figures in the whole and in other columns' parts."""
    spoilt, broken = set(), defaultdict[tuple[str, str], list[CheckResult]](list)
    for cause in causes:
        assert cause.part
        broken[cause.part.scope, cause.part.column].append(cause)
    for place, own in broken.items():
        parts, level = {each.part for each in own}, SEVERITY[worst(each.level for each in own)]
        rest: dict[Check, list[CheckResult]] = defaultdict(list)
        for part in (part for part in results if (part.scope, part.column) == place and part not in parts):
            for each in results[part]:
                rest[each.check] += [each] if each.part else []
        unsound = {check for check, peers in rest.items() if peers and _mean_size(peers, 0) >= 1}
        spoilt |= {
            each
            for part, others in results.items()
            if rest and (part.scope, part.column) != place
            for each in failed(others)
            if each.check.cause == Cause.MODEL and not each.halts_advice
            if each.check not in unsound and SEVERITY[each.level] <= level
        }
    return spoilt


def _mean_size(results: Sequence[CheckResult], direction: int) -> float:
    """By rows. Faults in opposite directions cancel; the size is that in `direction`, or in either if it is 0."""
    sizes = [each.size * (each.direction or 1) for each in results]
    mean = float(np.average(sizes, weights=[each.part.volume.rows for each in results if each.part]))
    return mean * direction if direction else abs(mean) if any(each.direction for each in results) else mean


def findings_of(review: Evaluation, results: Results, crossings: Sequence[Crossings]) -> list[Finding]:
    every = [each for own in results.values() for each in failed(own)]
    far_reaching = [each for each in every if each.explains_everywhere]
    spoilers = [each for each in every if each.halts_advice and each.part and each.part.scope != "overall"]
    spoilt = _spoilt_by(spoilers, results)
    by_fault: dict[tuple[str, int], dict[tuple[str, str], list[CheckResult]]] = defaultdict(lambda: defaultdict(list))
    for part, own in results.items():
        for result in failed(own):
            causes = every if result.check.follows_from else (*failed(own), *far_reaching)
            if result not in spoilt and not any(_follows_from(result, cause) for cause in causes):
                by_fault[result.check.kind, result.direction][part.scope, part.column or result.column].append(result)
    findings = []
    for places in by_fault.values():
        found = [sorted(own, key=lambda each: (-SEVERITY[each.level], -each.size)) for own in places.values()]
        findings += _located([Finding(tuple(own), own[0].level) for own in found], review, results, crossings)
    return findings


def _located(
    found: list[Finding], review: Evaluation, results: Results, crossings: Sequence[Crossings]
) -> list[Finding]:
    """One fault, as found in all the rows, in segments and in periods. It is told where it lies, and only there."""
    wholes, segments, periods = ([f for f in found if f.parts[0].scope == s] for s in ("overall", "segment", "period"))
    for position, segment in enumerate(segments):
        if not (crossings and segment.check.contrast):
            continue
        course = Course(segment.results[0], segment.parts, review, crossings[0])
        if periods and (since := course.start_that_explains(periods[0].values)):
            segments[position] = replace(segment.with_level_of(periods.pop()), since=since)
        else:
            segments[position] = replace(segment, since=course.clear_start())
    if len(wholes) != 1:
        return [*wholes, *segments, *periods]
    whole, kept = wholes[0], []
    for finding in (*segments, *periods):
        rest = _rest(finding, results)
        if wholes and _is_sound(rest, finding, whole):
            kept.append(finding.with_level_of(wholes.pop()))
        elif _stands_out(finding, rest) or SEVERITY[finding.level] > SEVERITY[whole.level]:
            kept.append(finding)
    return [*wholes, *kept]


def _rest(finding: Finding, results: Results) -> list[CheckResult]:
    """The same check in the other parts of the finding's column."""
    first, parts = finding.parts[0], set(finding.parts)
    peers = (
        own
        for part, own in results.items()
        if (part.scope, part.column) == (first.scope, first.column) and part not in parts
    )
    return [each for own in peers for each in own if each.check is finding.check and each.part]


def _is_sound(rest: Sequence[CheckResult], finding: Finding, whole: Finding) -> bool:
    """Whether the other parts, taken together and against the same reference, are well within the limit."""
    if not (rest and finding.check.contrast) or {each.topic for each in rest} != {whole.results[0].topic}:
        return False
    first = finding.results[0]
    # One segment in five may look sound by chance, whereas a fault's first periods are a few by nature.
    if finding.parts[0].scope == "segment" and 2 * len(rest) < len(finding.parts):
        return False
    return _mean_size(rest, first.direction) < min(negligible_beside(first.size), whole.results[0].size / 2)


def _stands_out(finding: Finding, rest: Sequence[CheckResult]) -> bool:
    """Whether a fault of all the rows is so much worse in a few parts that they deserve a finding too."""
    first = finding.results[0]
    return len(rest) >= len(finding.parts) and _mean_size(rest, first.direction) < negligible_beside(first.size)
