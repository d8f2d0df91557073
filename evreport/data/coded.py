"""A column with few distinct values, such as labels or segments: each is looked at once, not once a row."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evreport.metrics.tally import Flags


@dataclass(frozen=True, eq=False)
class Coded:
    """Row i holds `values[codes[i]]`. A value need not occur."""

    codes: NDArray[Any]
    values: Sequence[Any]

    @classmethod
    def of(cls, cells: Iterable[Any]) -> "Coded":
        positions: dict[Any, int] = defaultdict(count().__next__)
        return cls(np.fromiter(map(positions.__getitem__, cells), np.int32), list(positions))

    @classmethod
    def joined(cls, parts: Sequence["Coded"]) -> "Coded":
        values = list(dict.fromkeys(value for part in parts for value in part.values))
        positions = {value: position for position, value in enumerate(values)}
        codes = [np.array([positions[value] for value in part.values], np.uint16)[part.codes] for part in parts]
        return cls(np.concatenate(codes), values)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Coded":
        return Coded(self.codes[rows], self.values)

    def counts(self) -> list[int]:
        if len(self.values) <= 4:
            return [int(np.count_nonzero(self.codes == code)) for code in range(len(self.values))]
        return list(np.bincount(self.codes, minlength=len(self.values)).tolist())

    def where(self, chosen: Sequence[bool]) -> Flags:
        """The rows that hold a chosen value."""
        if sum(chosen) == 1:
            return np.asarray(self.codes == chosen.index(True))
        return np.array(chosen, bool)[self.codes] if any(chosen) else np.zeros(len(self), bool)
