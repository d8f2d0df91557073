"""What a review compares itself with: a baseline, or the JSON of earlier reviews."""

import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evreport.data.evidence import Evidence, Origin
from evreport.data.load import load_evidence
from evreport.errors import InputError
from evreport.metrics.catalog import METRICS
from evreport.metrics.confusion import Confusion
from evreport.metrics.estimate import Estimate
from evreport.metrics.ranking import auc_estimate
from evreport.metrics.stability import Profile, Shift, pooled, profile
from evreport.metrics.tally import Tally
from evreport.naming import renamed
from evreport.reviews.checks import DRIFT_KINDS
from evreport.reviews.drift import Against, Drift
from evreport.reviews.figures import Performance
from evreport.reviews.result import FORMAT, SEVERITY, Part
from evreport.settings import Settings
from evreport.settings.decision import DecisionSettings

Document = Mapping[str, Any]
"""A review's JSON, parsed."""


@dataclass(frozen=True, eq=False)
class Reference:
    against: Against
    origin: Origin | None
    overall: Profile
    segments: Mapping[tuple[str, str], Profile]
    """By column and value."""


def load_baseline(settings: Settings, evidence: Evidence) -> Reference | None:
    source = settings.data.baseline
    if source is None:
        return None
    if isinstance(source, Path) and source.suffix.lower() == ".json":
        try:
            content = source.read_bytes()
            document = json.loads(content)
        except OSError as error:
            raise InputError(f"Cannot read the baseline {source}: {error.strerror}. Check its path.") from None
        except ValueError as error:
            raise InputError(f"The baseline {source} is not JSON ({error}). Give a review's JSON, or data.") from None
        return _stored_baseline(document, Origin(source.name, hashlib.sha256(content).hexdigest()), evidence)
    if isinstance(source, Mapping) and "format" in source and "models" in source:
        return _stored_baseline(source, Origin("an earlier review", None), evidence)
    return _data_baseline(settings, evidence)


def _data_baseline(settings: Settings, evidence: Evidence) -> Reference:
    data, champion = settings.data, evidence.models[0]
    unused = dict.fromkeys(["baseline", "date", "every", "since", "until", "outcomes", "query", "date_format"])
    where = {"source": data.baseline, "sheet": data.baseline_table, "table": data.baseline_table}
    own = data.model_copy(update={**unused, **where, "score": data.score[:1], "key": ()})
    plain = DecisionSettings(threshold=settings.decision.threshold, resolution=settings.decision.resolution)
    try:
        with renamed(sheet="baseline_table", table="baseline_table"):
            baseline = load_evidence(
                settings.model_copy(update={"data": own, "decision": plain}), optional_columns=data.by
            )
    except InputError as error:
        raise InputError(f"In the baseline: {error}") from None

    def profile_of(tally: Tally) -> Profile:
        return profile(tally, auc_estimate(tally), champion.scale.sign * champion.threshold, 100)

    segments = {(group.column, group.value): profile_of(group.tallies[0]) for group in baseline.segments}
    return Reference("baseline", baseline.origins[0], profile_of(baseline.tallies[0]), segments)


def _stored_baseline(document: Document, origin: Origin, evidence: Evidence) -> Reference:
    overall, segments = _stored_profiles(document, evidence, f"The baseline {origin.name}")
    if overall is None:
        raise InputError(
            f"The baseline {origin.name} is of another model, positive outcome or direction of scores than "
            f"{evidence.models[0].name!r} with {evidence.positive!r} as positive. Give a baseline of the same."
        )
    return Reference("baseline", origin, overall, segments)


def earlier_reviews(history: Sequence[Document], evidence: Evidence) -> Reference | None:
    """Those of the same champion and outcome, pooled, less whatever drifted in them: a fault must not fade."""
    overall, segments = [], defaultdict(list)
    for document in history:
        whole, parts = _stored_profiles(document, evidence, "An archived review")
        drifted = [finding for finding in document["findings"] if finding["kind"] in DRIFT_KINDS]
        if any(finding["scope"] == "overall" for finding in drifted):
            continue
        overall += [whole] if whole else []
        for key in parts.keys() - {(finding["column"], value) for finding in drifted for value in finding["values"]}:
            segments[key].append(parts[key])
    if not overall:
        return None
    return Reference("earlier periods", None, pooled(overall), {key: pooled(own) for key, own in segments.items()})


def earlier_periods(history: Sequence[Document], column: str) -> tuple[Part, ...]:
    return tuple(
        Part(
            "period",
            column,
            document["period"],
            document["rows"],
            tuple(map(_figures, document["models"])),
            drift=document["drift"] and _drift(document["drift"]),
            verdict=next(level for level in SEVERITY if level == document["verdict"]),
            raised=frozenset(each["kind"] for each in document["findings"] if each["scope"] == "overall"),
        )
        for document in history
    )


def _stored_profiles(
    document: Document, evidence: Evidence, called: str
) -> tuple[Profile | None, dict[tuple[str, str], Profile]]:
    """The champion's, overall and by segment; none where the review was of something else."""
    champion = evidence.models[0]
    try:
        if document["format"] > FORMAT:
            raise InputError(f"{called} has format {document['format']}, from a newer evreport. Upgrade evreport.")
        model = next((each for each in document["models"] if each["name"] == champion.name), None)
        if (
            model is None
            or document["positive"].casefold() != evidence.positive.casefold()
            or model["lower_is_positive"] != (champion.scale.sign < 0)
        ):
            return None, {}
        segments = {
            (segment["column"], segment["value"]): _profile(each["profile"])
            for segment in document["segments"]
            for each in segment["models"]
            if each["name"] == champion.name and "profile" in each
        }
        return _profile(model["profile"]), segments
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InputError(f"{called} is not the JSON of an evreport review. `-o review.json` writes one.") from None


def _number(stored: float | None) -> float:
    return math.nan if stored is None else float(stored)


def _profile(stored: Document) -> Profile:
    scores, tp, fp = np.array([stored["scores"], stored["tp"], stored["fp"]], float)
    positives, negatives = stored["effective"]
    return Profile(scores, tp, fp, (positives, negatives), _number(stored["auc"]), float(stored["auc_variance"]))


def _drift(stored: Document) -> Drift:
    """What the trend table shows of it."""
    figures = (_number(stored[key]) for key in ("reference_auc", "gini_ratio", "fall_p_value", "at_stake"))
    reference_auc, gini_ratio, fall_p_value, at_stake = figures
    shift = Shift(_number(stored["psi"]), _number(stored["psi_p_value"]), np.empty(0), np.empty(0))
    return Drift(stored["against"], reference_auc, gini_ratio, fall_p_value, at_stake, shift)


def _figures(stored: Document) -> Performance:
    def estimate(given: Document) -> Estimate:
        value, low, high, error = (_number(given.get(key)) for key in ("value", "low", "high", "standard_error"))
        return Estimate(value, low, high, error, given.get("reason"))

    return Performance(
        name=stored["name"],
        threshold=stored["threshold"],
        optimal_threshold=_number(stored["optimal_threshold"]),
        confusion=Confusion(**stored["confusion"]),
        metrics={metric.key: estimate(stored.get(metric.key, {})) for metric in METRICS if metric.in_groups},
    )
