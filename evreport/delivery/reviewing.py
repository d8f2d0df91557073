"""Reviewing one period against the archive: is it stale, is it new, and what is kept of it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evreport.api.reports import Review
from evreport.data.evidence import OUTSIDE_PERIOD
from evreport.delivery.archive import Revision
from evreport.delivery.letter import Letter
from evreport.delivery.period_data import settings_of
from evreport.errors import InputError
from evreport.periods import Period
from evreport.reviews.build import build_review
from evreport.reviews.reference import Document
from evreport.settings import Settings

# Together they tell one set of rows from another, whatever the threshold and the values.
_OF_THE_ROWS = ("auc", "average_precision", "brier", "prevalence")


@dataclass(frozen=True)
class Draft:
    review: Review
    content: bytes
    """The JSON; `document` is the same, parsed."""
    document: Document

    def facts(self) -> dict[str, Any]:
        """For the manifest."""
        document, champion = self.document, self.document["models"][0]
        keys = (*_OF_THE_ROWS, "recall", *(["expected_value"] if document["decision"] else []))
        return {
            "created": document["provenance"]["created"],
            **{key: document[key] for key in ("verdict", "headline", "rows")},
            "figures": {key: {end: champion[key][end] for end in ("value", "low", "high")} for key in keys},
            "source_sha256": self.review.origins[0].sha256,
        }

    def files(self, letter: Letter) -> dict[str, bytes]:
        return {"review.pdf": letter.pdf, "review.html": self.review.to_bytes("html"), "review.json": self.content}

    def repeats(self, revision: Revision) -> bool:
        return _substance(self.document) == _substance(revision.document())


def review_period(settings: Settings, period: Period, archived: Mapping[Period, Revision]) -> Draft:
    earlier = [revision for other, revision in archived.items() if other.every == period.every and other < period]
    history = [revision.document() for revision in earlier[max(len(earlier) - settings.schedule.history, 0) :]]
    review = Review.of(build_review(settings_of(settings, period), period.label, history))
    content = review.to_bytes("json")
    draft = Draft(review, content, json.loads(content))
    if not settings.data.date:
        _refuse_stale(draft, [revision for other, revision in archived.items() if other != period])
    return draft


def _refuse_stale(draft: Draft, others: list[Revision]) -> None:
    """The figures give away old rows in a database, which has no digest, or in a file that was merely saved again."""

    def signs(facts: Mapping[str, Any]) -> Any:
        return facts["rows"], _rounded([facts["figures"][key]["value"] for key in _OF_THE_ROWS])

    facts = draft.facts()
    # With one outcome only, and scores that are no probabilities, the figures say no more than how many rows there are.
    telling = any(facts["figures"][key]["value"] is not None for key in ("auc", "brier"))
    for other in reversed(others):
        same_bytes = facts["source_sha256"] and facts["source_sha256"] == other.manifest["source_sha256"]
        if same_bytes or (telling and signs(facts) == signs(other.manifest)):
            raise InputError(
                f"{draft.review.origins[0].name} is unchanged: it holds the rows that were reviewed for "
                f"{other.period.label}. Refresh it, or name its column of dates with data.date."
            )


def _substance(document: Document) -> Any:
    """What a period's own rows and the settings decide; not other periods, the rows around it, or the time."""
    made = document["provenance"]
    return _rounded(
        [
            [document[key] for key in ("title", "rows", "positive", "last_day", "models", "comparisons")],
            {reason: rows for reason, rows in document["excluded"].items() if reason != OUTSIDE_PERIOD},
            {f"{part['column']}={part['value']}": part["models"] for part in document["segments"]},
            [made["settings"], made["baseline"], document["parity"] and document["parity"]["verdict"]],
        ]
    )


def _rounded(stored: Any) -> Any:
    """Sums differ in their last digits with the order of the rows."""
    return json.loads(json.dumps(stored), parse_float=lambda text: f"{round(float(text), 12):.9g}")
