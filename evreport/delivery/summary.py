"""A review as a letter: page one in text and in HTML, its chart and its PDF."""

from concurrent.futures import ThreadPoolExecutor

from evreport.api.reports import Review
from evreport.delivery.letter import Letter, slug
from evreport.delivery.painter import chart_png
from evreport.render import format as fmt
from evreport.render import sentences
from evreport.render.pages import render_html
from evreport.render.review_charts import headline_chart
from evreport.render.text import review_text

# Mail programs wrap lines to the screen.
_UNWRAPPED = 10_000


def letter_for(review: Review, revision: int = 1, pdf: bytes | None = None) -> Letter:
    look, chart = review.settings.report, headline_chart(review)
    with ThreadPoolExecutor(1) as pool:
        image = pool.submit(chart_png, chart, look.colour)
        pdf = pdf or review.to_bytes("pdf")
    subject = ", ".join(filter(None, [f"{review.verdict.upper()}: {fmt.name(review.title, 150)}", review.period]))
    name = "-".join(filter(None, [slug(review.title), review.period]))
    revised = ""
    if revision > 1:
        subject, name = f"{subject} (revision {revision})", f"{name}-r{revision}"
        revised = f"This is revision {revision}. It replaces the earlier review of {review.period}."
    figures = "\n".join(f"{figure} {meaning}" for figure, meaning in sentences.key_figures(review))
    return Letter(
        subject=subject,
        text="\n\n".join(filter(None, [revised, review_text(review, _UNWRAPPED), figures])),
        html=render_html("mail/review.html", look, review=review, say=sentences, chart=chart, revised=revised),
        pdf_name=f"{name}.pdf",
        verdict=review.verdict,
        chart=image.result(),
        pdf=pdf,
    )
