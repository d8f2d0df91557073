"""Whether a period needs a revision. That depends on its rows and the user's settings, never on our own output."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from evreport.data.evidence import OUTSIDE_PERIOD
from evreport.reviews.stored import StoredReview
from evreport.settings.report import Limits


def changes(new: StoredReview, old: StoredReview, same_rows: bool) -> list[str]:
    """In words for the revision's readers; none where it would be the same review."""
    rows = f" ({new.rows:,} evaluated, in place of {old.rows:,})" if new.rows != old.rows else ""
    now, before = _asked_for(new), _asked_for(old)
    named = {"baseline": "the baseline", "script": "the R script, or whether it ran"}
    settings = [
        named.get(key) or f"{key}, from {before.get(key, 'its default')} to {now.get(key, 'its default')}"
        for key in now | before
        if now.get(key) != before.get(key)
    ]
    return settings if same_rows else [f"the rows{rows}", *settings]


def has_same_findings(new: StoredReview, old: StoredReview) -> bool:
    now, before = ({(f.kind, f.level, f.column, frozenset(f.values)) for f in each.findings} for each in (new, old))
    return (new.verdict, now) == (old.verdict, before)


def has_only_lost_days(new: StoredReview, old: StoredReview) -> bool:
    """As a rolling extract does, or a file that is being written again. The review of more rows then stands."""
    if not (new.first_day and new.last_day and old.first_day and old.last_day):
        return False
    return new.rows <= old.rows and (new.first_day > old.first_day or new.last_day < old.last_day)


def _asked_for(review: StoredReview) -> dict[str, Any]:
    given, baseline, parity = review.provenance.settings, review.provenance.baseline, getattr(review, "parity", None)
    limits = review.provenance.changed_limits
    if limits is None:
        limits = Limits.checked(given["limits"]).changed
    labels = {key: str(label) for key, label in given["data"].items() if key in ("positive", "negative")}
    return {
        "title": review.title,
        **given["data"] | labels,
        **given["decision"],
        **limits,
        "baseline": baseline and (baseline.sha256 or baseline.name),
        # Whether R could be run is a matter of the machine, and mending that deserves a revision too.
        "script": parity and (parity["script"]["sha256"], parity["failure"] is None),
    }


def has_same_rows(new: StoredReview, old: StoredReview) -> bool:
    digests = [[origin.sha256 for origin in each.provenance.sources] for each in (new, old)]
    if digests[0] == digests[1] and all(digests[0]):
        return True
    totals = [each.provenance.control_totals or [] for each in (new, old)]
    now, before = totals if all(totals) else (list(_sums(new)), list(_sums(old)))
    # Sums differ in their last digits with the order of the rows.
    return (
        _counts(new) == _counts(old)
        and len(now) == len(before)
        and all(math.isclose(one, other, rel_tol=1e-11, abs_tol=1e-11) for one, other in zip(now, before, strict=True))
    )


def _counts(review: StoredReview) -> list[Any]:
    left_out = {reason: rows for reason, rows in review.excluded.items() if reason != OUTSIDE_PERIOD}
    segments = {(part.column, part.value): part.rows for part in review.segments}
    return [review.rows, left_out, segments, review.first_day, review.last_day]


def _sums(review: StoredReview) -> Iterator[float]:
    """For a review that was stored without control totals: figures that have only one right value."""
    segments = sorted(review.segments, key=lambda part: (part.column, part.value))
    for model in (*review.models, *(model for part in segments for model in part.models)):
        figures = (model.performance().metrics[key].value for key in ("auc", "average_precision", "brier"))
        ends = model.profile.scores[[0, -1]] if model.profile else ()
        yield from np.nan_to_num([*vars(model.confusion).values(), model.optimal_threshold, *figures, *ends], posinf=0)
    if decision := getattr(review, "decision", None):
        yield from (*vars(decision.matrix).values(), *decision.cell_values.values())
    for comparison in getattr(review, "comparisons", ()):
        yield from chain(*comparison.flagged_by.values())
