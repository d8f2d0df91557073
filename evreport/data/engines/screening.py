"""An engine's first queries: how many rows there are of each kind and on which days, and whether any value is bad."""

from dataclasses import dataclass
from datetime import date
from functools import reduce
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa

from evreport.data.arrow import from_numpy, to_coded, to_numpy
from evreport.data.checking import exclusions
from evreport.data.checking.categories import MOST_GROUPS, too_many_values
from evreport.data.checking.dates import NO_DAY, DateColumn, day_of, time_zone
from evreport.data.checking.rules import number_rules, row_faults
from evreport.data.coded import Coded
from evreport.data.engines.engine import Engine
from evreport.data.engines.expressions import TEXT_IN_NUMBERS, Dates, category, number
from evreport.data.evidence import NOT_FINAL, NOT_MATURED, OUTSIDE_PERIOD
from evreport.data.labels import Labels
from evreport.data.wording import quoted
from evreport.settings import Settings


@dataclass(frozen=True)
class Screening:
    row_counter: exclusions.RowCounter
    labels: Labels
    dates: Dates | None
    evaluated_days: list[date]
    """The first and the last."""
    days: set[date]
    """Each day of the period that has a row."""
    rows: Any
    """Those that are evaluated, still in the engine, with the column "positive"."""
    unlabelled: Any
    """Those that have only a score. There, "positive" marks an outcome that is missing."""
    unlabelled_rows: int


def _days_of(settings: Settings, *moments: pa.Array) -> list[date]:
    column = DateColumn(settings.data.date or "", None, time_zone(settings.schedule.timezone))
    for each in moments:
        column.add(each, lambda _: "a row")
    return [day_of(day) for day in np.unique(column.take()) if day != NO_DAY]


def latest_day(engine: Engine, settings: Settings, dates: Dates) -> date | None:
    latest = engine.fetch(engine.frame.select(moment=dates.moment).select(nw.col("moment").max()))["moment"]
    return max(_days_of(settings, latest), default=None)


def screen_rows(engine: Engine, settings: Settings, dates: Dates | None) -> Screening:
    data, truth = settings.data, settings.data.truth or ""
    rules = list(number_rules(settings, engine.types))

    def is_missing(name: str) -> nw.Expr:
        return (dates.moment if dates and name == data.date else number(engine, name)).is_null()

    champion = number(engine, data.score[0]), np.float32 if engine.types[data.score[0]] == nw.Float32 else np.float64
    faults = row_faults(settings, engine.types, is_missing, lambda day: dates and dates.before(day), champion)
    reasons = {f"fault{position}": reason for position, reason in enumerate(faults)}
    measured = {f"number{position}": number(engine, rule.column) for position, rule in enumerate(rules)}
    measured |= {"moment": dates.moment} if dates else {}
    flags = {key: faults[reason] for key, reason in reasons.items()}
    ranges = {f"{end}_{key}": getattr(nw.col(key), end)() for key in measured for end in ("min", "max")}
    kinds = engine.frame.select(label=category(engine, truth), **flags, **measured).group_by("label", *flags)
    found = engine.fetch(kinds.agg(n=nw.len(), **ranges).head(MOST_GROUPS + 1))
    if len(found["n"]) > MOST_GROUPS:
        raise too_many_values(truth, found["label"].to_pylist())

    sizes = to_numpy(found["n"]).astype(np.int64)
    hits = {reason: to_numpy(found[key]).astype(bool) for key, reason in reasons.items()}
    in_period, is_open = ~hits.get(OUTSIDE_PERIOD, sizes < 0), exclusions.not_final({NOT_MATURED: sizes < 0} | hits)
    assert is_open is not None
    for position, rule in enumerate(rules):
        ends = np.concatenate([to_numpy(found[f"{end}_number{position}"])[in_period] for end in ("min", "max")])
        if len(wrong := ends[rule.is_broken_by(ends)]):
            raise rule.refusal(engine.name, "text" if wrong[0] == TEXT_IN_NUMBERS else f"{wrong[0]:g}")

    labels, row_counter = Labels(quoted(truth), data.positive, data.negative), exclusions.RowCounter()
    coded = to_coded(found["label"])
    each_label = Coded(np.arange(len(sizes)), [coded.values[code] for code in coded.codes])
    classes = labels.classify(each_label, None, (sizes * (in_period & ~is_open)).tolist())
    classes = classes._replace(missing=classes.missing | is_open | ~in_period)
    hits |= {exclusions.MISSING_OUTCOME: classes.missing, exclusions.OTHER_OUTCOME: classes.other}
    kept = row_counter.exclude(hits, classes, None, sizes)
    row_counter.open_positives = labels.positives_among(each_label, (sizes * (in_period & is_open)).tolist())
    labels.names()
    row_counter.counts(engine.name)

    def has_label(among: Any) -> nw.Expr:
        values = list(dict.fromkeys(found["label"].filter(from_numpy(among)).to_pylist()))
        return category(engine, truth).is_in(values).fill_null(False) if values else is_missing(data.score[0])

    def has_any(*names: str) -> nw.Expr:
        found: list[nw.Expr] = [faults[name] for name in (exclusions.MISSING_SCORE, *names) if name in faults]
        return reduce(nw.Expr.__or__, found)

    evaluated_days, days = [], []
    if dates:
        evaluated_days = _days_of(
            settings, *(found[f"{end}_moment"].filter(from_numpy(kept)) for end in ("min", "max"))
        )
        dated = engine.frame.filter(~faults.get(OUTSIDE_PERIOD, faults[exclusions.MISSING_DATE]))
        # A day in UTC holds at most two local days, and its first and last moments show both.
        by_day = dated.select(day=dates.day, moment=dates.moment).group_by("day")
        bounds = engine.fetch(by_day.agg(low=nw.col("moment").min(), high=nw.col("moment").max()))
        days = _days_of(settings, bounds["low"], bounds["high"])
    is_kept = has_label(kept) & ~has_any(*faults)
    lacks_outcome = ~has_label(~classes.missing) & ~has_any(*NOT_FINAL)
    return Screening(
        row_counter,
        labels,
        dates,
        evaluated_days,
        set(days),
        engine.frame.filter(is_kept).with_columns(positive=has_label(kept & classes.positive)),
        engine.frame.filter(~is_kept, ~has_any(*exclusions.UNSCORED)).with_columns(positive=lacks_outcome),
        int(sizes[exclusions.only_scored(hits, kept)].sum()),
    )
