"""Batches into pieces of checked rows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evreport.data.checking import exclusions
from evreport.data.checking.categories import MOST_GROUPS, CategoryColumn, KeyColumn
from evreport.data.checking.dates import NO_DAY, DateColumn, day_number, day_of, time_zone
from evreport.data.checking.numbers import NumberColumn, from_percent
from evreport.data.checking.outcomes import Outcomes, joined
from evreport.data.checking.places import Places
from evreport.data.checking.rules import number_rules, row_faults, terms_of
from evreport.data.coded import Coded
from evreport.data.evidence import OUTSIDE_PERIOD
from evreport.data.labels import Labels
from evreport.data.sources.batch import Batch
from evreport.data.wording import quoted
from evreport.errors import InputError
from evreport.metrics.tally import Flags, Floats
from evreport.naming import setting
from evreport.periods import Every, Period
from evreport.settings import Settings

PIECE_ROWS = 12_000_000
PIECE_BYTES = 1_700_000_000


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows of one piece that are evaluated."""

    scores: tuple[NDArray[Any], ...]
    """One array a model, as the tallies hold them: from 0 to 1 with `percent`, negated with `lower_is_positive`."""
    is_positive: Flags
    terms: Mapping[str, Floats]
    segments: Mapping[str, Coded]
    periods: Coded | None
    is_whole: bool
    """Whether the source has no other piece."""


def piece_rows(settings: Settings) -> int:
    """As many rows as fit in memory together with their tallies, were no two scores alike."""
    data, amounts = settings.data, settings.decision.amount_columns
    terms = len(terms_of(settings, dict.fromkeys([data.weight or "", *amounts], 0.0), max))
    tallies = len(data.score) * (1 + len(data.by) + bool(data.date))
    row_bytes = 8 * (len(data.score) + len(amounts) + terms + 2) + 40 * len(data.key) + 16 * tallies * (1 + terms)
    return min(PIECE_ROWS, PIECE_BYTES // row_bytes)


def check_periods(first: date, last: date, every: Every) -> list[Period]:
    """All the periods from the first day to the last."""
    periods = [Period.containing(first, every)]
    while (following := periods[-1].next).start <= last:
        periods.append(following)
        if len(periods) > MOST_GROUPS:
            raise InputError(
                f"The dates run from {first} to {last}, which is over {MOST_GROUPS:,} {every}s. "
                f"Choose a longer period with {setting('every', ...)}, or a later start with {setting('since', ...)}."
            )
    return periods


class Checker:
    """One pass over a source. What the first piece settles about its columns holds for the later ones."""

    def __init__(self, settings: Settings, source: str, outcomes: Outcomes | None, in_pieces: bool) -> None:
        self._settings, self._source, self._outcomes, self._in_pieces = settings, source, outcomes, in_pieces
        data = settings.data
        self.row_counter = exclusions.RowCounter()
        self.labels = Labels(quoted(data.truth), data.positive, data.negative)
        self.models: list[str] = []
        self.days: list[date] = []
        """The first and last day of each piece."""
        self._places = Places(source)
        self._numbers: dict[str, NumberColumn] = {}
        self._categories: dict[str, CategoryColumn] = {}
        self._keys = [KeyColumn(name) for name in data.key]
        zone = time_zone(settings.schedule.timezone)
        self._dates = DateColumn(data.date, data.date_format, zone) if data.date else None

    def pieces(self, batches: Iterable[Batch]) -> Iterator[Rows]:
        is_whole = True
        for batch in batches:
            if not self.models:
                self._start(batch)
            if self._in_pieces and self._places.rows >= piece_rows(self._settings):
                is_whole = False
                yield self._take(is_whole)
            self._add(batch)
        if self._places.rows:
            yield self._take(is_whole)

    def _start(self, batch: Batch) -> None:
        data = self._settings.data
        self.models = [name for name in data.score if name in batch.columns]
        for rule in number_rules(self._settings, batch.columns):
            self._numbers[rule.column] = NumberColumn(
                rule.column, data.decimal, data.percent and rule.column in self.models
            )
        names = [*data.by, *([] if self._outcomes else [data.truth or ""])]
        self._categories = {name: CategoryColumn(name) for name in names if name in batch.columns}

    def _add(self, batch: Batch) -> None:
        place = self._places.add(batch)
        for name, numbers in self._numbers.items():
            numbers.add(batch.columns[name], place, batch.points)
        for name, categories in self._categories.items():
            categories.add(batch.columns[name])
        for key in self._keys:
            key.add(batch.columns[key.name])
        if self._dates:
            self._dates.add(batch.columns[self._dates.name], place)

    def _take(self, is_whole: bool) -> Rows:
        data, places = self._settings.data, self._places
        self._places = Places(self._source)
        marks = {column.mark for column in self._numbers.values() if column.mark}
        numbers = {name: column.take(marks) for name, column in self._numbers.items()}
        categories = {name: column.take() for name, column in self._categories.items()}
        days = self._dates.take() if self._dates else np.empty(0, np.int32)
        pa.default_memory_pool().release_unused()

        def is_missing(name: str) -> Any:
            return np.isnan(numbers[name]) if name in numbers else days == NO_DAY

        faults = row_faults(self._settings, numbers, is_missing, lambda day: np.less(days, day_number(day)))
        in_period = ~faults[OUTSIDE_PERIOD] if OUTSIDE_PERIOD in faults else np.ones(places.rows, bool)
        if self._outcomes:
            truth, faults[exclusions.NO_OUTCOME] = self._outcomes.match(joined(self._keys), in_period, places)
        else:
            truth = categories[data.truth or ""]
        if not in_period.all():
            truth = Coded(np.where(in_period, truth.codes, np.uint16(len(truth.values))), [*truth.values, ""])
        is_positive, faults[exclusions.MISSING_OUTCOME], faults[exclusions.OTHER_OUTCOME] = self.labels.classify(
            truth, places.full
        )
        self._refuse_bad_numbers(numbers, in_period, places)
        chosen = self.row_counter.exclude(faults, places.short)

        kept = slice(None) if chosen.all() else chosen
        numbers = {name: values[kept] for name, values in numbers.items()}
        scores = [from_percent(numbers[name]) if data.percent else numbers[name] for name in self.models]
        amounts = {
            name: numbers[name].astype(np.float64, copy=False)
            for name in (data.weight, *self._settings.decision.amount_columns)
            if name
        }
        return Rows(
            scores=tuple(-each if data.lower_is_positive else each for each in scores),
            is_positive=is_positive[kept],
            terms=terms_of(self._settings, amounts, partial(np.where, is_positive[kept])),
            segments={name: categories[name][kept] for name in data.by if name in categories},
            periods=self._periods(days[kept]) if self._dates and chosen.any() else None,
            is_whole=is_whole,
        )

    def _refuse_bad_numbers(self, numbers: Mapping[str, NDArray[Any]], in_period: Flags, places: Places) -> None:
        for rule in number_rules(self._settings, numbers):
            values = numbers[rule.column]
            ends = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
            if rule.is_broken_by(ends).any() and (wrong := rule.is_broken_by(values) & in_period).any():
                raise rule.refusal(places.full(int(wrong.argmax())), f"{values[wrong.argmax()]:g}")
        for name in self.models:
            if (
                self._numbers[name].has_percent_signs
                and not self._settings.data.percent
                and (over := numbers[name] > 1).any()
            ):
                raise InputError(
                    f"{places.full(int(over.argmax()))}: {quoted(name)} is over 100%, or lacks the % sign that other "
                    f"cells have. Correct it, or add {setting('percent', True)} if all the scores are percentages."
                )

    def _periods(self, days: NDArray[Any]) -> Coded:
        first, last = int(days.min()), int(days.max())
        self.days += [day_of(first), day_of(last)]
        periods = check_periods(min(self.days), max(self.days), self._settings.every)
        starts = [day_number(period.start) for period in periods]
        codes = np.searchsorted(starts, np.arange(first, last + 1), side="right") - 1
        return Coded(codes.astype(np.uint16).take(days - first), [period.label for period in periods])
