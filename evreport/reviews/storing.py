"""A review as its stored model."""

from typing import Any

from evreport.evaluation.parts import Part
from evreport.evaluation.performance import Performance
from evreport.reviews import page_one
from evreport.reviews.method import given_settings, versions
from evreport.reviews.result import ReviewResult
from evreport.reviews.stored import FORMAT, StoredReview, review_type


def _model(model: Performance, with_profile: bool) -> dict[str, Any]:
    figures = {key: getattr(model, key) for key in ("name", "threshold", "optimal_threshold", "confusion")}
    return {**figures, **model.metrics, **({"profile": model.profile} if with_profile and model.profile else {})}


def _part(part: Part, **name: str) -> dict[str, Any]:
    models = [_model(model, with_profile=part.scope == "segment") for model in part.models]
    return {
        **name,
        "rows": part.rows,
        "volume": part.volume,
        "verdict": part.verdict,
        "drift": part.drift,
        "models": models,
    }


def stored_review(review: ReviewResult) -> StoredReview:
    counts, data = review.row_counts, review.settings.data
    models = [
        _model(model, True)
        | {"is_probability": column.scale.is_probability, "lower_is_positive": column.scale.sign < 0}
        for model, column in zip(review.overall.models, review.columns, strict=True)
    ]
    added: dict[str, Any] = {}
    for analysis in review.analyses:
        added |= {key: getattr(analysis, key) for key in analysis.stored_types()}
        for model, own in zip(models, added.pop("models", ()), strict=False):
            model |= vars(own)
    findings = [
        {
            "kind": finding.kind,
            "level": finding.level,
            "message": page_one.message(review, finding),
            "scope": finding.parts[0].scope,
            "column": finding.parts[0].column or finding.results[0].column or None,
            "values": finding.values,
            "since": finding.since,
        }
        for finding in review.findings
    ]
    provenance = {
        "created": review.created.isoformat(),
        "sources": review.origins,
        "baseline": review.baseline,
        "excluded_at": {reason: each.places for reason, each in counts.left_out.items()},
        "notes": counts.notes,
        "settings": given_settings(review.settings) | {"limits": review.settings.limits.model_dump()},
        "versions": versions(),
        "changed_limits": review.settings.limits.changed,
        "control_totals": review.control_totals,
    }
    # The other keys are named as the review's own attributes are.
    same: tuple[str, ...] = ("title", "period", "verdict", "positive", "negative", "first_day", "last_day")
    same += ("as_of", "repetition", "one_sided", "revision")
    return review_type().model_validate(
        {key: getattr(review, key) for key in same}
        | added
        | {
            "format": FORMAT,
            "headline": page_one.headline(review),
            "findings": findings,
            "checks": [{"kind": c.check.kind, "status": c.status, "reason": c.reason} for c in review.check_results],
            "advice": page_one.advice(review),
            "rows_read": counts.read,
            "rows": counts.evaluated,
            "excluded": counts.excluded,
            "weights": data.weight_kind if data.weight else None,
            "approximate_intervals": page_one.has_approximate_intervals(review),
            "volume": review.overall.volume,
            "failed_checks": sorted(review.overall.failed_checks),
            "models": models,
            "drift": review.overall.drift,
            "segments": [_part(part, column=part.column, value=part.value) for part in review.segments],
            "periods": [_part(part, period=part.value) for part in review.periods],
            "provenance": provenance,
        }
    )
