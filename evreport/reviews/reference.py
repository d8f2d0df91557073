"""What a review compares itself with: a baseline, or the JSON of earlier reviews."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evreport.analyses import ANALYSES
from evreport.data.evidence import Evidence, Origin
from evreport.data.load import load_evidence
from evreport.errors import InputError
from evreport.evaluation.parts import Reference
from evreport.metrics.ranking import auc_estimate
from evreport.metrics.stability import Profile, pooled, profile
from evreport.metrics.tally import Tally
from evreport.naming import renamed
from evreport.reviews.stored import StoredReview, read_review
from evreport.settings import Settings
from evreport.settings.decision import DecisionSettings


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
    origin, notes = baseline.origins[0], baseline.row_counts.notes
    return Reference("baseline", profile_of(baseline.tallies[0]), segments, origin, notes)


def _stored_baseline(document: Any, origin: Origin, evidence: Evidence) -> Reference:
    overall, segments = _profiles(read_review(document, f"The baseline {origin.name}"), evidence)
    if overall is None:
        raise InputError(
            f"The baseline {origin.name} is of another model, positive outcome or direction of scores than "
            f"{evidence.models[0].name!r} with {evidence.positive!r} as positive. Give a baseline of the same."
        )
    return Reference("baseline", overall, segments, origin)


def earlier_reviews(history: Sequence[StoredReview], evidence: Evidence) -> Reference | None:
    """Those of the same champion and outcome, pooled, less whatever drifted in them: a fault must not fade."""
    kinds = {check.kind for analysis in ANALYSES for check in analysis.checks if check.is_drift}
    overall, segments = [], defaultdict(list)
    for review in history:
        whole, parts = _profiles(review, evidence)
        drifted = [finding for finding in review.findings if finding.kind in kinds]
        if any(finding.scope == "overall" for finding in drifted):
            continue
        overall += [whole] if whole else []
        for key in parts.keys() - {(finding.column, value) for finding in drifted for value in finding.values}:
            segments[key].append(parts[key])
    if not overall:
        return None
    return Reference("earlier periods", pooled(overall), {key: pooled(own) for key, own in segments.items()})


def _profiles(review: StoredReview, evidence: Evidence) -> tuple[Profile | None, dict[tuple[str, str], Profile]]:
    """The champion's, overall and by segment; none where the review was of something else."""
    champion = evidence.models[0]
    model = next((each for each in review.models if each.name == champion.name), None)
    is_same_outcome = review.positive.casefold() == evidence.positive.casefold()
    if model is None or not is_same_outcome or model.lower_is_positive != (champion.scale.sign < 0):
        return None, {}
    return model.profile, {
        (segment.column, segment.value): each.profile
        for segment in review.segments
        for each in segment.models
        if each.name == champion.name and each.profile
    }
