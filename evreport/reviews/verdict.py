"""From the results of checks to findings, and a verdict on the whole and on each part."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from evreport.analyses.base import Analysis
from evreport.analyses.checks import SEVERITY, Check, CheckResult
from evreport.document.blocks import Verdict
from evreport.evaluation.evaluate import Evaluation
from evreport.evaluation.parts import Part

Results = dict[Part, list[CheckResult]]


@dataclass(frozen=True, eq=False)
class Finding:
    results: tuple[CheckResult, ...]
    """One fault in each part where it was found, worst first."""

    @property
    def check(self) -> Check:
        return self.results[0].check

    @property
    def kind(self) -> str:
        return self.check.kind

    @property
    def level(self) -> Verdict:
        return self.results[0].level

    @property
    def parts(self) -> tuple[Part, ...]:
        return tuple(result.part for result in self.results if result.part)

    @property
    def at_stake(self) -> float:
        return sum(result.at_stake for result in self.results)


def _worst(levels: Iterable[Verdict], default: Verdict) -> Verdict:
    return max(levels, key=SEVERITY.__getitem__, default=default)


def _failed(results: Iterable[CheckResult]) -> list[CheckResult]:
    return [result for result in results if result.status == "failed"]


def _allowing_for_chance(families: Sequence[Results], significance: float) -> Results:
    """Bonferroni: the families share the chance of a false alarm equally, and so do the tests within each."""
    tests = [sum(each.p_value is not None for own in family.values() for each in own) for family in families]
    allowed: Results = {}
    for family, count in zip(families, tests, strict=True):
        cutoff = significance / (sum(map(bool, tests)) * count or 1)
        for part, own in family.items():
            allowed[part] = [each if (each.p_value or 0) <= cutoff else replace(each, level="green") for each in own]
    return allowed


def _findings(results: Results, whole: Part) -> Iterator[Finding]:
    """One for each fault and column, unless another fault explains it, or it is that of the whole over again."""
    by_fault: dict[tuple[str, int, str], list[CheckResult]] = defaultdict(list)
    for part, own in results.items():
        failed = _failed(own)
        for result in failed:
            as_bad = (each for each in failed if SEVERITY[each.level] >= SEVERITY[result.level])
            if not any(result.check.kind in each.check.explains for each in as_bad):
                by_fault[result.check.kind, result.direction, part.column].append(result)
    for (kind, direction, column), found in by_fault.items():
        found.sort(key=lambda result: -result.size)
        overall = by_fault.get((kind, direction, whole.column)) if column else None
        judged = (any(each.p_value is not None for each in own) for p, own in results.items() if p.column == column)
        if not (overall and SEVERITY[overall[0].level] >= SEVERITY[found[0].level] and len(found) > sum(judged) / 2):
            yield Finding(tuple(found))


def judge(review: Evaluation, analyses: Sequence[Analysis]) -> tuple[Evaluation, list[CheckResult], list[Finding]]:
    """The evaluation with its verdicts, the result of every check, and the findings, worst first."""
    whole = review.overall

    def family(parts: Iterable[Part]) -> Results:
        return {part: [each for analysis in analyses for each in analysis.judge_part(review, part)] for part in parts}

    # A scheduled review's earlier periods were judged in their time, and a part with every row is the whole.
    groups = (review.segments, () if review.period else review.periods)
    families = [family([whole]), *(family(part for part in parts if part.rows < whole.rows) for parts in groups)]
    families[0][whole] += [each for analysis in analyses for each in analysis.judge(review)]
    order, made = [check for each in analyses for check in each.checks], [each.check for each in families[0][whole]]
    families[0][whole] += [check.not_run("it gave no result") for check in order if check not in made]
    results = _allowing_for_chance(families, review.settings.limits.significance)

    def with_verdict(part: Part, own: Iterable[CheckResult]) -> Part:
        failed = _failed(own)
        verdict = _worst((each.level for each in failed), "green" if review.has_enough(part) else "grey")
        return replace(part, verdict=verdict, failed_checks=frozenset(each.check.kind for each in failed))

    judged = {part: with_verdict(part, results.get(part, results[whole])) for parts in groups for part in parts}
    level = _worst((each.level for own in results.values() for each in _failed(own)), "green")
    judged[whole] = replace(with_verdict(whole, results[whole]), verdict=level if review.has_enough(whole) else "grey")
    if review.period:
        judged[review.periods[-1]] = replace(
            review.periods[-1], verdict=judged[whole].verdict, failed_checks=judged[whole].failed_checks
        )
    results = {judged[p]: [replace(each, part=each.part and judged[p]) for each in own] for p, own in results.items()}

    findings = sorted(
        _findings(results, judged[whole]),
        key=lambda each: (-SEVERITY[each.level], each.check.cause, order.index(each.check)),
    )
    segments = _worst_first([judged[part] for part in review.segments])
    periods = tuple(judged.get(part, part) for part in review.periods)
    review = replace(review, overall=judged[whole], segments=segments, periods=periods)
    # What a segment or a period was too small for shows in its grey.
    kept = [each for part, own in results.items() for each in own if each.part or part is review.overall]
    return review, sorted(kept, key=lambda each: order.index(each.check)), findings


def _worst_first(segments: list[Part]) -> tuple[Part, ...]:
    """Within each column: by verdict, with those too small to judge last, then by Gini against the reference."""
    columns = list(dict.fromkeys(part.column for part in segments))

    def rank(part: Part) -> tuple[int, int, float]:
        standing = part.drift.gini_ratio if part.drift else math.nan
        if part.verdict == "grey" or math.isnan(standing):
            standing = math.inf if part.verdict != "grey" else -part.rows
        return columns.index(part.column), ("red", "amber", "green", "grey").index(part.verdict), standing

    return tuple(sorted(segments, key=rank))
