"""What the rest of evreport knows of the data: tallies, and an account of every row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import TypeVar

from evreport.data.accumulator import Accumulator
from evreport.metrics.tally import Tally
from evreport.metrics.threshold_table import Scale

Kind = TypeVar("Kind", bound=Accumulator)
OUTSIDE_PERIOD = "outside the period"
"""The one reason for leaving a row out that says nothing against the data."""


@dataclass(frozen=True)
class LeftOut:
    rows: int
    places: tuple[str, ...] = ()
    """The first few, such as "line 18"; none where an engine counted them."""


@dataclass(frozen=True)
class RowCounts:
    """Rows read always equal rows evaluated plus rows left out."""

    evaluated: int
    left_out: Mapping[str, LeftOut]
    """By reason, such as "missing score"."""
    notes: tuple[str, ...] = ()
    """Sentences on anything else a validator should know, such as outcomes that matched no row."""

    @property
    def excluded(self) -> dict[str, int]:
        return {reason: each.rows for reason, each in self.left_out.items()}

    @property
    def read(self) -> int:
        return self.evaluated + sum(self.excluded.values())


@dataclass(frozen=True)
class Origin:
    name: str
    """A file's name without its folders, a table, or a kind of frame. Never a secret."""
    sha256: str | None
    """Of a file's bytes or a frame's used columns; None where the rows stayed in an engine."""
    assumed_encoding: str | None = None
    """Such as "Windows-1252", where text was not Unicode and no encoding was named."""


@dataclass(frozen=True)
class ScoreColumn:
    name: str
    scale: Scale
    threshold: float
    """Today's, on the user's scale; with `percent`, as a probability."""


@dataclass(frozen=True)
class Group:
    """A segment or a period."""

    column: str
    value: str
    """The segment as typed, or the period's label."""
    tallies: tuple[Tally, ...]
    """One for each model. Groups whose rows all have weight 0 are not listed."""


@dataclass(frozen=True)
class Evidence:
    origins: tuple[Origin, ...]
    """The source, then that of the outcomes if there is one."""
    row_counts: RowCounts
    positive: str
    negative: str
    models: tuple[ScoreColumn, ...]
    tallies: tuple[Tally, ...]
    segments: tuple[Group, ...] = ()
    """In the order of the `by` columns, then of their values."""
    periods: tuple[Group, ...] = ()
    """Earliest first."""
    first_day: date | None = None
    last_day: date | None = None
    accumulators: Sequence[Accumulator] = ()

    def gathered(self, kind: type[Kind]) -> list[Kind]:
        """The accumulator of this kind, or none where it did not apply."""
        return [each for each in self.accumulators if isinstance(each, kind)]
