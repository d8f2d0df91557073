"""The archive's index page, made from the manifests alone."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from evreport.delivery.archive import Archive, Revision
from evreport.files import write_atomically
from evreport.render import format as fmt
from evreport.render.chart import Chart, axis
from evreport.render.pages import render_html
from evreport.render.review_charts import MOST_PERIODS, trend_chart
from evreport.settings import Settings


def write_index(archive: Archive, settings: Settings) -> None:
    current, currency = list(archive.current().values()), settings.decision.currency
    measure = ("recall", "Recall", "%", fmt.percent)
    if settings.decision.has_values:
        measure = ("expected_value", "Value per case", currency, partial(fmt.money, currency=currency))
    key, heading, unit, style = measure
    trend = [revision for revision in current if revision.period.every == current[-1].period.every][-MOST_PERIODS:]
    page = render_html(
        "archive.html",
        settings.report,
        title=settings.title or "Model reviews",
        current=current,
        revisions=archive.revisions(),
        charts=[_chart(trend, "auc", "AUC", ""), _chart(trend, key, heading, unit)] if len(trend) > 1 else [],
        columns=[("prevalence", "Positive", fmt.percent), ("auc", "AUC", fmt.number), (key, heading, style)],
        figure_of=_figure,
    )
    write_atomically({archive.index: page.encode()})


def _figure(revision: Revision, key: str, end: str = "value") -> float:
    stored = revision.manifest["figures"].get(key, {}).get(end)
    return math.nan if stored is None else stored


def _chart(revisions: Sequence[Revision], key: str, title: str, unit: str) -> Chart:
    columns = np.array([[_figure(each, key, end) for each in revisions] for end in ("value", "low", "high")])
    periods = [revision.period.label for revision in revisions]
    alerts = [revision.manifest["verdict"] in ("amber", "red") for revision in revisions]
    reading = "With 95% intervals. A triangle marks amber or red."
    return trend_chart(title, reading, periods, columns, alerts, axis("", columns, unit, 4))
