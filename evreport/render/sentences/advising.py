"""What should change, and the facts behind the choice of threshold."""

import math
from collections.abc import Iterator

from evreport.metrics.estimate import Estimate
from evreport.render import format as fmt
from evreport.render.sentences.terms import constraints, place, threshold
from evreport.reviews.result import ReviewResult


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
        target = threshold(review, proposed.policy.threshold)
        move = f"{direction} the threshold from {now} to {target} would flag {cases} and"
    if proposed.action == "change":
        return f"{move} add {_amount(proposed.gain, currency)}."
    return f"{move} change the value by {_amount(proposed.gain, currency)}. That would meet the constraints."


def _remedy(review: ReviewResult) -> Iterator[str]:
    """For the worst finding that a change of threshold would not mend."""
    for found in review.findings:
        drift = found.parts[0].drift
        if found.kind == "gini_fall" and drift and drift.against == "other segments":
            yield f"Use a baseline to see whether the model always ranked less well in {place(found.parts[0])}."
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
        amount = _amount(gain, review.settings.decision.currency)
        sentence += f", and at today’s threshold it would {effect} {amount}"
    yield f"{sentence}."


def _break_even_advice(review: ReviewResult) -> Iterator[str]:
    if review.decision and (loss := review.decision.break_even_loss):
        yield (
            f"Do not use the break-even probability, {threshold(review, review.decision.matrix.break_even, 3)}, "
            f"as the threshold: the scores are not calibrated there, and it would give up about "
            f"{fmt.about(loss.value, review.settings.decision.currency)}."
        )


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
