"""Parity with an R script, as a part of a review."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from evreport.analyses.base import Analysis
from evreport.analyses.checks import Cause, Check, CheckResult
from evreport.data.evidence import Evidence
from evreport.data.load import AllRows
from evreport.document import format as fmt
from evreport.document.blocks import Block, Fact, Heading, Verdict
from evreport.evaluation.evaluate import Evaluation
from evreport.settings import Settings

_LEVELS: dict[str, Verdict] = {"identical": "green", "explained": "green", "not run": "amber", "different": "red"}

PARITY = Check(
    "parity",
    Cause.DATA,
    topic="parity with R",
    title="parity with R",
    rule="Amber where the script did not run, red where it differs",
    says="parity with R is “{verdict}”. {summary}",
)


class RowsForR(AllRows):
    @classmethod
    def applies(cls, settings: Settings) -> bool:
        return settings.parity.script is not None


class Parity(Analysis):
    name = "parity"
    checks = (PARITY,)
    accumulators = (RowsForR,)
    parity: dict[str, Any] | None

    def __init__(self, review: Evaluation, evidence: Evidence) -> None:
        self.parity = self.certificate = None
        for gathered in evidence.gathered(RowsForR):
            from evreport.parity.certify import certify

            self.certificate = certify(review.settings, (gathered.rows, evidence))
            self.parity = self.certificate.stored()

    def judge(self, review: Evaluation) -> Iterator[CheckResult]:
        if self.certificate is None:
            yield PARITY.not_run("no R script is named", applies=False)
        else:
            verdict, summary = self.certificate.verdict, fmt.name(self.certificate.summary, 300).rstrip(".")
            result = PARITY.conclude(review.overall, _LEVELS[verdict], verdict=verdict, summary=summary)
            # A script that did not run is a finding, but nothing was checked.
            yield replace(result, topic="") if self.certificate.failure else result

    def facts(self, review: Evaluation) -> list[Fact]:
        return [Fact("Parity with R", self.certificate.verdict)] if self.certificate else []

    def section(self, review: Evaluation) -> list[Block]:
        if self.certificate is None:
            return []
        from evreport.parity.certificate_blocks import certificate_blocks

        return [Heading("Parity with R"), *certificate_blocks(self.certificate, level=3)]
