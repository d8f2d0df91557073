"""What a review compares itself with: a baseline, or earlier reviews."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evreport.analyses import ANALYSES
from evreport.data.columns import plain_name
from evreport.data.customers import Customers
from evreport.data.dependence import Dependences
from evreport.data.evidence import Evidence, Group, Origin
from evreport.data.labels import is_same_outcome
from evreport.data.load import load_evidence
from evreport.data.wording import quoted
from evreport.errors import InputError
from evreport.evaluation.drift import Drift
from evreport.evaluation.evaluate import History
from evreport.evaluation.parts import Reference
from evreport.metrics.clusters import Dependence
from evreport.metrics.estimate import undefined
from evreport.metrics.ranking import auc_estimate
from evreport.metrics.repeats import holds_rows_of
from evreport.metrics.stability import Profile, pooled, profile
from evreport.metrics.value import CostBenefit
from evreport.naming import renamed
from evreport.reviews.stored import StoredReview, read_review
from evreport.settings import Settings
from evreport.settings.decision import DecisionSettings

Segments = dict[tuple[str, str], Profile]

_WRONG_BY_THEMSELVES = ("calibration", "slope", "reversed", "no_skill")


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
        return _stored_baseline(document, Origin(source.name, hashlib.sha256(content).hexdigest()), settings, evidence)
    if isinstance(source, Mapping) and "format" in source and "models" in source:
        return _stored_baseline(source, Origin("an earlier review", None), settings, evidence)
    return _data_baseline(settings, evidence)


def _data_baseline(settings: Settings, evidence: Evidence) -> Reference:
    data, champion = settings.data, evidence.models[0]
    of_dates = ["date", "date_format", "every", "since", "until", "outcome_days", "as_of"]
    unused = dict.fromkeys([*of_dates, "baseline", "outcomes", "query"])
    where = {"source": data.baseline, "sheet": data.baseline_table, "table": data.baseline_table}
    plain = DecisionSettings(threshold=settings.decision.threshold, resolution=settings.decision.resolution)
    own = settings.with_data(**unused, **where, score=data.score[:1], key=()).model_copy(update={"decision": plain})
    try:
        with renamed(sheet="baseline_table", table="baseline_table"):
            baseline = load_evidence(own, [Customers], optional_columns=[*data.by, data.id or ""])
    except InputError as error:
        raise InputError(f"In the baseline: {error}") from None

    def profile_of(group: Group, dependence: Dependence) -> Profile:
        tally = group.tallies[0] if group.tallies else None
        auc = auc_estimate(tally).widened(dependence.on("auc")) if tally else undefined("no outcome is known")
        return profile(tally, auc, champion.scale.sign * champion.threshold, 100, group.unlabelled, dependence)

    dependences, origin = Dependences(own, baseline, CostBenefit.from_costs()), baseline.origins[0]
    same_table = data.baseline_table == (data.sheet or data.table) and not data.query
    same_source = (
        origin.sha256 == evidence.origins[0].sha256
        if origin.sha256
        else origin == evidence.origins[0] and data.source is data.baseline
    )
    notes = baseline.row_counts.notes
    if data.id and data.id not in baseline.id_columns:
        notes += (f"The baseline has no column {quoted(data.id)}, so only its exact repeats are allowed for.",)
    return Reference(
        "baseline",
        profile_of(baseline.whole, dependences.whole),
        _respelt(
            {(g.column, g.value): profile_of(g, dependences.within(g, False)) for g in baseline.segments}, evidence
        ),
        origin,
        notes,
        dependences.exact_repeats(baseline.whole),
        (same_source and same_table) or holds_rows_of(baseline.tallies[0], evidence.tallies[0]),
    )


def _stored_baseline(document: Any, origin: Origin, settings: Settings, evidence: Evidence) -> Reference:
    review = read_review(document, f"The baseline {origin.name}")
    overall, segments = _profiles(review, settings, evidence)
    if overall is None:
        raise InputError(
            f"The baseline {origin.name} is of another model, positive outcome or direction of scores than "
            f"{evidence.models[0].name!r} with {evidence.positive!r} as positive. Give a baseline of the same."
        )
    tally, first, last = evidence.tallies[0], evidence.first_day, evidence.last_day
    counts = tally.take(tally.index_at(overall.scores))
    is_alike = tally.rows >= 100 and np.allclose([counts.tp, counts.fp], [overall.tp, overall.fp], rtol=1e-9, atol=0)
    is_within = (
        first and last and review.first_day and review.last_day and review.first_day <= first <= last <= review.last_day
    )
    is_same_file = evidence.origins[0].sha256 and review.provenance.sources[0].sha256 == evidence.origins[0].sha256
    holds = is_alike or bool(is_same_file and is_within)
    return Reference("baseline", overall, segments, origin, (), review.volume.repeats if review.volume else None, holds)


def _drifted_parts(review: StoredReview) -> set[tuple[str, str] | None]:
    """The segments that failed a check of drift, and None if all the rows did."""
    kinds = {check.kind for analysis in ANALYSES for check in analysis.checks if check.is_drift}
    parts: set[tuple[str, str] | None] = {None} if kinds & review.failed_overall else set()
    for finding in (each for each in review.findings if each.kind in kinds and each.scope == "segment"):
        parts |= {_plain(finding.column or "", value) for value in finding.values}
    return parts


def read_history(newest_first: Iterable[StoredReview], settings: Settings) -> list[StoredReview]:
    """Oldest first. It reaches back past any fault, however long it has lasted, to enough reviews without one."""
    reviews, sound = list[StoredReview](), 0
    for review in newest_first if settings.schedule.history else ():
        reviews.insert(0, review)
        if (sound := sound + (not _drifted_parts(review))) >= settings.schedule.history:
            break
    return reviews


def history_of(reviews: Sequence[StoredReview], settings: Settings, evidence: Evidence, lost: str | None) -> History:
    """Those of the same champion and outcome, pooled, less whatever drifted in them: a fault must not fade."""
    sound: dict[tuple[str, str] | None, list[Profile]] = defaultdict(list)
    drifting: set[tuple[str, str] | None] = set()
    was_always_wrong = False
    profiled = ((each, *_profiles(each, settings, evidence)) for each in reviews)
    same_model = [(review, whole, parts) for review, whole, parts in profiled if whole]
    for review, whole, parts in same_model:
        drifts: dict[tuple[str, str] | None, Drift | None] = {None: review.drift}
        drifts |= {_plain(part.column, part.value): part.drift for part in review.segments}
        # Once a fault has shown, its size alone keeps a later review out.
        lasting = {key for key in drifting if (drift := drifts.get(key)) and drift.is_off(settings.limits, 1)}
        drifting = _drifted_parts(review) | lasting
        is_wrong = not review.failed_overall.isdisjoint(_WRONG_BY_THEMSELVES)
        if was_always_wrong and review.failed_overall == {"shift"}:
            # Scores that moved from wrong to right were mended, so what is usual starts anew.
            sound, drifting = defaultdict(list), set()
        was_always_wrong = is_wrong and (was_always_wrong or not sound)
        if None not in drifting:
            sound[None].append(whole)
            for (column, value), own in parts.items():
                sound[column, value] += [] if _plain(column, value) in drifting else [own]
    usual = {key: pooled(own[-settings.schedule.history :]) for key, own in sound.items() if own}
    reference = None
    if overall := usual.pop(None, None):
        reference = Reference("earlier periods", overall, {key: own for key, own in usual.items() if key})
    elif same_model:
        lost = "every earlier review that is still in the archive had drifted"
    elif reviews:
        lost = f"the earlier reviews are of another model or outcome, {reviews[-1].models[0].name}"
    baseline = settings.data.baseline is not None
    return History(
        shown=tuple(each.as_period() for each in reviews[max(len(reviews) - settings.schedule.history, 0) :]),
        parts=tuple(each.as_period(with_profile=True) for each in reviews),
        baselines=tuple(each.provenance.baseline for each in reviews),
        reference=reference,
        lost=None if reference or baseline else lost,
    )


def _profiles(review: StoredReview, settings: Settings, evidence: Evidence) -> tuple[Profile | None, Segments]:
    """The champion's, overall and by segment; none where the review was of something else."""
    champion, columns = evidence.models[0], {plain_name(name): name for name in settings.data.by}
    alike = [each for each in review.models if plain_name(each.name) == plain_name(champion.name)]
    model = next((each for each in alike if each.name == champion.name), next(iter(alike), None))
    if not (model and is_same_outcome(review.positive, evidence.positive)) or model.lower_is_positive != (
        champion.scale.sign < 0
    ):
        return None, {}
    segments = {
        (columns[plain_name(segment.column)], segment.value): each.profile
        for segment in review.segments
        for each in segment.models
        if each.name == model.name and each.profile and plain_name(segment.column) in columns
    }
    return model.profile, _respelt(segments, evidence)


def _plain(column: str, value: str) -> tuple[str, str]:
    """One blank cell makes pandas write the code 1 as 1.0."""
    return plain_name(column), re.sub(r"^(-?\d+)\.0$", r"\1", plain_name(value))


def _respelt(segments: Segments, evidence: Evidence) -> Segments:
    """Under this review's names, where a segment is only spelt otherwise."""
    own = {(each.column, each.value) for each in evidence.segments}
    spellings = {_plain(*key): key for key in sorted(own - segments.keys())}
    return {key if key in own else spellings.pop(_plain(*key), key): each for key, each in segments.items()}
