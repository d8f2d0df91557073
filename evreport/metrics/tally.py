"""The tally: running totals of positives and negatives, from the highest score down."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

# Temporaries of this length stay in the processor's cache, and memory stays flat however long the tally is.
BLOCK = 1 << 15


def dot(first: NDArray[Any], second: NDArray[Any]) -> float:
    """Not `@`: BLAS would start threads, which on a busy machine take many times longer than the sum."""
    return float(np.einsum("i,i", first, second))


class ByClass(NamedTuple):
    positives: NDArray[Any]
    negatives: NDArray[Any]


@dataclass(frozen=True, eq=False)
class Tally:
    """Entry i describes flagging `score >= thresholds[i]`. Entry 0 has threshold infinity and flags nobody.

    `tp` and `fp` may be 32-bit integers: do arithmetic on `take()` or `blocks()`, which give doubles.
    """

    thresholds: Floats
    tp: NDArray[Any]
    fp: NDArray[Any]
    rows: int
    sums: Mapping[str, ByClass] = field(default_factory=dict)
    """Running totals of the other terms of `terms.row_terms`."""
    dtype: type[np.floating[Any]] = np.float64
    """The type that the scores were stored in."""
    tops: Floats | None = None
    """Where scores were grouped on a grid: the highest score of each entry, whose threshold is its lowest."""

    def __len__(self) -> int:
        return len(self.thresholds)

    @property
    def positives(self) -> float:
        return cast(float, self.tp[-1].item())

    @property
    def negatives(self) -> float:
        return cast(float, self.fp[-1].item())

    @property
    def total(self) -> float:
        return self.positives + self.negatives

    @property
    def scores(self) -> Floats:
        return self.thresholds[1:]

    @property
    def highest(self) -> float:
        return float((self.thresholds if self.tops is None else self.tops)[1])

    @property
    def lowest(self) -> float:
        return float(self.thresholds[-1])

    @property
    def counts(self) -> ByClass:
        """The positives and negatives at each of `scores`."""
        return ByClass(np.diff(self.tp), np.diff(self.fp))

    @property
    def squares(self) -> ByClass:
        """Running totals of what each row adds to a variance: 1, its count, or its sampling weight squared."""
        return self.sums.get("square", ByClass(self.tp, self.fp))

    @property
    def effective(self) -> tuple[float, float]:
        """How many unweighted positives and negatives would carry as much information (Kish)."""
        of_positives, of_negatives = (float(squares[-1]) for squares in self.squares)
        return (
            self.positives**2 / of_positives if of_positives else 0.0,
            self.negatives**2 / of_negatives if of_negatives else 0.0,
        )

    def rounded(self, values: ArrayLike) -> Floats:
        """Thresholds at the scores' own precision, so that a float32 score of 0.7 reaches a threshold of 0.7."""
        with np.errstate(over="ignore"):
            return np.asarray(values, dtype=self.dtype).astype(np.float64)

    def index_at(self, thresholds: ArrayLike) -> Indices:
        """The entries that flag `score >= threshold`."""
        return len(self) - 1 - np.searchsorted(self.scores[::-1], self.rounded(thresholds), side="left")

    def index_above(self, edges: ArrayLike) -> Indices:
        """The entries that flag `score > edge`."""
        return len(self) - 1 - np.searchsorted(self.scores[::-1], self.rounded(edges), side="right")

    def take(self, entries: Any) -> "Tally":
        """The chosen entries, as doubles. Choosing the first, the last and some between gives a coarser tally."""

        def pick(totals: NDArray[Any]) -> Floats:
            return np.asarray(totals[entries].astype(np.float64, copy=False))

        sums = {name: ByClass(pick(both.positives), pick(both.negatives)) for name, both in self.sums.items()}
        return Tally(self.thresholds[entries], pick(self.tp), pick(self.fp), self.rows, sums, self.dtype)

    def blocks(self, first: int = 0, last: int | None = None) -> Iterator["Tally"]:
        """Stretches from entry `first` to entry `last`. Each starts at the entry where the one before ended."""
        last = len(self) - 1 if last is None else last
        for start in range(first, last, BLOCK):
            yield self.take(slice(start, min(start + BLOCK, last) + 1))

    def quantile_entries(self, cells: int) -> Indices:
        """The entries that cut the cases into `cells` parts as equal as ties allow, with the first and the last."""
        wanted = self.total * np.arange(1, cells + 1) / cells * (1 - 1e-12)
        if len(self) <= BLOCK:
            return np.unique([0, *np.searchsorted(self.tp + self.fp, wanted), len(self) - 1])
        # Bisection, to spare a pass over a long tally.
        low, high = np.zeros(cells, np.intp), np.full(cells, len(self) - 1)
        for _ in range(len(self).bit_length()):
            middle = (low + high) // 2
            reached = self.tp[middle] + self.fp[middle] >= wanted
            low, high = np.where(reached, low, middle), np.where(reached, middle, high)
        return np.unique([0, *high, len(self) - 1])

    def outline_entries(self, cells: int) -> Indices:
        """Entries between which lies at most 1/`cells` of either class, unless they are neighbours."""
        if len(self) <= 2 * cells:
            return np.arange(len(self))
        shares = np.arange(1, cells + 1) / cells

        def reaching(totals: NDArray[Any]) -> Indices:
            wanted = shares * totals[-1] * (1 - 1e-12)
            # Searching whole numbers for doubles would first copy them all.
            return np.asarray(
                np.searchsorted(totals, np.ceil(wanted).astype(totals.dtype) if totals.dtype.kind == "i" else wanted)
            )

        steps = np.concatenate([reaching(self.tp), reaching(self.fp)])
        return np.unique(np.concatenate([[0, 1, len(self) - 1], steps, np.maximum(steps - 1, 0)]))
