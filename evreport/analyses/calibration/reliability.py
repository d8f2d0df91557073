"""Scores against outcomes, bin by bin, and the tables and the chart that show them."""

from collections.abc import Mapping
from dataclasses import dataclass

from evreport.document import format as fmt
from evreport.document.blocks import Cell, Table
from evreport.document.chart import Chart, Series, axis, whiskers, with_intervals
from evreport.document.curve_charts import today_line
from evreport.evaluation.evaluate import Evaluation
from evreport.metrics.calibration import CalibrationBin


@dataclass(frozen=True)
class Reliability:
    bins: tuple[CalibrationBin, ...]
    overall: CalibrationBin
    brier_parts: Mapping[str, float]


def bin_row(each: CalibrationBin, units: fmt.Units) -> dict[str, Cell]:
    return {
        "Scores": " to ".join(dict.fromkeys(units.threshold(end, 3) for end in (each.lowest, each.highest))),
        "Cases": fmt.count(each.cases),
        "Positives": fmt.count(each.positives),
        "Mean score": fmt.percent(each.mean_score),
        "Observed": fmt.percent(each.observed.value),
        "95% interval": fmt.interval(each.observed, fmt.percent),
        "Jeffreys p": fmt.p_value(each.jeffreys_p),
    }


def brier_table(own: Reliability, brier: float) -> Table:
    sizes = {
        "Uncertainty of the outcome": own.brier_parts["uncertainty"],
        "Resolution: what ranking takes off": -own.brier_parts["resolution"],
        "Reliability: what miscalibration adds": own.brier_parts["reliability"],
        "Variation within bins": own.brier_parts["within_bins"],
        "Brier score": brier,
    }
    return Table(
        [{"Part": name, "Size": fmt.fixed(size, 4)} for name, size in sizes.items()],
        "What makes up the Brier score",
        "Murphy’s decomposition, over the bins below. Reliability near 0 means that rescaling the scores would gain "
        "little.",
        strong=-1,
    )


def reliability_chart(review: Evaluation, own: Reliability) -> Chart:
    predicted = [each.mean_score for each in own.bins]
    observed, low, high = with_intervals([each.observed for each in own.bins])
    span = [0, predicted, high, review.champion.threshold]
    x, y = axis("Mean score", span, "%"), axis("Share that was positive", span, "%")
    series = [
        Series("Perfect", [0, x.high], [0, x.high], "guide", 2),
        today_line(review.model_curves[0], y),
        whiskers(predicted, low, high),
        Series("Observed, with 95% interval", predicted, observed, "dot"),
    ]
    return Chart("Reliability", "Points above the diagonal mean that the scores run too low there.", x, y, series)
