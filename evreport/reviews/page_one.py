"""Page one, written once for the page, the PDF, the mail, the terminal and the JSON."""

import math
from collections.abc import Iterator

from evreport.document import format as fmt
from evreport.document.blocks import Badge, Banner, Block, Fact, Facts, Heading, Text, Tiles
from evreport.document.provenance import rows_sentence
from evreport.metrics.catalog import METRIC, METRICS
from evreport.reviews.findings import Finding
from evreport.reviews.result import ReviewResult

APPROXIMATE_UNDER = 200
"""With fewer cases of either class, intervals may cover the truth less often than they claim."""


def page_one(review: ReviewResult, most_findings: int | None = None) -> Iterator[Block]:
    shown, auc = review.findings[:most_findings], review.champion.metrics["auc"]
    yield Text(review.revision.sentence if review.revision else "", "strong")
    yield Heading("Is the model all right?")
    yield Banner(review.verdict, review.verdict.capitalize(), headline(review))
    yield from (Badge(finding.level, message(review, finding)) for finding in shown)
    if further := len(review.findings) - len(shown):
        yield Text(f"{further} more, under “Further findings”.", "note")
    yield Text(coverage(review), "note" if shown else "")
    yield Tiles(list(_key_figures(review)))
    yield Text(
        "" if auc.reason else f"AUC {fmt.number(auc.value)} (95% interval {fmt.interval(auc, fmt.number)}).", "detail"
    )
    yield from (block for analysis in review.analyses for block in analysis.page_one(review))
    yield Heading("What should change?")
    for number, sentence in enumerate(advice(review)):
        yield Text(sentence, "lead" if number == 0 and (review.has_values or shown) else "")
    yield Heading("What was examined?")
    yield Facts([*_examined(review), *(fact for analysis in review.analyses for fact in analysis.facts(review))])
    yield from (Text(note, "note") for note in review.row_counts.notes)
    if has_approximate_intervals(review):
        few = f"With {_in_effect(review)}under {APPROXIMATE_UNDER} cases of one outcome"
        yield Text(f"{few}, the intervals here are approximate.", "note")


def has_approximate_intervals(review: ReviewResult) -> bool:
    return min(review.overall.effective) < APPROXIMATE_UNDER


def _in_effect(review: ReviewResult) -> str:
    return "in effect " if review.settings.data.weight or review.repetition else ""


def headline(review: ReviewResult) -> str:
    if review.verdict == "grey":
        positives, negatives = (fmt.count(size) for size in review.overall.effective)
        return (
            f"Too little data to judge: {_in_effect(review)}{positives} positive and {negatives} negative, "
            f"where it takes {review.settings.limits.least_cases} of each."
        )
    if review.verdict == "green":
        return "No check found a problem."
    worst = sum(each.level == review.verdict for each in review.findings)
    needs = "action" if review.verdict == "red" else "watching"
    return f"{fmt.plural(worst, 'finding')} {'needs' if worst == 1 else 'need'} {needs}."


def message(review: ReviewResult, finding: Finding) -> str:
    """One plain sentence, with its figure."""
    (worst, *others), claim = finding.parts, finding.results[0].claim
    if worst.scope == "period":
        others.sort(key=lambda part: part.value, reverse=True)
    since = f", since {finding.since}" if finding.since else ""
    sentence = claim[0].upper() + claim[1:] if worst.scope == "overall" else f"In {worst.name}{since}, {claim}"
    if worst.scope == "overall" and (more := [value for result in finding.results[1:] for value in result.values]):
        sentence += f" (also at {fmt.listing(more)})"
    if others:
        sentence += f" (also in {fmt.listing([fmt.name(part.value) for part in others])})"
    # Segments and periods share their rows, so a second amount would invite counting the same money twice.
    if finding is next((each for each in review.findings if each.at_stake > 0), None):
        sentence += f", with about {review.units.about(finding.at_stake)} at stake{' in all' if others else ''}"
    return f"{sentence}."


def coverage(review: ReviewResult) -> str:
    """What the verdict rests on, and what it does not. A topic is named whole only where all its checks ended alike."""
    ran: dict[str, dict[str, bool]] = {}
    for result in (each for each in review.results if each.topic):
        own = ran.setdefault(result.topic, {})
        own[result.check.title] = own.get(result.check.title, False) or result.status != "not_run"
    done, skipped = list[str](), list[str]()
    for topic, checks in ran.items():
        for name, was_run in checks.items() if len(set(checks.values())) > 1 else [(topic, any(checks.values()))]:
            (done if was_run else skipped).append(name)
    for noun, parts in (("segment", review.segments), ("period", () if review.period else review.periods)):
        too_small = sum(part.verdict == "grey" for part in parts)
        done += [fmt.plural(len(parts) - too_small, noun)] if too_small < len(parts) > 1 else []
        skipped += [f"{fmt.plural(too_small, noun)} with too few cases"] if too_small else []
    return f"Checked: {fmt.listing(done, 20)}." + (f" Not checked: {fmt.listing(skipped, 20)}." if skipped else "")


def advice(review: ReviewResult) -> list[str]:
    """Data first, then the model, then the threshold: the worst finding's remedy, and what the analyses add."""

    def remedy(finding: Finding) -> str:
        part = finding.parts[0]
        return finding.results[0].remedy.format(where=f" in {part.name}" if part.scope == "segment" else "")

    if halting := review.halting_finding:
        return [remedy(halting), "Nothing else should change until that is settled."]
    # Going from the mildest finding to the worst leaves the worst one's remedy for each cause.
    remedies = {finding.check.cause: remedy(finding) for finding in review.findings[::-1] if remedy(finding)}
    sentences = list(remedies.items())
    sentences += [each for analysis in review.analyses for each in analysis.advice(review)]
    return [sentence for _, sentence in sorted(sentences, key=lambda each: each[0])]


def _key_figures(review: ReviewResult) -> Iterator[tuple[str, str]]:
    """Each with what it means, or why it is undefined."""
    if not review.has_threshold:
        yield from _without_a_threshold(review)
        return
    for metric in (metric for metric in METRICS if metric.on_page_one):
        figure = review.champion.metrics[metric.key]
        text = (
            fmt.number(figure.value, 2) if metric.style == "number" else review.units.style(metric.style)(figure.value)
        )
        yield text, f"{metric.title}: {figure.reason}" if math.isnan(figure.value) else metric.on_page_one


def _without_a_threshold(review: ReviewResult) -> Iterator[tuple[str, str]]:
    metrics, whole = review.champion.metrics, review.champion.overall_bin
    for key, meaning in (("gini", "Gini, where 0 is guessing"), ("auc", METRIC["auc"].on_page_one)):
        is_undefined = math.isnan(metrics[key].value)
        yield (
            fmt.number(metrics[key].value, 2),
            f"{METRIC[key].title}: {metrics[key].reason}" if is_undefined else meaning,
        )
    if whole:
        yield fmt.percent(whole.mean_score), "are expected to be positive"
    yield fmt.percent(metrics["prevalence"].value), "were positive"


def _examined(review: ReviewResult) -> list[Fact]:
    data, counts, drift = review.settings.data, review.champion.confusion, review.overall.drift
    names = [fmt.name(column.name) for column in review.columns]
    days = " to ".join(fmt.day(day) for day in dict.fromkeys([review.first_day, review.last_day]) if day)
    meaning = "each counts identical cases" if data.weight_kind == "counts" else "read as sampling weights"
    is_usable = drift and not math.isnan(drift.reference_auc)
    caveat = "" if is_usable else f", which has too few cases to compare{' AUC' if drift else ''} with"
    if review.reference and review.reference.holds_these_rows:
        caveat = ", which holds these same rows, so nothing can be told from it"
    share, limits = fmt.percent(counts.positives / counts.total), review.settings.limits.changed
    facts = {
        "Source": ", with outcomes from ".join(fmt.name(origin.name, 80) for origin in review.origins),
        "Baseline": review.baseline and fmt.name(review.baseline.name, 80) + caveat,
        "Model": names[0]
        + (f", challenged by {fmt.listing(names[1:])}" if names[1:] else "")
        + ("; low scores are flagged" if review.columns[0].scale.sign < 0 else ""),
        "Period": f"{review.period} ({days})" if review.period and days else review.period or days,
        "Rows": rows_sentence(review.row_counts),
        "Positives": (
            f"{fmt.plural(review.row_counts.positives, 'row')} ({share} by weight), "
            if review.is_weighted
            else f"{fmt.count(counts.positives)} ({share}), "
        )
        + f"where {fmt.name(data.truth or '')} is “{fmt.name(review.positive)}”",
        "Weights": data.weight and f"{fmt.name(data.weight)}, {meaning}; {fmt.count(counts.total)} in all",
        "Limits": limits and f"not the defaults: {', '.join(f'{key} = {limit}' for key, limit in limits.items())}",
    }
    return [Fact(label, text) for label, text in facts.items() if text]
