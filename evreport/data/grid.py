"""The grid on which scores are grouped once there are too many to keep each.

Cells are even in log|s| and in log|1 − s|, so they are finest near 0 and 1, where scores crowd. The step is a power of
two, so a coarser grid's cells are unions of a finer one's. No cell spans today's threshold or the edge of a bin.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evreport.metrics.bins import bin_edges
from evreport.metrics.counting import add
from evreport.metrics.tally import ByClass, Floats, Indices, Tally

COARSEST = 64.0
FINEST = 2.0**-40


def cell_keys(
    scores: Any, step: float, log: Callable[[Any], Any], size: Callable[[Any], Any], floor: Callable[[Any], Any]
) -> list[Any]:
    """What the scores of one cell have in common. `scores` may be an array or an engine's expression."""
    # Adding a tiny number keeps the logarithm of 0 finite.
    return [scores > 0, *(floor(log(size(part) + 1e-300) * (1 / step)) for part in (scores, 1 - scores))]


def fitting_step(cells_at: Callable[[float], int], budget: int) -> float:
    """A fine step that gives at most `budget` cells. Halving the step at most doubles the cuts within any stretch."""
    step = 1.0
    while True:
        halvings = max(math.floor(math.log2(budget / (2 * cells_at(step)))), 0)
        step = max(step / 2**halvings, FINEST)
        # Each count is a pass over the scores, and another would gain little.
        if halvings < 3 or step == FINEST:
            return step


@dataclass(frozen=True)
class Cuts:
    """Where the counts must stay exact, on the scale of the tally."""

    threshold: float
    resolution: float

    def entries(self, tally: Tally, step: float) -> Indices:
        """The entries at which a cell ends, with the first."""
        ends = np.zeros(len(tally), bool)
        for start in range(1, len(tally), 1 << 16):
            for key in cell_keys(tally.thresholds[start : start + (1 << 16) + 1], step, np.log, np.abs, np.floor):
                ends[start : start + len(key) - 1] |= key[1:] != key[:-1]
        ends[tally.index_above(bin_edges(self.resolution))] = True
        ends[[0, int(tally.index_at(self.threshold)), -1]] = True
        return np.flatnonzero(ends)

    def grouped(self, tally: Tally, step: float) -> Tally:
        ends = self.entries(tally, step)
        tops = tally.thresholds if tally.tops is None else tally.tops
        return replace(
            tally,
            thresholds=tally.thresholds[ends],
            tp=tally.tp[ends],
            fp=tally.fp[ends],
            sums={name: ByClass(both.positives[ends], both.negatives[ends]) for name, both in tally.sums.items()},
            tops=np.maximum.reduceat(tops, np.append(0, ends[:-1] + 1)),
        )


def with_tops(tally: Tally, lows: Floats, highs: Floats) -> Tally:
    """A tally of the lowest scores of some stretches, told how high each stretch reaches."""
    tops = tally.thresholds.copy()
    np.maximum.at(tops, tally.index_at(lows), highs)
    return replace(tally, tops=tops)


def add_on_grid(tallies: Sequence[Tally], cuts: Cuts, step: float) -> Tally:
    parts = [cuts.grouped(tally, step) for tally in tallies]
    if len(parts) == 1:
        return parts[0]
    lows = np.concatenate([part.scores for part in parts])
    highs = np.concatenate([part.tops[1:] for part in parts if part.tops is not None])
    return cuts.grouped(with_tops(add(parts), lows, highs), step)


def snapped(scores: Floats, tally: Tally) -> Floats:
    """Each score as its cell's threshold, which is how the tally knows it."""
    if tally.tops is None:
        return scores
    rising = np.ascontiguousarray(tally.scores[::-1])
    # Looking scores up in order is several times faster than at random.
    order = np.argsort(scores)
    result = np.empty(len(scores))
    result[order] = rising[np.maximum(np.searchsorted(rising, scores[order], side="right") - 1, 0)]
    return result
