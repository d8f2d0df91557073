"""From the results of checks to a verdict on the whole and on each part."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from evreport.analyses.base import Analysis
from evreport.analyses.checks import SEVERITY, CheckResult
from evreport.data.crossings import Crossings
from evreport.evaluation.evaluate import Evaluation
from evreport.evaluation.parts import Part
from evreport.reviews.findings import Finding, failed, findings_of, worst

Results = dict[Part, list[CheckResult]]


def _allowing_for_chance(families: Sequence[Results], significance: float) -> Results:
    """Bonferroni: the families share the chance of a false alarm equally, and so do the tests within each."""
    tests = [
        len({(part, each.check.kind) for part, own in family.items() for each in own if each.p_value is not None})
        for family in families
    ]
    allowed: Results = {}
    for family, count in zip(families, tests, strict=True):
        cutoff = significance / (sum(map(bool, tests)) * count or 1)
        for part, own in family.items():
            allowed[part] = [
                replace(each, level="green") if (each.p_value or 0) > cutoff and each.level != "green" else each
                for each in own
            ]
    return allowed


def judge(
    review: Evaluation, analyses: Sequence[Analysis], crossings: Sequence[Crossings]
) -> tuple[Evaluation, list[CheckResult], list[Finding]]:
    """The evaluation with its verdicts, the result of every check, and the findings, worst first."""
    whole = review.overall

    def family(parts: Iterable[Part]) -> Results:
        return {part: [each for analysis in analyses for each in analysis.judge_part(review, part)] for part in parts}

    # A scheduled review's earlier periods were judged in their time, and a part with every row is the whole.
    groups = (review.segments, () if review.period else review.periods)
    families = [family([whole]), *(family(p for p in parts if p.volume.rows < whole.volume.rows) for parts in groups)]
    families[0][whole] += [each for analysis in analyses for each in analysis.judge(review)]
    order, made = [check for each in analyses for check in each.checks], [each.check for each in families[0][whole]]
    families[0][whole] += [check.not_run("it gave no result") for check in order if check not in made]
    results = _allowing_for_chance(families, review.settings.limits.significance)

    def with_verdict(part: Part, own: Iterable[CheckResult], others: Iterable[CheckResult] = ()) -> Part:
        """It is the worst finding. It is grey only where there is none, and too little could be checked."""
        own = failed(own)
        verdict = worst(
            (each.level for each in (*own, *failed(others))), "green" if review.has_enough(part) else "grey"
        )
        return replace(part, verdict=verdict, failed_checks=frozenset(each.check.kind for each in own))

    judged = {part: with_verdict(part, results.get(part, results[whole])) for parts in groups for part in parts}
    judged[whole] = with_verdict(whole, results[whole], (each for own in results.values() for each in own))
    if review.period:
        judged[review.periods[-1]] = replace(judged[whole], scope="period", value=review.period)
    # What a segment or a period was too small for shows in its grey.
    results = {
        judged[part]: [replace(each, part=each.part and judged[part]) for each in own if each.part or part is whole]
        for part, own in results.items()
    }
    segments = _worst_first([judged[part] for part in review.segments])
    review = replace(
        review, overall=judged[whole], segments=segments, periods=tuple(judged.get(p, p) for p in review.periods)
    )
    positions = {check.kind: position for position, check in enumerate(order)}
    findings = findings_of(review, results, crossings)
    findings.sort(key=lambda each: (-SEVERITY[each.level], each.check.cause, positions[each.kind]))
    every = sorted((each for own in results.values() for each in own), key=lambda each: positions[each.check.kind])
    return review, every, findings


def _worst_first(segments: list[Part]) -> tuple[Part, ...]:
    """Within each column: by verdict, with those too small to judge last, then by Gini against the reference."""
    columns = list(dict.fromkeys(part.column for part in segments))

    def rank(part: Part) -> tuple[int, int, float]:
        standing = part.drift.gini_ratio if part.drift else math.nan
        if part.verdict == "grey" or math.isnan(standing):
            standing = math.inf if part.verdict != "grey" else -part.rows
        return columns.index(part.column), ("red", "amber", "green", "grey").index(part.verdict), standing

    return tuple(sorted(segments, key=rank))
