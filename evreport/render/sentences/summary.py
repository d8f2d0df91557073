"""The verdict, the worth, and what was examined."""

import math

from evreport.data.evidence import OUTSIDE_PERIOD, LeftOut, RowCounts
from evreport.metrics.catalog import METRICS
from evreport.render import format as fmt
from evreport.render.sentences.terms import threshold
from evreport.reviews.result import ReviewResult


def headline(review: ReviewResult) -> str:
    if review.verdict == "grey":
        positives, negatives = (fmt.count(size) for size in review.overall.effective)
        in_effect = "in effect " if review.settings.data.weight else ""
        return (
            f"Too little data to judge: {in_effect}{positives} positive and {negatives} negative, "
            f"where it takes {review.settings.limits.least_cases} of each."
        )
    if review.verdict == "green":
        return "No check found a problem."
    worst = sum(each.level == review.verdict for each in review.findings)
    needs = "action" if review.verdict == "red" else "watching"
    return f"{fmt.plural(worst, 'finding')} {'needs' if worst == 1 else 'need'} {needs}."


def coverage(review: ReviewResult) -> str:
    """What a green verdict rests on, and what it does not."""
    judged = [part for part in (review.overall, *review.segments, *review.periods) if part.verdict != "grey"]
    checks = {
        "ranking": True,
        "calibration": review.details[0].calibration is not None,
        "value": review.decision is not None,
        "change over time": any(p.drift and p.drift.shift and not math.isnan(p.drift.reference_auc) for p in judged),
    }
    done = [check for check, made in checks.items() if made]
    skipped = [check for check, made in checks.items() if not made]
    for noun, parts in (("segment", review.segments), ("period", () if review.period else review.periods)):
        too_small = sum(part.verdict == "grey" for part in parts)
        done += [fmt.plural(len(parts) - too_small, noun)] if too_small < len(parts) > 1 else []
        skipped += [f"{fmt.plural(too_small, noun)} with too few cases"] if too_small else []
    return f"Checked: {fmt.listing(done, 9)}." + (f" Not checked: {fmt.listing(skipped, 9)}." if skipped else "")


def worth(review: ReviewResult) -> str:
    counts, currency = review.overall.champion.confusion, review.settings.decision.currency
    at = f"At today’s threshold of {threshold(review, review.overall.champion.threshold)}"
    if review.decision is None:
        return (
            f"{at} the model catches {fmt.count(counts.tp)} of {fmt.plural(counts.positives, 'positive')} "
            f"and misses {fmt.count(counts.fn)}, with {fmt.plural(counts.fp, 'false alarm')}."
        )
    today, lead = review.decision.policies["today"], review.decision.leads["nobody"].value
    total, each = fmt.total_money(abs(today.total), currency), fmt.money(abs(today.per_case), currency)
    sentence = f"{at} the decisions {'cost' if today.total < 0 else 'are worth'} {total} in all, or {each} a case"
    if review.decision.policies["nobody"].total and lead > 0:
        sentence += f": {fmt.total_money(lead, currency)} better than flagging no one"
    for policy, words in (("everyone", "everyone"), ("nobody", "no one")):
        shortfall = -review.decision.leads[policy].value
        is_found = any(found.kind == f"below_{policy}" for found in review.findings)
        if shortfall > 0 and review.decision.policies[policy].allowed and not is_found:
            more = fmt.total_money(shortfall, currency)
            sentence += f". Flagging {words} would have done {more} better here, though that could be chance"
    return f"{sentence}."


def _places(left_out: LeftOut) -> str:
    shown = left_out.places[:3]
    return f" ({', '.join(shown)}{', …' if left_out.rows > len(shown) else ''})" if shown else ""


def rows(row_counts: RowCounts) -> str:
    """The account of the data, which always adds up."""
    if not row_counts.left_out:
        return f"{fmt.count(row_counts.read)} read and evaluated; none left out"
    faulty = dict(row_counts.left_out)
    sums = [f"{fmt.count(row_counts.read)} read", f"{fmt.count(row_counts.evaluated)} evaluated"]
    if outside := faulty.pop(OUTSIDE_PERIOD, None):
        sums.append(f"{fmt.count(outside.rows)} {OUTSIDE_PERIOD}")
    if not faulty:
        return ", ".join(sums)
    sums.append(f"{fmt.count(sum(each.rows for each in faulty.values()))} left out")
    causes = "; ".join(f"{reason}: {fmt.count(each.rows)}{_places(each)}" for reason, each in faulty.items())
    return f"{', '.join(sums)}. {causes[0].upper()}{causes[1:]}"


def _baseline_caveat(review: ReviewResult) -> str:
    if review.overall.drift is None:
        return ", which has too few cases to compare with"
    return ", which has too few cases to compare AUC with" if math.isnan(review.overall.drift.reference_auc) else ""


def examined(review: ReviewResult) -> dict[str, str]:
    data, counts = review.settings.data, review.overall.champion.confusion
    names = [fmt.name(figures.name) for figures in review.overall.models]
    days = " to ".join(fmt.day(day) for day in dict.fromkeys([review.first_day, review.last_day]) if day)
    meaning = "each counts identical cases" if data.weight_kind == "counts" else "read as sampling weights"
    facts = {
        "Source": ", with outcomes from ".join(fmt.name(origin.name, 80) for origin in review.origins),
        "Baseline": review.baseline and fmt.name(review.baseline.name, 80) + _baseline_caveat(review),
        "Model": names[0]
        + (f", challenged by {fmt.listing(names[1:])}" if names[1:] else "")
        + ("; low scores are flagged" if data.lower_is_positive else ""),
        "Period": f"{review.period} ({days})" if review.period and days else review.period or days,
        "Rows": rows(review.row_counts),
        "Positives": f"{fmt.count(counts.positives)} ({fmt.percent(counts.positives / counts.total)}), "
        f"where {fmt.name(data.truth or '')} is “{fmt.name(review.positive)}”",
        "Weights": data.weight and f"{fmt.name(data.weight)}, {meaning}; {fmt.count(counts.total)} cases in all",
        "Parity with R": review.certificate and review.certificate.verdict,
    }
    return {label: fact for label, fact in facts.items() if fact}


def key_figures(review: ReviewResult) -> list[tuple[str, str]]:
    """Four figures, each with what it means or why it is undefined."""
    metrics = review.overall.champion.metrics
    shown = (
        ("auc", "AUC", lambda x: fmt.number(x, 2), "AUC, where 0.5 is guessing"),
        ("recall", "Recall", fmt.percent, "of positives are caught"),
        ("precision", "Precision", fmt.percent, "of flags are right"),
        ("share_flagged", "Flagged", fmt.percent, "of cases are flagged"),
    )
    return [
        (style(metrics[key].value), f"{title}: {metrics[key].reason}" if math.isnan(metrics[key].value) else meaning)
        for key, title, style, meaning in shown
    ]


def reasons(review: ReviewResult, section: str) -> dict[str, list[str]]:
    """Why figures or intervals of a section are missing, each with the metrics that it concerns."""
    titles: dict[str, list[str]] = {}
    for metric in METRICS:
        reason = review.overall.champion.metrics[metric.key].reason
        if reason and metric.section == section and (review.decision or metric.style != "money"):
            titles.setdefault(reason, []).append(metric.title)
    return titles
