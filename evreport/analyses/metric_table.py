"""The champion's metrics of one section of the catalog."""

import math
from collections.abc import Iterator

from evreport.document import format as fmt
from evreport.document.blocks import Block, Table, Text
from evreport.evaluation.evaluate import Evaluation
from evreport.metrics.catalog import METRICS, Metric


def shown_metrics(review: Evaluation) -> list[Metric]:
    return [metric for metric in METRICS if review.has_values or metric.style != "money"]


def metric_table(review: Evaluation, section: str, title: str = "") -> Iterator[Block]:
    """With why any figure or interval is missing."""
    rows, reasons = [], dict[str, list[str]]()
    for metric in (metric for metric in shown_metrics(review) if metric.section == section):
        figure, style = review.champion.metrics[metric.key], review.units.style(metric.style)
        ends = "point figure" if math.isnan(figure.low) and not figure.reason else fmt.interval(figure, style)
        rows.append(
            {"Measure": metric.title, "Value": style(figure.value), "95% interval": ends, "Meaning": metric.meaning}
        )
        if figure.reason:
            reasons.setdefault(figure.reason, []).append(metric.title)
    yield Table(rows, title, words=["Meaning"], wide_only=["Meaning"])
    yield from (Text(f"{fmt.listing(titles, 9)}: {reason}.", "note") for reason, titles in reasons.items())
