"""The last section: how the review was made, and how each check ended."""

import platform
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from evreport.analyses.checks import CheckResult
from evreport.document import format as fmt
from evreport.document.blocks import Badge, Block, Cell, Fact, Facts, Heading, Stack, Table
from evreport.document.provenance import made
from evreport.reviews.result import ReviewResult
from evreport.settings import Settings
from evreport.version import VERSION

_SOURCES = {"source", "baseline", "outcomes", "query"}
_INTERVALS = (
    "95%, {rows}: DeLong for AUC and Gini, Wilson for rates, normal for means, and a seeded "
    "bootstrap for average precision and for the gain from a new threshold, which is corrected for having been chosen "
    "on the same rows."
)


def versions() -> dict[str, str]:
    import scipy

    return {
        "evreport": VERSION,
        "Python": platform.python_version(),
        "NumPy": np.__version__,
        "SciPy": scipy.__version__,
    }


def given_settings(settings: Settings) -> dict[str, dict[str, Any]]:
    """Those that bear on the figures and are not the defaults. Paths and queries are left out."""
    labels = {key: str(label) for key in ("positive", "negative") if (label := getattr(settings.data, key)) is not None}
    data = settings.data.model_dump(mode="json", exclude={*_SOURCES, *labels}, exclude_defaults=True)
    return {"data": data | labels, "decision": settings.decision.model_dump(mode="json", exclude_defaults=True)}


def method(review: ReviewResult, hints: Iterable[str]) -> Iterator[Block]:
    limits, given = review.settings.limits, given_settings(review.settings)
    origins = [*zip(("Source", "Outcomes"), review.origins, strict=False), ("Baseline", review.baseline)]
    facts = [
        Fact("Intervals", _INTERVALS.format(rows=_treatment(review))),
        Fact(
            "Findings",
            "A statistical finding needs both size and significance. All the tests of this review share a "
            f"{100 * limits.significance:g}% chance of a false alarm (Bonferroni). "
            "Improvement is a finding only where it is too good to be true.",
        ),
        *(Fact(role, fmt.name(origin.name, 120), origin.sha256) for role, origin in origins if origin),
        Fact("Settings", _written(given["data"] | given["decision"], "; ")),
        *(Fact("Hint", hint) for hint in hints),
        made(review.created, versions()),
    ]

    def row(result: CheckResult) -> dict[str, Cell]:
        title, ending = result.check.title, f"Not run: {result.reason}" if result.reason else Badge(result.level)
        topics = {each.topic for each in review.results if each.check is result.check and not each.reason}
        title += (
            f" ({result.topic} only)" if result.topic and topics - {""} and result.check.topic not in topics else ""
        )
        return {"Check": title[0].upper() + title[1:], "Rule": result.check.described(limits), "Result": ending}

    yield Stack([Heading("Method and provenance"), Facts(facts)], "keep")
    idle = [result.check.title for result in review.check_results if result.reason and not result.topic]
    note = f"Do not apply to this review: {fmt.listing(idle, 30)}." if idle else ""
    rows = [row(result) for result in review.check_results if result.topic or not result.reason]
    yield Stack([Table(rows, "The checks", note, words=["Rule", "Result"])], "checks")


def _treatment(review: ReviewResult) -> str:
    if review.repetition is None:
        return "treating rows as independent"
    return f"clustered by {fmt.name(review.repetition.id)}" if review.repetition.id else "widened for exact repeats"


def _written(settings: Mapping[str, Any], between: str) -> str:
    def text(value: Any) -> str:
        if isinstance(value, Mapping):
            return f"{{{_written(value, ', ')}}}"
        return ", ".join(map(text, value)) if isinstance(value, list) else fmt.name(str(value), 80)

    return between.join(f"{key} = {text(value)}" for key, value in settings.items())
