"""The frozen review that every output is made from."""

from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar

from evreport.analyses.base import Analysis
from evreport.analyses.checks import SEVERITY, CheckResult
from evreport.document.blocks import Verdict
from evreport.evaluation.evaluate import Evaluation
from evreport.reviews.findings import Finding
from evreport.reviews.stored import StoredRevision

Kind = TypeVar("Kind", bound=Analysis)


@dataclass(frozen=True, eq=False)
class ReviewResult(Evaluation):
    analyses: tuple[Analysis, ...]
    results: tuple[CheckResult, ...]
    """Check by check: on all the rows, and then on each part."""
    findings: tuple[Finding, ...]
    """Worst first."""
    control_totals: list[float] | None
    """In a scheduled review, they tell its rows from any others."""
    revision: StoredRevision | None = None

    def analysis(self, kind: type[Kind]) -> Kind:
        return next(each for each in self.analyses if isinstance(each, kind))

    @property
    def check_results(self) -> list[CheckResult]:
        """One for each kind, over the whole review: its worst result, or else why it was run nowhere."""
        by_check = groupby(self.results, lambda result: result.check)
        return [max(own, key=lambda each: (each.status != "not_run", SEVERITY[each.level])) for _, own in by_check]

    @property
    def halting_finding(self) -> Finding | None:
        """The first, by cause, whose remedy is the only advice that holds."""
        halting = (finding for finding in self.findings if any(result.halts_advice for result in finding.results))
        return min(halting, key=lambda finding: finding.check.cause, default=None)

    def reaches(self, level: Verdict) -> bool:
        """Whether any finding is at this level or worse."""
        return any(SEVERITY[finding.level] >= SEVERITY[level] for finding in self.findings)
