"""Who each row is about: the column that says so, and the rows of a sample of its values."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from evreport.data.accumulator import Accumulator
from evreport.data.checking.identifiers import Hashes
from evreport.data.checking.rows import Rows, concatenated
from evreport.data.wording import quoted
from evreport.errors import InputError
from evreport.metrics.clusters import LEAST_CUSTOMERS
from evreport.naming import setting
from evreport.settings import Settings

if TYPE_CHECKING:
    from evreport.data.engines.totals import EngineRows

ENOUGH_ROWS, ENOUGH_OF_A_CLASS, MOST_ROWS = 200_000, 15_000, 2_000_000
"""A sample needs both of the first two to tell how alike a customer's rows are, within a few per cent."""
LEAST_GUESSED_VALUES, LARGEST_GUESSED_SHARE = 200, 0.01
"""Within these, a wrong guess leaves the variances about as they were."""
_HALF = np.uint64(1 << 63)


def _sampled_share(rows: float, positives: float) -> float:
    wanted = max(ENOUGH_ROWS / max(rows, 1), ENOUGH_OF_A_CLASS / max(min(positives, rows - positives), 1))
    return min(1.0, wanted, MOST_ROWS / max(rows, 1))


@dataclass(frozen=True)
class Sizes:
    """How the rows fall to a column's values. Blanks count only among the `rows`."""

    rows: int = 0
    values: float = 0
    largest: int = 0
    mean: float = 1

    def has_placeholder(self) -> bool:
        share = self.largest / max(self.rows, 1)
        return self.largest >= 20 and (share > 0.2 or (share > 0.05 and self.largest > 20 * self.mean))


@dataclass(frozen=True, eq=False)
class Sample:
    """Every row of some values of the column, with the rows of one value together."""

    column: str
    rows: Rows
    customers: Hashes
    share: float


class Customers(Accumulator):
    sample: Sample | None = None
    """None where no column repeats, or none can be trusted."""
    note: str = ""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._samples: dict[str, Sample] = {}
        self._largest: dict[str, int] = {}
        self._rows = self._positives = 0

    @classmethod
    def applies(cls, settings: Settings) -> bool:
        return settings.data.id is not False

    def add(self, rows: Rows) -> None:
        if not rows.ids:
            return
        self._rows += len(rows.is_positive)
        self._positives += int(np.count_nonzero(rows.is_positive))
        for column, hashes in rows.ids.items():
            # A placeholder that the sample misses would still make the rows dependent, so each piece is counted whole.
            largest = _run_lengths(np.sort(hashes)).max(initial=0)
            self._largest[column] = self._largest.get(column, 0) + int(largest)
            if largest > 1 or not rows.is_whole:
                self._keep(column, rows, hashes)

    def _keep(self, column: str, rows: Rows, hashes: Hashes) -> None:
        before = self._samples.get(column)
        share = min(_sampled_share(self._rows, self._positives), before.share if before else 1)
        pieces = [(before.rows, before.customers)] if before else []
        pieces.append((replace(rows, ids={}, unlabelled=None), hashes))
        chosen = [_chosen(each, share) for _, each in pieces]
        kept = concatenated([each[among] for (each, _), among in zip(pieces, chosen, strict=True)])
        customers = np.concatenate([each[among] for (_, each), among in zip(pieces, chosen, strict=True)])
        self._samples[column] = Sample(column, kept, customers, share)

    def finish(self) -> None:
        for column, sample in self._samples.items():
            order = np.argsort(sample.customers)
            lengths = _run_lengths(sample.customers[order])
            sizes = Sizes(self._rows, len(lengths) / sample.share, self._largest[column], _typical(lengths))
            if self._accepts(column, sizes) and lengths.max(initial=0) > 1:
                self.sample = replace(sample, rows=sample.rows[order], customers=sample.customers[order])
                self.note = ""
                break
        self._samples = {}

    def aggregate(self, rows: "EngineRows") -> None:
        share = _sampled_share(rows.count, rows.positives)
        for column in rows.id_columns:
            values, largest, typical = rows.id_sizes(column)
            if largest > 1 and self._accepts(column, Sizes(rows.count, values, largest, typical)):
                stride = max(round(1 / share), 1)
                self.sample = Sample(column, *rows.of_every_nth_id(column, stride), 1 / stride)
                self.note = ""
                break

    def _accepts(self, column: str, sizes: Sizes) -> bool:
        holds = f"One value of {quoted(column)} is on {sizes.largest / max(sizes.rows, 1):.0%} of the rows"
        if column == self.settings.data.id:
            if sizes.has_placeholder():
                raise InputError(
                    f"{holds} ({sizes.largest:,} of {sizes.rows:,}), so it is a placeholder, or the column does not "
                    f"say who a row is about. Leave those cells empty, or name another with {setting('id', ...)}."
                )
            return True
        if sizes.values >= LEAST_GUESSED_VALUES and sizes.has_placeholder():
            self.note = f"{holds}, so that column was not used to tell who a row is about."
        is_safe = sizes.values >= LEAST_GUESSED_VALUES and sizes.largest <= LARGEST_GUESSED_SHARE * sizes.rows
        if not (is_safe or self.note) and sizes.values >= LEAST_CUSTOMERS and sizes.largest > 1:
            self.note = (
                f"Values of {quoted(column)} repeat, but too few or too unevenly to guess that it says who a row is "
                "about. If it does, name it with the setting id: intervals and tests here do not allow for it."
            )
        return is_safe


def _chosen(hashes: Hashes, share: float) -> np.ndarray:
    """By hash, so that a value's rows are kept together from piece to piece. Blanks are chosen by their position."""
    if share >= 1:
        return np.arange(len(hashes))
    is_blank = hashes == 0
    is_chosen = (hashes >> np.uint64(1) < np.uint64(share * _HALF)) & ~is_blank
    is_chosen[np.flatnonzero(is_blank)[:: round(1 / share)]] = True
    return np.flatnonzero(is_chosen)


def _run_lengths(ordered: Hashes) -> np.ndarray:
    """How many rows each value has, without the blanks."""
    named = ordered[np.searchsorted(ordered, np.uint64(1)) :]
    changes = named[1:] != named[:-1]
    if changes.all():
        return np.ones(len(named), np.int8)
    return np.diff(np.flatnonzero(changes), prepend=-1, append=len(named) - 1)


def _typical(lengths: np.ndarray) -> float:
    """The mean number of rows of a value, but for the commonest."""
    return float(lengths.sum() - lengths.max(initial=0)) / max(len(lengths) - 1, 1)
