"""An engine's first query: how many rows there are of each kind, which gives the account and finds bad values."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import narwhals as nw
import numpy as np

from evreport.data.arrow import from_numpy, to_coded, to_numpy
from evreport.data.checking import exclusions
from evreport.data.checking.categories import MOST_GROUPS, too_many_values
from evreport.data.checking.dates import DateColumn, day_of, time_zone
from evreport.data.checking.rules import number_rules, row_faults
from evreport.data.coded import Coded
from evreport.data.engines.engine import Engine
from evreport.data.engines.expressions import TEXT_IN_NUMBERS, Dates, category, number
from evreport.data.evidence import OUTSIDE_PERIOD
from evreport.data.labels import Labels
from evreport.data.wording import quoted
from evreport.settings import Settings


@dataclass(frozen=True)
class Screening:
    row_counter: exclusions.RowCounter
    labels: Labels
    days: list[date]
    """The first and the last."""
    rows: Any
    """Those that are evaluated, still in the engine, with the column "positive"."""


def screen_rows(engine: Engine, settings: Settings, dates: Dates | None) -> Screening:
    data, truth = settings.data, settings.data.truth or ""
    rules = list(number_rules(settings, engine.types))

    def is_missing(name: str) -> nw.Expr:
        return (dates.moment if dates and name == data.date else number(engine, name)).is_null()

    faults = row_faults(settings, engine.types, is_missing, lambda day: dates and dates.before(day))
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
    in_period = ~hits.get(OUTSIDE_PERIOD, np.zeros(len(sizes), bool))
    for position, rule in enumerate(rules):
        ends = np.concatenate([to_numpy(found[f"{end}_number{position}"])[in_period] for end in ("min", "max")])
        if len(wrong := ends[rule.is_broken_by(ends)]):
            raise rule.refusal(engine.name, "text" if wrong[0] == TEXT_IN_NUMBERS else f"{wrong[0]:g}")

    labels, row_counter, coded = (
        Labels(quoted(truth), data.positive, data.negative),
        exclusions.RowCounter(),
        to_coded(found["label"]),
    )
    each_label = Coded(np.arange(len(sizes)), [coded.values[code] for code in coded.codes])
    classes = labels.classify(each_label, None, (sizes * in_period).tolist())
    kept = row_counter.exclude(
        hits | {exclusions.MISSING_OUTCOME: classes.missing, exclusions.OTHER_OUTCOME: classes.other}, None, sizes
    )
    labels.names()
    row_counter.counts(engine.name)

    def has_label(among: Any) -> nw.Expr:
        values = list(dict.fromkeys(found["label"].filter(from_numpy(among)).to_pylist()))
        return category(engine, truth).is_in(values) if values else category(engine, truth).is_null()

    days = []
    if dates:
        column = DateColumn(data.date or "", None, time_zone(settings.schedule.timezone))
        for end in ("min", "max"):
            column.add(found[f"{end}_moment"].filter(from_numpy(kept)), lambda _: engine.name)
        numbers = column.take()
        days = [day_of(numbers.min()), day_of(numbers.max())]
    rows = engine.frame.filter(has_label(kept), *(~fault for fault in faults.values()))
    return Screening(row_counter, labels, days, rows.with_columns(positive=has_label(kept & classes.positive)))
