"""A chart as data. `svg` paints it for pages, and `figure` for notebooks and mail."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from evreport.document import format as fmt
from evreport.metrics.estimate import Estimate
from evreport.metrics.tally import Floats

INK, MUTED, GRID, ALERT = "#1c2733", "#5c6875", "#e3e7eb", "#b3401a"
FONTS = "Inter, 'Segoe UI', 'Helvetica Neue', Roboto, Arial, 'Liberation Sans', sans-serif"
_OTHER_COLOURS = ("#d98300", "#008a66", "#b3669a", "#56a0d3")
_DASHES: tuple[tuple[float, ...], ...] = ((), (4, 2), (1, 1.5), (6, 2, 1, 2), (8, 3))
MOST_LINES = len(_DASHES)


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    grid: bool = True


@dataclass(frozen=True, eq=False)
class Series:
    """Lines differ in dash and points in shape, so that they can be told apart in greyscale."""

    label: str
    """Empty for no entry in the legend."""
    x: ArrayLike
    y: ArrayLike
    kind: Literal["line", "area", "guide", "whiskers", "dot", "alert", "today", "best"] = "line"
    """NaN breaks a line. `whiskers` join the points in pairs."""
    style: int = 0

    def colour(self, accent: str) -> str:
        fixed = {"guide": MUTED, "today": INK, "best": INK, "alert": ALERT}
        return fixed.get(self.kind) or (accent, *_OTHER_COLOURS)[self.style]

    def turned(self) -> "Series":
        return replace(self, x=self.y, y=self.x)

    @property
    def dashes(self) -> tuple[float, ...]:
        return _DASHES[self.style]

    @property
    def is_points(self) -> bool:
        return self.kind in ("dot", "alert", "today", "best")


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    reading: str
    """How to read it; also its text alternative."""
    x: Axis
    y: Axis
    series: Sequence[Series]
    width: int = 340
    height: int = 188


def axis(label: str, values: Iterable[Any], unit: str = "", ticks: int = 5) -> Axis:
    """An axis over the finite values, with round ticks. `unit` is "%" or a currency."""
    every = np.concatenate([np.ravel(np.asarray(each, float)) for each in values])
    finite = every[np.isfinite(every)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)
    if high - low <= max(1e-9 * abs(high), 1e-300):
        low, high = low - (abs(low) / 10 if low else 0), high + (abs(high) / 10 or 1)
    power = 10.0 ** math.floor(math.log10((high - low) / ticks))
    step = next(power * m for m in (1, 2, 5, 10) if (high - low) / (power * m) <= ticks + 1e-9)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    marks = [step * n for n in range(first, last + 1)]
    size = max(abs(low), abs(high))
    scale, suffix = next(((s, word) for s, word in ((1e9, "bn"), (1e6, "m"), (1e3, "k")) if size >= 2 * s), (1, ""))
    if unit == "%":
        scale, suffix, unit = 0.01, "%", ""
    if unit[-1:].isalpha():
        # A code such as EUR would crowd the ticks.
        label, unit = f"{label} ({unit})" if label else "", ""
    places = max(0, -math.floor(math.log10(step / scale) + 1e-9))
    names = [fmt.money(mark / scale, unit, places) + (suffix if mark or suffix == "%" else "") for mark in marks]
    return Axis(label, marks[0], marks[-1], list(zip(marks, names, strict=True)))


def share_axis(label: str) -> Axis:
    return axis(label, [0, 1], "%")


def with_intervals(estimates: Sequence[Estimate]) -> Floats:
    """Three rows: the values, then the low and the high ends of their intervals."""
    return np.array([(each.value, each.low, each.high) for each in estimates]).T


def steps(edges: ArrayLike, heights: ArrayLike) -> tuple[Floats, Floats]:
    """The corners of a line that holds each height between two neighbouring edges."""
    return np.repeat(edges, 2)[1:-1], np.repeat(heights, 2)


def whiskers(at: ArrayLike, low: ArrayLike, high: ArrayLike) -> Series:
    return Series("", np.repeat(at, 2), np.column_stack([low, high]).ravel(), "whiskers")
