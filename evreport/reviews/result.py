"""The frozen review that every output is made from."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import TYPE_CHECKING, Literal

from evreport.data.evidence import Origin, RowCounts
from evreport.metrics.bins import Table
from evreport.metrics.profit import DecisionCurve, MaximumProfit
from evreport.reviews.comparison import Comparison
from evreport.reviews.decision import Decision
from evreport.reviews.drift import Drift
from evreport.reviews.figures import Detail, Performance
from evreport.settings import Settings

if TYPE_CHECKING:
    from evreport.parity.certify import Certificate

FORMAT = 1
"""The version of the JSON."""

APPROXIMATE_UNDER = 200
"""With fewer cases of either class, intervals may cover the truth less often than they claim."""
LEAST_AUC_LEAD = 0.005
RANKING_KINDS = ("gini_fall", "reversed")

Verdict = Literal["green", "amber", "red", "grey"]
SEVERITY: dict[Verdict, int] = {"green": 0, "grey": 1, "amber": 2, "red": 3}


@dataclass(frozen=True, eq=False)
class Part:
    """All the rows, a segment or a period."""

    scope: Literal["overall", "segment", "period"]
    column: str
    value: str
    rows: int
    models: tuple[Performance, ...]
    drift: Drift | None = None
    verdict: Verdict = "green"
    raised: frozenset[str] = frozenset()
    """The kinds of check that it failed."""

    @property
    def champion(self) -> Performance:
        return self.models[0]

    @property
    def has_stake(self) -> bool:
        """Whether its ranking has failed against a reference, which is when `drift.at_stake` is worth stating."""
        return self.drift is not None and not self.raised.isdisjoint(RANKING_KINDS)

    @property
    def effective(self) -> tuple[float, float]:
        """The positives and negatives, as so many unweighted rows."""
        counts = self.champion.confusion
        return self.champion.profile.effective if self.champion.profile else (counts.positives, counts.negatives)


@dataclass(frozen=True, eq=False)
class Finding:
    kind: str
    level: Verdict
    parts: tuple[Part, ...]
    """Where it was found, worst first."""
    direction: int = 0
    """For a figure that can be off either way: 1 if it is too high, −1 if too low."""


@dataclass(frozen=True, eq=False)
class ReviewResult:
    settings: Settings
    created: datetime
    origins: tuple[Origin, ...]
    baseline: Origin | None
    row_counts: RowCounts
    positive: str
    negative: str
    period: str | None
    """The period of a scheduled review."""
    first_day: date | None
    last_day: date | None
    overall: Part
    details: tuple[Detail, ...]
    decision: Decision | None
    """None where no costs or values were given."""
    decision_curve: DecisionCurve | None
    maximum_profit: Mapping[str, MaximumProfit]
    """By model."""
    table: Table
    comparisons: tuple[Comparison, ...]
    segments: tuple[Part, ...]
    """Column by column, worst first."""
    periods: tuple[Part, ...]
    certificate: "Certificate | None"
    findings: tuple[Finding, ...] = ()
    """Worst first."""

    @property
    def title(self) -> str:
        return self.settings.title or f"Model review: {self.overall.champion.name}"

    @property
    def verdict(self) -> Verdict:
        return self.overall.verdict

    @property
    def has_approximate_intervals(self) -> bool:
        return min(self.overall.effective) < APPROXIMATE_UNDER

    @property
    def shares_one_scale(self) -> bool:
        """Whether today's threshold can mean the same for every model."""
        if len({detail.column.scale for detail in self.details}) > 1:
            return False
        one_sided = (each.confusion.one_sided for each in self.overall.models)
        return self.details[0].column.scale.is_probability or not any(one_sided)

    @property
    def best_challenger(self) -> Comparison | None:
        """The one that ranks best, if it beats the champion by enough, allowing for how many tried."""
        cutoff = self.settings.limits.significance / max(len(self.comparisons), 1)
        better = [c for c in self.comparisons if c.p_value <= cutoff and -c.auc_difference.value >= LEAST_AUC_LEAD]
        return None if self.verdict == "grey" else min(better, key=lambda c: c.auc_difference.value, default=None)

    def reaches(self, level: Verdict) -> bool:
        """Whether any finding is at this level or worse. A grey review can have one."""
        return any(SEVERITY[finding.level] >= SEVERITY[level] for finding in self.findings)
