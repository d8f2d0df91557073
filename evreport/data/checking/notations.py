"""A column is read in every way that it might be written, and a way is dropped at the first cell that it cannot read.

So a decimal mark or a date order is decided for the whole column, and two ways that last and disagree are an error.
"""

from collections.abc import Callable, Iterable
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evreport.data.arrow import encode
from evreport.data.sources.batch import Place
from evreport.errors import InputError

_PROBE_ROWS = 64


class Unreadable(Exception):
    def __init__(self, row: int) -> None:
        self.row = row


class SourceCell(NamedTuple):
    place: str
    text: str


def read_distinct(texts: pa.Array, read: Callable[[str], Any], missing: Any, kind: type) -> NDArray[Any]:
    """Read each distinct text once. `read` raises ValueError for one that it cannot."""
    codes, distinct = encode(texts)
    values = []
    for code, text in enumerate(distinct.to_pylist()):
        try:
            values.append(read(text))
        except (ValueError, OverflowError):
            raise Unreadable(int((codes == code).argmax())) from None
    return np.take(np.array([*values, missing], kind), codes)


class Notations:
    def __init__(self, ways: Iterable[str]) -> None:
        self.parts: dict[str, list[NDArray[Any]]] = {way: [] for way in ways}
        self.ruled_out_by: SourceCell | None = None
        """The latest cell that a way could not read."""
        self._doubts: dict[tuple[str, str], SourceCell] = {}

    def add(self, values: NDArray[Any]) -> None:
        """Values that need no reading."""
        for parts in self.parts.values():
            parts.append(values)

    def read(
        self,
        texts: pa.Array,
        place: Place,
        read: Callable[[pa.Array, str], NDArray[Any]],
        refusal: Callable[[SourceCell], InputError],
    ) -> None:
        failures = []
        for way in list(self.parts):
            try:
                # A wrong way mostly fails on the first cells, so a whole batch is not spent on it.
                read(texts[:_PROBE_ROWS], way)
                self.parts[way].append(read(texts, way))
            except Unreadable as failure:
                del self.parts[way]
                failures.append(failure.row)

        def cell(row: int) -> SourceCell:
            return SourceCell(place(row), texts[row].as_py())

        failures.sort()
        last = failures.pop() if not self.parts else None
        if failures:
            self.ruled_out_by = cell(failures[-1])
        if last is not None:
            raise refusal(cell(last))
        for pair in combinations(self.parts, 2):
            one, other = (self.parts[way][-1] for way in pair)
            if pair not in self._doubts and one is not other and (differs := (one != other) & (one == one)).any():
                self._doubts[pair] = cell(int(differs.argmax()))

    @property
    def doubt(self) -> SourceCell | None:
        """A cell on which two of the remaining ways disagree."""
        return next((cell for pair, cell in self._doubts.items() if set(pair) <= set(self.parts)), None)

    def settle(self, way: str) -> None:
        self.parts = {way: self.parts[way]}

    def take(self) -> NDArray[Any]:
        """The values since the last call. There must be no doubt."""
        parts = next(iter(self.parts.values()))
        self.parts = {way: [] for way in self.parts}
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
