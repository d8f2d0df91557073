"""The threshold of greatest value, within any limits on what may be flagged."""

import math
from dataclasses import dataclass

import numpy as np

from evreport.metrics.tally import BLOCK, Flags, Indices, Tally
from evreport.metrics.value import CostBenefit, gains, is_valued_by_row

_SLACK = 1e-12


@dataclass(frozen=True)
class Constraints:
    most_flagged: float = math.inf
    least_precision: float = 0
    least_recall: float = 0

    def allow(self, entries: Tally, whole: Tally) -> Flags:
        """Which of these entries keep to the limits. Flagging nobody meets any floor on precision."""
        flagged = entries.tp + entries.fp
        return (
            (flagged <= self.most_flagged * (1 + _SLACK))
            & (entries.tp >= flagged * self.least_precision * (1 - _SLACK))
            & (entries.tp >= whole.positives * self.least_recall * (1 - _SLACK))
        )


UNCONSTRAINED = Constraints()


def best_entries(
    tally: Tally, matrix: CostBenefit, constraints: Constraints = UNCONSTRAINED, false_alarm_factor: float = 1
) -> Indices:
    """Every entry of the greatest value, highest threshold first; none where nothing meets the constraints.

    Values that differ only by rounding tie. `false_alarm_factor` scales the loss from each false alarm.
    """
    all_caught = float(gains(tally.take([-1]), matrix).positives[0])
    counted = tally.tp.dtype.kind == "i" and not is_valued_by_row(tally)
    least, candidates = math.inf, []
    for start in range(0, len(tally), BLOCK):
        block = tally.take(slice(start, start + BLOCK))
        # Regret against a perfect model has no terms that cancel, so its rounding error is relative to itself.
        if counted:
            regret = (tally.positives - block.tp) * (matrix.tp - matrix.fn)
            regret += block.fp * ((matrix.tn - matrix.fp) * false_alarm_factor)
        else:
            caught, false_alarms = gains(block, matrix)
            regret = (all_caught - caught) - false_alarms * false_alarm_factor
        if constraints != UNCONSTRAINED:
            regret[~constraints.allow(block, tally)] = math.inf
        lowest = float(regret.min())
        least = min(least, lowest)
        tied_below = least + (1e-15 * least if counted else 1e-13 * (abs(least) + abs(all_caught)))
        if lowest <= tied_below < math.inf:
            near = np.flatnonzero(regret <= tied_below)
            candidates.append((near + start, regret[near]))
    tied = [entries[regret <= tied_below] for entries, regret in candidates]
    return np.concatenate(tied) if tied else np.empty(0, np.intp)
