"""The one way to gather what a tally cannot hold, from files, frames and engines alike."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

from evreport.settings import Settings

if TYPE_CHECKING:
    from evreport.data.checking.rows import Rows
    from evreport.data.engines.totals import EngineRows
    from evreport.data.evidence import Evidence


class Accumulator(ABC):
    """One is made for each reading of a source. Afterwards, `Evidence.gathered` gives it."""

    needs_tallies: ClassVar[bool] = False
    """Whether it reads `evidence`. A source of several pieces is then read a second time."""
    evidence: "Evidence"
    not_run: str | None = None
    """Why nothing was gathered."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @classmethod
    def applies(cls, settings: Settings) -> bool:
        return True

    @abstractmethod
    def add(self, rows: "Rows") -> None:
        """Take in one piece of checked rows."""

    def finish(self) -> None:  # noqa: B027
        """Called after the last piece."""

    def control_totals(self) -> list[float]:
        """Sums that change with the rows in a way that no tally shows."""
        return []

    def aggregate(self, rows: "EngineRows") -> None:
        """Gather the same from rows that stay in an engine."""
        self.not_run = "it is not computed in an engine"
