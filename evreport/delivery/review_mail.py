"""A review as a letter: page one in text and in HTML, its chart and its PDF."""

from pathlib import Path

from evreport.api.reports import Review
from evreport.delivery.letter import Letter, slug
from evreport.document import format as fmt
from evreport.document.blocks import flattened
from evreport.document.chart import Chart
from evreport.render.pages import render_fragment
from evreport.render.text import as_text
from evreport.reviews.contents import eyebrow
from evreport.reviews.page_one import page_one

# Mail programs wrap lines to the screen.
_UNWRAPPED = 10_000


def chart_png(chart: Chart, colour: str) -> bytes:
    from evreport.render.figure import figure, image_bytes

    return image_bytes(figure([chart], colour), Path("chart.png"))


def letter_for(review: Review, revision: int = 1, pdf: bytes | None = None) -> Letter:
    look, title, blocks = review.settings.report, fmt.name(review.title, 500), list(flattened(list(page_one(review))))
    chart = next(block for block in blocks if isinstance(block, Chart))
    subject = ", ".join(filter(None, [f"{review.verdict.upper()}: {fmt.name(review.title, 150)}", review.period]))
    name = "-".join(filter(None, [slug(review.title), review.period]))
    if revision > 1:
        subject, name = f"{subject} (revision {revision})", f"{name}-r{revision}"
    return Letter(
        subject=subject,
        text=as_text(title, blocks, _UNWRAPPED, hints=False),
        html=render_fragment("mail.html", look, title=title, eyebrow=eyebrow(review), blocks=blocks, chart=chart),
        pdf_name=f"{name}.pdf",
        verdict=review.verdict,
        chart=chart_png(chart, look.colour),
        pdf=pdf or review.to_bytes("pdf"),
    )
