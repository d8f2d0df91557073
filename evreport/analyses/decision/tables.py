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


def policy_table(review: Evaluation, decision: Decision) -> Table:
    rows, units = [], review.units
    for key, policy in decision.policies.items():
        name = f"Flag {WHOM[key]}" if key in WHOM else f"{key.capitalize()} ({units.threshold(policy.threshold)})"
        amounts = {"Per case": units.money(policy.per_case), "Total": units.total(policy.total)}
        rows.append({"Policy": name if policy.allowed else f"{name}*", "Flagged": fmt.count(policy.flagged), **amounts})
    all_allowed = all(policy.allowed for policy in decision.policies.values())
    note = "" if all_allowed else f"* Breaks a constraint: {constraints(review)}."
    return Table(rows, "Beside the alternatives", note, strong=0)


def outcome_table(review: Evaluation) -> Table:
    counts = review.champion.confusion
    rows = [
        (fmt.name(review.positive, 24), f"{fmt.count(counts.tp)} caught", f"{fmt.count(counts.fn)} missed"),
        (fmt.name(review.negative, 24), fmt.plural(counts.fp, "false alarm"), f"{fmt.count(counts.tn)} passed"),
    ]
    headings = ("Outcome", "Flagged", "Not flagged")
    return Table([dict(zip(headings, row, strict=True)) for row in rows], "At today’s threshold")


def result_table(review: Evaluation, decision: Decision | None) -> Table:
    counts, units = review.champion.confusion, review.units
    rows: list[dict[str, Cell]] = [
        {"Result": words, "Cases": fmt.count(cases), "Share": fmt.percent(cases / counts.total)}
        for words, cases in zip((*_RESULTS.values(), "All"), (*vars(counts).values(), counts.total), strict=True)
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
    undefined = f"A dash is undefined: {why_undefined(review.champion.confusion)}."
    note = Text(undefined if any(map(math.isnan, statistics.values())) else "", "note")
    return Stack([Heading("Statistics, as R’s caret names them", 3), thirds, note], "statistics keep")
