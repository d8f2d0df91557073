"""Where each piece of a chart goes in its SVG. templates/chart.html writes the markup."""

import math
import unicodedata
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import ArrayLike

from evreport.document.chart import Axis, Chart, Series

Point = tuple[float, float]
"""As shares of the axes."""

FONT_SIZE = 10
_MARGIN = 1e-6
# Circles are curves here, because WeasyPrint draws small arcs as polygons.
_SHAPES = {
    "dot": "m-2.7 0c0-3.6 5.4-3.6 5.4 0s-5.4 3.6-5.4 0z",
    "today": "m-4 0c0-5.3 8-5.3 8 0s-8 5.3-8 0z",
    "best": "m0-5.5l5.5 5.5l-5.5 5.5l-5.5-5.5z",
    "alert": "m0-5l4.8 8.4h-9.6z",
}


@dataclass(frozen=True)
class PlotArea:
    left: float
    right: float
    top: float
    bottom: float
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    paths: list[tuple[Series, str]]


def _width(text: str) -> float:
    """Generous enough for the widest of the fonts that may be in use."""
    return FONT_SIZE * sum(1.05 if unicodedata.east_asian_width(c) in "WF" or c in "MWmw%" else 0.64 for c in text)


def layout(chart: Chart) -> PlotArea:
    left = round(7 + (15 if chart.y.label else 0) + max((_width(name) for _, name in chart.y.ticks), default=0))
    right = chart.width - round(max(7, _width(chart.x.ticks[-1][1]) / 2))
    top, bottom = 8, chart.height - (33 if chart.x.label else 19)

    def ticks(axis: Axis, start: float, end: float) -> list[tuple[float, str]]:
        return [(round(start + float(_shares(at, axis)) * (end - start), 1), name) for at, name in axis.ticks]

    def path(series: Series) -> str:
        commands = []
        for stroke in _strokes(series, _shares(series.x, chart.x).tolist(), _shares(series.y, chart.y).tolist()):
            points = (f"{left + x * (right - left):.1f} {bottom + y * (top - bottom):.1f}" for x, y in stroke)
            commands.append("M" + "L".join(point for point, _ in groupby(points)) + _SHAPES.get(series.kind, ""))
        return "".join(commands)

    paths = [(series, path(series)) for series in chart.series]
    return PlotArea(left, right, top, bottom, ticks(chart.x, left, right), ticks(chart.y, bottom, top), paths)


def swatch(series: Series) -> str:
    """The path that stands for a series in the legend."""
    return f"M10 6{_SHAPES[series.kind]}" if series.is_points else "M0 6H20"


def _shares(values: ArrayLike, axis: Axis) -> np.ndarray:
    return np.asarray((np.asarray(values, float) - axis.low) / (axis.high - axis.low))


def _strokes(series: Series, xs: list[float], ys: list[float]) -> list[list[Point]]:
    """The unbroken runs of a series, cut at the plot's edge. A clip path would need an id, which inline SVGs share."""
    points = list(zip(xs, ys, strict=True))
    if series.is_points:
        return [[point] for point in points if _is_inside(point)]
    strokes: list[list[Point]] = []
    for start, end in zip(points[::2], points[1::2], strict=True) if series.kind == "whiskers" else pairwise(points):
        if math.isfinite(sum(start) + sum(end)) and (seen := _inside_part(start, end)):
            if strokes and strokes[-1][-1] == seen[0]:
                strokes[-1].append(seen[1])
            else:
                strokes.append(list(seen))
    return strokes


def _is_inside(point: Point) -> bool:
    return -_MARGIN <= point[0] <= 1 + _MARGIN and -_MARGIN <= point[1] <= 1 + _MARGIN


def _inside_part(start: Point, end: Point) -> tuple[Point, Point] | None:
    if _is_inside(start) and _is_inside(end):
        return start, end
    enters, leaves = 0.0, 1.0
    for a, b in zip(start, end, strict=True):
        if a != b:
            near, far = sorted(((0 - a) / (b - a), (1 - a) / (b - a)))
            enters, leaves = max(enters, near), min(leaves, far)
        elif not -_MARGIN <= a <= 1 + _MARGIN:
            return None
    first, last = ((start[0] + t * (end[0] - start[0]), start[1] + t * (end[1] - start[1])) for t in (enters, leaves))
    return (first, last) if enters < leaves else None
