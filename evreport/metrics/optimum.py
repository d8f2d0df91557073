"""The threshold of greatest value, within any limits on what may be flagged."""

import math
from dataclasses import dataclass

import numpy as np

from evreport.metrics.tally import BLOCK, Flags, Indices, Tally
from evreport.metrics.value import CostBenefit, gains, is_valued_by_row, regret

_SLACK = 1e-12


@dataclass(frozen=True)
class Constraints:
    most_flagged: float = math.inf
    least_precision: float = 0
    least_recall: float = 0

    def allow(self, entries: Tally, whole: Tally) -> Flags:
        """Which of these entries keep to the limits. Flagging nobody meets any floor on precision."""
        flagged = entries.tp + entries.fp
        return np.asarray(
            (flagged <= self.most_flagged * (1 + _SLACK))
            & (entries.tp >= flagged * self.least_precision * (1 - _SLACK))
            & (entries.tp >= whole.positives * self.least_recall * (1 - _SLACK))
        )

    def allow_entry(self, tally: Tally, entry: int) -> bool:
        return bool(self.allow(tally.take([entry]), tally)[0])


UNCONSTRAINED = Constraints()


def best_entries(
    tally: Tally, matrix: CostBenefit, constraints: Constraints = UNCONSTRAINED, false_alarm_factor: float = 1
) -> Indices:
    """Every entry of the greatest value, highest threshold first; none where nothing meets the constraints.

    Values that differ only by rounding tie. `false_alarm_factor` scales the loss from each false alarm.
    """
    # With counts, regret is exact but for its last digit. Sums of weights or amounts have rounded all the way.
    counted = tally.tp.dtype.kind == "i" and not is_valued_by_row(tally)
    scale = abs(float(gains(tally.take([-1]), matrix).positives[0]))
    least, candidates = math.inf, []
    for start in range(0, len(tally), BLOCK):
        block = tally.take(slice(start, start + BLOCK))
        costs = regret(block, tally, matrix, false_alarm_factor)
        if constraints != UNCONSTRAINED:
            costs[~constraints.allow(block, tally)] = math.inf
        lowest = float(costs.min())
        least = min(least, lowest)
        tied_below = least + (1e-15 * least if counted else 1e-13 * (abs(least) + scale))
        if lowest <= tied_below < math.inf:
            near = np.flatnonzero(costs <= tied_below)
            candidates.append((near + start, costs[near]))
    tied = [entries[costs <= tied_below] for entries, costs in candidates]
    return np.concatenate(tied) if tied else np.empty(0, np.intp)
