"""The way in: settings that name a source, and the evidence that it holds."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import replace

from evreport.data.checking.outcomes import Outcomes
from evreport.data.checking.rows import Checker, Rows, piece_rows
from evreport.data.columns import Wanted
from evreport.data.engines import is_engine
from evreport.data.evidence import Evidence
from evreport.data.grid import snapped
from evreport.data.source import Source, source_name
from evreport.data.sources.batch import Request
from evreport.data.summary import cuts_of, summarise
from evreport.data.tallying import Tallier
from evreport.errors import InputError
from evreport.metrics.pairing import Pairing, pair_with_champion
from evreport.settings import Settings

__all__ = ["Rows", "check_source", "load_evidence", "load_rows", "source_name"]


def load_evidence(settings: Settings, optional_columns: Collection[str] = ()) -> Evidence:
    """Segment and challenger columns among `optional_columns` are skipped where the source lacks them."""
    with ExitStack() as cleanup:
        reading = _Reading(settings, optional_columns, cleanup)
        if reading.source.engine and not reading.later:
            from evreport.data.engines.totals import engine_evidence

            if evidence := engine_evidence(reading.source.engine, settings):
                return evidence
        return reading.evidence(whole_only=False)[1]


def load_rows(settings: Settings) -> tuple[Rows, Evidence]:
    """The checked columns too, of a source that fits one piece."""
    if is_engine(settings.data.source):
        raise InputError(
            f"This needs the rows themselves, and those of {source_name(settings.data.source)} stay in their engine. "
            "Export them, or a sample, to a file."
        )
    with ExitStack() as cleanup:
        rows, evidence = _Reading(settings, (), cleanup).evidence(whole_only=True)
    assert rows is not None
    return rows, evidence


def check_source(settings: Settings) -> str:
    """Open the source, and that of the outcomes, and find the columns, without reading on. Gives the source's name."""
    with ExitStack() as cleanup:
        reading = _Reading(settings, (), cleanup)
        for source in filter(None, (reading.source, reading.later)):
            if not source.engine:
                next(source.batches(), None)
        return reading.source.name


class _Reading:
    def __init__(self, settings: Settings, optional: Collection[str], cleanup: ExitStack) -> None:
        self._settings, data = settings, settings.data
        request = Request(Wanted.by(settings, optional), data.encoding, data.sheet, data.table, data.query)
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

    def evidence(self, whole_only: bool) -> tuple[Rows | None, Evidence]:
        """Also the rows, where they make one piece."""
        settings, whole = self._settings, None
        checker, outcomes, pieces = self._pass()
        tallier = Tallier(settings.data.date, cuts_of(settings), settings.data.exact_scores)
        for rows in pieces:
            if whole_only and not rows.is_whole:
                raise InputError(
                    f"This needs all the rows in memory, and {self.source.name} is too large for that "
                    f"(the limit is {piece_rows(settings):,} rows). Use a sample."
                )
            tallier.add(rows)
            whole = rows if rows.is_whole else None
            # Or two pieces would be in memory at once.
            del rows
        origins = tuple(source.origin() for source in (self.source, self.later) if source)
        notes = outcomes.notes if outcomes else ()
        evidence = summarise(
            settings, origins, checker.row_counter, checker.labels, checker.models, tallier.tallies, checker.days, notes
        )
        if len(evidence.models) == 1:
            return whole, evidence
        by_piece = [_pair(rows, evidence) for rows in ([whole] if whole else self._pass()[2]) if len(rows.is_positive)]
        # A file that changed between the passes is refused here.
        self.source.origin()
        pairings = tuple(sum(others, first) for first, *others in zip(*by_piece, strict=True))
        return whole, replace(evidence, pairings=pairings)


def _pair(rows: Rows, evidence: Evidence) -> list[Pairing]:
    scores = [snapped(each, tally) for each, tally in zip(rows.scores, evidence.tallies, strict=True)]
    thresholds = [model.scale.sign * model.threshold for model in evidence.models]
    return pair_with_champion(scores, rows.is_positive, rows.terms, evidence.tallies, thresholds)
