"""The champion paired with each challenger, row by row."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from evreport.data.accumulator import Accumulator
from evreport.data.arrow import to_numpy
from evreport.data.checking.rows import Rows
from evreport.data.grid import snapped
from evreport.metrics.pairing import Pairing, overlap_sums, pair_with_champion
from evreport.settings import Settings

if TYPE_CHECKING:
    from evreport.data.engines.totals import EngineRows


class Pairings(Accumulator):
    needs_tallies = True
    pairings: Sequence[Pairing] = ()

    @classmethod
    def applies(cls, settings: Settings) -> bool:
        return len(settings.data.score) > 1

    @property
    def _thresholds(self) -> list[float]:
        return [model.scale.sign * model.threshold for model in self.evidence.models]

    def add(self, rows: Rows) -> None:
        if not len(rows.is_positive):
            return
        tallies = self.evidence.tallies
        scores = [snapped(each, tally) for each, tally in zip(rows.scores, tallies, strict=True)]
        piece = pair_with_champion(scores, rows.is_positive, rows.terms, tallies, self._thresholds)
        self.pairings = [old + new for old, new in zip(self.pairings, piece, strict=False)] or piece

    def control_totals(self) -> list[float]:
        sums = (total for each in self.pairings for total in (*each.overlap["weight"].flat, *each.deviations))
        return [float(np.nan_to_num(total)) for total in sums]

    def aggregate(self, rows: "EngineRows") -> None:
        self.pairings = [self._aggregate_one(rows, model) for model in range(1, len(self.evidence.models))]

    def _aggregate_one(self, rows: "EngineRows", model: int) -> Pairing:
        """By both scores while their pairs fit the budget; else by who flags a row, which leaves out DeLong's test."""
        both = {"champion": 0, "challenger": model}
        if rows.fits(keys := {key: rows.scores[each] for key, each in both.items()}):
            sums = rows.sums(keys)
            scores = [rows.as_tallied(each, sums.columns[key]) for key, each in both.items()]
            tallies = [self.evidence.tallies[each] for each in both.values()]
            thresholds = [self._thresholds[each] for each in both.values()]
            return pair_with_champion(scores, sums.is_positive, sums.terms, tallies, thresholds)[0]
        sums = rows.sums({key: rows.reaches(each, self._thresholds[each]) for key, each in both.items()})
        champion, challenger = (to_numpy(sums.columns[key]).astype(bool) for key in both)
        return Pairing(overlap_sums(champion, challenger, sums.is_positive, sums.terms), np.full(2, np.nan))
