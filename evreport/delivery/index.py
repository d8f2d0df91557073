"""The archive's index page, made from the manifests alone."""

import math
from collections.abc import Iterator, Sequence

from evreport.analyses.by_part import MOST_CHARTED_PERIODS, Measure
from evreport.delivery.archive import Archive, Revision
from evreport.document import format as fmt
from evreport.document.blocks import Badge, Banner, Block, Cell, Columns, Document, Heading, Link, Table
from evreport.document.chart import Chart
from evreport.files import write_atomically
from evreport.metrics.catalog import METRIC, Metric
from evreport.metrics.estimate import Estimate
from evreport.render.pages import render_page
from evreport.settings import Settings


def write_index(archive: Archive, settings: Settings) -> None:
    eyebrow = f"Archive · {fmt.plural(len(archive.current()), 'period')}"
    page = Document(settings.title or "Model reviews", eyebrow, {"index": list(_blocks(archive, settings))})
    write_atomically({archive.index: render_page(page, settings.report).encode()})


def _blocks(archive: Archive, settings: Settings) -> Iterator[Block]:
    current, units = list(archive.current().values()), fmt.Units(settings.decision.currency)
    metrics = [
        METRIC[key] for key in ("prevalence", "auc", "expected_value" if settings.decision.has_values else "recall")
    ]
    latest, verdict = current[-1], current[-1].manifest["verdict"]
    yield Banner(verdict, verdict.capitalize(), f"{latest.period.label}: {latest.manifest['headline']}")
    yield Link(f"Read the review of {latest.period.label}", f"{latest.relative_path}/review.html")
    trend = [revision for revision in current if revision.period.every == latest.period.every][-MOST_CHARTED_PERIODS:]
    if len(trend) > 1:
        yield from (Heading("Trend"), Columns([_chart(trend, metric, units) for metric in metrics[1:]]))

    def row(revision: Revision) -> dict[str, Cell]:
        facts, folder = revision.manifest, revision.relative_path
        return {
            "Period": Link(str(revision), f"{folder}/review.html"),
            "Verdict": Badge(facts["verdict"]) if revision in current else "Replaced",
            "Rows": fmt.count(facts["rows"]),
            **{metric.title: units.style(metric.style)(_estimate(revision, metric).value) for metric in metrics},
            "Made": facts["created"][:10],
            "Report": Link("PDF", f"{folder}/review.pdf"),
            "Figures": Link("JSON", f"{folder}/review.json"),
        }

    note = "Figures are the champion’s, as each review gave them. A dash means that the review gave none."
    yield Heading("Reviews")
    yield Table([row(each) for each in archive.revisions()[::-1]], note=note, words=["Verdict"], wide_only=["Made"])


def _estimate(revision: Revision, metric: Metric) -> Estimate:
    stored = revision.manifest["figures"].get(metric.key, {})
    value, low, high = (math.nan if stored.get(end) is None else stored[end] for end in ("value", "low", "high"))
    return Estimate(value, low, high)


def _chart(revisions: Sequence[Revision], metric: Metric, units: fmt.Units) -> Chart:
    alerts = [revision.manifest["verdict"] in ("amber", "red") for revision in revisions]
    reading, estimates = "With 95% intervals. A triangle marks amber or red.", [_estimate(r, metric) for r in revisions]
    measure = Measure(metric.title, reading, estimates, alerts, units.symbol(metric.style))
    return measure.over_time([revision.period.label for revision in revisions], [True] * len(revisions))
