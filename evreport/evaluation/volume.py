"""How much data a period has, and on which days."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise


@dataclass(frozen=True)
class Gap:
    """A run of days without a row."""

    first: date
    days: int

    @property
    def last(self) -> date:
        return self.first + timedelta(days=self.days - 1)


@dataclass(frozen=True)
class Volume:
    rows: int
    """Those with a score, whether or not they are evaluated; with weights that are counts, the cases."""
    repeats: float | None = None
    """How often a row stands in the data, where that is far beyond chance; else 1. None where it was not measured."""
    longest_gap: Gap | None = None
    """None without dates."""


def longest_gap(days: Sequence[date], first: date, last: date) -> Gap:
    """From `first` to `last`, among rising `days`."""
    own, one = days[bisect_left(days, first) : bisect_right(days, last)], timedelta(days=1)
    gaps = (Gap(before + one, (after - before).days - 1) for before, after in pairwise([first - one, *own, last + one]))
    return max(gaps, key=lambda gap: gap.days)
