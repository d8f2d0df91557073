"""When two figures agree."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evreport.metrics.tally import Indices


class Tolerance(NamedTuple):
    relative: float
    absolute: float


EXACT = Tolerance(0, 0)
CLOSE = Tolerance(1e-12, 1e-14)
LOOSE = Tolerance(1e-9, 1e-250)
"""For p-values and intervals, which R and SciPy reach by different series. A tiny p-value must still match."""


class Gap(NamedTuple):
    positions: Indices
    """Where two columns disagree, with the positions that only one of them has."""
    largest: float
    """The greatest finite difference, whether or not it is within tolerance."""


def gap(one: NDArray[Any], other: NDArray[Any], tolerance: Tolerance) -> Gap:
    """Undefined agrees with undefined, and with nothing else."""
    if one is other:
        return Gap(np.empty(0, np.intp), 0.0)
    shared = min(len(one), len(other))
    unmatched = np.arange(shared, max(len(one), len(other)))
    if not {one.dtype.kind, other.dtype.kind} <= set("biuf"):
        unequal = [position for position in range(shared) if one[position] != other[position]]
        return Gap(np.append(np.array(unequal, np.intp), unmatched), 0.0)
    positions = np.flatnonzero(one[:shared] != other[:shared])
    first, second = one[positions].astype(np.float64, copy=False), other[positions].astype(np.float64, copy=False)
    with np.errstate(invalid="ignore", over="ignore"):
        distance = np.abs(first - second)
        allowed = np.maximum(tolerance.relative * np.maximum(np.abs(first), np.abs(second)), tolerance.absolute)
    finite = np.isfinite(distance)
    agree = (finite & (distance <= allowed)) | (np.isnan(first) & np.isnan(second))
    return Gap(np.append(positions[~agree], unmatched), float(distance.max(initial=0, where=finite)))
