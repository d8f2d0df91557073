"""[decision]: the threshold, what outcomes are worth, and limits on what may be flagged."""

import math
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, is_dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, PlainSerializer, PlainValidator, field_validator, model_validator

from evreport.naming import setting
from evreport.settings.base import Number, Section

if TYPE_CHECKING:
    from evreport.metrics.value import CostBenefit

CELLS = ("tp", "fp", "fn", "tn")
MOST_BINS = 10_000
_WRITE_A_CELL = "Write a number, or a*COLUMN+b, with a decimal point and no thousands separator."
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_LINEAR = (
    rf"(?P<sign>[-+]?)\s*(?:(?P<before>{_NUMBER})\s*\*\s*)?(?P<column>[^*]+?)"
    rf"(?:\s*\*\s*(?P<after>{_NUMBER}))?(?:\s*(?P<offset>[-+]\s*{_NUMBER}))?"
)


@dataclass(frozen=True)
class Amount:
    """`factor * column + offset`; without a column, just the offset."""

    offset: float = 0
    column: str | None = None
    factor: float = 0

    def __str__(self) -> str:
        if self.column is None:
            return f"{self.offset:.15g}"
        factor = {1: "", -1: "-"}.get(self.factor, f"{self.factor:.15g}*")  # type: ignore[call-overload]
        return f"{factor}{self.column}{f'{self.offset:+.15g}' if self.offset else ''}"


def _amount(cell: str, written: Any) -> Amount:
    text = str(written).strip().replace("−", "-")
    try:
        amount = Amount(float(text))
    except ValueError:
        parts = re.fullmatch(_LINEAR, text) if len(text) < 500 else None
        if not parts or re.fullmatch(_NUMBER, parts["column"]):
            raise ValueError(f"{cell} is {written!r}. {_WRITE_A_CELL}") from None
        factor = float(parts["sign"] + (parts["before"] or "1")) * float(parts["after"] or 1)
        amount = Amount(float((parts["offset"] or "0").replace(" ", "")), parts["column"].strip(), factor)
    if not math.isfinite(amount.offset + amount.factor):
        raise ValueError(f"{cell} is {written!r}. Give a finite amount.")
    return amount


def _amounts(written: Any) -> dict[str, Amount] | None:
    if written is None:
        return None
    if is_dataclass(written) and not isinstance(written, type):
        written = asdict(written)
    if isinstance(written, str):
        cells = [part.partition("=")[::2] for part in written.split(",")]
    elif isinstance(written, Mapping):
        cells = list(written.items())
    else:
        raise ValueError(f"{written!r} does not name its cells. Write it like tp=45,fp=-30.")
    named: dict[str, Amount] = {}
    for name, amount in cells:
        cell = str(name).strip().lower()
        if cell not in CELLS or cell in named:
            raise ValueError(
                f"{name!r} is {'named twice' if cell in named else 'not a cell'}. The cells are tp, fp, fn and tn: "
                "write them like tp=45,fp=-30.5, with a decimal point and no thousands separator."
            )
        named[cell] = _amount(cell, amount)
    return {cell: named.get(cell, Amount()) for cell in CELLS}


Amounts = Annotated[
    dict[str, Amount] | None,
    PlainValidator(_amounts),
    PlainSerializer(lambda cells: cells and {cell: str(amount) for cell, amount in cells.items()}),
]


class Profit(Section):
    """[decision.profit]: the parameters of expected maximum profit, by default those that Verbraken et al. use."""

    lifetime_value: float = Field(200, gt=0, description="churn: what a customer who stays is worth")
    incentive: float = Field(10, ge=0, description="churn: cost of the offer, if accepted")
    contact: float = Field(1, ge=0, description="churn: cost of making the offer")
    alpha: float = Field(6, gt=0, description="churn: first shape of the beta distribution of the acceptance rate")
    beta: float = Field(14, gt=0, description="churn: its second shape")
    no_loss: float = Field(0.55, ge=0, le=1, description="credit: chance that a default is recovered in full")
    full_loss: float = Field(0.1, ge=0, le=1, description="credit: chance that a default is lost in full")
    roi: float = Field(0.2644, ge=0, description="credit: return on a good loan")

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.incentive >= self.lifetime_value:
            raise ValueError("profit.incentive is not below profit.lifetime_value, so no offer could pay. Lower it.")
        if self.no_loss + self.full_loss > 1:
            raise ValueError("profit.no_loss and profit.full_loss are chances that add up to more than 1. Lower one.")
        return self


class DecisionSettings(Section):
    threshold: Number | None = Field(None, description="flag scores from this one up (default for probabilities: 0.5)")
    cost_fp: float | None = Field(None, ge=0, description="cost of a false alarm, as a positive number")
    cost_fn: float | None = Field(None, ge=0, description="cost of a miss; where one cost is given, the other is 1")
    value: Amounts = Field(None, description="what outcomes are worth, as tp=45,fp=-30; a cell may be a*COLUMN+b")
    currency: str = Field("", max_length=12, description="symbol or code to show with amounts")
    capacity: Number | None = Field(None, gt=0, description="the most cases that can be flagged; under 1, their share")
    min_precision: Number | None = Field(None, gt=0, le=1, description="floor on the best threshold's precision")
    min_recall: Number | None = Field(None, gt=0, le=1, description="floor on the best threshold's recall")
    resolution: Number = Field(0.1, gt=0, le=1, description="width of a bin in the table by probability (default: 0.1)")
    emp: Literal["churn", "credit"] | None = Field(None, description="add the expected maximum profit for this use")
    profit: Profit = Field(default_factory=Profit, description="parameters of expected maximum profit")

    @field_validator("resolution")
    @classmethod
    def _few_enough_bins(cls, resolution: float) -> float:
        if resolution < 1 / MOST_BINS:
            raise ValueError(f"{resolution:g} would make over {MOST_BINS:,} bins. Use {1 / MOST_BINS:g} or more.")
        return resolution

    @field_validator("capacity", mode="before")
    @classmethod
    def _share_is_under_one(cls, capacity: Any) -> Any:
        if isinstance(capacity, str) and re.fullmatch(r"\s*[1-9]\d{2,}(\.\d*)?\s*%\s*", capacity):
            raise ValueError(f"{capacity!r} limits nothing. Give a share under 100%, or leave it out.")
        return capacity

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.value and (self.cost_fp is not None or self.cost_fn is not None):
            cost = setting("cost_fn" if self.cost_fp is None else "cost_fp")
            raise ValueError(f"{setting('value')} and {cost} set the same matrix. Give one or the other.")
        if self.capacity and self.capacity > 1 and not self.capacity.is_integer():
            raise ValueError(f"{setting('capacity')} is {self.capacity:g}. Give a whole number, or a share under 1.")
        if self.value and not self.amount_columns:
            self.matrix  # noqa: B018 - refuses a sign slip before a long read, not after it
        cells = self.amounts
        if cells["tp"] == cells["fn"] and cells["fp"] == cells["tn"]:
            raise ValueError(
                "With these costs or values, flagging a case changes nothing. Make an error cost something."
            )
        return self

    @property
    def has_values(self) -> bool:
        return any(given is not None for given in (self.value, self.cost_fp, self.cost_fn))

    @property
    def has_constraints(self) -> bool:
        return bool(self.capacity or self.min_precision or self.min_recall)

    @property
    def amounts(self) -> dict[str, Amount]:
        """The four cells. Without costs or values, each error costs 1."""
        fp, fn = (Amount(-1.0 if cost is None else 0 - cost) for cost in (self.cost_fp, self.cost_fn))
        return self.value or {"tp": Amount(), "fp": fp, "fn": fn, "tn": Amount()}

    @property
    def matrix(self) -> "CostBenefit":
        """For amounts that name no column."""
        from evreport.metrics.value import CostBenefit

        return CostBenefit(**{cell: amount.offset for cell, amount in self.amounts.items()})

    @property
    def amount_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(amount.column for amount in self.amounts.values() if amount.column))
