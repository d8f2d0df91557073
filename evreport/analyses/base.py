"""What an analysis is. It overrides only the methods for which it has something to say."""

from collections.abc import Iterable, Mapping
from inspect import get_annotations
from typing import Any, ClassVar

from evreport.analyses.checks import Cause, Check, CheckResult
from evreport.data.accumulator import Accumulator
from evreport.data.evidence import Evidence
from evreport.document.blocks import Block, Fact
from evreport.evaluation.evaluate import Evaluation
from evreport.evaluation.parts import Part


class Analysis:
    """Its annotated attributes are its result, and keys of the JSON. The fields of `models` join each model's keys."""

    name: ClassVar[str]
    """That of its section's block in a template."""
    checks: ClassVar[tuple[Check, ...]] = ()
    accumulators: ClassVar[tuple[type[Accumulator], ...]] = ()

    def __init__(self, review: Evaluation, evidence: Evidence) -> None:
        """Take what is needed from the tallies, and keep none of them."""

    @classmethod
    def stored_types(cls) -> dict[str, Any]:
        return get_annotations(cls) if cls is not Analysis else {}

    def judge(self, review: Evaluation) -> Iterable[CheckResult]:
        """The checks that are made on all the rows only."""
        return ()

    def judge_part(self, review: Evaluation, part: Part) -> Iterable[CheckResult]:
        """The checks that are made on all the rows, and on each segment and period."""
        return ()

    def page_one(self, review: Evaluation) -> Iterable[Block]:
        return ()

    def advice(self, review: Evaluation) -> Iterable[tuple[Cause, str]]:
        """What should change, beyond the remedies of its checks."""
        return ()

    def withhold_advice(self) -> None:
        """Called where a finding undermines all advice, for a result that holds some."""

    def facts(self, review: Evaluation) -> Iterable[Fact]:
        """For "What was examined?"."""
        return ()

    def section(self, review: Evaluation) -> Iterable[Block]:
        return ()

    @classmethod
    def sheets(cls, stored: Mapping[str, Any]) -> dict[str, Any]:
        """Its sheets of the workbook, from the JSON: a list of rows, equally long columns, or one record.

        A sheet that is named like a key of a model takes that key off the sheet "models", and one named "models"
        adds columns to it.
        """
        return {key: stored[key] for key in cls.stored_types() if key != "models"}
