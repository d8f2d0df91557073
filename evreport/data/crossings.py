"""Each segment within each period, coarsely, which tells whether a fault in both is one fault."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from evreport.data.accumulator import Accumulator
from evreport.data.arrow import to_numpy
from evreport.data.checking.rows import Rows
from evreport.data.coded import Coded
from evreport.metrics.counting import count
from evreport.metrics.tally import Flags, Floats, Tally
from evreport.settings import Settings

if TYPE_CHECKING:
    from evreport.data.engines.totals import EngineRows

BINS = 32
MOST_CELLS = 5000


class Crossings(Accumulator):
    """For each cell: the weight, its square and the sum of the champion's scores, by bin of score and by class."""

    needs_tallies = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._cells: dict[tuple[str, str, str], Floats] = defaultdict(lambda: np.zeros((3, BINS, 2)))

    @classmethod
    def applies(cls, settings: Settings) -> bool:
        return bool(settings.data.by and settings.data.date)

    @cached_property
    def columns(self) -> list[str]:
        """Those with few enough cells; none where there is one period only."""
        names, periods = [each.column for each in self.evidence.segments], len(self.evidence.periods)
        return [name for name in dict.fromkeys(names) if periods > 1 and names.count(name) * periods <= MOST_CELLS]

    @cached_property
    def _edges(self) -> Floats:
        tally = self.evidence.tallies[0]
        return tally.thresholds[tally.quantile_entries(BINS)[-2:0:-1]]

    def add(self, rows: Rows) -> None:
        if self.columns and rows.periods is not None:
            scores, weights = rows.scores[0], rows.terms.get("weight")
            sums = [weights, rows.terms.get("square", weights), scores if weights is None else scores * weights]
            bins = np.zeros(len(scores), np.uint8)
            # Comparing with each edge in turn is several times faster than a binary search for each row.
            for edge in self._edges:
                bins += scores >= edge
            for column in self.columns:
                self._add(column, rows.segments[column], rows.periods, bins, rows.is_positive, sums)

    def aggregate(self, rows: "EngineRows") -> None:
        for column in self.columns:
            keys = {"segment": rows.segment(column), "period": rows.period, "bin": rows.bin_among(self._edges)}
            found = rows.sums(keys, summed_score=True)
            segments, periods = rows.segments_of(found.columns["segment"]), rows.periods_of(found.columns["period"])
            sums = [found.terms["weight"], found.terms.get("square", found.terms["weight"]), found.terms["score"]]
            self._add(column, segments, periods, to_numpy(found.columns["bin"]), found.is_positive, sums)

    def _add(
        self, column: str, segments: Coded, periods: Coded, bins: NDArray[Any], is_positive: Flags, sums: list[Any]
    ) -> None:
        shape = (len(segments.values), len(periods.values), BINS, 2)
        cells = ((segments.codes.astype(np.intp) * shape[1] + periods.codes) * BINS + bins) * 2 + is_positive
        weights = np.bincount(cells, sums[0], np.prod(shape))
        squares = weights if sums[1] is sums[0] else np.bincount(cells, sums[1], len(weights))
        totals = np.reshape([weights, squares, np.bincount(cells, sums[2], len(weights))], (3, *shape))
        for segment, period in np.argwhere(totals[0].any(axis=(2, 3))):
            self._cells[column, segments.values[segment], periods.values[period]] += totals[:, segment, period]

    def shares(self, column: str, period: str) -> dict[str, float]:
        """Each segment's share of the period; empty where the period has no evaluated rows."""
        weights = self._weights.get((column, period), {})
        total = sum(weights.values())
        return {segment: weight / total for segment, weight in weights.items()}

    @cached_property
    def _weights(self) -> dict[tuple[str, str], dict[str, float]]:
        weights = defaultdict[tuple[str, str], dict[str, float]](dict)
        for (column, segment, period), cell in self._cells.items():
            weights[column, period][segment] = float(cell[0].sum())
        return weights

    def tally(self, column: str, segments: Collection[str], periods: Collection[str]) -> Tally | None:
        """Of these segments in these periods, with each bin's rows at their mean score. None where there are none."""
        cells = [own for s in segments for p in periods if (own := self._cells.get((column, s, p))) is not None]
        if not cells:
            return None
        weights, squares, scores = np.sum(cells, axis=0)
        means = scores.sum(axis=1) / np.maximum(weights.sum(axis=1), 1e-300)
        return count(
            means.repeat(2), np.resize([False, True], 2 * BINS), {"weight": weights.ravel(), "square": squares.ravel()}
        )
