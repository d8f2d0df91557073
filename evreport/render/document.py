"""A review as JSON. Stored reviews are read back, so a key keeps its name and meaning within a format."""

import platform
from typing import Any

import numpy as np

from evreport.metrics.estimate import Estimate
from evreport.render import sentences
from evreport.render.strict_json import plain
from evreport.reviews.decision import Decision
from evreport.reviews.drift import Drift
from evreport.reviews.figures import Detail, Performance
from evreport.reviews.result import FORMAT, Part, ReviewResult
from evreport.version import VERSION

MOST_TIES = 100
_SOURCES = {"source", "baseline", "outcomes", "query"}


def review_dict(review: ReviewResult) -> dict[str, Any]:
    row_counts, decision = review.row_counts, review.decision
    models = [
        _figures(figures)
        | _detail(detail, decision is not None)
        | {"maximum_profit": review.maximum_profit.get(figures.name)}
        for figures, detail in zip(review.overall.models, review.details, strict=True)
    ]
    document = {
        "format": FORMAT,
        "title": review.title,
        "period": review.period,
        "verdict": review.verdict,
        "headline": sentences.headline(review),
        "findings": [
            {
                "kind": finding.kind,
                "level": finding.level,
                "message": sentences.finding(review, finding),
                "scope": finding.parts[0].scope,
                "column": finding.parts[0].column or None,
                "values": [part.value for part in finding.parts if part.scope != "overall"],
            }
            for finding in review.findings
        ],
        "advice": sentences.advice(review),
        "rows_read": row_counts.read,
        "rows": row_counts.evaluated,
        "excluded": row_counts.excluded,
        "positive": review.positive,
        "negative": review.negative,
        "weights": review.settings.data.weight_kind if review.settings.data.weight else None,
        "first_day": review.first_day,
        "last_day": review.last_day,
        "approximate_intervals": review.has_approximate_intervals,
        "models": models,
        "decision": decision and _decision(decision, review.settings.decision.currency),
        "drift": _drift(review.overall.drift),
        "comparisons": review.comparisons,
        "segments": [{"column": part.column, "value": part.value, **_part(part)} for part in review.segments],
        "periods": [{"period": part.value, **_part(part)} for part in review.periods],
        "table": [dict(zip(review.table, row, strict=True)) for row in zip(*review.table.values(), strict=True)],
        "curves": review.details[0].curves,
        "decision_curve": review.decision_curve,
        "parity": _parity(review),
        "provenance": provenance(review),
    }
    return plain(document)


def provenance(review: ReviewResult) -> dict[str, Any]:
    """All that may differ between two reviews of the same rows. Paths, addresses and queries are left out."""
    import scipy

    settings = review.settings
    return {
        "created": review.created,
        "sources": review.origins,
        "baseline": review.baseline,
        "excluded_at": {reason: each.places for reason, each in review.row_counts.left_out.items()},
        "notes": review.row_counts.notes,
        "settings": {
            "data": settings.data.model_dump(exclude=_SOURCES, exclude_defaults=True)
            | {label: str(given) for label in ("positive", "negative") if (given := getattr(settings.data, label))},
            "decision": settings.decision.model_dump(exclude_defaults=True),
            "limits": settings.limits.model_dump(),
        },
        "versions": {
            "evreport": VERSION,
            "Python": platform.python_version(),
            "NumPy": np.__version__,
            "SciPy": scipy.__version__,
        },
    }


def _estimate(estimate: Estimate) -> dict[str, Any]:
    return {key: value for key, value in vars(estimate).items() if key != "reason" or value}


def _figures(figures: Performance, with_profile: bool = True) -> dict[str, Any]:
    return {
        "name": figures.name,
        "threshold": figures.threshold,
        "optimal_threshold": figures.optimal_threshold,
        "confusion": figures.confusion,
        **{key: _estimate(estimate) for key, estimate in figures.metrics.items()},
        **({"profile": figures.profile} if with_profile and figures.profile else {}),
    }


def _detail(detail: Detail, has_values: bool) -> dict[str, Any]:
    return {
        "best_value": detail.best_value if has_values else None,
        "is_probability": detail.column.scale.is_probability,
        "lower_is_positive": detail.column.scale.sign < 0,
        "tied_thresholds": detail.tied_thresholds[:MOST_TIES],
        "tied_threshold_count": len(detail.tied_thresholds),
        "auc_error_bound": detail.auc_error_bound,
        "statistics": detail.statistics,
        "depths": detail.depths,
        "calibration": detail.calibration,
    }


def _decision(decision: Decision, currency: str) -> dict[str, Any]:
    factors = decision.if_costs_differ
    return vars(decision) | {
        "currency": currency,
        "break_even": decision.matrix.break_even,
        "if_costs_differ": [{"false_alarm_factor": factor, "threshold": best} for factor, best in factors.items()],
    }


def _drift(drift: Drift | None) -> dict[str, Any] | None:
    if drift is None:
        return None
    figures = {key: value for key, value in vars(drift).items() if key != "shift"}
    return figures | {"psi": drift.shift and drift.shift.psi, "psi_p_value": drift.shift and drift.shift.p_value}


def _part(part: Part) -> dict[str, Any]:
    models = [_figures(figures, with_profile=part.scope == "segment") for figures in part.models]
    return {"rows": part.rows, "verdict": part.verdict, "drift": _drift(part.drift), "models": models}


def _parity(review: ReviewResult) -> dict[str, Any] | None:
    if review.certificate is None:
        return None
    from evreport.render.certificate import certificate_dict

    return certificate_dict(review.certificate)
