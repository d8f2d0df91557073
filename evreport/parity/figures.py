"""R's results and evreport's under the same names, so that they can be set side by side."""

from collections.abc import Mapping
from dataclasses import astuple
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evreport.metrics.bins import BinColumns
from evreport.metrics.curves import Curves
from evreport.metrics.threshold_table import ThresholdTable
from evreport.parity.agreement import CLOSE, EXACT, LOOSE, Tolerance
from evreport.parity.script import Recording

CONTINGENCY, STATISTICS, HEADLINE = "Contingency table", "caret’s statistics", "AUC and optimal threshold"
BINS, DIRECT_BINS = "Table by probability", "Table by probability, called directly"

_CARET = {
    "Accuracy": "accuracy",
    "Kappa": "kappa",
    "AccuracyLower": "accuracy_lower",
    "AccuracyUpper": "accuracy_upper",
    "AccuracyNull": "no_information_rate",
    "AccuracyPValue": "accuracy_p_value",
    "McnemarPValue": "mcnemar_p_value",
    "Sensitivity": "sensitivity",
    "Specificity": "specificity",
    "Pos Pred Value": "pos_pred_value",
    "Neg Pred Value": "neg_pred_value",
    "Precision": "precision",
    "Recall": "recall",
    "F1": "f1",
    "Prevalence": "prevalence",
    "Detection Rate": "detection_rate",
    "Detection Prevalence": "detection_prevalence",
    "Balanced Accuracy": "balanced_accuracy",
}
_LOOSE = {"AccuracyLower", "AccuracyUpper", "AccuracyPValue", "McnemarPValue"}
_EXACT = {"threshold", "optimal threshold", "Positive.Examples", "Negative.Examples", "TP", "FP", "TN", "FN"}


class _Chart(NamedTuple):
    axes_in_r: tuple[str, str]
    x: str
    y: str


_CHARTS = {
    "ROC curve": _Chart(("False positive rate", "True positive rate"), "false_positive_rate", "recall"),
    "Cost curve": _Chart(("Cutoff", "Explicit cost"), "threshold", "cost"),
    "Precision-recall curve": _Chart(("Recall", "Precision"), "recall", "precision"),
    "Lift chart": _Chart(("Rate of positive predictions", "True positive rate"), "share_flagged", "recall"),
}


class Key(NamedTuple):
    part: str
    name: str

    @property
    def tolerance(self) -> Tolerance:
        return EXACT if self.part == CONTINGENCY or self.name in _EXACT else LOOSE if self.name in _LOOSE else CLOSE


FigureColumns = dict[Key, NDArray[Any]]
"""Single figures are columns of one."""


def our_figures(table: ThresholdTable, points: Curves, direct: BinColumns) -> FigureColumns:
    """Thresholds are on the scale that R was given."""
    labels = (table.positive, table.negative)
    cells = {_cell(*pair): rows for pair, rows in zip(product(labels, labels), astuple(table.confusion), strict=True)}
    # Where R's table loses a row, it also gives no statistics.
    rows = 1 if np.isnan(table.statistics["accuracy"]) else 2
    return _figures(
        {
            CONTINGENCY: {"positive class": table.positive, "number of rows": rows, **cells},
            STATISTICS: {name: table.statistics[ours] for name, ours in _CARET.items()},
            HEADLINE: {"AUC": table.auc, "optimal threshold": table.scale.sign * table.optimal_threshold},
            **{
                part: {name.replace("_", " "): getattr(points, name) for name in ("threshold", chart.x, chart.y)}
                for part, chart in _CHARTS.items()
            },
            BINS: table.bins,
            DIRECT_BINS: direct,
        }
    )


def r_figures(recording: Recording, labels: tuple[str, str]) -> FigureColumns:
    """Only what R yielded. `labels` are our spellings of the two that R was given."""
    seen = recording.at_threshold
    statistics = dict(seen.get("statistics", {}))
    if statistics.get("Recall") == 0 and np.isnan(statistics.get("F1", 0)):
        # With no positive caught, caret's formula is 0/0: it yields no F1, where evreport gives 0.
        del statistics["F1"]
    headline = {name: seen[key] for name, key in (("AUC", "auc"), ("optimal threshold", "optimal")) if key in seen}
    return _figures(
        {
            CONTINGENCY: _contingency(seen, labels) if "contingency" in seen else {},
            STATISTICS: statistics,
            HEADLINE: headline,
            **_curves(seen.get("curves", [])),
            BINS: seen.get("bins", {}),
            DIRECT_BINS: recording.by_probability.get("bins", {}),
        }
    )


def _figures(parts: Mapping[str, Mapping[str, Any]]) -> FigureColumns:
    return {Key(part, name): _column(name, values) for part, named in parts.items() for name, values in named.items()}


def _column(name: str, values: Any) -> NDArray[Any]:
    column = np.atleast_1d(values)
    if name == "Probability.Bin":
        # Whether the lowest bin holds 0 shows in its counts. Its bracket is no difference by itself.
        return np.array([str(label).replace("[0,", "(0,") for label in column], object)
    if column.dtype.kind in "biuf":
        return np.ma.filled(column.astype(np.float64), np.nan) if np.ma.is_masked(column) else column
    return np.array([str(each) for each in column], object)


def _cell(predicted: str, outcome: str) -> str:
    return f"predicted {predicted}, outcome {outcome}"


def _contingency(seen: Mapping[str, Any], labels: tuple[str, str]) -> dict[str, Any]:
    ours = dict(zip(seen["labels"], labels, strict=True))
    table = seen["contingency"]
    rows, columns = ([ours.get(label, str(label)) for label in table[side]] for side in ("rows", "columns"))
    cells = {_cell(row, column): n for (column, row), n in zip(product(columns, rows), table["counts"], strict=False)}
    positive = ours.get(seen["positive"], seen["positive"]) if "positive" in seen else next(iter(columns), "")
    return {"positive class": positive, "number of rows": len(rows), **cells}


def _curves(plotted: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Each chart is known by its axes. One with other axes stands in for a chart that is missing, and so differs."""
    positions: dict[str, int] = {}
    for part, chart in _CHARTS.items():
        found = [at for at, each in enumerate(plotted) if (each["x.name"], each["y.name"]) == chart.axes_in_r]
        positions |= {part: found[0]} if found else {}
    spare = [position for position in range(len(plotted)) if position not in positions.values()]
    positions |= dict(zip([part for part in _CHARTS if part not in positions], spare, strict=False))
    return {
        part: {
            name.replace("_", " "): plotted[position][key]
            for name, key in (("threshold", "cutoffs"), (_CHARTS[part].x, "x"), (_CHARTS[part].y, "y"))
            if plotted[position][key] is not None
        }
        for part, position in positions.items()
    }
