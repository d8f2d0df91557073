"""What the champion is worth and which threshold to use, in words."""

import math
from collections.abc import Iterator, Mapping

from evreport.analyses.decision.policies import Decision
from evreport.document import format as fmt
from evreport.document.blocks import Fact
from evreport.evaluation.evaluate import Evaluation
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


def worth(review: Evaluation, decision: Decision | None) -> str:
    counts, units = review.champion.confusion, review.units
    at = f"At today’s threshold of {units.threshold(review.champion.threshold)}"
    if decision is None:
        return (
            f"{at} the model catches {fmt.count(counts.tp)} of {fmt.plural(counts.positives, 'positive')} "
            f"and misses {fmt.count(counts.fn)}, with {fmt.plural(counts.fp, 'false alarm')}."
        )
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
    if proposed.policy is None or proposed.gain is None:
        return "No change of threshold is supported: there is too little data."
    more, gain = proposed.policy.flagged - today.flagged, units.estimate(proposed.gain)
    if proposed.action == "keep":
        if not more:
            return f"Keep the threshold at {now}: none does better on these rows."
        return (
            f"No change of threshold is supported. Once chance is allowed for, the best on these rows would add {gain}."
        )
    if math.isinf(proposed.policy.threshold):
        move = "Flagging no one would"
    else:
        direction = "Lowering" if proposed.policy.threshold < today.threshold else "Raising"
        cases = fmt.plural(abs(more), "more case" if more > 0 else "fewer case")
        target = units.threshold(proposed.policy.threshold)
        move = f"{direction} the threshold from {now} to {target} would flag {cases} and"
    if proposed.action == "change":
        return f"{move} add {gain}."
    return f"{move} change the value by {gain}. That would meet the constraints."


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
