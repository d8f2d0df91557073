"""Tallies and other sums from an engine's GROUP BY. The same expressions run on every engine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evreport.data.accumulator import Accumulator
from evreport.data.arrow import to_numpy
from evreport.data.checking.categories import MOST_GROUPS, CategoryColumn, too_many_values
from evreport.data.checking.dates import time_zone
from evreport.data.checking.numbers import from_percent
from evreport.data.checking.rows import check_periods
from evreport.data.checking.rules import number_rules, terms_of
from evreport.data.coded import Coded
from evreport.data.engines import expressions
from evreport.data.engines.engine import Engine
from evreport.data.engines.screening import Screening, screen_rows
from evreport.data.evidence import Evidence, Origin
from evreport.data.grid import cell_keys, fitting_step, with_tops
from evreport.data.summary import cuts_of, summarise
from evreport.data.tallying import WHOLE, Tallies, count_among, members
from evreport.errors import OutsideError
from evreport.metrics.bins import bin_width
from evreport.metrics.tally import Flags, Tally
from evreport.settings import Settings


def engine_evidence(engine: Engine, settings: Settings, accumulators: Sequence[Accumulator]) -> Evidence | None:
    """None where the engine cannot do the work, as when it holds numbers as text."""
    data = settings.data
    kinds = [engine.types[rule.column] for rule in number_rules(settings, engine.types)]
    if not all(kind.is_numeric() for kind in kinds) or (
        data.date_format and not engine.types[data.date or ""].is_temporal()
    ):
        return None
    dates = expressions.dates(engine, data.date, time_zone(settings.schedule.timezone)) if data.date else None
    if data.date and not dates:
        return None
    screening = screen_rows(engine, settings, dates)
    totals = EngineRows(engine, settings, screening)
    tallies = {WHOLE: totals.tallies(None, [""])}
    for name in (name for name in data.by if name in engine.types):
        tallies["segment", name] = totals.segments(name)
    if dates:
        periods = check_periods(min(screening.days), max(screening.days), settings.every)
        position = dates.position_among([period.start for period in periods]) if len(periods) > 1 else None
        tallies["period", data.date or ""] = totals.tallies(position, [period.label for period in periods])
    origins = (Origin(engine.name, None),)
    counter, labels = screening.row_counter, screening.labels
    evidence = summarise(settings, origins, counter, labels, totals.models, tallies, screening.days)
    for accumulator in accumulators:
        accumulator.evidence = evidence
        accumulator.aggregate(totals)
    return evidence


@dataclass(frozen=True)
class Sums:
    """One entry for each group of rows."""

    columns: dict[str, pa.Array]
    rows: NDArray[Any]
    is_positive: Flags
    terms: dict[str, NDArray[Any]]


class EngineRows:
    """The rows that are evaluated, still in their engine. `scores` holds an expression for each model."""

    def __init__(self, engine: Engine, settings: Settings, screening: Screening) -> None:
        self._engine, self._data, self._screening, self._cuts = engine, settings.data, screening, cuts_of(settings)
        self.models = [name for name in self._data.score if name in engine.types]
        numbers = {
            rule.column: engine.column(rule.column).cast(nw.Float64) for rule in number_rules(settings, engine.types)
        }
        self.scores = [numbers[name] * -1 if self._data.lower_is_positive else numbers[name] for name in self.models]
        self._dtypes = [np.float32 if engine.types[name] == nw.Float32 else np.float64 for name in self.models]
        # A bare constant would be a decimal in SQL; added to this, it is a double.
        zero = numbers[self.models[0]] * 0
        self._terms = terms_of(
            settings, numbers, lambda one, other: nw.when(nw.col("positive")).then(zero + one).otherwise(zero + other)
        )

    def sums(self, keys: dict[str, nw.Expr], score: nw.Expr | None = None) -> Sums:
        """With `score`, also each group's lowest and highest."""
        ranged = {} if score is None else {"score": score}
        ranges = {"low": nw.col("score").min(), "high": nw.col("score").max()} if ranged else {}
        sums = {f"sum_{name}": nw.col(name).sum() for name in self._terms}
        grouped = self._screening.rows.select("positive", **keys, **ranged, **self._terms).group_by("positive", *keys)
        found = self._engine.fetch(grouped.agg(n=nw.len(), **sums, **ranges))
        rows = to_numpy(found["n"]).astype(np.int64)
        if rows.sum() != self._screening.row_counter.evaluated:
            raise OutsideError(f"{self._engine.name} changed while it was being read. Try again, or review a snapshot.")
        terms = {"weight": rows} | {name: to_numpy(found[f"sum_{name}"]) for name in self._terms}
        return Sums(found, rows, to_numpy(found["positive"]).astype(bool), terms)

    def _distinct(self, keys: dict[str, nw.Expr]) -> int:
        return self._engine.size(self._screening.rows.select(**keys).unique())

    def fits(self, keys: dict[str, nw.Expr]) -> bool:
        budget = self._data.exact_scores
        return self._screening.row_counter.evaluated <= budget or self._distinct(keys) <= budget

    def as_tallied(self, model: int, scores: pa.Array) -> NDArray[Any]:
        values = to_numpy(scores).astype(self._dtypes[model])
        return from_percent(values) if self._data.percent else values

    def is_flagged(self, model: int) -> nw.Expr:
        threshold = Decimal(repr(self._cuts.threshold)).scaleb(2 if self._data.percent else 0)
        return self.scores[model] >= float(self._dtypes[model](float(threshold)))

    def _cells(self, model: int, step: float) -> dict[str, nw.Expr]:
        score, top, width = self.scores[model], 100 if self._data.percent else 1, bin_width(self._cuts.resolution)
        nearest = (score.clip(0.0, float(top)) * float(1 / (width * top)) + 0.5).floor().cast(nw.Float64)
        edge = nearest * (width.numerator * top) / width.denominator
        if self._dtypes[model] is np.float32:
            edge = edge.cast(nw.Float32).cast(nw.Float64)
        cells = cell_keys(score * (1 / top), step, nw.Expr.log, nw.Expr.abs, nw.Expr.floor)
        return {f"cell{at}": key for at, key in enumerate([*cells, nearest, score > edge, self.is_flagged(model)])}

    def segments(self, name: str) -> list[Tallies]:
        segment = expressions.category(self._engine, name)
        values = self._engine.fetch(self._screening.rows.select(part=segment).unique().head(MOST_GROUPS + 1))["part"]
        if len(values) > MOST_GROUPS:
            raise too_many_values(name, values.to_pylist())
        return self.tallies(segment, None)

    def tallies(self, part: nw.Expr | None, names: Sequence[str] | None) -> list[Tallies]:
        """For each model. `part` splits the rows: it is a position in `names`, or without them the name itself."""
        return [
            self._tallies(model, {} if part is None else {"part": part}, names) for model in range(len(self.models))
        ]

    def _tallies(self, model: int, split: dict[str, nw.Expr], names: Sequence[str] | None) -> Tallies:
        step = None
        if self.fits(exact := split | {"low": self.scores[model]}):
            sums = self.sums(exact)
        else:
            step = fitting_step(lambda step: self._distinct(split | self._cells(model, step)), self._data.exact_scores)
            sums = self.sums(split | self._cells(model, step), self.scores[model])
        if names is None:
            column = CategoryColumn("segment")
            column.add(sums.columns["part"])
            groups = column.take()
        else:
            groups = Coded(to_numpy(sums.columns["part"]) if split else np.zeros(len(sums.rows), np.uint8), names)
        lows = self.as_tallied(model, sums.columns["low"])
        highs = lows if step is None else self.as_tallied(model, sums.columns["high"])

        def tally(among: Any) -> Tally:
            counted = replace(count_among(among, lows, sums.is_positive, sums.terms), rows=int(sums.rows[among].sum()))
            weighed = among[sums.terms["weight"][among] > 0]
            return (
                counted if step is None else self._cuts.grouped(with_tops(counted, lows[weighed], highs[weighed]), step)
            )

        return {value: tally(among) for value, among in members(groups)}
