"""Counting the rows that are left out. Each goes under the first reason that applies, so the counts add up."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evreport.data.evidence import NOT_FINAL, NOT_MATURED, OUTSIDE_PERIOD, LeftOut, RowCounts
from evreport.data.labels import Classes
from evreport.data.sources.batch import Place
from evreport.data.wording import counted
from evreport.errors import InputError
from evreport.metrics.tally import Flags
from evreport.naming import setting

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
    *NOT_FINAL,
    NO_OUTCOME,
    MISSING_OUTCOME,
    OTHER_OUTCOME,
    MISSING_WEIGHT,
    MISSING_AMOUNT,
)
UNSCORED = (OUTSIDE_PERIOD, MISSING_DATE, MISSING_SCORE, MISSING_WEIGHT)
"""A row that is left out for any other reason still shows how the scores are spread."""
PLACES_KEPT = 5


def not_final(faults: Mapping[str, Flags]) -> Flags | None:
    """The rows whose outcome, whatever it reads, is not one yet."""
    found = [faults[reason] for reason in NOT_FINAL if reason in faults]
    return np.logical_or.reduce(found) if found else None


def only_scored(faults: Mapping[str, Flags], kept: Flags) -> Flags:
    return np.asarray(~np.logical_or.reduce([kept, *(faults[reason] for reason in UNSCORED if reason in faults)]))


class RowCounter:
    def __init__(self) -> None:
        self.evaluated = self.positives = self.open_positives = 0
        self._left_out: dict[str, LeftOut] = {}

    def exclude(
        self, faults: Mapping[str, Flags], classes: Classes, place: Place | None, sizes: NDArray[Any] | None = None
    ) -> Flags:
        """The rows with no fault. `sizes` are the rows behind each entry, where an engine has counted them."""

        def rows(among: Flags) -> int:
            return int(np.count_nonzero(among) if sizes is None else sizes[among].sum())

        kept = np.ones(len(faults[MISSING_SCORE]), bool)
        for reason in REASONS:
            if reason not in faults or not faults[reason].any() or not (hit := faults[reason] & kept).any():
                continue
            kept &= ~hit
            before = self._left_out.get(reason, LeftOut(0))
            first = np.flatnonzero(hit)[: PLACES_KEPT - len(before.places)].tolist()
            known = hit & ~(classes.missing | classes.other)
            self._left_out[reason] = LeftOut(
                before.rows + rows(hit),
                (*before.places, *map(place, first)) if place else (),
                before.positives + rows(known & classes.positive),
                before.negatives + rows(known & ~classes.positive),
            )
        self.evaluated += rows(kept)
        self.positives += rows(kept & classes.positive)
        return kept

    def counts(self, source: str, notes: tuple[str, ...] = ()) -> RowCounts:
        """Refuses where no row is left."""
        left_out = {reason: self._left_out[reason] for reason in REASONS if reason in self._left_out}
        row_counts = RowCounts(self.evaluated, left_out, notes, self.positives, self.open_positives)
        if not row_counts.read:
            raise InputError(f"{source} has no rows. It needs one for each case.")
        if not self.evaluated:
            reasons = ", ".join(f"{each.rows:,} {reason}" for reason, each in left_out.items())
            way_out = "Check the period." if OUTSIDE_PERIOD in left_out else "Check that the right columns are named."
            way_out = f"Wait, or check {setting('outcome_days')}." if NOT_MATURED in left_out else way_out
            raise InputError(
                f"{source} has no row left to evaluate: {counted(row_counts.read, 'row')} read, "
                f"and all left out ({reasons}). {way_out}"
            )
        return row_counts
