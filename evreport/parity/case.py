"""One call of R's `table.at.threshold`: the rows and arguments that both sides get."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from evreport.data.scales import DEFAULT_THRESHOLD
from evreport.metrics.counting import count
from evreport.metrics.tally import Flags
from evreport.metrics.threshold_table import Scale, ThresholdTable, threshold_table
from evreport.metrics.value import CostBenefit
from evreport.settings import Settings
from evreport.settings.decision import DecisionSettings

if TYPE_CHECKING:
    from evreport.data.checking.rows import Rows
    from evreport.data.evidence import Evidence

Label = bool | float | str


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    scores: NDArray[Any]
    """As a tally holds them: negated where lower scores mean positive."""
    is_positive: Flags
    labels: tuple[Label, Label]
    """The positive and the negative label, of the type that R would read them as."""
    decision: DecisionSettings
    sign: int = 1
    """That of `Scale`."""

    @property
    def has_costs(self) -> bool:
        """Whether costs were given that R can take: one for each kind of error."""
        return self.decision.has_values and not self.decision.amount_columns

    @cached_property
    def default(self) -> ThresholdTable:
        """What evreport gives."""
        tally, threshold = count(self.scores, self.is_positive), self.decision.threshold
        positive, negative = (f"{each:.15g}" if isinstance(each, float) else str(each) for each in self.labels)
        return threshold_table(
            tally,
            Scale(self.sign == 1 and tally.lowest >= 0 and tally.highest <= 1, self.sign),
            threshold=DEFAULT_THRESHOLD if threshold is None else threshold,
            matrix=self.decision.matrix if self.has_costs else CostBenefit.from_costs(),
            resolution=self.decision.resolution,
            label="Confusion Matrix",
            positive=positive,
            negative=negative,
        )


def case_of(settings: Settings, rows: "Rows", evidence: "Evidence") -> Case:
    """The champion's rows."""
    champion, decision = evidence.models[0], settings.decision
    if decision.threshold is not None or champion.scale.sign == -1:
        decision = decision.model_copy(update={"threshold": champion.threshold})
    labels = typed_labels(evidence.positive, evidence.negative)
    return Case(champion.name, rows.scores[0], rows.is_positive, labels, decision, champion.scale.sign)


def error_costs(matrix: CostBenefit) -> tuple[float, float]:
    """R's `cost.fp` and `cost.fn`: what each error loses against the right decision."""
    return float(matrix.tn - matrix.fp), float(matrix.tp - matrix.fn)


def spelt(value: Label) -> str:
    """With every digit, in R's spelling."""
    if isinstance(value, str | bool):
        return value if isinstance(value, str) else str(value).upper()
    return "NaN" if math.isnan(value) else repr(value).removesuffix(".0").replace("inf", "Inf")


def typed_labels(positive: str, negative: str) -> tuple[Label, Label]:
    """As `read.csv` would type a column of these two: logical, numeric or text."""
    if {positive, negative} == {"True", "False"}:
        return positive == "True", negative == "True"
    try:
        numbers = float(positive), float(negative)
    except ValueError:
        return positive, negative
    return numbers if all(math.isfinite(each) and abs(each) < 1e15 for each in numbers) else (positive, negative)
