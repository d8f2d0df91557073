"""Counting the rows that are left out. Each goes under the first reason that applies, so the counts add up."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evreport.data.evidence import OUTSIDE_PERIOD, LeftOut, RowCounts
from evreport.data.sources.batch import Place
from evreport.data.wording import counted
from evreport.errors import InputError
from evreport.metrics.tally import Flags

MISSING_DATE = "missing date"
MISSING_SCORE = "missing score"
NO_OUTCOME = "no matching outcome"
MISSING_OUTCOME = "missing outcome"
OTHER_OUTCOME = "other outcome"
MISSING_WEIGHT = "missing weight"
MISSING_AMOUNT = "missing amount"
REASONS = (
    OUTSIDE_PERIOD,
    MISSING_DATE,
    MISSING_SCORE,
    NO_OUTCOME,
    MISSING_OUTCOME,
    OTHER_OUTCOME,
    MISSING_WEIGHT,
    MISSING_AMOUNT,
)
PLACES_KEPT = 5


class RowCounter:
    def __init__(self) -> None:
        self.evaluated = 0
        self._left_out: dict[str, LeftOut] = {}

    def exclude(self, faults: Mapping[str, Flags], place: Place | None, sizes: NDArray[Any] | None = None) -> Flags:
        """The rows with no fault. `sizes` are the rows behind each entry, where an engine has counted them."""
        kept = np.ones(len(faults[MISSING_SCORE]), bool)
        for reason in REASONS:
            if reason not in faults or not faults[reason].any() or not (hit := faults[reason] & kept).any():
                continue
            kept &= ~hit
            before = self._left_out.get(reason, LeftOut(0))
            first = np.flatnonzero(hit)[: PLACES_KEPT - len(before.places)].tolist()
            rows = before.rows + int(np.count_nonzero(hit) if sizes is None else sizes[hit].sum())
            self._left_out[reason] = LeftOut(rows, (*before.places, *map(place, first)) if place else ())
        self.evaluated += int(np.count_nonzero(kept) if sizes is None else sizes[kept].sum())
        return kept

    def counts(self, source: str, notes: tuple[str, ...] = ()) -> RowCounts:
        """Refuses where no row is left."""
        left_out = {reason: self._left_out[reason] for reason in REASONS if reason in self._left_out}
        row_counts = RowCounts(self.evaluated, left_out, notes)
        if not row_counts.read:
            raise InputError(f"{source} has no rows. It needs one for each case.")
        if not self.evaluated:
            reasons = ", ".join(f"{each.rows:,} {reason}" for reason, each in left_out.items())
            way_out = "Check the period." if OUTSIDE_PERIOD in left_out else "Check that the right columns are named."
            raise InputError(
                f"{source} has no row left to evaluate: {counted(row_counts.read, 'row')} read, "
                f"and all left out ({reasons}). {way_out}"
            )
        return row_counts
