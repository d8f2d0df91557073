"""An engine's columns as expressions that mean the same as the checked columns in memory."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, tzinfo
from typing import Any

import narwhals as nw

from evreport.data.checking.dates import midnight
from evreport.data.engines.engine import Engine
from evreport.data.wording import MISSING

TEXT_IN_NUMBERS = 1e307
"""Stands for a word that SQLite has let into a column of numbers."""
_MOST_DAYS = 110_000
_LOCAL_TIME = "^([ T][0-9][0-9]?:[0-9][0-9](:[0-9][0-9]([.][0-9]+)?)?)? *$"


def number(engine: Engine, name: str) -> nw.Expr:
    """A double, or null where the value is missing."""
    cell = engine.column(name)
    value = cell.cast(nw.Float64)
    if not engine.is_sqlite:
        return nw.when(~value.is_nan()).then(value)
    # SQLite sorts text above every number, and would cast it to 0.
    is_missing = cell.cast(nw.String).str.strip_chars().str.to_lowercase().is_in(sorted(MISSING))
    return nw.when(cell < TEXT_IN_NUMBERS).then(value).otherwise(nw.when(~is_missing).then(nw.lit(TEXT_IN_NUMBERS)))


def category(engine: Engine, name: str) -> nw.Expr:
    cell, kind = engine.column(name), engine.types[name]
    if engine.is_sqlite and kind.is_float():
        whole = cell.cast(nw.Int64)
        return nw.when(cell == whole).then(whole.cast(nw.String)).otherwise(cell.cast(nw.String))
    if kind.is_decimal():
        return cell.cast(nw.Float64)
    is_plain = kind.is_numeric() or kind.is_temporal() or kind == nw.Boolean
    return cell if is_plain and not engine.is_sqlite else cell.cast(nw.String)


def identifier(engine: Engine, name: str) -> nw.Expr:
    """Null for a blank."""
    if engine.types[name].is_float():
        return number(engine, name)
    text = engine.column(name).cast(nw.String).str.strip_chars()
    return (
        engine.column(name)
        if engine.types[name].is_integer()
        else nw.when(~text.str.to_lowercase().is_in([*MISSING, "none"])).then(text)
    )


@dataclass(frozen=True)
class Dates:
    """Days are found by comparing with the moments at which they begin, since few engines convert time zones."""

    moment: nw.Expr
    start_of: Callable[[date], Any]
    has_times: bool = False

    @property
    def day(self) -> nw.Expr:
        return self.moment.cast(nw.Date) if self.has_times else self.moment

    def before(self, day: date) -> nw.Expr:
        return self.moment < nw.lit(self.start_of(day))

    def position_among(self, starts: Sequence[date]) -> nw.Expr:
        """Which of these periods a row is in."""
        return bisected(len(starts), lambda position: self.before(starts[position]))


def bisected(count: int, is_before: Callable[[int], nw.Expr], first: int = 0) -> nw.Expr:
    """A row's position among `count` stretches. `is_before` picks the rows that come before one of them."""
    if count == 1:
        return nw.lit(first, nw.Int32())
    half = count // 2
    earlier, later = bisected(half, is_before, first), bisected(count - half, is_before, first + half)
    return nw.when(is_before(first + half)).then(earlier).otherwise(later)


def dates(engine: Engine, name: str, zone: tzinfo) -> Dates | None:
    """None where the engine cannot compare them: they are numbers, or text other than 2026-01-31 and a local time."""
    cell, kind = engine.column(name), engine.types[name]
    if kind == nw.Date:
        return Dates(cell, lambda day: day)
    if isinstance(kind, nw.Datetime):
        if not kind.time_zone:
            return Dates(cell, lambda day: datetime.combine(day, time()), has_times=True)
        in_utc = cell.dt.convert_time_zone("UTC") if engine.frame.implementation.is_polars() else cell
        return Dates(in_utc, lambda day: midnight(day, zone), has_times=True)
    if kind != nw.String:
        return None
    day, is_local = cell.str.slice(0, 10), cell.str.slice(10, 40).str.contains(_LOCAL_TIME)
    found = engine.fetch(engine.frame.select(day=day, is_local=is_local).unique().head(_MOST_DAYS))
    texts = [text for text in found["day"].to_pylist() if text is not None]
    blanks = [text for text in texts if text.strip().lower() in MISSING]
    if False in found["is_local"].to_pylist() or not all(_is_iso(text) or text in blanks for text in texts):
        return None
    return Dates(nw.when(~day.is_in(blanks)).then(day) if blanks else day, date.isoformat)


def _is_iso(text: str) -> bool:
    try:
        return bool(re.fullmatch(r"\d{4}-\d\d-\d\d", text) and date.fromisoformat(text))
    except ValueError:
        return False
