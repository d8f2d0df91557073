"""The functions that take scores and outcomes as lists, arrays or series. Scores come first, as in R."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from evreport.data.arrays import Scored, check_arrays
from evreport.data.evidence import ScoreColumn
from evreport.data.scales import score_column
from evreport.document.chart import Chart
from evreport.document.curve_charts import model_curves, r_charts
from evreport.document.r_style import threshold_table_text
from evreport.errors import InputError
from evreport.metrics.bins import Table, bin_edges, probability_table
from evreport.metrics.counting import count, count_in_bins
from evreport.metrics.curves import curves
from evreport.metrics.optimum import best_entries
from evreport.metrics.ranking import auc
from evreport.metrics.tally import Tally
from evreport.metrics.terms import row_terms
from evreport.metrics.threshold_table import ThresholdTable, threshold_table
from evreport.metrics.value import CostBenefit, total_values
from evreport.naming import renamed
from evreport.settings.decision import DecisionSettings
from evreport.settings.report import ReportSettings

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


def _frame(columns: Table) -> "DataFrame":
    import pandas

    return pandas.DataFrame(columns)


def _tally(scored: Scored) -> Tally:
    return count(scored.scores, scored.is_positive, row_terms(scored.weights, sampling=True))


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdResult(ThresholdTable):
    """What R's table.at.threshold prints and draws."""

    dropped: int = 0
    """Rows left out for a missing value, or for a third label where both classes were named."""

    @cached_property
    def table(self) -> "DataFrame":
        """The table by probability."""
        return _frame(self.bins)

    @cached_property
    def curves(self) -> "DataFrame":
        """Every point of the ROC, cost, precision-recall and lift curves."""
        points = curves(self.tally, self.matrix)
        return _frame(vars(replace(points, threshold=self.scale.sign * points.threshold)))

    def plot(self) -> "Figure":
        """The ROC, cost, precision-recall and lift charts."""
        from evreport.render.figure import figure

        return figure(self._charts(), ReportSettings().colour)

    def __repr__(self) -> str:
        return self._text()

    def _text(self, width: int | None = None) -> str:
        return threshold_table_text(self, width) + (f"\n\nRows left out: {self.dropped:,}" if self.dropped else "")

    def _repr_html_(self) -> str:
        from evreport.render.pages import render_fragment

        return render_fragment("notebook.html", ReportSettings(), text=self._text(110), charts=self._charts())

    def _charts(self) -> list[Chart]:
        best = int(self.tally.index_at(self.scale.sign * self.optimal_threshold))
        return r_charts(
            model_curves(ScoreColumn(self.label, self.scale, self.threshold), self.tally, self.matrix, best)
        )


def table_at_threshold(
    scores: Any,
    truth: Any,
    pos_label: Any = None,
    neg_label: Any = None,
    threshold: float | None = None,
    cost_fp: float = 1,
    cost_fn: float = 1,
    label: str = "Confusion Matrix",
    table_resolution: float = 0.1,
    legacy: bool = False,
    *,
    weights: Any = None,
    drop_missing: bool = False,
) -> ThresholdResult:
    """The confusion matrix at `score >= threshold`, caret's statistics, AUC and the threshold of least cost.

    `legacy=True` gives R's figures, defects included. `weights` are read as sampling weights.
    """
    with renamed(resolution="table_resolution"):
        decision = DecisionSettings.checked(
            {"threshold": threshold, "cost_fp": cost_fp, "cost_fn": cost_fn, "resolution": table_resolution}
        )
    if legacy:
        from evreport.parity.legacy import legacy_threshold_table

        _refuse_weights(weights)
        as_in_r = legacy_threshold_table(
            scores,
            truth,
            pos_label=pos_label,
            neg_label=neg_label,
            decision=decision,
            label=label,
            drop_missing=drop_missing,
        )
        return ThresholdResult(**vars(as_in_r), dropped=len(scores) - as_in_r.tally.rows)
    scored = check_arrays(
        scores, truth, positive=pos_label, negative=neg_label, weights=weights, drop_missing=drop_missing
    )
    tally = _tally(scored)
    column = score_column("scores", tally, decision.threshold, from_arrays=True)
    table = threshold_table(
        tally,
        column.scale,
        threshold=column.threshold,
        matrix=decision.matrix,
        resolution=decision.resolution,
        label=str(label),
        positive=scored.positive,
        negative=scored.negative,
    )
    return ThresholdResult(**vars(table), dropped=scored.dropped)


def performance_by_probability(
    scores: Any,
    truth: Any,
    resolution: float = 0.1,
    pos_label: Any = None,
    legacy: bool = False,
    *,
    weights: Any = None,
    drop_missing: bool = False,
) -> "DataFrame":
    """R's 16 columns for each bin of probability, highest first. `.attrs["dropped"]` counts rows left out."""
    resolution = DecisionSettings.checked({"resolution": resolution}).resolution
    if legacy:
        from evreport.parity.legacy import legacy_probability_table

        _refuse_weights(weights)
        return _frame(legacy_probability_table(scores, truth, resolution=resolution, pos_label=pos_label))
    scored = check_arrays(scores, truth, positive=pos_label, weights=weights, drop_missing=drop_missing)
    if scored.scores.min() < 0 or scored.scores.max() > 1:
        row = np.argmax((scored.scores < 0) | (scored.scores > 1))
        place = f"position {row}{' among the complete rows' if scored.dropped else ''}"
        raise InputError(
            f"scores holds {scored.scores[row]:g} at {place}, which is not a probability. Pass scores from 0 to 1, "
            "or use table_at_threshold, which bins other scores by quantile."
        )
    tally = count_in_bins(scored.scores, scored.is_positive, scored.weights, bin_edges(resolution))
    table = _frame(probability_table(tally, resolution))
    table.attrs["dropped"] = scored.dropped
    return table


def _refuse_weights(weights: Any) -> None:
    if weights is not None:
        raise InputError("The R script takes no weights. Leave out either weights or legacy=True.")


def roc_auc(
    scores: Any, truth: Any, pos_label: Any = None, weights: Any = None, *, drop_missing: bool = False
) -> float:
    """The area under the ROC curve, ties counting half. NaN where a class is absent. Scores are never flipped."""
    scored = check_arrays(scores, truth, positive=pos_label, weights=weights, drop_missing=drop_missing)
    return auc(count(scored.scores, scored.is_positive, row_terms(scored.weights)))


@dataclass(frozen=True, eq=False)
class ValueCurve:
    """Values are per case."""

    best_threshold: float
    """Infinite where it is best to flag nobody."""
    tied_thresholds: list[float]
    """All that reach the best value, highest first."""
    best_value: float
    flag_everyone: float
    flag_nobody: float
    break_even: float
    dropped: int
    table: "DataFrame"
    """The value, with the other curves, at every threshold."""

    def __repr__(self) -> str:
        return f"ValueCurve({', '.join(f'{k}={v:.6g}' for k, v in vars(self).items() if isinstance(v, float))})"


def value_curve(
    scores: Any,
    truth: Any,
    cost_benefit: Any,
    pos_label: Any = None,
    weights: Any = None,
    *,
    drop_missing: bool = False,
) -> ValueCurve:
    """What every threshold is worth, given a CostBenefit or `[[TP, FP], [FN, TN]]`."""
    matrix = CostBenefit.from_matrix(cost_benefit)
    scored = check_arrays(scores, truth, positive=pos_label, weights=weights, drop_missing=drop_missing)
    tally = _tally(scored)
    best = best_entries(tally, matrix)
    at_best, everyone, nobody = (total_values(tally, matrix, [best[0], -1, 0]) / tally.total).tolist()
    ties = tally.thresholds[best].tolist()
    table = _frame(vars(curves(tally, matrix)))
    return ValueCurve(ties[0], ties, at_best, everyone, nobody, matrix.break_even, scored.dropped, table)
