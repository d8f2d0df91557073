"""A legacy script in a warm R, with what it prints and plots recorded."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evreport.parity.case import Case, error_costs
from r_compat import Reply, RError, Session

AT_THRESHOLD, BY_PROBABILITY = "table.at.threshold", "performance.by.probability"
_RESULTS = {"contingency", "auc", "optimal", "curves", "bins"}
_USUAL = {"threshold": 0.5, "cost.fp": 1.0, "cost.fn": 1.0, "table.resolution": 0.1, "resolution": 0.1}


@dataclass(frozen=True, eq=False)
class Recording:
    """What recorder.R kept of each routine; empty where the script lacks it."""

    at_threshold: dict[str, Any]
    by_probability: dict[str, Any]
    warnings: tuple[str, ...]

    @property
    def positive_sorts_last(self) -> bool:
        return bool((self.at_threshold or self.by_probability)["positive.sorts.last"])


def arguments_of(case: Case) -> dict[str, Any]:
    """The labels, and what the user set. The rest is left to the script's own defaults, which may have been edited."""
    table = case.default
    arguments: dict[str, Any] = dict(zip(("pos.label", "neg.label"), case.labels, strict=True))
    if case.decision.threshold is not None:
        arguments["threshold"] = float(table.tally.rounded(case.sign * table.threshold))
    if case.has_costs:
        arguments["cost.fp"], arguments["cost.fn"] = error_costs(table.matrix)
    if "resolution" in case.decision.model_fields_set:
        arguments["table.resolution"] = case.decision.resolution
    return arguments


class Script:
    """It takes over the session's global environment. Every failure is an RError."""

    def __init__(self, session: Session, path: Path) -> None:
        self.path, self._session = path, session
        if not session.call("exists", "evreport_run").value:
            session.source(Path(__file__).with_name("recorder.R"))
        session.call("evreport_forget")
        sourced = session.source(path)
        self.routines: list[str] = session.call("evreport_watch").value
        if not self.routines:
            raise RError(f"{path.name} defines neither {AT_THRESHOLD} nor {BY_PROBABILITY}.", sourced.output)

    def run(self, case: Case) -> Recording:
        arguments = arguments_of(case)
        resolution = {"resolution": arguments["table.resolution"]} if "table.resolution" in arguments else {}
        first, *second = self.routines
        reply = self._call(first, case, arguments if first == AT_THRESHOLD else resolution)
        if _RESULTS.isdisjoint(reply.value):
            raise RError(f"{first} gave no figures.", reply.output)
        if first == BY_PROBABILITY:
            return Recording({}, reply.value, reply.warnings)
        try:
            direct = self._call(BY_PROBABILITY, case, resolution) if second else Reply({}, "", ())
        except RError as error:
            if not self._session.is_open:
                raise
            # It may take only the logical truth that table.at.threshold hands it.
            direct = Reply({}, "", (f"Called directly, {BY_PROBABILITY} failed: {error}",))
        return Recording(reply.value, direct.value, reply.warnings + direct.warnings)

    def _call(self, routine: str, case: Case, given: dict[str, Any]) -> Reply:
        return self._session.call("evreport_run", routine, case.scores, case.is_positive, case.labels, given, _USUAL)

    def packages(self) -> dict[str, str]:
        """The version of each that the script has attached so far."""
        return dict(self._session.call("evreport_packages").value)
