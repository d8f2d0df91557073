"""What the champion is worth and which threshold to use, in words."""

import math
from collections.abc import Iterator, Mapping

from evreport.analyses.decision.policies import Decision
from evreport.document import format as fmt
from evreport.document.blocks import Fact
from evreport.evaluation.evaluate import Evaluation
from evreport.metrics.curves import Depth
from evreport.metrics.estimate import ratio
from evreport.metrics.profit import MaximumProfit
from evreport.metrics.tally import Floats

WHOM = {"everyone": "everyone", "nobody": "no one"}


def constraints(review: Evaluation) -> str:
    given, stated = review.settings.decision, []
    if most := given.capacity:
        stated.append(f"flag at most {fmt.percent(most) if most < 1 else fmt.count(most)}")
    for rate, floor in (("precision", given.min_precision), ("recall", given.min_recall)):
        if floor:
            stated.append(f"{rate} at least {fmt.percent(floor)}")
    return ", ".join(stated)


def _catch(review: Evaluation, at: str, top: Depth) -> str:
    counts, by_weight = review.champion.confusion, " by weight" * review.is_weighted
    if not review.has_threshold:
        likeliest = f"The likeliest {fmt.percent(top.share_flagged, 0)} of the cases{by_weight}"
        return (
            f"{likeliest} hold {fmt.percent(top.recall)} of the positives."
            if counts.positives
            else "No case is positive."
        )
    if found := review.one_sided:
        rate = ratio(counts.tp, counts.flagged) if found.known == "flagged" else ratio(counts.fn, counts.passed)
        return f"{at}, {fmt.percent(rate)} of the {found.known} cases{by_weight} are positive. The rest is unknown."
    if review.is_weighted and counts.positives:
        caught, alarms = fmt.percent(counts.tp / counts.positives), review.cases(counts.fp)
        return f"{at} the model catches {caught} of the positives by weight, with false alarms on {alarms}."
    return (
        f"{at} the model catches {fmt.count(counts.tp)} of {fmt.plural(counts.positives, 'positive')} "
        f"and misses {fmt.count(counts.fn)}, with {review.cases(counts.fp, 'false alarm')}."
    )


def worth(review: Evaluation, decision: Decision | None, top: Depth) -> str:
    units = review.units
    at = f"At today’s threshold of {units.threshold(review.champion.threshold)}"
    if decision is None or not (review.has_threshold or "best" in decision.policies):
        return _catch(review, at, top)
    if not review.has_threshold:
        best = decision.policies["best"]
        total, each = units.total(abs(best.total)), units.money(abs(best.per_case))
        where = "By flagging no one, the best policy" if math.isinf(best.threshold) else "At the best threshold"
        verb = "cost" if best.total < 0 else "be worth"
        return f"{where} on these rows, the decisions would {verb} {total} in all, or {each} a case."
    at += f", on the {review.one_sided.known} cases alone," if review.one_sided else ""
    today, lead = decision.policies["today"], decision.leads["nobody"].value
    total, each = units.total(abs(today.total)), units.money(abs(today.per_case))
    sentence = f"{at} the decisions {'cost' if today.total < 0 else 'are worth'} {total} in all, or {each} a case"
    if decision.policies["nobody"].total and lead > 0:
        sentence += f": {units.total(lead)} better than flagging no one"
    for policy, whom in WHOM.items():
        shortfall = -decision.leads[policy].value
        if (
            shortfall > 0
            and decision.policies[policy].allowed
            and f"below_{policy}" not in review.overall.failed_checks
        ):
            more = units.total(shortfall)
            sentence += f". Flagging {whom} would have done {more} better here, though that could be chance"
    return f"{sentence}."


def advice(review: Evaluation, decision: Decision | None) -> Iterator[str]:
    if decision is None:
        yield "No threshold can be recommended without knowing what each outcome is worth."
        return
    yield _threshold_advice(review, decision)
    if loss := decision.break_even_loss:
        yield (
            f"Do not use the break-even probability, {review.units.threshold(decision.break_even, 3)}, as the "
            f"threshold: the scores are not calibrated there, and it would lose about {review.units.about(loss.value)}."
        )


def _threshold_advice(review: Evaluation, decision: Decision) -> str:
    today, proposed, units = decision.policies["today"], decision.advice, review.units
    now = units.threshold(today.threshold)
    if proposed.action == "impossible":
        return f"No threshold meets all the constraints ({constraints(review)}). Relax one."
    if review.one_sided and review.has_unknowable_constraints:
        return f"No threshold can be recommended: the constraints cannot be judged, since {review.one_sided.reason}."
    if proposed.policy is None or proposed.gain is None:
        return "No threshold can be recommended: there is too little data."
    more, change = proposed.policy.flagged - today.flagged, units.change(proposed.gain)
    target = units.threshold(proposed.policy.threshold)
    if not review.has_threshold:
        whom = WHOM[proposed.against]
        if proposed.action == "keep":
            return f"No threshold can be shown to do better than flagging {whom}."
        cases = review.cases(proposed.policy.flagged, "case")
        return f"A threshold of {target} would flag {cases} and, against flagging {whom}, {change}."
    if proposed.action == "keep":
        if found := review.one_sided:
            looser = "looser" if found.known == "flagged" else "stricter"
            return f"No change of threshold is supported, and a {looser} one cannot be judged: {found.reason}."
        if not more:
            return f"Keep the threshold at {now}: none does better on these rows."
        if proposed.gain.value <= 0:
            return (
                "No change of threshold is supported: the best on these rows gains no more than chance would give it."
            )
        return (
            f"No change of threshold is supported. Once chance is allowed for, the best on these rows would {change}."
        )
    if math.isinf(proposed.policy.threshold):
        move = "Flagging no one would"
    else:
        direction = "Lowering" if proposed.policy.threshold < today.threshold else "Raising"
        if review.is_weighted:
            share_today = fmt.percent(today.flagged / review.champion.confusion.total)
            cases = f"{review.cases(proposed.policy.flagged)}, against {share_today},"
        else:
            cases = fmt.plural(abs(more), "more case" if more > 0 else "fewer case")
        move = f"{direction} the threshold from {now} to {target} would flag {cases} and"
    return f"{move} {change}." + (" That would meet the constraints." if proposed.action == "comply" else "")


def choice_facts(review: Evaluation, decision: Decision | None, ties: Floats) -> Iterator[Fact]:
    def near(threshold: float) -> str:
        return review.units.threshold(threshold, 3 if review.is_probability else 5)

    if decision is None:
        return
    if best := decision.policies.get("best"):
        others = fmt.listing([near(tie) for tie in ties[1:].tolist()]) if len(ties) < 100 else "many others"
        within = f", given the constraints ({constraints(review)})" if constraints(review) else ""
        tied = f"; it ties with {others}" if others else ""
        yield Fact("Best", f"{review.units.threshold(best.threshold)} on these rows{within}{tied}.")
    if decision.about_as_good:
        ends = dict.fromkeys("flagging no one" if math.isinf(end) else near(end) for end in decision.about_as_good)
        yield Fact("About as good", f"{' to '.join(ends)}: these rows cannot tell such thresholds from the best.")
    if decision.if_costs_differ:
        halved, doubled = (near(each.threshold) for each in decision.if_costs_differ)
        yield Fact(
            "If costs are off",
            f"With false alarms half as costly, or misses twice, the best is {halved}. "
            f"With false alarms twice as costly, or misses half, it is {doubled}.",
        )
    where = ", at the average amounts" if review.settings.decision.amount_columns else ""
    yield Fact(
        "Break-even",
        f"Flagging pays above a true probability of {review.units.threshold(decision.break_even, 3)}{where}.",
    )


def profit_facts(review: Evaluation, profits: Mapping[str, MaximumProfit | None]) -> list[Fact]:
    use = review.settings.decision.emp
    unit, style = ("a customer", review.units.money) if use == "churn" else ("of the amount lent", fmt.percent)
    each = (
        f"{style(profit.per_case)} {unit} with {fmt.name(name)}, flagging {fmt.percent(profit.share_flagged)}"
        for name, profit in profits.items()
        if profit
    )
    return [Fact("Maximum profit", f"Expected, for {use} (Verbraken): {'; '.join(each)}.")] if use else []
