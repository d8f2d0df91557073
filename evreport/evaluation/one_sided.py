"""Outcomes that are known on one side of the threshold only, as when only alerts are looked into."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from evreport.data.evidence import Evidence
from evreport.metrics.calibration import MOST_GRADES, expected_positives
from evreport.metrics.tally import Tally
from evreport.settings import Settings

_LEAST_ROWS, _NEAR_ROWS, _NEAR_SCORES = 50, 30, 6
_LEAST_EXPECTED = 15


@dataclass(frozen=True)
class OneSided:
    known: Literal["flagged", "passed"]
    sign: Literal["declared", "absent", "blank", "zero"]
    """How it shows: by a setting, or by the other side's rows being absent, without outcomes, or all negative."""
    blank_share: float = 0
    """Of the rows without an outcome, those on the other side."""
    expected: float = 0
    """The positives that the scores expect on the other side."""

    @property
    def reason(self) -> str:
        return f"only {self.known} cases have {'real ' * (self.sign == 'zero')}outcomes"

    @property
    def unknown_metrics(self) -> tuple[str, ...]:
        both = ("recall", "specificity", "share_flagged", "prevalence")
        return both if self.known == "flagged" else (*both, "precision")


def _stops_abruptly(tally: Tally, threshold: float, from_above: bool) -> bool:
    """Whether the scores nearest to the threshold stand as close together as those just beyond them."""
    if tally.rows < _LEAST_ROWS or len(tally) - 1 <= MOST_GRADES:
        return False
    nearest = slice(-1001, None) if from_above else slice(1001)
    near = tally.take(nearest)
    scores, rows = near.scores, np.add(*near.counts) * tally.rows / tally.total
    distances, rows = (each[::-1] if from_above else each for each in (np.abs(scores - threshold), rows))
    last = min(max(int(np.searchsorted(rows.cumsum(), _NEAR_ROWS)), _NEAR_SCORES - 1), len(rows) - 1)
    in_nearer_half = rows[distances <= distances[last] / 2].sum()
    return bool(distances[0] <= distances[last] / 5 and in_nearer_half >= rows[: last + 1].sum() / 4)


def one_sided(settings: Settings, evidence: Evidence) -> OneSided | None:
    declared, champion, tally = settings.data.outcomes_known, evidence.models[0], evidence.tallies[0]
    if declared or settings.decision.threshold is None:
        return OneSided(declared, "declared") if declared in ("flagged", "passed") else None
    threshold = champion.scale.sign * champion.threshold
    entry = int(tally.index_at(threshold))
    if champion.scale.is_probability and not 0 < threshold < 1:
        return None
    if 0 < entry < len(tally) - 1:
        return _all_negative_below(tally, entry) if champion.scale.is_probability else None
    known: Literal["flagged", "passed"] = "flagged" if entry else "passed"
    if blanks := evidence.unlabelled:
        flagged = float(blanks.tp[blanks.index_at(threshold)])
        beyond = blanks.positives - flagged if entry else flagged
        if beyond * blanks.rows / blanks.total >= _NEAR_ROWS:
            return OneSided(known, "blank", beyond / blanks.positives)
    return OneSided(known, "absent") if _stops_abruptly(tally, threshold, from_above=bool(entry)) else None


def _all_negative_below(tally: Tally, entry: int) -> OneSided | None:
    """Positives that are common just above the threshold and absent below it were not looked for there."""
    if tally.tp[entry] < tally.positives or not tally.fp[entry]:
        return None
    expected, per_row = expected_positives(tally, entry), tally.rows / tally.total
    flagged = tally.take(slice(entry + 1))
    start = int(np.searchsorted(flagged.tp, flagged.tp[-1] - 5 / per_row, side="right")) - 1
    is_abrupt = start >= 0 and tally.positives - tally.tp[start] >= expected_positives(tally, start, entry) / 4
    return (
        OneSided("flagged", "zero", expected=expected) if is_abrupt and expected * per_row >= _LEAST_EXPECTED else None
    )
