"""What the champion is worth, which threshold to use, and how sure that is."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from evreport.evaluation.evaluate import Evaluation
from evreport.metrics.catalog import OperatingPoint
from evreport.metrics.confusion import confusion_at
from evreport.metrics.estimate import Estimate, undefined
from evreport.metrics.optimum import best_entries
from evreport.metrics.profit import MaximumProfit, churn_profit, credit_profit
from evreport.metrics.tally import Tally
from evreport.metrics.threshold_choice import (
    about_as_good,
    bootstrap_values,
    corrected_gain,
    round_threshold,
    written_threshold,
)
from evreport.metrics.value import (
    CostBenefit,
    cell_values,
    is_valued_by_row,
    total_values,
    value_change,
)
from evreport.settings.decision import DecisionSettings
from evreport.storable import Real


@dataclass(frozen=True)
class Policy:
    """One way of deciding, and what it yields on these rows."""

    threshold: Real
    flagged: Real
    caught: Real
    total: Real
    per_case: Real
    allowed: bool
    """Whether it keeps to the capacity and the floors."""


@dataclass(frozen=True)
class Advice:
    action: Literal["keep", "change", "comply", "impossible", "wait"]
    """`comply`: today's breaks a constraint. `impossible`: any does. `wait`: too little data, or a fault in it."""
    policy: Policy | None = None
    gain: Estimate | None = None
    """In total, corrected for having been chosen on these rows."""
    against: str = "today"
    """The policy that the gain is over. With no threshold given, it is the better of those that need no model."""


@dataclass(frozen=True)
class CostScenario:
    false_alarm_factor: float
    """On what a false alarm loses, against what a catch gains."""
    threshold: Real
    """The best one then."""


@dataclass(frozen=True, eq=False)
class Decision:
    matrix: CostBenefit
    """Where values come row by row, their means."""
    currency: str
    break_even: Real
    cell_values: Mapping[str, float]
    policies: Mapping[str, Policy]
    """today, best (unless none is allowed), everyone and nobody."""
    leads: Mapping[str, Estimate]
    """Today's total less that of flagging everyone, and nobody."""
    advice: Advice
    about_as_good: tuple[Real, Real] | None
    if_costs_differ: list[CostScenario]
    break_even_loss: Estimate | None
    """The total lost by using the break-even probability as the threshold, where that loss is significant."""


def maximum_profit(settings: DecisionSettings, tally: Tally) -> MaximumProfit | None:
    given = settings.profit
    if settings.emp == "churn":
        return churn_profit(tally, given.lifetime_value, given.incentive, given.contact, given.alpha, given.beta)
    if settings.emp == "credit":
        return credit_profit(tally, given.no_loss, given.full_loss, given.roi)
    return None


def _around(tally: Tally, entry: int, cells: int) -> tuple[int, int]:
    """The ends of the three cells, out of so many equal ones, that lie around an entry."""
    ends = tally.quantile_entries(cells)
    position = int(np.searchsorted(ends, entry))
    return int(ends[max(position - 2, 0)]), int(ends[min(position + 1, len(ends) - 1)])


def decide(review: Evaluation, point: OperatingPoint) -> Decision:
    tally, matrix, today, column, constraints = (
        point.tally,
        point.matrix,
        point.entry,
        review.columns[0],
        review.constraints,
    )
    sign, enough_data = column.scale.sign, review.has_enough(review.overall)

    def threshold_of(entry: int) -> float:
        return sign * written_threshold(tally, entry) + 0.0

    def policy(entry: int, threshold: float | None = None) -> Policy:
        counts, total = confusion_at(tally, entry), float(total_values(tally, matrix, [entry])[0])
        allowed = constraints.allow_entry(tally, entry)
        threshold = threshold_of(entry) if threshold is None else threshold
        return Policy(threshold, counts.flagged, counts.tp, total, total / tally.total, allowed)

    def effect(one: int, other: int) -> float:
        return point.dependence.on_value_between(*tally.thresholds[[one, other]])

    entries = {"today": today, "everyone": len(tally) - 1, "nobody": 0}
    policies = {"today": policy(today, column.threshold)}
    extremes = {name: policy(entries[name]) for name in ("everyone", "nobody")}
    leads = {
        name: value_change(tally, matrix, entries[name], today)
        .widened(effect(entries[name], today))
        .scaled(tally.total)
        for name in extremes
    }
    if found := review.one_sided:
        beyond = "everyone" if found.known == "flagged" else "nobody"
        extremes[beyond] = replace(extremes[beyond], flagged=np.nan, caught=np.nan, total=np.nan, per_case=np.nan)
        leads[beyond] = undefined(found.reason)
    against = "today" if review.has_threshold else max(extremes, key=lambda e: (extremes[e].allowed, extremes[e].total))
    advice, near, break_even_loss, if_costs_differ = Advice("impossible"), None, None, []
    if len(review.best_entries[0]):
        best, start = int(review.best_entries[0][0]), entries[against]
        policies["best"] = policy(best)
        rounded = round_threshold(tally, matrix, constraints, start, best)
        proposed = int(tally.index_at(rounded))
        at_break_even = int(tally.index_at(np.nan_to_num(matrix.break_even)))
        near_effect = effect(*_around(tally, best, 50))
        bootstrap = bootstrap_values(tally, matrix, constraints, near_effect, start, best, at_break_even)
        bootstrap = replace(bootstrap, roughness=min(effect(*_around(tally, best, 1000)) / near_effect, 1))
        gain = corrected_gain(bootstrap, start, proposed, effect(start, proposed)).scaled(tally.total)
        proposal = policy(proposed, sign * rounded + 0.0)
        if review.has_unknowable_constraints:
            advice = Advice("wait")
        elif review.has_threshold and not policies["today"].allowed:
            advice = Advice("comply", proposal, gain)
        else:
            advice = (
                Advice("change" if gain.low > 0 else "keep", proposal, gain, against) if enough_data else Advice("wait")
            )
        if not review.one_sided:
            strictest, loosest = about_as_good(bootstrap, best)
            near = (threshold_of(loosest), threshold_of(strictest))
            scenarios = ((factor, best_entries(tally, matrix, constraints, factor)[0]) for factor in (0.5, 2.0))
            if_costs_differ = [CostScenario(factor, threshold_of(entry)) for factor, entry in scenarios]
        # Where amounts differ by row, so does the break-even probability, however well calibrated the scores are.
        has_break_even = column.scale.is_probability and not is_valued_by_row(tally) and not review.one_sided
        if enough_data and has_break_even and bootstrap.allowed[bootstrap.index_of(at_break_even)]:
            loss = corrected_gain(bootstrap, at_break_even, best, effect(at_break_even, best)).scaled(tally.total)
            break_even_loss = loss if loss.low > 0 else None
    return Decision(
        matrix=matrix,
        currency=review.units.currency,
        break_even=matrix.break_even,
        cell_values=cell_values(tally, matrix, today),
        policies=policies | extremes,
        leads=leads,
        advice=advice,
        about_as_good=near,
        if_costs_differ=if_costs_differ,
        break_even_loss=break_even_loss,
    )
