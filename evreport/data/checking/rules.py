"""What scores, weights and amounts may be and what a row adds to a tally, for rows in memory and in an engine alike."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from evreport.data.arrays import LARGEST_AMOUNT
from evreport.data.checking.dates import EARLIEST, LATEST
from evreport.data.checking.exclusions import MISSING_AMOUNT, MISSING_DATE, MISSING_SCORE, MISSING_WEIGHT
from evreport.data.evidence import NOT_MATURED, OUTSIDE_PERIOD, UNKNOWABLE
from evreport.data.wording import quoted
from evreport.errors import InputError
from evreport.metrics.terms import row_terms
from evreport.naming import setting
from evreport.settings import Settings

LARGEST_SCORE = 1e300


@dataclass(frozen=True)
class Rule:
    column: str
    if_missing: str
    low: float
    high: float
    otherwise: str
    """Ends the sentence "The column holds this value, …"."""

    def is_broken_by(self, values: Any) -> Any:
        # As doubles, since the limits lie beyond float32.
        return (values < np.float64(self.low)) | (values > np.float64(self.high))

    def refusal(self, place: str, value: str) -> InputError:
        return InputError(f"{place}: {quoted(self.column)} holds {value}, {self.otherwise}")


def number_rules(settings: Settings, present: Collection[str]) -> Iterator[Rule]:
    data = settings.data
    for name in (name for name in data.score if name in present):
        yield Rule(
            name, MISSING_SCORE, -LARGEST_SCORE, LARGEST_SCORE, "but a score must be a finite number. Correct it."
        )
        if data.scale_of(name).is_percent:
            own_scale = f"give this model its own scale, as in {setting('scale', f'{name}=high')}"
            way_out = own_scale if len(data.score) > 1 else f"drop {setting('percent', True)}"
            rule = f"but percentages run from 0 to 100. Correct it, or {way_out}."
            yield Rule(name, MISSING_SCORE, 0, 100, rule)
    if data.weight:
        rule = f"but a weight cannot be negative, or over {LARGEST_AMOUNT:g}. Correct it."
        yield Rule(data.weight, MISSING_WEIGHT, 0, LARGEST_AMOUNT, rule)
    for name in settings.decision.amount_columns:
        rule = f"but an amount must be finite, and within {LARGEST_AMOUNT:g} of 0. Correct it."
        yield Rule(name, MISSING_AMOUNT, -LARGEST_AMOUNT, LARGEST_AMOUNT, rule)


def row_faults(
    settings: Settings,
    present: Collection[str],
    is_missing: Callable[[str], Any],
    before: Callable[[date], Any],
    champion: tuple[Any, type[np.floating[Any]]],
) -> dict[str, Any]:
    """The rows that each reason leaves out, as arrays or as expressions.

    `before` picks those dated before a day. `champion` is its scores as they were read, and the type they are held in.
    """
    data, faults = settings.data, {}
    if data.date:
        faults[MISSING_DATE] = is_missing(data.date)
    if data.since or data.until:
        first, last = max(data.since or EARLIEST, EARLIEST), min(data.until or LATEST, LATEST)
        faults[OUTSIDE_PERIOD] = ~faults[MISSING_DATE] & (before(first) | ~before(last + timedelta(days=1)))
    if data.date and data.as_of:
        as_of = min(max(data.as_of, EARLIEST), LATEST)
        first_open = min(max(as_of - timedelta(days=(data.outcome_days or 0) - 1), EARLIEST), LATEST)
        faults[NOT_MATURED] = ~faults[MISSING_DATE] & ~before(first_open)
    if data.outcomes_known in ("flagged", "passed") and settings.decision.threshold is not None:
        (scores, dtype), scale = champion, data.scale_of(data.score[0])
        threshold = as_read(todays_threshold(settings) or 0, scale.is_percent, dtype)
        is_flagged = scores <= threshold if scale.is_low else scores >= threshold
        faults[UNKNOWABLE] = ~is_flagged if data.outcomes_known == "flagged" else is_flagged
    for rule in number_rules(settings, present):
        missing = is_missing(rule.column)
        faults[rule.if_missing] = faults[rule.if_missing] | missing if rule.if_missing in faults else missing
    return faults


def as_of_latest(settings: Settings, latest: date | None) -> Settings:
    """With the source's latest date as the day of the outcomes. One mistyped year would let every row mature."""
    if latest and latest > datetime.now(UTC).date() + timedelta(days=1):
        raise InputError(
            f"The latest date in {quoted(settings.data.date or '')}, {latest}, is in the future, so the outcomes were "
            f"not taken then. Correct it, or give their day with {setting('as_of', ...)}."
        )
    return settings.with_data(as_of=latest)


def terms_of(settings: Settings, columns: Mapping[str, Any], by_class: Callable[[Any, Any], Any]) -> dict[str, Any]:
    """`columns` are doubles. `by_class` picks its first argument for a positive row and its second for a negative."""
    flagged = passed = None
    if settings.decision.amount_columns:
        worth = {
            cell: columns[amount.column] * amount.factor + amount.offset if amount.column else float(amount.offset)
            for cell, amount in settings.decision.amounts.items()
        }
        flagged, passed = by_class(worth["tp"], worth["fp"]), by_class(worth["fn"], worth["tn"])
    weight = columns[settings.data.weight] if settings.data.weight else None
    return row_terms(weight, settings.data.weight_kind == "sampling", flagged, passed)


def as_read(threshold: float, is_percent: bool, dtype: type[np.floating[Any]]) -> float:
    """A threshold in the units and at the precision of a column's own cells."""
    return float(dtype(float(Decimal(repr(float(threshold))).scaleb(2 if is_percent else 0))))


def scores_only(settings: Settings) -> Settings:
    """For rows of which only the champion's scores count."""
    plain = settings.decision.model_copy(update={"value": None})
    return settings.with_data(score=settings.data.score[:1]).model_copy(update={"decision": plain})


def todays_threshold(settings: Settings) -> float | None:
    """With `percent`, 40 means 0.4. Under 1 it is a probability already, which is also how 40% arrives here."""
    threshold = settings.decision.threshold
    if threshold is not None and settings.data.scale_of(settings.data.score[0]).is_percent and 1 <= threshold <= 100:
        return float(f"{threshold!r}e-2")
    return threshold
