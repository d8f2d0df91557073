"""Batches into pieces of checked rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evreport.data.checking import exclusions
from evreport.data.checking.categories import MOST_GROUPS, CategoryColumn, KeyColumn
from evreport.data.checking.dates import NO_DAY, DateColumn, day_number, day_of, time_zone
from evreport.data.checking.identifiers import Hashes, IdColumn
from evreport.data.checking.numbers import NumberColumn, from_percent
from evreport.data.checking.outcomes import Outcomes, joined
from evreport.data.checking.places import Places
from evreport.data.checking.rules import number_rules, row_faults, scores_only, terms_of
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
    is_whole: bool = False
    """Whether the source has no other piece."""
    ids: Mapping[str, Hashes] = field(default_factory=dict)
    unlabelled: "Rows | None" = None
    """The rows that have only the champion's score. There, `is_positive` marks an outcome that is missing."""

    def __getitem__(self, among: Any) -> "Rows":
        return Rows(
            tuple(scores[among] for scores in self.scores),
            self.is_positive[among],
            {name: values[among] for name, values in self.terms.items()},
            {name: values[among] for name, values in self.segments.items()},
            None if self.periods is None else self.periods[among],
        )


def concatenated(pieces: Sequence[Rows]) -> Rows:
    first, dated = pieces[0], [rows.periods for rows in pieces if rows.periods is not None]
    return Rows(
        tuple(np.concatenate(scores) for scores in zip(*(rows.scores for rows in pieces), strict=True)),
        np.concatenate([rows.is_positive for rows in pieces]),
        {name: np.concatenate([rows.terms[name] for rows in pieces]) for name in first.terms},
        {name: Coded.joined([rows.segments[name] for rows in pieces]) for name in first.segments},
        Coded.joined(dated) if dated else None,
    )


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
        self.evaluated_days: list[date] = []
        """The first and last day of each piece."""
        self.days: set[date] = set()
        self.ids: dict[str, IdColumn] = {}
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
                rule.column, data.decimal, rule.column in self.models and data.scale_of(rule.column).is_percent
            )
        names = [*data.by, *([] if self._outcomes else [data.truth or ""])]
        self._categories = {name: CategoryColumn(name) for name in names if name in batch.columns}
        self.ids = {name: IdColumn(name) for name in data.id_columns(batch.columns)}

    def _add(self, batch: Batch) -> None:
        place = self._places.add(batch)
        for name, numbers in self._numbers.items():
            numbers.add(batch.columns[name], place, batch.points)
        for name, categories in self._categories.items():
            categories.add(batch.columns[name])
        for name, ids in self.ids.items():
            # A later file may lack a column that was only guessed.
            ids.add(batch.columns.get(name, pa.nulls(len(batch))))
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

        champion = numbers[self.models[0]], numbers[self.models[0]].dtype.type
        faults = row_faults(self._settings, numbers, is_missing, lambda day: np.less(days, day_number(day)), champion)
        in_period = ~faults[OUTSIDE_PERIOD] if OUTSIDE_PERIOD in faults else np.ones(places.rows, bool)
        if self._outcomes:
            truth, faults[exclusions.NO_OUTCOME] = self._outcomes.match(joined(self._keys), in_period, places)
        else:
            truth = categories[data.truth or ""]
        is_final = in_period
        if (is_open := exclusions.not_final(faults)) is not None:
            self.row_counter.open_positives += self.labels.positives_among(truth, truth[in_period & is_open].counts())
            is_final = in_period & ~is_open
        if not is_final.all():
            truth = Coded(np.where(is_final, truth.codes, np.uint16(len(truth.values))), [*truth.values, ""])
        classes = self.labels.classify(truth, places.full)
        faults |= {exclusions.MISSING_OUTCOME: classes.missing, exclusions.OTHER_OUTCOME: classes.other}
        self._refuse_bad_numbers(numbers, in_period, places)
        chosen = self.row_counter.exclude(faults, classes, places.short)
        periods = self._periods(days, in_period & ~faults[exclusions.MISSING_DATE], chosen) if self._dates else None

        def rows_among(among: Any, settings: Settings, is_positive: Flags) -> Rows:
            amounts = {
                name: numbers[name][among].astype(np.float64, copy=False)
                for name in (data.weight, *settings.decision.amount_columns)
                if name
            }
            return Rows(
                scores=tuple(
                    self._tallied(name, numbers[name][among]) for name in settings.data.score if name in numbers
                ),
                is_positive=is_positive[among],
                terms=terms_of(settings, amounts, partial(np.where, is_positive[among])),
                segments={name: categories[name][among] for name in data.by if name in categories},
                periods=periods and periods[among],
                is_whole=is_whole,
            )

        kept, unlabelled = slice(None) if chosen.all() else chosen, None
        if kept is chosen and len(scored := np.flatnonzero(exclusions.only_scored(faults, chosen))):
            unlabelled = rows_among(scored, scores_only(self._settings), classes.missing & is_final)
        ids = {name: column.take()[kept] for name, column in self.ids.items()}
        return replace(rows_among(kept, self._settings, classes.positive), ids=ids, unlabelled=unlabelled)

    def _tallied(self, name: str, scores: NDArray[Any]) -> NDArray[Any]:
        scale = self._settings.data.scale_of(name)
        scores = from_percent(scores) if scale.is_percent else scores
        return -scores if scale.is_low else scores

    def _refuse_bad_numbers(self, numbers: Mapping[str, NDArray[Any]], in_period: Flags, places: Places) -> None:
        for rule in number_rules(self._settings, numbers):
            values = numbers[rule.column]
            ends = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
            if rule.is_broken_by(ends).any() and (wrong := rule.is_broken_by(values) & in_period).any():
                raise rule.refusal(places.full(int(wrong.argmax())), f"{values[wrong.argmax()]:g}")
        for name in self.models:
            if (
                self._numbers[name].has_percent_signs
                and not self._settings.data.scale_of(name).is_percent
                and (over := numbers[name] > 1).any()
            ):
                raise InputError(
                    f"{places.full(int(over.argmax()))}: {quoted(name)} is over 100%, or lacks the % sign that other "
                    f"cells have. Correct it, or add {setting('percent', True)} if all the scores are percentages."
                )

    def _periods(self, days: NDArray[Any], is_dated: Flags, is_evaluated: Flags) -> Coded | None:
        """Each row's period, if it has a date within those under review."""
        if not is_dated.any():
            return None
        own = days if is_dated.all() else days[is_dated]
        first, last = int(own.min()), int(own.max())
        has_rows = np.zeros(last - first + 1, bool)
        has_rows[own - first] = True
        self.days.update(map(day_of, (np.flatnonzero(has_rows) + first).tolist()))
        if is_evaluated.any():
            evaluated = days if is_evaluated.all() else days[is_evaluated]
            self.evaluated_days += [day_of(evaluated.min()), day_of(evaluated.max())]
        periods = check_periods(min(self.days), max(self.days), self._settings.every)
        starts = [day_number(period.start) for period in periods]
        codes = np.searchsorted(starts, np.arange(first, last + 1), side="right") - 1
        return Coded(codes.astype(np.uint16).take(days.clip(first, last) - first), [period.label for period in periods])
