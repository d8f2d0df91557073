"""Checked rows into tallies: for all the rows, each segment and each period, piece by piece."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evreport.data.checking.rows import Rows
from evreport.data.coded import Coded
from evreport.data.evidence import Group
from evreport.data.grid import COARSEST, Cuts, add_on_grid, fitting_step
from evreport.metrics.counting import add, count
from evreport.metrics.tally import Flags, Floats, Indices, Tally
from evreport.metrics.threads import parallel_map

Grouping = tuple[str, str]
"""What splits the rows, and the column that does."""
WHOLE: Grouping = ("whole", "")
Tallies = dict[str, Tally]
"""One model's, by segment or period; under "" for all the rows."""


def members(groups: Coded) -> Iterator[tuple[str, Indices]]:
    """Each value that occurs, with its rows."""
    order = np.argsort(groups.codes, kind="stable")
    sizes = groups.counts()
    for value, size, end in zip(groups.values, sizes, np.cumsum(sizes), strict=True):
        if size:
            yield value, order[end - size : end]


def count_among(rows: Any, scores: NDArray[Any], is_positive: Flags, terms: Mapping[str, Floats]) -> Tally:
    return count(scores[rows], is_positive[rows], {name: values[rows] for name, values in terms.items()})


class RunningTallies:
    """One model's tallies under one grouping. Together they keep within a budget of entries, exactly while they can."""

    def __init__(self, cuts: Cuts, budget: int) -> None:
        self.tallies: Tallies = {}
        self._cuts, self._budget = cuts, budget
        self._step: float | None = None

    def add(self, piece: Tallies) -> None:
        parts = {
            value: [each[value] for each in (self.tallies, piece) if value in each] for value in self.tallies | piece
        }
        if self._step is None and _entries(piece) <= self._budget:
            self.tallies = {value: add(each) for value, each in parts.items()}
            if _entries(self.tallies) <= self._budget:
                return
            piece, parts = self.tallies, {value: [tally] for value, tally in self.tallies.items()}
        if self._step is None:
            self._step = fitting_step(
                lambda step: sum(len(self._cuts.entries(t, step)) for t in piece.values()), self._budget
            )
        self.tallies = {value: add_on_grid(each, self._cuts, self._step) for value, each in parts.items()}
        while _entries(self.tallies) > self._budget and self._step < COARSEST:
            self._step *= 2
            self.tallies = {value: self._cuts.grouped(tally, self._step) for value, tally in self.tallies.items()}


def _entries(tallies: Tallies) -> int:
    return sum(len(tally) - 1 for tally in tallies.values())


class Tallier:
    def __init__(self, date_column: str | None, cuts: Sequence[Cuts], budget: int) -> None:
        self._date_column, self._cuts, self._budget = date_column or "", cuts, budget
        self._running: dict[tuple[Grouping, int], RunningTallies] = {}

    def add(self, rows: Rows | None) -> None:
        if rows is None or not len(rows.is_positive):
            return
        groupings: dict[Grouping, Coded | None] = {WHOLE: None}
        groupings |= {("segment", name): values for name, values in rows.segments.items()}
        if rows.periods is not None:
            groupings["period", self._date_column] = rows.periods

        def tally(grouping: Grouping) -> None:
            values = groupings[grouping]
            groups: Sequence[tuple[str, Any]] = [("", slice(None))] if values is None else list(members(values))
            for model, scores in enumerate(rows.scores):
                piece = {value: count_among(among, scores, rows.is_positive, rows.terms) for value, among in groups}
                if rows.is_whole:
                    self._running[grouping, model].tallies = piece
                else:
                    self._running[grouping, model].add(piece)

        for key in ((grouping, model) for grouping in groupings for model in range(len(rows.scores))):
            self._running.setdefault(key, RunningTallies(self._cuts[key[1]], self._budget))
        parallel_map(tally, list(groupings))

    @property
    def tallies(self) -> dict[Grouping, list[Tallies]]:
        """For each grouping, each model's."""
        tallies: dict[Grouping, list[Tallies]] = {}
        for (grouping, _), running in self._running.items():
            tallies.setdefault(grouping, []).append(running.tallies)
        return tallies


def groups_of(
    kind: str, tallies: Mapping[Grouping, Sequence[Tallies]], unlabelled: Mapping[Grouping, Sequence[Tallies]]
) -> tuple[Group, ...]:
    def weighed(models: Sequence[Tallies]) -> dict[str, tuple[Tally, ...]]:
        return {value: tuple(each[value] for each in models) for value, own in models[0].items() if len(own) > 1}

    groups = []
    for grouping in (grouping for grouping in tallies if grouping[0] == kind):
        evaluated, others = weighed(tallies[grouping]), weighed(unlabelled.get(grouping, [{}]))
        for value in sorted(evaluated | others, key=_natural):
            groups.append(
                Group(grouping[1], value, evaluated.get(value, ()), others[value][0] if value in others else None)
            )
    return tuple(groups)


def _natural(value: str) -> tuple[Any, ...]:
    """Band 2 comes before Band 10, and the empty segment last."""
    if re.fullmatch(r"-?\d{1,15}(\.\d+)?", value):
        return 0, float(value), value
    return 1 if value else 2, re.sub(r"\d+", lambda digits: digits[0].zfill(20), value.casefold()), value
