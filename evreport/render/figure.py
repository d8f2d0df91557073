"""Charts as a matplotlib figure, for `.plot()` and for mail."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evreport.document.chart import GRID, INK, MUTED, Chart
from evreport.errors import InputError

_MARKERS = {"dot": "o", "today": "o", "best": "D", "alert": "^"}


class ChartFigure(Figure):
    """Shows itself in a notebook without pyplot, whose global state evreport never touches."""

    def _repr_png_(self) -> bytes:
        return image_bytes(self, Path("chart.png"))


def figure(charts: Sequence[Chart], accent: str) -> ChartFigure:
    columns = min(len(charts), 2)
    rows = -(-len(charts) // columns)
    drawing = ChartFigure(figsize=(5.2 * columns, 3.6 * rows), layout="constrained")
    for position, chart in enumerate(charts, start=1):
        _paint(drawing.add_subplot(rows, columns, position), chart, accent)
    return drawing


def image_bytes(drawing: Figure, name: Path) -> bytes:
    """In the format that the name's ending asks for."""
    if name.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"Cannot tell the format of {name}. End its name with .png, .svg or .pdf.")
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        drawing.savefig(image, format=name.suffix[1:].lower(), dpi=130)
    return image.getvalue()


def _paint(axes: Axes, chart: Chart, accent: str) -> None:
    handles, labels = [], []
    for series in chart.series:
        x, y, colour = np.asarray(series.x, float), np.asarray(series.y, float), series.colour(accent)
        if series.kind == "whiskers":
            axes.plot(x.reshape(-1, 2).T, y.reshape(-1, 2).T, color=colour, linewidth=1)
            continue
        if series.is_points:
            face = "white" if series.kind == "best" else colour
            (line,) = axes.plot(x, y, _MARKERS[series.kind], color=colour, markerfacecolor=face, clip_on=False)
        else:
            width = 0.8 if series.kind == "guide" else 1.8
            (line,) = axes.plot(x, y, color=colour, linewidth=width, linestyle=(0, series.dashes))
        if series.kind == "area":
            axes.fill(x, y, color=colour, alpha=0.15)
        if series.label:
            handles.append(line)
            labels.append(series.label)
    axes.set(xlim=(chart.x.low, chart.x.high), ylim=(chart.y.low, chart.y.high))
    axes.set_title(chart.title, loc="left", color=INK, fontweight="bold", fontsize=11, parse_math=False)
    for drawn, wanted in ((axes.xaxis, chart.x), (axes.yaxis, chart.y)):
        drawn.set_ticks([at for at, _ in wanted.ticks], [name for _, name in wanted.ticks], parse_math=False)
        drawn.set_label_text(wanted.label, color=MUTED, parse_math=False)
        if wanted.grid:
            drawn.grid(color=GRID)
    axes.tick_params(length=0, colors=MUTED, labelsize=9)
    axes.spines[:].set_visible(False)
    if handles:
        # Labels are set afterwards: matplotlib would hide one that starts with an underscore.
        legend = axes.legend(handles, ["x"] * len(handles), frameon=False, fontsize=9)
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set(text=label, parse_math=False)
