"""The tables of the champion's decisions."""

import math
from collections.abc import Mapping
from functools import partial
from itertools import chain

from evreport.analyses.decision.policies import Decision
from evreport.analyses.decision.sentences import WHOM, constraints
from evreport.document import format as fmt
from evreport.document.blocks import Block, Cell, Columns, Heading, Stack, Table, Text
from evreport.document.r_style import caret_groups, why_undefined
from evreport.evaluation.evaluate import Evaluation

_RESULTS = {
    "tp": "Caught (true positive)",
    "fp": "False alarm (false positive)",
    "fn": "Missed (false negative)",
    "tn": "Passed (true negative)",
}


def _cases(review: Evaluation, amount: float) -> str:
    return fmt.percent(amount / review.champion.confusion.total) if review.is_weighted else fmt.count(amount)


def _known_cells(review: Evaluation) -> dict[str, float]:
    """The confusion matrix, without the cells that cannot be known."""
    unknown = {"flagged": ("fn", "tn"), "passed": ("tp", "fp")}[review.one_sided.known] if review.one_sided else ()
    return {cell: math.nan if cell in unknown else cases for cell, cases in vars(review.champion.confusion).items()}


def policy_table(review: Evaluation, decision: Decision) -> Table:
    rows, units = [], review.units
    shown = {key: policy for key, policy in decision.policies.items() if key != "today" or review.has_threshold}
    # Among cases that are passed today, a policy can only flag more.
    adds = bool(review.one_sided and review.one_sided.known == "passed")
    for key, policy in shown.items():
        threshold = review.champion.threshold if adds and math.isinf(policy.threshold) else policy.threshold
        name = f"Flag {WHOM[key]}" if key in WHOM else f"{key.capitalize()} ({units.threshold(threshold)})"
        flagged = {"More flagged" if adds else "Flagged": _cases(review, policy.flagged)}
        amounts = {"Per case": units.money(policy.per_case), "Total": units.total(policy.total)}
        rows.append({"Policy": name if policy.allowed else f"{name}*", **flagged, **amounts})
    all_allowed = all(policy.allowed for policy in shown.values())
    note = "" if all_allowed else f"* Breaks a constraint: {constraints(review)}."
    return Table(rows, "Beside the alternatives", note, strong=0)


def outcome_table(review: Evaluation) -> Table:
    cells = _known_cells(review)
    nouns = ("caught", "false alarm" if cells["fp"] == 1 else "false alarms", "missed", "passed")
    tp, fp, fn, tn = (
        "unknown" if math.isnan(cases) else f"{_cases(review, cases)} {noun}"
        for cases, noun in zip(cells.values(), nouns, strict=True)
    )
    rows = [
        {"Outcome": fmt.name(review.positive, 24), "Flagged": tp, "Not flagged": fn},
        {"Outcome": fmt.name(review.negative, 24), "Flagged": fp, "Not flagged": tn},
    ]
    return Table(rows, f"At today’s threshold{', by weight' * review.is_weighted}")


def result_table(review: Evaluation, decision: Decision | None) -> Table:
    counts, units = review.champion.confusion, review.units
    rows: list[dict[str, Cell]] = [
        {
            "Result": words,
            "Weight" if review.is_weighted else "Cases": fmt.count(cases),
            "Share": fmt.percent(cases / counts.total),
        }
        for words, cases in zip(
            (*_RESULTS.values(), "All"), (*_known_cells(review).values(), counts.total), strict=True
        )
    ]
    if decision:
        amounts, today = review.settings.decision.amounts.values(), decision.policies["today"]
        of_one = [fmt.name(str(amount)) if amount.column else units.money(amount.offset) for amount in amounts]
        totals = (*decision.cell_values.values(), today.total)
        for row, each, total in zip(rows, (*of_one, units.money(today.per_case)), totals, strict=True):
            row |= {"Value of one": each, "Total value": units.total(total)}
    return Table(rows, strong=-1, wide_only=["Share"])


def caret_tables(review: Evaluation, statistics: Mapping[str, float]) -> Block:
    pairs = chain(*caret_groups(statistics, partial(fmt.fixed, places=4), fmt.p_value))
    rows = [{"Statistic": label, "Value": text} for label, text in pairs]
    thirds = Columns([Table(rows[start : start + 6]) for start in (0, 6, 12)], across=3)
    reason = review.one_sided.reason if review.one_sided else why_undefined(review.champion.confusion)
    undefined = f"A dash is undefined: {reason}."
    note = Text(undefined if any(map(math.isnan, statistics.values())) else "", "note")
    return Stack([Heading("Statistics, as R’s caret names them", 3), thirds, note], "statistics keep")
