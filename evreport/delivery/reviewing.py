"""Reviewing one period against the archive: is it stale, is it new, and what is kept of it."""

import json
import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any

from evreport.api.reports import Review
from evreport.delivery.archive import Revision
from evreport.delivery.letter import Letter
from evreport.delivery.period_data import settings_of
from evreport.delivery.revisions import changes, has_only_lost_days, has_same_findings, has_same_rows
from evreport.errors import InputError
from evreport.naming import setting
from evreport.periods import Period
from evreport.reviews.build import build_review
from evreport.reviews.stored import StoredReview, StoredRevision, read_review
from evreport.settings import Settings

# Together they tell one set of rows from another, whatever the threshold and the values.
_OF_THE_ROWS = ("auc", "average_precision", "brier", "prevalence")
_LEAST_TELLING_ROWS = 100


def manifest_facts(review: Review) -> dict[str, Any]:
    stored = review.stored
    keys = (*_OF_THE_ROWS, "recall", *(["expected_value"] if review.has_values else []))
    return {
        "created": stored.provenance.created,
        **stored.model_dump(include={"verdict", "headline", "rows"}),
        "figures": stored.models[0].model_dump(include={key: {"value", "low", "high"} for key in keys}),
        "source_sha256": review.origins[0].sha256,
    }


def files_of(review: Review, letter: Letter) -> dict[str, bytes]:
    return {"review.pdf": letter.pdf} | {f"review.{kind}": review.to_bytes(kind) for kind in ("html", "json")}


def _stored(revision: Revision) -> StoredReview:
    return read_review(json.loads(revision.read("review.json")), f"The archived review of {revision}")


def review_period(settings: Settings, period: Period, archived: Mapping[Period, Revision], as_of: date) -> Review:
    before = [revision for other, revision in archived.items() if other < period]
    earlier = [revision for revision in before if revision.period.every == period.every]
    lost = f"the earlier reviews are by {before[-1].period.every}" if before and not earlier else None
    own = settings_of(settings, period)
    own = own.with_data(as_of=as_of) if own.data.lacks_as_of else own
    review = Review.of(build_review(own, period.label, map(_stored, reversed(earlier)), lost))
    _refuse_stale(review, [revision for other, revision in archived.items() if other != period])
    return review


def revised(
    settings: Settings, archived: Mapping[Period, Revision], period: Period, today: date, is_asked_for: bool
) -> Review | None:
    """A new revision, if one is due. Unless it was asked for, only changed rows that change a finding make one."""
    current, old = archived[period], _stored(archived[period])
    review = review_period(settings, period, archived, old.as_of or today)
    if not is_asked_for and has_only_lost_days(review.stored, old):
        return None
    same_rows = has_same_rows(review.stored, old)
    if not same_rows and settings.data.lacks_as_of and old.as_of != today:
        review = review_period(settings, period, archived, today)
    changed = changes(review.stored, old, same_rows)
    if not changed or (not is_asked_for and (same_rows or has_same_findings(review.stored, old))):
        return None
    return replace(
        review, revision=StoredRevision(number=current.number + 1, earlier_verdict=old.verdict, changes=changed)
    )


def _refuse_stale(review: Review, others: list[Revision]) -> None:
    """The figures give away old rows under new dates, in a database, or in a file that was merely saved again."""
    facts, is_dated = manifest_facts(review), bool(review.settings.data.date)
    figures = [facts["figures"][key]["value"] for key in _OF_THE_ROWS]
    # With one outcome only, and scores that are no probabilities, the figures say no more than how many rows there are.
    telling = any(facts["figures"][key]["value"] is not None for key in ("auc", "brier"))
    telling &= not is_dated or facts["rows"] >= _LEAST_TELLING_ROWS
    for other in reversed(others):
        old = other.manifest
        same_bytes = not is_dated and facts["source_sha256"] and facts["source_sha256"] == old["source_sha256"]
        pairs = zip(figures, (old["figures"][key]["value"] for key in _OF_THE_ROWS), strict=True)
        same_figures = all(a == b or (None not in (a, b) and math.isclose(a, b, rel_tol=1e-9)) for a, b in pairs)
        if same_bytes or (telling and facts["rows"] == old["rows"] and same_figures):
            way_out = "Refresh it." if is_dated else f"Refresh it, or name its column of dates with {setting('date')}."
            raise InputError(
                f"{review.origins[0].name} is unchanged{' but for its dates' * is_dated}: it holds the rows that were "
                f"reviewed for {other.period.label}. {way_out}"
            )
