"""Outcomes that arrive later, in a second source, matched with rows by key."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evreport.data.arrow import encode, from_texts, to_numpy, without
from evreport.data.checking.categories import CategoryColumn, KeyColumn
from evreport.data.checking.places import Places
from evreport.data.coded import Coded
from evreport.data.sources.batch import Batch
from evreport.data.wording import counted, quoted
from evreport.errors import InputError
from evreport.metrics.tally import Flags
from evreport.naming import setting

_JOINT = "\x1f"


def joined(keys: Sequence[KeyColumn]) -> pa.Array:
    """One text for each row; null where any part of the key is missing."""
    parts = [key.take() for key in keys]
    return (
        parts[0]
        if len(parts) == 1
        else pc.binary_join_element_wise(*parts, from_texts([_JOINT]).cast(pa.large_string())[0])
    )


def _refuse_duplicates(keys: pa.Array, places: Places) -> None:
    codes, distinct = encode(keys)
    if len(distinct) < len(keys) - keys.null_count:
        code = (np.bincount(codes)[: len(distinct)] > 1).argmax()
        first, second = np.flatnonzero(codes == code)[:2].tolist()
        raise _duplicate(keys, second, places, places.short(first))


def _duplicate(keys: pa.Array, row: int, places: Places, before: str) -> InputError:
    key = quoted(keys[row].as_py().replace(_JOINT, ", "))
    return InputError(
        f"{places.full(row)}: the key {key} is also at {before}. Each key must name one row: "
        f"remove the duplicates, or name more columns to match on with {setting('key', ...)}."
    )


class Outcomes:
    def __init__(self, batches: Iterable[Batch], name: str, key: Sequence[str], truth: str) -> None:
        keys, labels, places = [KeyColumn(column) for column in key], CategoryColumn(truth), Places(name)
        for batch in batches:
            places.add(batch)
            labels.add(batch.columns[truth])
            for column in keys:
                column.add(batch.columns[column.name])
        if not places.rows:
            raise InputError(f"{name} has no rows. It needs one for each outcome.")
        self._name, self._keys, self._labels = name, joined(keys), labels.take()
        _refuse_duplicates(self._keys, places)
        self._used = np.zeros(places.rows, bool)
        self._known = self._used.copy()

    def match(self, keys: pa.Array, in_period: Flags, places: Places) -> tuple[Coded, Flags]:
        """Each row's outcome, and whether it has none. A key may come again outside the period."""
        _refuse_duplicates(without(keys, ~in_period), places)
        rows = to_numpy(pc.index_in(keys, value_set=self._keys, skip_nulls=True), -1)
        self._known[rows[rows >= 0]] = True
        matched = (rows >= 0) & in_period
        if (again := matched & self._used[rows]).any():
            raise _duplicate(keys, int(again.argmax()), places, "an earlier row")
        self._used[rows[matched]] = True
        codes = np.where(matched, self._labels.codes[rows], len(self._labels.values))
        return Coded(codes, [*self._labels.values, ""]), ~matched

    @property
    def notes(self) -> tuple[str, ...]:
        spare = int(np.count_nonzero(~self._known))
        return (f"{counted(spare, 'outcome')} in {self._name} matched no scored row.",) if spare else ()
