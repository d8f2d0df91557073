"""The charts of a model's curves: ROC, precision-recall, gain, lift, cost and value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evreport.data.evidence import ScoreColumn
from evreport.document import format as fmt
from evreport.document.chart import MOST_LINES, Axis, Chart, Series, axis, share_axis, steps
from evreport.metrics.curves import Curves, outline
from evreport.metrics.profit import DecisionCurve
from evreport.metrics.tally import Floats, Tally
from evreport.metrics.value import CostBenefit

# With fewer points than this, a curve's steps are wide enough to see, and sloping lines would misstate them.
_FEW_POINTS = 60


@dataclass(frozen=True, eq=False)
class ModelCurves:
    """A model's curves, with the positions in them of today's threshold and the best one."""

    name: str
    curves: Curves
    threshold: float
    today: int
    best: int | None
    is_probability: bool
    as_percent: bool = False
    mark: str = "Threshold"
    """What the charts call its threshold; empty to leave it unmarked."""

    @property
    def best_value(self) -> float:
        """Per case. NaN where no threshold meets the constraints."""
        return np.nan if self.best is None else float(self.curves.value[self.best])

    @property
    def today_label(self) -> str:
        return f"{self.mark} ({fmt.threshold(self.threshold, as_percent=self.as_percent)})"


def model_curves(column: ScoreColumn, tally: Tally, matrix: CostBenefit, best: int | None) -> ModelCurves:
    """`best` is an entry of the tally. The curves' thresholds are on the user's scale."""
    today = int(tally.index_at(column.scale.sign * column.threshold))
    points = outline(tally, matrix, today, best or 0)
    return ModelCurves(
        name=column.name,
        curves=replace(points, threshold=column.scale.sign * points.threshold),
        threshold=column.threshold,
        today=points.index_of(tally.thresholds[today]),
        best=None if best is None else points.index_of(tally.thresholds[best]),
        is_probability=column.scale.is_probability,
    )


def today_line(model: ModelCurves, y: Axis) -> Series:
    return Series(model.today_label, [model.threshold] * 2, [y.low, y.high], "guide")


def _today(model: ModelCurves, x: float, y: float) -> Series:
    return Series(model.today_label, [x], [y], "today") if model.mark else Series("", [], [], "today")


def _overlaid(
    models: Sequence[ModelCurves],
    x: str,
    y: str,
    guess: tuple[Sequence[float], Sequence[float]],
    line: Callable[[Floats, Floats], tuple[Floats, Floats]] = lambda xs, ys: (xs, ys),
) -> list[Series]:
    points = [(getattr(model.curves, x), getattr(model.curves, y)) for model in models[:MOST_LINES]]
    lines = [
        Series(fmt.name(models[position].name, 24) if len(models) > 1 else "", *line(xs, ys), style=position)
        for position, (xs, ys) in enumerate(points)
    ]
    today = _today(models[0], *(float(along[models[0].today]) for along in points[0]))
    return [Series("Guessing", *guess, "guide", 2), *lines, today]


def roc(models: Sequence[ModelCurves]) -> Chart:
    return Chart(
        "ROC curve",
        "The nearer the top left corner, the better the ranking. The area under the curve is the AUC.",
        share_axis("Negatives flagged (false positive rate)"),
        share_axis("Positives caught (recall)"),
        _overlaid(models, "false_positive_rate", "recall", ([0, 1], [0, 1])),
    )


def precision_recall(models: Sequence[ModelCurves]) -> Chart:
    def line(recall: Floats, precision: Floats) -> tuple[Floats, Floats]:
        return steps(recall, precision[1:]) if len(recall) < _FEW_POINTS else (recall, precision)

    prevalence = models[0].curves.precision[-1]
    return Chart(
        "Precision and recall",
        "Catching more of the positives (to the right) makes fewer of the flags right (down).",
        share_axis("Positives caught (recall)"),
        share_axis("Flags that are right (precision)"),
        _overlaid(models, "recall", "precision", ([0, 1], [prevalence] * 2), line),
    )


def gain(models: Sequence[ModelCurves]) -> Chart:
    return Chart(
        "Cumulative gain",
        "Positives caught by taking the likeliest cases first.",
        share_axis("Cases flagged (caseload)"),
        share_axis("Positives caught"),
        _overlaid(models, "share_flagged", "recall", ([0, 1], [0, 1])),
    )


def lift(models: Sequence[ModelCurves]) -> Chart:
    def line(share: Floats, lifts: Floats) -> tuple[Floats, Floats]:
        return share, np.concatenate([lifts[1:2], lifts[1:]])

    return Chart(
        "Lift",
        "How many times more positives the flagged cases hold than as many picked at random.",
        share_axis("Cases flagged (caseload)"),
        axis("Lift", [0, 1, *(model.curves.lift for model in models[:MOST_LINES])]),
        _overlaid(models, "share_flagged", "lift", ([0, 1], [1, 1]), line),
    )


def score_axis(model: ModelCurves, label: str = "Threshold") -> Axis:
    scores = [model.curves.threshold[1:], model.threshold]
    return axis(label, [0, *scores] if model.is_probability else scores, "%" if model.as_percent else "")


def _by_threshold(model: ModelCurves, heights: Floats) -> tuple[Axis, list[Series]]:
    x, thresholds = score_axis(model), model.curves.threshold
    strictest, loosest = (x.high, x.low) if thresholds[0] > 0 else (x.low, x.high)
    edges = np.concatenate([[strictest], thresholds[1:], [loosest]])
    line = steps(edges, heights) if len(heights) < _FEW_POINTS else (edges, np.append(heights, heights[-1]))
    series = [Series("", *line), _today(model, model.threshold, heights[model.today])]
    if model.best is not None:
        series.insert(1, Series("Best on these rows", [edges[model.best]], [heights[model.best]], "best"))
    return x, series


def cost(model: ModelCurves, currency: str = "") -> Chart:
    x, series = _by_threshold(model, model.curves.cost)
    return Chart(
        "Cost of errors",
        "What misses and false alarms cost per case at each threshold, against a model that makes none.",
        x,
        axis("Cost per case", [0, model.curves.cost], currency),
        series,
    )


def rates(model: ModelCurves) -> Chart:
    x, (recall, *_, today) = _by_threshold(model, model.curves.recall)
    precision = _by_threshold(model, model.curves.precision)[1][0]
    return Chart(
        "Recall and precision by threshold",
        "A stricter threshold catches fewer of the positives, and more of its flags are right.",
        x,
        share_axis("Share"),
        [replace(recall, label="Recall"), replace(precision, label="Precision", style=1), today],
    )


def value(model: ModelCurves, cases: float, currency: str = "") -> Chart:
    totals = model.curves.value * cases
    x, series = _by_threshold(model, totals)
    # A deep loss at one end would flatten the peak, which is what the chart is for.
    needed = min(totals[model.today], max(totals[0], totals[-1]), totals[model.best or model.today])
    span = totals.max() - needed
    floor = needed - span / 2 if totals.min() < needed - 1.5 * span < needed else totals.min()
    y = axis("Total value", [floor, totals.max()], currency)
    nobody = Series("Flag no one", [x.low, x.high], [totals[0]] * 2, "guide", 2)
    return Chart(
        "Value by threshold",
        "The total value of the decisions at each threshold. A flat top means that the exact choice matters little.",
        x,
        y,
        [nobody, *series] if totals[0] >= y.low else series,
    )


def net_benefit(model: ModelCurves, curve: DecisionCurve) -> Chart:
    top = max(curve.net_benefit.max(), curve.flag_everyone.max(), 1e-3)
    y = axis("Net benefit", [-top / 10, top])
    series = [
        Series("Model", curve.threshold, curve.net_benefit),
        Series("Everyone", curve.threshold, curve.flag_everyone, style=1),
        Series("No one", [0, 1], [0, 0], "guide", 2),
        today_line(model, y),
    ]
    reading = "Catches per case, net of false alarms weighed at the threshold’s odds. The highest line is best."
    return Chart("Decision curve", reading, axis("Threshold", [0, 1], "%" * model.as_percent), y, series)


def r_charts(model: ModelCurves) -> list[Chart]:
    """The four that R's table.at.threshold draws, in its order."""
    return [
        roc([model]),
        cost(model),
        precision_recall([model]),
        replace(gain([model]), title="Lift (cumulative gain)"),
    ]
