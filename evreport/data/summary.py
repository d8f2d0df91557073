"""Tallies and counts into evidence, the same way whether they were made here or in an engine."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from evreport.data.checking.exclusions import RowCounter
from evreport.data.checking.rules import todays_threshold
from evreport.data.evidence import Evidence, Origin
from evreport.data.grid import Cuts
from evreport.data.labels import Labels
from evreport.data.scales import DEFAULT_THRESHOLD, score_columns
from evreport.data.tallying import WHOLE, Grouping, Tallies, groups_of
from evreport.data.wording import quoted
from evreport.errors import InputError
from evreport.naming import setting
from evreport.settings import Settings


@dataclass(frozen=True)
class Counted:
    """What a pass over the rows, or an engine's queries, came to."""

    row_counter: RowCounter
    labels: Labels
    models: Sequence[str]
    id_columns: Sequence[str]
    evaluated_days: Sequence[date]
    days: Collection[date]
    tallies: Mapping[Grouping, Sequence[Tallies]]
    unlabelled: Mapping[Grouping, Sequence[Tallies]]


def cuts_of(settings: Settings) -> list[Cuts]:
    """For each model."""
    threshold = todays_threshold(settings)
    signs = (-1 if settings.data.scale_of(name).is_low else 1 for name in settings.data.score)
    return [
        Cuts(s * (DEFAULT_THRESHOLD if threshold is None else threshold), settings.decision.resolution) for s in signs
    ]


def _encoding_note(origin: Origin, names: Sequence[str]) -> str:
    """A few names cannot settle a code page, so the reader is shown one."""
    name = next((each for each in names if not each.isascii()), None)
    shown = (
        f"in which one name is {quoted(name)}. If that is garbled" if name else "which changes no name here. If wrong"
    )
    return (
        f"{origin.name} is not Unicode, and was read as {origin.assumed_encoding}, {shown}, "
        f"name its encoding, as in {setting('encoding', 'cp1250')}."
    )


def summarise(
    settings: Settings, origins: tuple[Origin, ...], counted: Counted, notes: tuple[str, ...] = ()
) -> Evidence:
    positive, negative = counted.labels.names()
    segments = groups_of("segment", counted.tallies, counted.unlabelled)
    names = [positive, negative, *(segment.value for segment in segments), *counted.models]
    notes += tuple(_encoding_note(origin, names) for origin in origins if origin.assumed_encoding)
    row_counts = counted.row_counter.counts(origins[0].name, notes)
    whole = tuple(each[""] for each in counted.tallies[WHOLE])
    if len(whole[0]) == 1:
        raise InputError(
            f"Every weight in {quoted(settings.data.weight)} is 0, so there is nothing to evaluate. Check the column."
        )
    unlabelled = counted.unlabelled[WHOLE][0][""] if counted.unlabelled else None
    return Evidence(
        origins=origins,
        row_counts=row_counts,
        positive=positive,
        negative=negative,
        models=score_columns(settings.data, counted.models, whole, todays_threshold(settings)),
        tallies=whole,
        unlabelled=unlabelled if unlabelled and len(unlabelled) > 1 else None,
        segments=segments,
        periods=groups_of("period", counted.tallies, counted.unlabelled),
        id_columns=tuple(counted.id_columns),
        first_day=min(counted.evaluated_days, default=None),
        last_day=max(counted.evaluated_days, default=None),
        days=tuple(sorted(counted.days)),
        as_of=settings.data.as_of,
    )
