"""Page one in words. Pages, mail, JSON and the terminal all say the same."""

import math
from collections.abc import Callable, Iterator

from evreport.data.evidence import Account, LeftOut
from evreport.metrics.catalog import METRICS
from evreport.metrics.estimate import Estimate
from evreport.render import format as fmt
from evreport.reviews.checks import left_out_share
from evreport.reviews.result import Finding, Part, ReviewResult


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


def finding(review: ReviewResult, found: Finding) -> str:
    """One plain sentence, with its figure."""
    worst, *others = found.parts
    if worst.scope == "period":
        others.sort(key=lambda part: part.value, reverse=True)
    claim = _CLAIMS[found.kind](review, worst)
    sentence = claim[0].upper() + claim[1:] if worst.scope == "overall" else f"In {place(worst)}, {claim}"
    if others:
        sentence += f" (also in {fmt.listing([fmt.name(part.value) for part in others])})"
    at_stake = sum(part.drift.at_stake for part in found.parts if part.drift)
    if found.kind in ("gini_fall", "reversed") and at_stake > 0:
        amount = fmt.about(at_stake, review.settings.decision.currency)
        sentence += f", with about {amount} at stake{' in all' if others else ''}"
    return f"{sentence}."


def threshold(review: ReviewResult, value: float, digits: int = 15) -> str:
    return fmt.threshold(value, digits, review.settings.data.percent)


def place(part: Part) -> str:
    return part.value if part.scope == "period" else f"{fmt.name(part.column)} {fmt.name(part.value)}"


def _auc(part: Part) -> str:
    return f"AUC {fmt.number(part.champion.metrics['auc'].value, 2)}"


def _gini_fall(review: ReviewResult, part: Part) -> str:
    assert part.drift
    drift, gini = part.drift, part.champion.metrics["gini"].value
    figures = f"Gini {fmt.number(gini, 2)} against {fmt.number(2 * drift.reference_auc - 1, 2)}"
    return f"the model ranks worse than in the {drift.against}: {figures}"


def _outcomes(review: ReviewResult, part: Part) -> str:
    whole = part.champion.as_one_bin
    assert whole
    seen, expected = fmt.count(whole.positives), fmt.about(whole.mean_score * whole.cases)
    return f"{seen} of {fmt.count(whole.cases)} cases were positive, where the scores expect about {expected}"


def _slope(review: ReviewResult, part: Part) -> str:
    slope = part.champion.metrics["calibration_slope"].value
    manner = "extreme" if slope < 1 else "cautious"
    return f"the scores are too {manner} to be read as probabilities: the calibration slope is {fmt.number(slope, 2)}"


def _calibration(review: ReviewResult, part: Part) -> str:
    odds = part.champion.odds_ratio.value
    direction, factor = ("understate", odds) if odds > 1 else ("overstate", 1 / max(odds, 1e-300))
    return f"the scores {direction} the odds of “{fmt.name(review.positive)}” by a factor of {fmt.number(factor, 2)}"


def _shift(review: ReviewResult, part: Part) -> str:
    assert part.drift
    assert part.drift.shift
    return f"the scores have shifted from those of the {part.drift.against}: PSI {fmt.number(part.drift.shift.psi, 2)}"


def _below(policy: str, words: str) -> Callable[[ReviewResult, Part], str]:
    def claim(review: ReviewResult, part: Part) -> str:
        assert review.decision
        shortfall = fmt.about(-review.decision.leads[policy].value, review.settings.decision.currency)
        return f"at today’s threshold the model is worth about {shortfall} less than flagging {words}"

    return claim


def _stops_early(review: ReviewResult, part: Part) -> str:
    last, end = review.last_day, review.settings.data.until
    assert last
    assert end
    return f"the rows stop on {fmt.day(last)}, {(end - last).days} days before the period ends, so some may be missing"


def _parity(review: ReviewResult, part: Part) -> str:
    assert review.certificate
    return f"parity with R is “{review.certificate.verdict}”. {fmt.name(review.certificate.summary, 300).rstrip('.')}"


_CLAIMS: dict[str, Callable[[ReviewResult, Part], str]] = {
    "parity": _parity,
    "reversed": lambda review, part: (
        f"the scores look reversed: {_auc(part)} is worse than guessing, "
        f"so check that they predict “{fmt.name(review.positive)}” and not its opposite"
    ),
    "no_skill": lambda _, part: f"the model cannot be shown to rank better than guessing: {_auc(part)}",
    "labels": lambda *_: "every score is 0 or 1, so they look like predicted labels, which offer no other threshold",
    "left_out": lambda review, _: (
        f"{fmt.percent(left_out_share(review.account))} of the rows were left out, which may bias every figure"
    ),
    "stops_early": _stops_early,
    "below_nobody": _below("nobody", "no one"),
    "below_everyone": _below("everyone", "everyone"),
    "gini_fall": _gini_fall,
    "calibration": _calibration,
    "outcomes": _outcomes,
    "slope": _slope,
    "shift": _shift,
    "constraint": lambda review, _: f"today’s threshold breaks a constraint: {constraints(review)}",
}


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
    if review.decision.policies["nobody"].total and lead:
        better = "worse" if lead < 0 else "better"
        return f"{sentence}: {fmt.total_money(abs(lead), currency)} {better} than flagging no one."
    return f"{sentence}."


def advice(review: ReviewResult) -> list[str]:
    """What should change, most important first."""
    if any(found.kind == "reversed" and found.parts[0].scope == "overall" for found in review.findings):
        return ["Settle which outcome the scores predict before using any figure here."]
    others = [*_remedy(review), *_challenger_advice(review), *_break_even_advice(review)]
    return [_threshold_advice(review), *others] if review.decision else [*others, _threshold_advice(review)]


def _amount(estimate: Estimate, currency: str) -> str:
    like = max(abs(estimate.value), estimate.standard_error)
    value = f"about {fmt.about(estimate.value, currency, like)}"
    if math.isnan(estimate.low):
        return value
    return f"{value} (95% interval {fmt.interval(estimate, lambda amount: fmt.about(amount, currency, like))})"


def _threshold_advice(review: ReviewResult) -> str:
    if review.decision is None:
        return "To get a value and a recommended threshold, say what outcomes are worth, as in --value tp=45,fp=-30."
    today, proposed = review.decision.policies["today"], review.decision.advice
    currency, now = review.settings.decision.currency, threshold(review, today.threshold)
    if proposed.action == "impossible":
        return f"No threshold meets all the constraints ({constraints(review)}). Relax one."
    if proposed.policy is None or proposed.gain is None:
        return "No change of threshold is supported: there is too little data."
    more = proposed.policy.flagged - today.flagged
    if proposed.action == "keep":
        if not more:
            return f"Keep the threshold at {now}: none does better on these rows."
        return (
            f"No change of threshold is supported. Once chance is allowed for, the best one on these rows would add "
            f"{_amount(proposed.gain, currency)}."
        )
    if math.isinf(proposed.policy.threshold):
        move = "Flagging no one would"
    else:
        direction = "Lowering" if proposed.policy.threshold < today.threshold else "Raising"
        cases = f"{fmt.count(abs(more))} {'more' if more > 0 else 'fewer'} case{'' if abs(more) == 1 else 's'}"
        move = f"{direction} the threshold from {now} to {threshold(review, proposed.policy.threshold)} would flag {cases} and"
    if proposed.action == "change":
        return f"{move} add {_amount(proposed.gain, currency)}."
    return f"{move} change the value by {_amount(proposed.gain, currency)}. That would meet the constraints."


def constraints(review: ReviewResult) -> str:
    given, stated = review.settings.decision, []
    if given.capacity:
        stated.append(
            f"flag at most {fmt.percent(given.capacity) if given.capacity < 1 else fmt.count(given.capacity)}"
        )
    for rate, floor in (("precision", given.min_precision), ("recall", given.min_recall)):
        if floor:
            stated.append(f"{rate} at least {fmt.percent(floor)}")
    return ", ".join(stated)


def _remedy(review: ReviewResult) -> Iterator[str]:
    """For the worst finding that a change of threshold would not mend."""
    for found in review.findings:
        drift = found.parts[0].drift
        if found.kind == "gini_fall" and drift and drift.against == "other segments":
            yield f"Find out whether the model has always ranked less well in {place(found.parts[0])}; a baseline would show."
            return
        if remedy := _REMEDIES.get(found.kind):
            yield remedy.format(where=f" in {place(found.parts[0])}" if found.parts[0].scope == "segment" else "")
            return


_REMEDIES = {
    "reversed": "Check which outcome the scores predict{where}.",
    "outcomes": "Check that the outcomes are complete{where}.",
    "slope": "Recalibrate the scores before reading them as probabilities.",
    "no_skill": "Do not rely on these scores until they are shown to rank.",
    "labels": "Review the scores behind the labels, if the model gives them.",
    "left_out": "Find out why so many rows are incomplete.",
    "gini_fall": "Find out what the model is missing{where}, and consider retraining it.",
    "calibration": "Recalibrate the scores{where} before reading them as probabilities.",
    "shift": "Check whether the population or the model’s inputs have changed{where}.",
}


def _challenger_advice(review: ReviewResult) -> Iterator[str]:
    if not (comparison := review.best_challenger):
        return
    lead = fmt.number(-comparison.auc_difference.value)
    sentence = f"Consider the challenger {fmt.name(comparison.models[1])}: its AUC is {lead} higher"
    # At a shared threshold, a challenger may flag more than is allowed, or be on another scale altogether.
    if review.decision and not review.settings.decision.has_constraints and review.shares_one_scale:
        gain = comparison.value_difference.scaled(-review.overall.champion.confusion.total)
        effect = "add" if gain.value > 0 else "change the value by"
        sentence += f", and at today’s threshold it would {effect} {_amount(gain, review.settings.decision.currency)}"
    yield f"{sentence}."


def _break_even_advice(review: ReviewResult) -> Iterator[str]:
    if review.decision and (loss := review.decision.break_even_loss):
        yield (
            f"Do not use the break-even probability, {threshold(review, review.decision.matrix.break_even, 3)}, "
            f"as the threshold: the scores are not calibrated there, and it would give up about "
            f"{fmt.about(loss.value, review.settings.decision.currency)}."
        )


def _places(left_out: LeftOut) -> str:
    shown = left_out.places[:3]
    return f" ({', '.join(shown)}{', …' if left_out.rows > len(shown) else ''})" if shown else ""


def rows(account: Account) -> str:
    """The account of the data, which always adds up."""
    if not account.left_out:
        return f"{fmt.count(account.read)} read and evaluated; none left out"
    reasons = "; ".join(f"{reason}: {fmt.count(each.rows)}{_places(each)}" for reason, each in account.left_out.items())
    left_out = fmt.count(account.read - account.evaluated)
    sums = f"{fmt.count(account.read)} read, {fmt.count(account.evaluated)} evaluated, {left_out} left out"
    return f"{sums}. {reasons[0].upper()}{reasons[1:]}"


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
        "Rows": rows(review.account),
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


def threshold_facts(review: ReviewResult) -> dict[str, str]:
    facts, given, detail = {}, review.settings.decision, review.details[0]

    def near(value: float) -> str:
        return threshold(review, value, 3 if detail.column.scale.is_probability else 5)

    if decision := review.decision:
        if "best" in decision.policies:
            ties = [near(tie) for tie in detail.tied_thresholds[1:101].tolist()]
            tied = f"; it ties with {fmt.listing(ties) if len(ties) < 100 else 'many others'}" if ties else ""
            within = f", given the constraints ({constraints(review)})" if constraints(review) else ""
            facts["Best"] = f"{threshold(review, decision.policies['best'].threshold)} on these rows{within}{tied}."
        if decision.about_as_good:
            ends = dict.fromkeys(near(end).replace("flag no one", "flagging no one") for end in decision.about_as_good)
            facts["About as good"] = f"{' to '.join(ends)}: these rows cannot tell such thresholds from the best."
        if decision.if_costs_differ:
            halved, doubled = map(near, decision.if_costs_differ.values())
            facts["If costs are off"] = (
                f"With false alarms half as costly, or misses twice, the best is {halved}. "
                f"With false alarms twice as costly, or misses half, it is {doubled}."
            )
        facts["Break-even"] = (
            f"Flagging pays above a true probability of {threshold(review, decision.matrix.break_even, 3)}"
            f"{', at the average amounts' if given.amount_columns else ''}."
        )
    if review.maximum_profit:
        unit = "a customer" if given.emp == "churn" else "of the amount lent"
        style = fmt.percent if given.emp == "credit" else lambda amount: fmt.money(amount, given.currency)
        facts["Maximum profit"] = (
            f"Expected, for {given.emp} (Verbraken): "
            + "; ".join(
                f"{style(profit.per_case)} {unit} with {fmt.name(name)}, flagging {fmt.percent(profit.share_flagged)}"
                for name, profit in review.maximum_profit.items()
            )
            + "."
        )
    return facts
