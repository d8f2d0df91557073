"""One call of R's `table.at.threshold`: the rows and arguments that both sides get."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from evreport.data.scales import score_column
from evreport.metrics.counting import count
from evreport.metrics.tally import Flags
from evreport.metrics.threshold_table import ThresholdTable, threshold_table
from evreport.metrics.value import CostBenefit
from evreport.settings.decision import DecisionSettings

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
    lower_is_positive: bool = False
    ranking_only: bool = False
    from_arrays: bool = False

    @property
    def has_costs(self) -> bool:
        """Whether costs were given that R can take: one for each kind of error."""
        return self.decision.has_values and not self.decision.amount_columns

    @cached_property
    def default(self) -> ThresholdTable:
        """What evreport gives."""
        tally = count(self.scores, self.is_positive)
        column = score_column(
            self.name,
            tally,
            self.decision.threshold,
            lower_is_positive=self.lower_is_positive,
            ranking_only=self.ranking_only,
            flags=not self.from_arrays,
        )
        cells = {cell: amount.offset for cell, amount in self.decision.amounts.items()}
        positive, negative = (f"{each:.15g}" if isinstance(each, float) else str(each) for each in self.labels)
        return threshold_table(
            tally,
            column.scale,
            threshold=column.threshold,
            matrix=CostBenefit(**cells) if self.has_costs else CostBenefit.from_costs(),
            resolution=self.decision.resolution,
            label="Confusion Matrix",
            positive=positive,
            negative=negative,
        )


def error_costs(matrix: CostBenefit) -> tuple[float, float]:
    """R's `cost.fp` and `cost.fn`: what each error loses against the right decision."""
    return float(matrix.tn - matrix.fp), float(matrix.tp - matrix.fn)


def typed_labels(positive: str, negative: str) -> tuple[Label, Label]:
    """As `read.csv` would type a column of these two: logical, numeric or text."""
    if {positive, negative} == {"True", "False"}:
        return positive == "True", negative == "True"
    try:
        numbers = float(positive), float(negative)
    except ValueError:
        return positive, negative
    return numbers if all(math.isfinite(each) and abs(each) < 1e15 for each in numbers) else (positive, negative)
