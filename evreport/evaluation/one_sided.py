"""Outcomes that are known on one side of the threshold only, as when only alerts are looked into."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from evreport.data.evidence import Evidence
from evreport.metrics.calibration import MOST_GRADES, expected_positives
from evreport.metrics.tally import Floats, Tally
from evreport.settings import Settings

Known = Literal["flagged", "passed"]

_SIDES: tuple[Known, ...] = ("flagged", "passed")
_LEAST_ROWS, _LEAST_GRADES, _LEAST_EXPECTED = 50, 3, 15
_NEAR_ROWS, _NEAR_SCORES, _NEAR_POSITIVES = 30, 6, 20
STRAY_SHARE, _ROWS_AGAINST_STRAYS = 0.05, 200
_RARE = 0.1


@dataclass(frozen=True)
class OneSided:
    known: Known
    sign: Literal["declared", "absent", "blank", "zero"]
    """How it shows: by a setting, or by the other side's rows being absent, without outcomes, or all negative."""
    blank_share: float = 0
    """Of the rows without an outcome, those on the other side."""
    expected: float = 0
    """The positives that the scores expect on the other side; 0 where they are no probabilities."""

    @property
    def reason(self) -> str:
        return f"only {self.known} cases have {'real ' * (self.sign == 'zero')}outcomes"

    @property
    def unknown_metrics(self) -> tuple[str, ...]:
        both = ("recall", "specificity", "share_flagged", "prevalence")
        return both if self.known == "flagged" else (*both, "precision")


@dataclass(frozen=True, eq=False)
class _Side:
    """The cases on one side of the threshold, nearest first, as running counts of rows that start at 0."""

    nearest_score: float
    distances: Floats
    """For probabilities, in log odds, where scores do not pile up against 0 or 1."""
    rows: Floats
    positives: Floats
    expected: float
    """The positives that the scores expect, if they are probabilities; else 0."""

    @property
    def all_rows(self) -> float:
        return float(self.rows[-1])

    @property
    def all_positives(self) -> float:
        return float(self.positives[-1])


def _side(tally: Tally, entry: int, threshold: float, known: Known, is_probability: bool) -> _Side:
    first, last, per_row = *((0, entry) if known == "flagged" else (entry, len(tally) - 1)), tally.rows / tally.total
    # The steps grow, so that a few hundred entries reach from the threshold to the far end.
    steps = np.unique(np.geomspace(1, max(last - first, 1), 400).round().astype(np.intp))[: last - first]
    near = tally.take([entry, *(entry - steps if known == "flagged" else entry + steps)])
    reached = tally.thresholds[entry - steps + 1 if known == "flagged" else entry + steps]
    rows, positives = (np.abs(each - each[0]) * per_row for each in (near.tp + near.fp, near.tp))
    expected = expected_positives(tally, first, last) * per_row if is_probability else 0
    points = np.append(threshold, reached)
    scaled = np.log(points.clip(1e-300) / (1 - points).clip(1e-300)) if is_probability else points
    return _Side(float(points[:2][-1]), np.abs(scaled - scaled[0]), rows, positives, expected)


def one_sided(settings: Settings, evidence: Evidence) -> OneSided | None:
    declared, champion, tally = settings.data.outcomes_known, evidence.models[0], evidence.tallies[0]
    if declared or settings.decision.threshold is None:
        return OneSided(declared, "declared") if declared in ("flagged", "passed") else None
    threshold, is_probability = champion.scale.sign * champion.threshold, champion.scale.is_probability
    if is_probability and not 0 < threshold < 1:
        return None
    entry, is_graded = int(tally.index_at(threshold)), len(tally) - 1 <= MOST_GRADES
    flagged, passed = (_side(tally, entry, threshold, each, is_probability) for each in _SIDES)
    for known, own, other in zip(_SIDES, (flagged, passed), (passed, flagged), strict=True):
        if (blanks := evidence.unlabelled) and other.all_rows <= STRAY_SHARE * own.all_rows:
            above = float(blanks.tp[blanks.index_at(threshold)])
            beyond = blanks.positives - above if known == "flagged" else above
            if beyond * blanks.rows / blanks.total >= max(_NEAR_ROWS, other.all_rows / STRAY_SHARE):
                return OneSided(known, "blank", beyond / blanks.positives)
        if _grades_stop(own, other) if is_graded else _stops_abruptly(own, other):
            return OneSided(known, "absent")
        if _is_all_negative(own, other, is_graded):
            return OneSided(known, "zero", expected=other.expected * tally.total / tally.rows)
    return None


def _grades_stop(own: _Side, other: _Side) -> bool:
    """Whether the next grade would have been across the threshold, and there is none."""
    if other.all_rows or own.all_rows < _LEAST_ROWS or len(own.distances) <= _LEAST_GRADES:
        return False
    return bool(own.distances[1] <= own.distances[2] - own.distances[1])


def _stops_abruptly(own: _Side, other: _Side) -> bool:
    """Whether the scores are as dense at the threshold as a little before it, and all but absent across it."""
    # A few referrals across the threshold take more rows to tell from a tail that thins out.
    wanted, least_rows = (
        (_ROWS_AGAINST_STRAYS, 3 * _ROWS_AGAINST_STRAYS) if other.all_rows else (_NEAR_ROWS, _LEAST_ROWS)
    )
    if own.all_rows < least_rows or other.all_rows > STRAY_SHARE * own.all_rows:
        return False
    last = min(max(int(np.searchsorted(own.rows, wanted)), _NEAR_SCORES), len(own.rows) - 1)
    reach, rows = own.distances[last], own.rows[last]
    nearer_half, across = (each.rows[each.distances <= limit][-1] for each, limit in ((own, reach / 2), (other, reach)))
    least = rows * (0.4 if other.all_rows else 0.25)
    return bool(own.distances[1] <= reach / 5 and nearer_half >= least and across <= STRAY_SHARE * rows)


def _is_all_negative(own: _Side, other: _Side, is_graded: bool) -> bool:
    """Positives that are common up to the threshold, and absent across it, were not looked for there."""
    # With no negatives either, the outcome is a cut of the score.
    if not 0 < own.all_positives < own.all_rows - 0.5:
        return False
    if other.expected and other.all_positives > _RARE * other.expected:
        return False
    if other.expected >= _LEAST_EXPECTED and not other.all_positives:
        # Scores that are far too high everywhere are another fault.
        last = min(int(np.searchsorted(own.positives, 5)), len(own.rows) - 1)
        if own.positives[last] >= max(5, own.rows[last] * own.nearest_score / 3):
            return True
    if is_graded or own.all_positives < 2 * _NEAR_POSITIVES:
        return False
    rows = float(np.interp(_NEAR_POSITIVES, own.positives, own.rows))
    is_level = np.interp(2 * rows, own.rows, own.positives) <= 2.75 * _NEAR_POSITIVES
    # A large tie, as of scores rounded to 0, reaches far from the threshold.
    if other.all_rows < 2 * rows or other.rows[1] > 2 * max(own.rows[1], rows):
        return False
    across = np.interp(rows, other.rows, other.positives)
    is_rare = (
        across <= _RARE * _NEAR_POSITIVES and other.all_positives / other.all_rows <= _RARE * _NEAR_POSITIVES / rows
    )
    return bool(is_level and is_rare)
