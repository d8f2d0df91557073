"""A check is declared once. Each use of it ends passed, failed, or not run with its reason."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Literal

from evreport.document.blocks import Verdict
from evreport.evaluation.parts import Part
from evreport.metrics.tally import Tally
from evreport.settings.report import Limits

Status = Literal["passed", "failed", "not_run"]
SEVERITY: dict[Verdict, int] = {"green": 0, "grey": 1, "amber": 2, "red": 3}
TOO_FEW = "there are too few cases of one outcome"


class Cause(IntEnum):
    """Where a fault lies. Findings and advice come in this order, since each undermines those after it."""

    DATA = 0
    MODEL = 1
    THRESHOLD = 2


@dataclass(frozen=True)
class Check:
    kind: str
    cause: Cause
    topic: str
    """What page one calls it, together with the other checks of the topic; empty to leave it to the method page."""
    title: str
    """What it is called on its own."""
    rule: str
    """When it is a finding. `{amber}` and `{red}` stand for its limits, and `{limits}` for all the settings."""
    says: str
    """The finding, as a clause. `{size}` and the words that `judge` is given are filled in."""
    remedy: str = ""
    """`{where}` stands for the segment."""
    limits: tuple[str, str] | None = None
    """The keys of [limits] from which it is amber and red."""
    ideal: float = 0
    """The size where nothing is wrong."""
    falls: bool = False
    """Whether a smaller size is the worse one."""
    explains: tuple[str, ...] = ()
    """Kinds that follow from it on the same rows, and so get no finding of their own beside it."""
    follows_from: tuple[str, ...] = ()
    """Kinds that account for it in all the rows, even where they are found in one segment or period."""
    is_drift: bool = False
    """Whether rows that fail it stay out of later references."""
    halts_advice: bool = False
    """Whether its remedy is the only advice that holds while it fails."""
    contrast: Callable[[Tally, Tally], tuple[float, int]] | None = None
    """Its size and direction for some rows against others, which tells where a fault lies and since when."""

    def bounds(self, limits: Limits) -> tuple[float, float]:
        assert self.limits
        return getattr(limits, self.limits[0]), getattr(limits, self.limits[1])

    def described(self, limits: Limits) -> str:
        amber, red = self.bounds(limits) if self.limits else (None, None)
        return self.rule.format(amber=amber, red=red, limits=limits)

    def excess(self, size: float, limits: Limits) -> float:
        """0 where nothing is wrong, and 1 at the amber limit."""
        return (size - self.ideal) / (self.bounds(limits)[0] - self.ideal or -1e-9)

    def judge(self, part: Part, size: float, limits: Limits, **words: object) -> "CheckResult":
        """By its size against the limits. A figure that could not be computed never passes."""
        if math.isnan(size):
            return self.not_run("its figure is undefined on these rows")
        worse, (amber, red) = -1 if self.falls else 1, self.bounds(limits)
        level: Verdict = "red" if worse * size >= worse * red else "amber" if worse * size >= worse * amber else "green"
        return replace(self.conclude(part, level, size=size, **words), size=self.excess(size, limits))

    def conclude(self, part: Part, level: Verdict, **words: object) -> "CheckResult":
        """For a check without limits."""
        claim = self.says.format(**words) if level != "green" else ""
        return CheckResult(self, part, level, claim, self.remedy, self.topic, halts_advice=self.halts_advice)

    def not_run(self, reason: str, applies: bool = True) -> "CheckResult":
        """A check that does not apply, as that of constraints where none are set, is not missed on page one."""
        return CheckResult(self, topic=self.topic if applies else "", reason=reason)


@dataclass(frozen=True, eq=False)
class CheckResult:
    check: Check
    part: Part | None = None
    level: Verdict = "green"
    claim: str = ""
    remedy: str = ""
    topic: str = ""
    """Empty where page one does not count it."""
    reason: str | None = None
    """Why it was not run."""
    size: float = 0
    """Larger is worse. For a check with limits, it is `Check.excess`."""
    p_value: float | None = None
    """With one, it fails only if that is small enough too. It allows for any other test of its kind on its part."""
    direction: int = 0
    """For a figure that can be off either way: 1 if it is too high, −1 if too low."""
    at_stake: float = 0
    column: str = ""
    values: tuple[str, ...] = ()
    """What it concerns within its part, such as a bin of scores, or segments that have no rows."""
    halts_advice: bool = False
    explains_everywhere: tuple[str, ...] = ()
    """Kinds that follow from it in all the rows and in every segment too."""

    @property
    def status(self) -> Status:
        return "not_run" if self.reason else "passed" if self.level == "green" else "failed"

    def tested(self, p_value: float, direction: int = 0) -> "CheckResult":
        if self.reason or not math.isnan(p_value):
            return replace(self, p_value=None if self.reason else p_value, direction=direction)
        return self.check.not_run("its test cannot be computed on these rows")
