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
NOT_MATURED, UNKNOWABLE = NOT_FINAL = ("not matured", "outcome cannot be known")
"""With `OUTSIDE_PERIOD`, the reasons for leaving a row out that say nothing against the data."""


@dataclass(frozen=True)
class LeftOut:
    rows: int
    places: tuple[str, ...] = ()
    """The first few, such as "line 18"; none where an engine counted them."""
    positives: int = 0
    negatives: int = 0
    """Of those whose outcome is known."""


@dataclass(frozen=True)
class RowCounts:
    """Rows read always equal rows evaluated plus rows left out."""

    evaluated: int
    left_out: Mapping[str, LeftOut]
    """By reason, such as "missing score"."""
    notes: tuple[str, ...] = ()
    """Sentences on anything else a validator should know, such as outcomes that matched no row."""
    positives: int = 0
    """Among the rows that are evaluated."""
    open_positives: int = 0
    """The positives so far among the rows that have not matured."""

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
    is_matched: bool = False
    """Whether it is a challenger on another scale, whose threshold flags as many cases as the champion's does."""


@dataclass(frozen=True)
class Group:
    """A segment or a period."""

    column: str
    value: str
    """The segment as typed, or the period's label."""
    tallies: tuple[Tally, ...]
    """One for each model; none where no row is evaluated. Groups whose rows all have weight 0 are not listed."""
    unlabelled: Tally | None = None

    @property
    def scored(self) -> list[Tally]:
        """The champion's tallies of every row that has a score."""
        return [*self.tallies[:1], *filter(None, [self.unlabelled])]


@dataclass(frozen=True)
class Evidence:
    origins: tuple[Origin, ...]
    """The source, then that of the outcomes if there is one."""
    row_counts: RowCounts
    positive: str
    negative: str
    models: tuple[ScoreColumn, ...]
    tallies: tuple[Tally, ...]
    unlabelled: Tally | None = None
    """The champion's scores on rows that are not evaluated. Its positives are those whose outcome is missing."""
    segments: tuple[Group, ...] = ()
    """In the order of the `by` columns, then of their values."""
    periods: tuple[Group, ...] = ()
    """Earliest first."""
    id_columns: tuple[str, ...] = ()
    first_day: date | None = None
    last_day: date | None = None
    days: tuple[date, ...] = ()
    """Each day of the period that has a row, evaluated or not."""
    as_of: date | None = None
    accumulators: Sequence[Accumulator] = ()

    @property
    def whole(self) -> Group:
        return Group("", "", self.tallies, self.unlabelled)

    def gathered(self, kind: type[Kind]) -> list[Kind]:
        """The accumulator of this kind, or none where it did not apply."""
        return [each for each in self.accumulators if isinstance(each, kind)]
