"""Words that several sentences share."""

from evreport.render import format as fmt
from evreport.reviews.result import Part, ReviewResult


def threshold(review: ReviewResult, value: float, digits: int = 15) -> str:
    return fmt.threshold(value, digits, review.settings.data.percent)


def place(part: Part) -> str:
    return part.value if part.scope == "period" else f"{fmt.name(part.column)} {fmt.name(part.value)}"


def constraints(review: ReviewResult) -> str:
    given, stated = review.settings.decision, []
    if given.capacity:
        stated.append(
            f"flag at most {fmt.percent(given.capacity) if given.capacity < 1 else fmt.count(given.capacity)}"
        )
    for rate, floor in (("precision", given.min_precision), ("recall", given.min_recall)):
        if floor:
            stated.append(f"{rate} at least {fmt.percent(floor)}")
    return ", ".join(stated)
