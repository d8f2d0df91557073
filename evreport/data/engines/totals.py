"""Tallies and other sums from an engine's GROUP BY. The same expressions run on every engine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evreport.data.accumulator import Accumulator
from evreport.data.arrow import to_numpy
from evreport.data.checking.categories import MOST_GROUPS, CategoryColumn, too_many_values
from evreport.data.checking.dates import time_zone
from evreport.data.checking.identifiers import Hashes
from evreport.data.checking.numbers import from_percent
from evreport.data.checking.rows import Rows, check_periods
from evreport.data.checking.rules import as_of_latest, as_read, number_rules, scores_only, terms_of
from evreport.data.coded import Coded
from evreport.data.engines import expressions
from evreport.data.engines.engine import Engine
from evreport.data.engines.screening import Screening, latest_day, screen_rows
from evreport.data.evidence import Evidence, Origin
from evreport.data.grid import cell_keys, fitting_step, with_tops
from evreport.data.summary import Counted, cuts_of, summarise
from evreport.data.tallying import WHOLE, Grouping, Tallies, count_among, members
from evreport.errors import OutsideError
from evreport.metrics.bins import bin_width
from evreport.metrics.tally import Flags, Floats, Tally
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
    if dates and data.lacks_as_of:
        settings = as_of_latest(settings, latest_day(engine, settings, dates))
    screening = screen_rows(engine, settings, dates)
    rows = EngineRows(engine, settings, screening, screening.rows, screening.row_counter.evaluated)
    unlabelled = EngineRows(engine, scores_only(settings), screening, screening.unlabelled, screening.unlabelled_rows)
    counted = Counted(
        row_counter=screening.row_counter,
        labels=screening.labels,
        models=rows.models,
        id_columns=rows.id_columns,
        evaluated_days=screening.evaluated_days,
        days=screening.days,
        tallies=rows.all_tallies(),
        unlabelled=unlabelled.all_tallies() if unlabelled.count else {},
    )
    rows.evidence = summarise(settings, (Origin(engine.name, None),), counted)
    for accumulator in accumulators:
        accumulator.evidence = rows.evidence
        accumulator.aggregate(rows)
    return rows.evidence


@dataclass(frozen=True)
class Sums:
    """One entry for each group of rows."""

    columns: dict[str, pa.Array]
    rows: NDArray[Any]
    is_positive: Flags
    terms: dict[str, NDArray[Any]]


class EngineRows:
    """`count` rows that are still in their engine. `scores` holds an expression for each model."""

    evidence: Evidence

    def __init__(self, engine: Engine, settings: Settings, screening: Screening, frame: Any, count: int) -> None:
        self._engine, self._data, self._frame, self.count = engine, settings.data, frame, count
        self.models = [name for name in self._data.score if name in engine.types]
        self.id_columns, self.positives = self._data.id_columns(engine.types), screening.row_counter.positives
        self._cuts, self._scales = cuts_of(settings), [self._data.scale_of(name) for name in self.models]
        numbers = {
            rule.column: engine.column(rule.column).cast(nw.Float64) for rule in number_rules(settings, engine.types)
        }
        self.scores = [
            numbers[name] * -1 if self._data.scale_of(name).is_low else numbers[name] for name in self.models
        ]
        self._dtypes = [np.float32 if engine.types[name] == nw.Float32 else np.float64 for name in self.models]
        # A bare constant would be a decimal in SQL; added to this, it is a double.
        zero = numbers[self.models[0]] * 0
        self._terms = terms_of(
            settings, numbers, lambda one, other: nw.when(nw.col("positive")).then(zero + one).otherwise(zero + other)
        )
        self._periods = (
            check_periods(min(screening.days), max(screening.days), settings.every) if screening.days else []
        )
        if screening.dates:
            self.period = screening.dates.position_among([period.start for period in self._periods])

    def sums(self, keys: dict[str, nw.Expr], score: nw.Expr | None = None, summed_score: bool = False) -> Sums:
        """With `score`, also each group's lowest and highest. With `summed_score`, the champion's is a term too."""
        ranged = {} if score is None else {"score": score}
        ranges = {"low": nw.col("score").min(), "high": nw.col("score").max()} if ranged else {}
        added = dict(self._terms)
        if summed_score:
            added["score"] = self.scores[0] * added.get("weight", 1) * (0.01 if self._scales[0].is_percent else 1)
        sums = {f"sum_{name}": nw.col(name).sum() for name in added}
        grouped = self._frame.select("positive", **keys, **ranged, **added).group_by("positive", *keys)
        found = self._engine.fetch(grouped.agg(n=nw.len(), **sums, **ranges))
        rows = to_numpy(found["n"]).astype(np.int64)
        if rows.sum() != self.count:
            raise OutsideError(f"{self._engine.name} changed while it was being read. Try again, or review a snapshot.")
        terms = {"weight": rows} | {name: to_numpy(found[f"sum_{name}"]) for name in added}
        return Sums(found, rows, to_numpy(found["positive"]).astype(bool), terms)

    def _distinct(self, keys: dict[str, nw.Expr]) -> int:
        return self._engine.size(self._frame.select(**keys).unique())

    def fits(self, keys: dict[str, nw.Expr]) -> bool:
        return self.count <= self._data.exact_scores or self._distinct(keys) <= self._data.exact_scores

    def as_tallied(self, model: int, scores: pa.Array) -> NDArray[Any]:
        values = to_numpy(scores).astype(self._dtypes[model])
        return from_percent(values) if self._scales[model].is_percent else values

    def reaches(self, model: int, threshold: float) -> nw.Expr:
        """`threshold` is on the scale of the tally."""
        return self.scores[model] >= as_read(threshold, self._scales[model].is_percent, self._dtypes[model])

    def bin_among(self, edges: Floats) -> nw.Expr:
        """How many of these rising edges the champion's score reaches."""
        return expressions.bisected(len(edges) + 1, lambda position: ~self.reaches(0, edges[position - 1]))

    def segment(self, name: str) -> nw.Expr:
        return expressions.category(self._engine, name)

    def segments_of(self, fetched: pa.Array) -> Coded:
        column = CategoryColumn("segment")
        column.add(fetched)
        return column.take()

    def periods_of(self, fetched: pa.Array) -> Coded:
        return Coded(to_numpy(fetched), [period.label for period in self._periods])

    def id_sizes(self, name: str) -> tuple[int, int, float]:
        """How many values a column has, the most rows of any, and the mean of the others."""
        named = self._frame.select(id=expressions.identifier(self._engine, name)).drop_nulls()
        n = nw.col("n")
        sizes = named.group_by("id").agg(n=nw.len()).select(values=nw.len(), largest=n.max(), rows=n.sum())
        values, largest, rows = (int(each[0].as_py() or 0) for each in self._engine.fetch(sizes).values())
        return values, largest, (rows - largest) / max(values - 1, 1)

    def of_every_nth_id(self, name: str, stride: int) -> tuple[Rows, Hashes]:
        """The rows of a sample of a column's values, in order of a number that stands for each. No value is fetched."""
        splits = {f"segment{at}": self.segment(by) for at, by in enumerate(self._data.by) if by in self._engine.types}
        splits |= {"period": self.period} if self._periods else {}
        scores = {f"score{model}": score for model, score in enumerate(self.scores)}
        wanted = self._frame.select(
            "positive", id=expressions.identifier(self._engine, name), **splits, **scores, **self._terms
        )
        numbered = wanted.select("id").drop_nulls().unique().with_columns(customer=nw.col("id").rank("dense"))
        chosen = wanted.join(numbered.filter(nw.col("customer") % stride == 0), on="id").drop("id")
        blanks = wanted.filter(nw.col("id").is_null()).drop("id")
        named, alone = (
            self._engine.fetch(chosen),
            self._engine.fetch(blanks.head(max(self._engine.size(blanks) // stride, 1))),
        )
        found = {key: pa.concat_arrays([named[key], alone[key].cast(named[key].type)]) for key in alone}
        customers = np.append(to_numpy(named["customer"]), np.zeros(len(alone["positive"]), int)).astype(np.uint64)
        rows = Rows(
            scores=tuple(self.as_tallied(model, found[key]) for model, key in enumerate(scores)),
            is_positive=to_numpy(found["positive"]).astype(bool),
            terms={key: to_numpy(found[key]).astype(np.float64) for key in self._terms},
            segments={
                by: self.segments_of(found[key])
                for at, by in enumerate(self._data.by)
                if (key := f"segment{at}") in found
            },
            periods=self.periods_of(found["period"]) if self._periods else None,
        )
        order = np.argsort(customers)
        return rows[order], customers[order]

    def all_tallies(self) -> dict[Grouping, list[Tallies]]:
        """For all the rows, each column of segments and the periods: each model's."""
        splits: dict[Grouping, tuple[nw.Expr | None, Callable[[pa.Array], Coded]]] = {WHOLE: (None, self.periods_of)}
        for name in (name for name in self._data.by if name in self._engine.types):
            values = self._engine.fetch(self._frame.select(part=self.segment(name)).unique().head(MOST_GROUPS + 1))
            if len(values["part"]) > MOST_GROUPS:
                raise too_many_values(name, values["part"].to_pylist())
            splits["segment", name] = self.segment(name), self.segments_of
        if self._periods:
            splits["period", self._data.date or ""] = self.period if len(self._periods) > 1 else None, self.periods_of
        tallies = {
            key: [self._tallies(model, *split) for model in range(len(self.models))] for key, split in splits.items()
        }
        if len(self._periods) == 1:
            tallies["period", self._data.date or ""] = [{self._periods[0].label: each[""]} for each in tallies[WHOLE]]
        return tallies

    def _cells(self, model: int, step: float) -> dict[str, nw.Expr]:
        cuts = self._cuts[model]
        score, top, width = self.scores[model], 100 if self._scales[model].is_percent else 1, bin_width(cuts.resolution)
        nearest = (score.clip(0.0, float(top)) * float(1 / (width * top)) + 0.5).floor().cast(nw.Float64)
        edge = nearest * (width.numerator * top) / width.denominator
        if self._dtypes[model] is np.float32:
            edge = edge.cast(nw.Float32).cast(nw.Float64)
        cells = cell_keys(score * (1 / top), step, nw.Expr.log, nw.Expr.abs, nw.Expr.floor)
        keys = [*cells, nearest, score > edge, self.reaches(model, cuts.threshold)]
        return {f"cell{at}": key for at, key in enumerate(keys)}

    def _tallies(self, model: int, part: nw.Expr | None, named: Callable[[pa.Array], Coded]) -> Tallies:
        step, split = None, {} if part is None else {"part": part}
        if self.fits(exact := split | {"low": self.scores[model]}):
            sums = self.sums(exact)
        else:
            step = fitting_step(lambda step: self._distinct(split | self._cells(model, step)), self._data.exact_scores)
            sums = self.sums(split | self._cells(model, step), self.scores[model])
        groups = named(sums.columns["part"]) if split else Coded(np.zeros(len(sums.rows), np.uint8), [""])
        lows = self.as_tallied(model, sums.columns["low"])
        highs = lows if step is None else self.as_tallied(model, sums.columns["high"])

        def tally(among: Any) -> Tally:
            counted = replace(count_among(among, lows, sums.is_positive, sums.terms), rows=int(sums.rows[among].sum()))
            if step is None:
                return counted
            weighed = among[sums.terms["weight"][among] > 0]
            return self._cuts[model].grouped(with_tops(counted, lows[weighed], highs[weighed]), step)

        return {value: tally(among) for value, among in members(groups)}
