"""When a segment's fault began."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from evreport.analyses.checks import CheckResult
from evreport.data.crossings import Crossings
from evreport.evaluation.evaluate import Evaluation
from evreport.evaluation.parts import Part
from evreport.metrics.tally import Floats, Tally

_LEAST_PERIODS, _CLEAR_T = 6, 4.5

Cells = tuple[Collection[str], Collection[str]]
"""Segments and periods."""


def negligible_beside(size: float) -> float:
    """The size under which other rows count as sound: the amber limit, or more beside a far larger fault."""
    return max(1, size / 4)


class Course:
    """The size of a fault in some segments, period by period, against the rest of their column."""

    def __init__(self, found: CheckResult, parts: Sequence[Part], review: Evaluation, crossings: Crossings) -> None:
        self._found, self._crossings, self._limits = found, crossings, review.settings.limits
        self._column, self._own = parts[0].column, {part.value for part in parts}
        self._rest = {part.value for part in review.segments if part.column == self._column} - self._own
        self._labels = [part.value for part in review.periods]

    def start_that_explains(self, late: Collection[str]) -> str | None:
        """If these periods, which have the same fault, are sound without the segments."""
        first, last = (pick(map(self._labels.index, late)) for pick in (min, max))
        early = self._labels[:first]
        own, rest = (self._excess((each, late), (each, early)) for each in (self._own, self._rest))
        if not (own >= 1 and rest < negligible_beside(own)):
            return None
        return self._labels[_onset(self._series(early)[: last + 1], first)[1]]

    def clear_start(self) -> str | None:
        """If the segments' own course shows one, though it moved no period enough."""
        series = self._series(self._labels)
        if (known := int(np.isfinite(series).sum())) < _LEAST_PERIODS:
            return None
        fit, start = _onset(series, len(series) - 1)
        scatter = math.sqrt(max(known * float(np.nanvar(series)) - fit**2, 1e-12) / (known - 2))
        before, since = (
            self._excess((self._own, when), (self._rest, when)) for when in (self._labels[:start], self._labels[start:])
        )
        return self._labels[start] if fit >= _CLEAR_T * scatter and before < negligible_beside(since) else None

    def _series(self, against: Collection[str]) -> Floats:
        reference = self._crossings.tally(self._column, self._rest, against)
        return np.array(
            [self._size(self._crossings.tally(self._column, self._own, [each]), reference) for each in self._labels]
        )

    def _excess(self, now: Cells, before: Cells) -> float:
        return self._size(*(self._crossings.tally(self._column, *cells) for cells in (now, before)))

    def _size(self, now: Tally | None, before: Tally | None) -> float:
        check, direction = self._found.check, self._found.direction
        if not (now and before and check.contrast):
            return math.nan
        size, sign = check.contrast(now, before)
        return check.excess(size, self._limits) * (sign * direction if direction else 1)


def _onset(series: Floats, latest: int) -> tuple[float, int]:
    """How well a level series that turns into a step or a ramp fits, by least squares, and where it turns."""
    known, fits = np.isfinite(series), []
    for start in range(1, latest + 1):
        for length in {1, 2, 3, 6, len(series)}:
            shape = np.clip((np.arange(len(series)) - start + 1) / length, 0, 1)[known]
            shape -= shape.mean()
            fits.append((float(shape @ series[known]) / (float(np.linalg.norm(shape)) or 1), start))
    return max(fits)
