"""One case: R's figures against evreport's, and each difference put down to a defect or left unexplained."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evreport.metrics.curves import Curves, curves
from evreport.metrics.tally import Indices
from evreport.metrics.threshold_table import ThresholdTable
from evreport.parity.agreement import Gap, gap
from evreport.parity.case import Case, spelt
from evreport.parity.effects import describe
from evreport.parity.figures import BINS, DIRECT_BINS, FigureColumns, Key, our_figures, r_figures
from evreport.parity.legacy import Defect, direct_bins, possible_defects, with_defects
from evreport.parity.script import Recording

ParityVerdict = Literal["identical", "explained", "different", "not run"]
MOST_DIFFERENCES = 10


@dataclass(frozen=True)
class Coverage:
    """Counts of figures in one part of the output, such as the ROC curve."""

    compared: int = 0
    not_compared: int = 0
    unlike_default: int = 0
    unexplained: int = 0
    largest_difference: float = 0
    """Between R and what it is held to: the default where the two are identical, else `legacy=True`."""

    def __add__(self, other: "Coverage") -> "Coverage":
        return Coverage(
            self.compared + other.compared,
            self.not_compared + other.not_compared,
            self.unlike_default + other.unlike_default,
            self.unexplained + other.unexplained,
            max(self.largest_difference, other.largest_difference),
        )


@dataclass(frozen=True)
class Difference:
    """A cell, with each side's value as text: "absent" where it has no such cell."""

    case: str
    part: str
    figure: str
    r: str
    default: str
    legacy: str


@dataclass(frozen=True)
class Effect:
    defect: str
    sentence: str
    figures: int
    """How many of the compared figures it changes."""
    case: str
    """The case that the sentence speaks of."""
    cases: int = 1


@dataclass(frozen=True)
class CaseResult:
    verdict: ParityVerdict
    parts: Mapping[str, Coverage]
    not_yielded: tuple[Key, ...]
    """What evreport gives and R did not."""
    unknown: tuple[Key, ...]
    """What R gave and evreport does not."""
    differences: tuple[Difference, ...]
    effects: tuple[Effect, ...]


class _Ours:
    """evreport's figures for a case, under any set of defects."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self._curves: dict[str, Curves] = {}

    def under(self, defects: Sequence[Defect]) -> tuple[ThresholdTable, FigureColumns]:
        table = with_defects(self.case, defects)
        # The curves are long, and change only with the class that is called positive.
        if table.positive not in self._curves:
            self._curves[table.positive] = curves(table.tally, table.matrix)
        return table, our_figures(table, self._curves[table.positive], direct_bins(self.case, defects))


def compare(case: Case, recording: Recording, defects: Sequence[Defect] | None = None) -> CaseResult:
    """`defects` are those that the script may have; by default, all of the original's."""
    defects = possible_defects(recording.positive_sorts_last) if defects is None else defects
    ours = _Ours(case)
    table, default = ours.under(())
    in_r = r_figures(recording, (table.positive, table.negative))
    keys = [key for key in default if key in in_r]
    from_default = _gaps(keys, in_r, default)
    verdict: ParityVerdict = "identical" if keys else "not run"
    held_to = from_default
    differences: list[Difference] = []
    effects: list[Effect] = []
    if _count(from_default):
        legacy = ours.under(defects)[1]
        held_to = _gaps(keys, in_r, legacy)
        if not _count(held_to):
            effects, changed = _effects(ours, keys, defects)
            # Agreeing with legacy=True is not enough: some defect must move each cell that is unlike the default.
            held_to = {
                key: each._replace(
                    positions=np.setdiff1d(from_default[key].positions, changed[key], assume_unique=True)
                )
                for key, each in held_to.items()
            }
        verdict = "different" if _count(held_to) else "explained"
        if verdict == "different":
            differences, effects = _first_differences(case, held_to, from_default, (in_r, default, legacy)), []

    parts: dict[str, Coverage] = {}
    for key, column in default.items():
        part = Coverage(not_compared=len(column))
        if key in in_r:
            unlike, unexplained = len(from_default[key].positions), len(held_to[key].positions)
            part = Coverage(max(len(in_r[key]), len(column)), 0, unlike, unexplained, held_to[key].largest)
        parts[key.part] = parts.get(key.part, Coverage()) + part
    not_yielded, unknown = (tuple(key for key in side if key not in keys) for side in (default, in_r))
    return CaseResult(verdict, parts, not_yielded, unknown, tuple(differences), tuple(effects))


def _gaps(keys: Sequence[Key], one: FigureColumns, other: FigureColumns) -> dict[Key, Gap]:
    return {key: gap(one[key], other[key], key.tolerance) for key in keys}


def _count(gaps: Mapping[Key, Gap]) -> int:
    return sum(len(each.positions) for each in gaps.values())


def _effects(ours: _Ours, keys: Sequence[Key], defects: Sequence[Defect]) -> tuple[list[Effect], dict[Key, Indices]]:
    """Walk from the default to R's result one defect at a time. Also gives the positions that any step changed."""
    effects, changed = [], {key: np.empty(0, np.intp) for key in keys}
    bins_only = all(key.part in (BINS, DIRECT_BINS) for key in keys)
    before, earlier = ours.under(())
    for step, defect in enumerate(defects, 1):
        after, later = ours.under(defects[:step])
        gaps = _gaps(keys, earlier, later)
        if figures := _count(gaps):
            sentence = describe(defect, ours.case, before, after, bins_only)
            effects.append(Effect(defect.value, sentence, figures, ours.case.name))
            changed = {key: _union(changed[key], gaps[key].positions) for key in keys}
        before, earlier = after, later
    return effects, changed


def _union(positions: Indices, others: Indices) -> Indices:
    return np.union1d(positions, others) if len(positions) and len(others) else np.append(positions, others)


def _first_differences(
    case: Case, unexplained: Mapping[Key, Gap], from_default: Mapping[Key, Gap], sides: Sequence[FigureColumns]
) -> list[Difference]:
    """The first cell of each column that differs; those that match neither the default nor legacy=True come first."""
    first = []
    for key, each in unexplained.items():
        if len(each.positions):
            neither = np.intersect1d(each.positions, from_default[key].positions, assume_unique=True)
            first.append((not len(neither), key, int((neither if len(neither) else each.positions)[0])))
    found = []
    for _, key, position in sorted(first, key=lambda cell: cell[0])[:MOST_DIFFERENCES]:
        row = f", {'row' if key.part in (BINS, DIRECT_BINS) else 'point'} {position + 1:,}"
        name = key.name + (row if max(len(side[key]) for side in sides) > 1 else "")
        cells = (spelt(side[key].item(position)) if position < len(side[key]) else "absent" for side in sides)
        found.append(Difference(case.name, key.part, name, *cells))
    return found
