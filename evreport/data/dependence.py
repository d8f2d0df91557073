"""How far the rows of a source depend on each other, over all of them and within each segment and period."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evreport.data.customers import Customers, Sample
from evreport.data.evidence import Evidence, Group
from evreport.data.tallying import members
from evreport.metrics.clusters import INDEPENDENT, LEAST_CUSTOMERS, Clustered, Dependence
from evreport.metrics.repeats import copies, mean_tie, repeats
from evreport.metrics.value import CostBenefit
from evreport.settings import Settings

_COARSE = 10
"""With so many rows for each score, ties say little of copies."""


@dataclass(frozen=True)
class Repetition:
    """What was allowed for, for a reader."""

    id: str | None
    """The column that says who a row is about; None where only exact repeats tell."""
    is_guessed: bool
    rows_each: float


class Dependences:
    def __init__(self, settings: Settings, evidence: Evidence, matrix: CostBenefit) -> None:
        self._evidence, self._matrix, data = evidence, matrix, settings.data
        gathered = evidence.gathered(Customers)
        self._sample: Sample | None = gathered[0].sample if gathered else None
        self.notes = tuple(each.note for each in gathered if each.note)
        # Counts declare their cases independent, and so does a named column that never repeats.
        self._counts_cases = bool(data.weight) and data.weight_kind == "counts"
        self._finds_repeats = bool(gathered) and data.id not in evidence.id_columns and not self._counts_cases
        self._members: dict[str, Mapping[str, Any]] = {}
        self.repetition = None
        if sample := self._sample:
            self.whole = self._clustered(slice(None))
            named = sample.customers[sample.customers != 0]
            values = 1 + int((named[1:] != named[:-1]).sum())
            self.repetition = Repetition(sample.column, sample.column != data.id, len(named) / values)
        else:
            self.whole = Dependence(repeats(evidence.tallies[0])) if self._finds_repeats else INDEPENDENT
            self.repetition = Repetition(None, True, self.whole.effect) if self.whole.effect > 1 else None

    def exact_repeats(self, group: Group, is_period: bool = False) -> float | None:
        """None where the tally cannot show them."""
        if self._counts_cases or not group.tallies or (tally := group.tallies[0]).tops is not None:
            return None
        if (sample := self._sample) is None or len(tally) > tally.rows / _COARSE:
            return repeats(tally)
        # Grades tie too often to show their copies, but one customer's copies show.
        among = self._among(group, is_period) if group.value else slice(None)
        return max(
            repeats(tally),
            copies(sample.customers[among], sample.rows.scores[0][among], sample.rows.is_positive[among]),
        )

    def _among(self, group: Group, is_period: bool) -> Any:
        assert self._sample
        key, rows = "" if is_period else group.column, self._sample.rows
        if key not in self._members:
            values = rows.periods if is_period else rows.segments[group.column]
            self._members[key] = dict(members(values)) if values is not None else {}
        return self._members[key].get(group.value, [])

    def within(self, group: Group, is_period: bool) -> Dependence:
        if self._sample is None:
            if not (self._finds_repeats and group.tallies):
                return INDEPENDENT
            # A small part cannot prove its own repeats, but without ties it has none.
            inherited = min(self.whole.effect, mean_tie(group.tallies[0])) if self.whole.effect > 1 else 1
            return Dependence(max(inherited, repeats(group.tallies[0])))
        among = self._among(group, is_period)
        if len(among) < LEAST_CUSTOMERS and self._sample.share < 1:
            return Dependence(self.whole.effect)
        return self._clustered(among) if len(among) else INDEPENDENT

    def _clustered(self, among: Any) -> Dependence:
        assert self._sample
        rows, thresholds = (
            self._sample.rows[among],
            [each.scale.sign * each.threshold for each in self._evidence.models],
        )
        found = Clustered(
            self._sample.customers[among], rows.scores, rows.is_positive, rows.terms, thresholds, self._matrix
        )
        return found if found.has_repeats else INDEPENDENT
