"""Tallies and counts into evidence, the same way whether they were made here or in an engine."""

from collections.abc import Mapping, Sequence
from datetime import date

from evreport.data.checking.exclusions import RowCounter
from evreport.data.checking.rules import todays_threshold
from evreport.data.evidence import Evidence, Origin
from evreport.data.grid import Cuts
from evreport.data.labels import Labels
from evreport.data.scales import DEFAULT_THRESHOLD, score_column
from evreport.data.tallying import WHOLE, Grouping, Tallies, groups_of
from evreport.data.wording import quoted
from evreport.errors import InputError
from evreport.naming import setting
from evreport.settings import Settings


def cuts_of(settings: Settings) -> Cuts:
    threshold = todays_threshold(settings)
    sign = -1 if settings.data.lower_is_positive else 1
    return Cuts(sign * (DEFAULT_THRESHOLD if threshold is None else threshold), settings.decision.resolution)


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
    settings: Settings,
    origins: tuple[Origin, ...],
    row_counter: RowCounter,
    labels: Labels,
    models: Sequence[str],
    tallies: Mapping[Grouping, Sequence[Tallies]],
    days: Sequence[date],
    notes: tuple[str, ...] = (),
) -> Evidence:
    data = settings.data
    positive, negative = labels.names()
    segments = groups_of("segment", tallies)
    names = [positive, negative, *(segment.value for segment in segments), *models]
    notes += tuple(_encoding_note(origin, names) for origin in origins if origin.assumed_encoding)
    row_counts = row_counter.counts(origins[0].name, notes)
    whole = tuple(each[""] for each in tallies[WHOLE])
    if len(whole[0]) == 1:
        raise InputError(
            f"Every weight in {quoted(data.weight)} is 0, so there is nothing to evaluate. Check the column."
        )
    if data.percent and max(whole[0].highest, -whole[0].lowest) <= 0.01:
        raise InputError(
            f"No score in {quoted(models[0])} is over 1%, so they seem to be probabilities already, as a spreadsheet's "
            f"percentages are. Drop {setting('percent', True)}; if they really are so small, divide them by 100."
        )
    columns = tuple(
        score_column(
            name,
            tally,
            todays_threshold(settings),
            lower_is_positive=data.lower_is_positive,
            ranking_only=data.ranking_only,
        )
        for name, tally in zip(models, whole, strict=True)
    )
    return Evidence(
        origins=origins,
        row_counts=row_counts,
        positive=positive,
        negative=negative,
        models=columns,
        tallies=whole,
        segments=segments,
        periods=groups_of("period", tallies),
        first_day=min(days, default=None),
        last_day=max(days, default=None),
    )
