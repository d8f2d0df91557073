"""Guessing what a source's columns mean, for a person to check."""

import re
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import UTC
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evreport.data.arrow import to_coded
from evreport.data.checking.dates import NO_DAY, DateColumn, UnclearDateOrder
from evreport.data.checking.numbers import NumberColumn
from evreport.data.columns import Wanted
from evreport.data.labels import Labels, is_known_pair, label_key
from evreport.data.source import Source
from evreport.data.sources.batch import Request
from evreport.data.wording import MISSING, as_text, listed
from evreport.errors import InputError
from evreport.metrics.counting import count
from evreport.metrics.ranking import auc
from evreport.metrics.tally import Flags
from evreport.naming import setting
from evreport.settings.data import DataSettings

SAMPLE_ROWS = 100_000
MOST_SEGMENTS = 40
_MOST_CANDIDATES = 12
_SCORE_NAME = re.compile(r"(?i)score|prob|pred|risk|logit|propens|wahrsch|(^|[\W_])(p|pd|phat)([\W_]|$)")
_TRUTH_NAME = re.compile(r"(?i)truth|true|label|target|outcome|actual|observed|class|churn|default|fraud|bad|^y$")
_PREDICTED_NAME = re.compile(r"(?i)pred|scored|flag|decision")
_ID_NAME = re.compile(r"(?i)(^|[\W_])(id|key|index|nr|number)$|nummer$")


@dataclass(frozen=True)
class Proposal:
    rows: int
    """Those that were looked at."""
    score: str
    low: float
    high: float
    median: float
    is_reversed: bool
    other_scores: list[str]
    truth: str
    labels: list[str]
    """The positive one, the negative one, then any others."""
    other_truths: list[str]
    dates: list[str]
    unclear_dates: dict[str, list[str]]
    """With the formats that each may have."""
    segments: list[str]
    amounts: list[str]
    assumed_encoding: str | None
    accented: str | None
    """A column's name, an outcome or a proposed segment that shows whether the encoding is right."""


@dataclass
class _Columns:
    numbers: dict[str, NDArray[Any]] = field(default_factory=dict)
    labels: dict[str, list[str]] = field(default_factory=dict)
    dates: list[str] = field(default_factory=list)
    unclear_dates: dict[str, list[str]] = field(default_factory=dict)
    segments: list[str] = field(default_factory=list)


def propose(data: DataSettings) -> Proposal:
    source, sample = _sample(data)
    columns, rows = _Columns(), len(next(iter(sample.values())))
    for column, cells in sample.items():
        if not pa.types.is_nested(cells.type):
            _sort_column(column, cells, data, columns)
    scores = sorted(columns.numbers, key=lambda each: -_score_rank(each, columns.numbers[each]))
    truths = sorted(columns.labels, key=lambda each: -_truth_rank(each, columns.labels[each]))
    if not scores or not truths:
        lacking = "two outcomes" if scores else "numbers that could be scores"
        raise InputError(
            f"{source.name} shows no column of {lacking} in its first {rows:,} rows. Its columns are "
            f"{listed(sample, 40)}. Name them to `evreport report`, with {setting('score')} and {setting('truth')}."
        )
    scores, truths = scores[:_MOST_CANDIDATES], truths[:_MOST_CANDIDATES]
    classes = {truth: _classes(sample[truth], columns.labels[truth]) for truth in truths}
    aucs = {(score, truth): _auc(columns.numbers[score], *classes[truth]) for score in scores for truth in truths}

    def likelihood(pair: tuple[str, str]) -> float:
        score, truth = pair
        labels, strength = columns.labels[truth], abs(aucs[pair] - 0.5)
        # A column that the scores separate perfectly is more likely their own verdict than the truth.
        fit = -2 if strength == 0.5 else 2 * (strength > 0.05)
        agrees = aucs[pair] > 0.5 or not is_known_pair(*map(label_key, labels[:2]))
        return _score_rank(score, columns.numbers[score]) + _truth_rank(truth, labels) + fit + 1.5 * agrees

    score, truth = max(aucs, key=likelihood)
    labels, values, is_reversed = columns.labels[truth], columns.numbers[score], aucs[score, truth] < 0.5
    rivals = [
        other
        for other in scores
        if other != score
        and _score_rank(other, columns.numbers[other]) >= 2
        and (aucs[other, truth] < 0.5) == is_reversed
    ]
    if is_reversed and not is_known_pair(*map(label_key, labels[:2])) and _is_probability(values):
        labels, is_reversed = [labels[1], labels[0], *labels[2:]], False
    low, median, high = np.nanquantile(values, [0, 0.5, 1], method="nearest").tolist()
    segments = [each for each in columns.segments if each not in (truth, score) and not _PREDICTED_NAME.search(each)]
    names = [*sample, *labels, *(as_text(value) for each in segments[:2] for value in to_coded(sample[each]).values)]
    return Proposal(
        rows,
        score,
        low,
        high,
        median,
        is_reversed,
        rivals,
        truth,
        labels,
        other_truths=[other for other in truths if other != truth],
        dates=columns.dates,
        unclear_dates=columns.unclear_dates,
        segments=segments,
        amounts=[
            each
            for each in columns.numbers
            if each not in (score, *rivals, *columns.segments) and _could_be_amount(columns.numbers[each])
        ],
        assumed_encoding=source.assumed_encoding,
        accented=next((name for name in names if not name.isascii()), None),
    )


def _sample(data: DataSettings) -> tuple[Source, dict[str, pa.Array]]:
    with ExitStack() as cleanup:
        source = Source(data.source, Request(Wanted(), data.encoding, data.sheet, data.table, data.query), cleanup)
        batches = source.engine.batches(SAMPLE_ROWS) if source.engine else source.batches()
        if (batch := next(batches, None)) is None:
            raise InputError(f"{source.name} has no rows. It needs one for each case.")
        return source, {name: cells[:SAMPLE_ROWS] for name, cells in batch.columns.items()}


def _sort_column(name: str, cells: pa.Array, data: DataSettings, columns: _Columns) -> None:
    coded, sizes = to_coded(cells), Counter[str]()
    spellings = {}
    if len(coded.values) <= 4 * MOST_SEGMENTS:
        for value, rows in zip(coded.values, coded.counts(), strict=True):
            if rows and (key := label_key(value)) not in MISSING:
                sizes[key] += rows
                spellings[key] = as_text(value)
    common = [key for key, _ in sizes.most_common()]
    is_two = 2 <= len(common) <= 4 and sizes[common[0]] + sizes[common[1]] > 0.8 * sizes.total()
    if is_two and not any(re.fullmatch(r"0\.\d+", key) for key in common[:2]):
        # Of two labels that say nothing of themselves, the rarer is the likelier positive.
        pair = sorted(common[:2], key=lambda key: (key not in ("1", "yes", "y"), sizes[key]))
        columns.labels[name] = [spellings[key] for key in (*pair, *common[2:])]
    if len(coded.values) <= 4 * MOST_SEGMENTS and len(common) < 2:
        return
    with suppress(InputError):
        dates = DateColumn(name, data.date_format, UTC)
        dates.add(cells, str)
        try:
            if (dates.take() != NO_DAY).any() and not _ID_NAME.search(name):
                columns.dates.append(name)
        except UnclearDateOrder as doubt:
            columns.unclear_dates[name] = doubt.formats
        return
    is_whole = True
    with suppress(InputError):
        numbers = NumberColumn(name, data.decimal)
        numbers.add(cells, str, points=True)
        values = numbers.take()
        is_whole = not np.nansum(np.where(np.isinf(values), 0, values) % 1)
        if len(common) != 2 and not _ID_NAME.search(name) and np.isfinite(values).any():
            columns.numbers[name] = np.where(np.isinf(values), np.nan, values)
    if is_whole and 2 <= len(common) <= min(MOST_SEGMENTS, len(cells) // 5):
        columns.segments.append(name)


def _is_probability(values: NDArray[Any]) -> bool:
    return bool(np.nanmin(values) >= 0 and np.nanmax(values) <= 1)


def _could_be_amount(values: NDArray[Any]) -> bool:
    """Whole numbers that never repeat are more likely someone's id."""
    is_id = not np.nansum(values % 1) and len(np.unique(values)) == len(values)
    return not (is_id or _is_probability(values))


def _score_rank(name: str, values: NDArray[Any]) -> int:
    is_graded = len(np.unique(values[:1000])) > 3
    return 2 * bool(_SCORE_NAME.search(name)) + 2 * _is_probability(values) - 3 * (not is_graded)


def _truth_rank(name: str, labels: list[str]) -> float:
    is_known = is_known_pair(*map(label_key, labels[:2]))
    return (
        2 * bool(_TRUTH_NAME.search(name)) - 3 * bool(_PREDICTED_NAME.search(name)) + is_known - 0.5 * (len(labels) > 2)
    )


def _classes(cells: pa.Array, labels: list[str]) -> tuple[Flags, Flags]:
    """The positives, and the rows of either class."""
    classes = Labels("", labels[0], labels[1]).classify(to_coded(cells), None)
    return classes.positive, ~(classes.missing | classes.other)


def _auc(scores: NDArray[Any], is_positive: Flags, has_class: Flags) -> float:
    usable = has_class & ~np.isnan(scores)
    return float(np.nan_to_num(auc(count(scores[usable], is_positive[usable])), nan=0.5))
