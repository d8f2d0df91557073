"""The way in: settings that name a source, and the evidence that it holds."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import date

from evreport.data.accumulator import Accumulator
from evreport.data.checking.dates import NO_DAY, DateColumn, day_of, time_zone
from evreport.data.checking.outcomes import Outcomes
from evreport.data.checking.places import Places
from evreport.data.checking.rows import Checker, Rows, piece_rows
from evreport.data.checking.rules import as_of_latest
from evreport.data.columns import Wanted
from evreport.data.customers import Customers
from evreport.data.engines import is_engine
from evreport.data.evidence import Evidence
from evreport.data.source import Source, source_name
from evreport.data.sources.batch import Request
from evreport.data.summary import Counted, cuts_of, summarise
from evreport.data.tallying import Tallier
from evreport.errors import InputError
from evreport.settings import Settings


def load_evidence(
    settings: Settings, gather: Iterable[type[Accumulator]] = (), optional_columns: Collection[str] = ()
) -> Evidence:
    """Segment and challenger columns among `optional_columns` are skipped where the source lacks them."""
    accumulators = [kind(settings) for kind in gather if kind.applies(settings)]
    with ExitStack() as cleanup:
        with_ids = any(isinstance(each, Customers) for each in accumulators)
        reading, evidence = _Reading(settings, optional_columns, cleanup, with_ids), None
        if reading.source.engine and not reading.later:
            from evreport.data.engines.totals import engine_evidence

            evidence = engine_evidence(reading.source.engine, settings, accumulators)
        return replace(evidence or reading.evidence(accumulators), accumulators=accumulators)


class AllRows(Accumulator):
    """The checked columns themselves, of a source that fits one piece."""

    rows: Rows

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._name = source_name(settings.data.source)
        if is_engine(settings.data.source):
            raise InputError(
                f"This needs the rows themselves, and those of {self._name} stay in their engine. "
                "Export them, or a sample, to a file."
            )

    def add(self, rows: Rows) -> None:
        if not rows.is_whole:
            raise InputError(
                f"This needs all the rows in memory, and {self._name} is too large for that "
                f"(the limit is {piece_rows(self.settings):,} rows). Use a sample."
            )
        self.rows = rows


def load_rows(settings: Settings) -> tuple[Rows, Evidence]:
    evidence = load_evidence(settings, [AllRows])
    return evidence.gathered(AllRows)[0].rows, evidence


def check_source(settings: Settings) -> str:
    """Open the source, and that of the outcomes, and find the columns, without reading on. Gives the source's name."""
    with ExitStack() as cleanup:
        reading = _Reading(settings, (), cleanup)
        for source in filter(None, (reading.source, reading.later)):
            if not source.engine:
                next(source.batches(), None)
        return reading.source.name


class _Reading:
    def __init__(
        self, settings: Settings, optional: Collection[str], cleanup: ExitStack, with_ids: bool = True
    ) -> None:
        self._settings, data = settings, settings.data
        request = Request(
            Wanted.by(settings, optional, with_ids and data.id is not False),
            data.encoding,
            data.sheet,
            data.table,
            data.query,
        )
        self.source, self.later = Source(data.source, request, cleanup), None
        if data.outcomes is not None:
            wanted = Wanted((*data.key, data.truth or ""))
            request = Request(wanted, data.encoding, table=data.outcomes_table, chosen_by="outcomes_table")
            self.later = Source(data.outcomes, request, cleanup)

    def _pass(self) -> tuple[Checker, Outcomes | None, Iterator[Rows]]:
        data = self._settings.data
        outcomes = Outcomes(self.later.batches(), self.later.name, data.key, data.truth or "") if self.later else None
        checker = Checker(self._settings, self.source.name, outcomes, in_pieces=not self.source.is_in_memory)
        return checker, outcomes, checker.pieces(self.source.batches())

    def evidence(self, accumulators: Sequence[Accumulator]) -> Evidence:
        if self._settings.data.lacks_as_of:
            self._settings = as_of_latest(self._settings, self._latest_day())
        settings, whole = self._settings, None
        checker, outcomes, pieces = self._pass()
        tallier, unlabelled = (
            Tallier(settings.data.date, cuts_of(settings), settings.data.exact_scores) for _ in range(2)
        )
        for rows in pieces:
            for accumulator in (each for each in accumulators if not each.needs_tallies):
                accumulator.add(rows)
            tallier.add(rows)
            unlabelled.add(rows.unlabelled)
            whole = rows if rows.is_whole else None
            # Or two pieces would be in memory at once.
            del rows
        origins = tuple(source.origin() for source in (self.source, self.later) if source)
        counted = Counted(
            row_counter=checker.row_counter,
            labels=checker.labels,
            models=checker.models,
            id_columns=list(checker.ids),
            evaluated_days=checker.evaluated_days,
            days=checker.days,
            tallies=tallier.tallies,
            unlabelled=unlabelled.tallies,
        )
        evidence = summarise(settings, origins, counted, outcomes.notes if outcomes else ())
        if waiting := [each for each in accumulators if each.needs_tallies]:
            for rows in [whole] if whole else self._pass()[2]:
                for accumulator in waiting:
                    accumulator.evidence = evidence
                    accumulator.add(rows)
            # A file that changed between the passes is refused here.
            self.source.origin()
        for accumulator in accumulators:
            accumulator.finish()
        return evidence

    def _latest_day(self) -> date | None:
        """It decides which rows have matured, so it takes a pass of its own."""
        data, places, latest = self._settings.data, Places(self.source.name), NO_DAY
        column = DateColumn(data.date or "", data.date_format, time_zone(self._settings.schedule.timezone))
        for batch in self.source.batches():
            column.add(batch.columns[column.name], places.add(batch))
        if places.rows:
            latest = column.take().max()
        return None if latest == NO_DAY else day_of(latest)
