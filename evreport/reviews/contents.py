"""A review as a document: page one, each analysis's section, and the method."""

from evreport.document import format as fmt
from evreport.document.blocks import Badge, Block, Document, Facts, Heading, Stack, Text, flattened
from evreport.reviews.method import method
from evreport.reviews.page_one import message, page_one
from evreport.reviews.result import ReviewResult

MOST_FINDINGS = 4
_ROOMY_LINES = {"A4": 20, "Letter": 16}


def eyebrow(review: ReviewResult) -> str:
    return " · ".join(filter(None, ["Model review", review.period, fmt.day(review.created)]))


def review_document(review: ReviewResult) -> Document:
    first = list(page_one(review, MOST_FINDINGS))
    is_crowded = _lines(first) + len(review.title) // 40 > _ROOMY_LINES[review.settings.report.paper]
    summary: list[Block] = [Stack(first, "summary crowded" if is_crowded else "summary")]
    if further := [Badge(each.level, message(review, each)) for each in review.findings[MOST_FINDINGS:]]:
        summary.append(Stack([Heading("Further findings"), *further]))
    sections = {each.name: list(each.section(review)) for each in review.analyses}
    sections["method"] = list(method(review, [b.text for b in first if isinstance(b, Text) and b.style == "hint"]))
    wrapped = {name: [Stack(blocks)] if blocks else [] for name, blocks in sections.items()}
    return Document(review.title, eyebrow(review), {"summary": summary, **wrapped})


def _lines(blocks: list[Block]) -> int:
    """About how many lines of text page one has, to tell whether it must be set tighter to fit."""
    texts = [fact.text for block in blocks if isinstance(block, Facts) for fact in block.facts]
    for block in flattened(blocks):
        if isinstance(block, Badge) or (isinstance(block, Text) and block.style not in ("detail", "hint")):
            texts.append(block.text)
    return sum(-(-len(text) // 90) for text in texts)
