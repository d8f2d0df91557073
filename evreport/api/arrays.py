"""The functions that take scores and outcomes as lists, arrays or series. Scores come first, as in R."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from evreport.data.arrays import Scored, check_arrays
from evreport.data.evidence import ScoreColumn
from evreport.data.scales import score_column
from evreport.document.chart import Chart
from evreport.document.curve_charts import model_curves, r_charts
from evreport.document.r_style import threshold_table_text
from evreport.errors import InputError
from evreport.metrics.bins import BinColumns, bin_edges, probability_table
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

Column = Iterable[Any]
"""A list, a NumPy array, or a pandas or Polars series."""
Label = str | float | np.generic


def _frame(columns: BinColumns) -> "DataFrame":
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
    scores: Column,
    truth: Column,
    pos_label: Label | None = None,
    neg_label: Label | None = None,
    threshold: float | None = None,
    cost_fp: float = 1,
    cost_fn: float = 1,
    label: str = "Confusion Matrix",
    table_resolution: float = 0.1,
    legacy: bool = False,
    *,
    weights: Column | None = None,
    drop_missing: bool = False,
) -> ThresholdResult:
    """The confusion matrix at a threshold, caret's statistics, AUC and the threshold of least cost.

    Args:
        scores, truth, pos_label, weights, drop_missing: as for `roc_auc`. Weights are sampling weights.
        neg_label: the other outcome. With both labels named, rows with a third are left out and counted.
        threshold: scores from this one up are flagged. For probabilities it is 0.5 unless given.
        cost_fp, cost_fn: what a false alarm and a miss cost, as positive numbers.
        label: the title of what is printed.
        table_resolution: the width of a bin in the table by probability.
        legacy: give R's figures, defects included.

    >>> table_at_threshold([0.9, 0.8, 0.4, 0.3], ["yes", "no", "yes", "no"]).confusion
    Confusion(tp=1, fp=1, fn=1, tn=1)
    """
    with renamed(resolution="table_resolution"):
        decision = DecisionSettings.checked(
            {"threshold": threshold, "cost_fp": cost_fp, "cost_fn": cost_fn, "resolution": table_resolution}
        )
    scored = check_arrays(
        scores, truth, positive=pos_label, negative=neg_label, weights=weights, drop_missing=drop_missing
    )
    if legacy:
        from evreport.parity.legacy import legacy_threshold_table

        return ThresholdResult(**vars(legacy_threshold_table(scored, decision, label)), dropped=scored.dropped)
    tally = _tally(scored)
    column = score_column("scores", tally, decision.threshold)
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
    scores: Column,
    truth: Column,
    resolution: float = 0.1,
    pos_label: Label | None = None,
    legacy: bool = False,
    *,
    weights: Column | None = None,
    drop_missing: bool = False,
) -> "DataFrame":
    """R's 16 columns for each bin of probability, highest first. `.attrs["dropped"]` counts rows left out.

    Args:
        scores, truth, pos_label, weights, drop_missing: as for `roc_auc`. Scores run from 0 to 1.
        resolution: the width of a bin.
        legacy: give R's figures, defects included.

    >>> performance_by_probability([0.9, 0.8, 0.4, 0.3], [1, 0, 1, 0], resolution=0.5)["TP"].tolist()
    [1, 2]
    """
    resolution = DecisionSettings.checked({"resolution": resolution}).resolution
    scored = check_arrays(scores, truth, positive=pos_label, weights=weights, drop_missing=drop_missing or legacy)
    if legacy:
        from evreport.parity.legacy import legacy_probability_table

        columns = legacy_probability_table(
            scored, getattr(getattr(truth, "dtype", None), "categories", None), resolution
        )
    elif scored.scores.min() < 0 or scored.scores.max() > 1:
        row = np.argmax((scored.scores < 0) | (scored.scores > 1))
        place = f"position {row}{' among the complete rows' if scored.dropped else ''}"
        raise InputError(
            f"scores holds {scored.scores[row]:g} at {place}, which is not a probability. Pass scores from 0 to 1, "
            "or use table_at_threshold, which bins other scores by quantile."
        )
    else:
        tally = count_in_bins(scored.scores, scored.is_positive, scored.weights, bin_edges(resolution))
        columns = probability_table(tally, resolution)
    table = _frame(columns)
    table.attrs["dropped"] = scored.dropped
    return table


def roc_auc(
    scores: Column,
    truth: Column,
    pos_label: Label | None = None,
    weights: Column | None = None,
    *,
    drop_missing: bool = False,
) -> float:
    """The area under the ROC curve, ties counting half. NaN where a class is absent. Scores are never flipped.

    Args:
        scores: a number for each case, higher where the positive outcome is likelier.
        truth: each case's outcome.
        pos_label: the positive outcome. 0/1, −1/1, true/false, yes/no and y/n need no naming.
        weights: a weight for each case.
        drop_missing: leave out rows with a missing value, which are otherwise refused.

    >>> roc_auc([0.9, 0.8, 0.4, 0.3], ["churn", "stay", "churn", "stay"], pos_label="churn")
    0.75
    """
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
    scores: Column,
    truth: Column,
    cost_benefit: CostBenefit | ArrayLike,
    pos_label: Label | None = None,
    weights: Column | None = None,
    *,
    drop_missing: bool = False,
) -> ValueCurve:
    """What every threshold is worth.

    Args:
        scores, truth, pos_label, weights, drop_missing: as for `roc_auc`.
        cost_benefit: what each outcome is worth, as a CostBenefit or `[[TP, FP], [FN, TN]]`.

    >>> value_curve([0.9, 0.7, 0.5, 0.3], [1, 0, 1, 0], CostBenefit(tp=45, fp=-30)).best_threshold
    0.5
    """
    matrix = CostBenefit.from_matrix(cost_benefit)
    scored = check_arrays(scores, truth, positive=pos_label, weights=weights, drop_missing=drop_missing)
    tally = _tally(scored)
    best = best_entries(tally, matrix)
    at_best, everyone, nobody = (total_values(tally, matrix, [best[0], -1, 0]) / tally.total).tolist()
    ties = tally.thresholds[best].tolist()
    table = _frame(vars(curves(tally, matrix)))
    return ValueCurve(ties[0], ties, at_best, everyone, nobody, matrix.break_even, scored.dropped, table)
