"""Reviewing one period against the archive: is it stale, is it new, and what is kept of it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evreport.api.reports import Review
from evreport.delivery.archive import Revision
from evreport.delivery.letter import Letter
from evreport.delivery.period_data import settings_of
from evreport.delivery.revisions import repeats
from evreport.errors import InputError
from evreport.periods import Period
from evreport.reviews.build import build_review
from evreport.reviews.stored import StoredReview, read_review
from evreport.settings import Settings

# Together they tell one set of rows from another, whatever the threshold and the values.
_OF_THE_ROWS = ("auc", "average_precision", "brier", "prevalence")


@dataclass(frozen=True)
class Draft:
    review: Review

    def facts(self) -> dict[str, Any]:
        """For the manifest."""
        stored = self.review.stored
        keys = (*_OF_THE_ROWS, "recall", *(["expected_value"] if self.review.has_values else []))
        ends = {key: {"value", "low", "high"} for key in keys}
        return {
            "created": stored.provenance.created,
            **stored.model_dump(include={"verdict", "headline", "rows"}),
            "figures": stored.models[0].model_dump(include=ends),
            "source_sha256": self.review.origins[0].sha256,
        }

    def files(self, letter: Letter) -> dict[str, bytes]:
        return {"review.pdf": letter.pdf} | {f"review.{kind}": self.review.to_bytes(kind) for kind in ("html", "json")}

    def repeats(self, revision: Revision) -> bool:
        return repeats(self.review.stored, _stored(revision))


def _stored(revision: Revision) -> StoredReview:
    return read_review(json.loads(revision.read("review.json")), f"The archived review of {revision}")


def review_period(settings: Settings, period: Period, archived: Mapping[Period, Revision]) -> Draft:
    earlier = [revision for other, revision in archived.items() if other.every == period.every and other < period]
    history = [_stored(revision) for revision in earlier[max(len(earlier) - settings.schedule.history, 0) :]]
    draft = Draft(Review.of(build_review(settings_of(settings, period), period.label, history)))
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


def _rounded(stored: Any) -> Any:
    """Sums differ in their last digits with the order of the rows."""
    return json.loads(json.dumps(stored), parse_float=lambda text: f"{round(float(text), 12):.9g}")
