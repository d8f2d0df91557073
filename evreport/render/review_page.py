"""A review as one HTML page, which also becomes the PDF."""

from collections.abc import Mapping
from functools import partial
from itertools import chain, groupby
from typing import Any

from evreport.metrics.bins import Table
from evreport.metrics.catalog import METRICS
from evreport.render import format as fmt
from evreport.render import review_charts, sentences
from evreport.render.document import provenance
from evreport.render.pages import render_html
from evreport.render.text import caret_groups, why_undefined
from evreport.reviews.result import APPROXIMATE_UNDER, ReviewResult

MOST_ROWS = {"findings": 4, "segments": 20, "periods": 24, "bins": 100}
_ROOMY_LINES = {"A4": 19, "Letter": 15}
_BIN_HEADINGS = "Bin Pos. Neg. TP FP TN FN Prec. Recall F1 Acc. FPR TNR NPV RPP Gain"


def review_html(review: ReviewResult) -> str:
    look, currency, made = review.settings.report, review.settings.decision.currency, provenance(review)
    money = partial(fmt.money, currency=currency)
    return render_html(
        look.template or "review.html",
        look,
        title=review.title,
        review=review,
        champion=review.overall.champion,
        certificate=review.certificate,
        say=sentences,
        charts=review_charts,
        metrics=METRICS,
        styles={"number": fmt.number, "percent": fmt.percent, "money": money},
        money=money,
        total=partial(fmt.total_money, currency=currency),
        about=partial(fmt.about, currency=currency),
        most=MOST_ROWS,
        is_crowded=_summary_lines(review) > _ROOMY_LINES[look.paper],
        approximate_under=APPROXIMATE_UNDER,
        caret_rows=list(chain(*caret_groups(review.details[0].statistics, partial(fmt.fixed, places=4), fmt.p_value))),
        why_undefined=why_undefined(review.overall.champion.confusion),
        segments={column: list(parts) for column, parts in groupby(review.segments, lambda part: part.column)},
        provenance=made,
        settings_text=_written(made["settings"]["data"] | made["settings"]["decision"], "; "),
        **_bin_table(review.table),
    )


def _summary_lines(review: ReviewResult) -> int:
    """About how many lines of text page one has, to tell whether it must be set tighter to fit."""
    findings = [sentences.finding(review, finding) for finding in review.findings[: MOST_ROWS["findings"]]]
    texts = [*findings, sentences.worth(review), *sentences.advice(review), *sentences.examined(review).values()]
    return sum(-(-len(text) // 90) for text in texts) + len(review.title) // 40 + review.has_approximate_intervals


def _written(settings: Mapping[str, Any], between: str) -> str:
    def text(value: Any) -> str:
        if isinstance(value, Mapping):
            return f"{{{_written(value, ', ')}}}"
        return ", ".join(map(text, value)) if isinstance(value, tuple) else fmt.name(str(value), 80)

    return between.join(f"{key} = {text(value)}" for key, value in settings.items())


def _bin_table(table: Table) -> dict[str, Any]:
    every_row = list(zip(*table.values(), strict=True))
    stride = -(-len(every_row) // MOST_ROWS["bins"])
    shown = every_row[::-stride][::-1]
    rows = [[row[0], *map(fmt.count, row[1:7]), *(fmt.fixed(rate, 3) for rate in row[7:])] for row in shown]
    headings = _BIN_HEADINGS.split()
    # The type shrinks as the counts grow, so that all 16 columns fit the 57 rem of a portrait page in any font.
    ems = sum(0.64 * max(map(len, column)) + 0.5 for column in zip(headings, *rows, strict=True))
    return {
        "bins": rows,
        "bin_headings": headings,
        "bin_stride": stride,
        "bin_font_size": round(min(0.85, 57 / ems), 3),
    }
