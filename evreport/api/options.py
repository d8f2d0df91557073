"""The keyword arguments, for editors and type checkers. scripts/from_settings.py writes this file."""

import datetime
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypedDict

from evreport.metrics.value import CostBenefit


class ParityOptions(TypedDict, total=False):
    title: str | None
    score: str | Sequence[str] | None
    truth: str | None
    positive: Any
    negative: Any
    percent: bool | None
    lower_is_positive: bool | None
    ranking_only: bool | None
    scale: str | Mapping[str, str] | None
    weight: str | None
    weight_kind: Literal["sampling", "counts"] | None
    date: str | None
    since: datetime.date | str | None
    until: datetime.date | str | None
    outcome_days: int | None
    as_of: datetime.date | str | None
    outcomes: Any
    key: str | Sequence[str] | None
    outcomes_table: str | None
    encoding: str | None
    decimal: Literal[".", ","] | None
    date_format: str | None
    sheet: str | None
    table: str | None
    query: str | None
    threshold: float | str | None
    cost_fp: float | None
    cost_fn: float | None
    value: str | Mapping[str, float | str] | CostBenefit | None
    resolution: float | str | None
    logo: str | PathLike[str] | None
    colour: str | None
    paper: Literal["A4", "Letter"] | None
    pdfa: bool | None
    script: str | PathLike[str] | None
    r_home: str | PathLike[str] | None
    r_timeout: float | None


class ReviewOptions(ParityOptions, total=False):
    limits: Mapping[str, Any] | None
    id: str | Literal[False] | None
    by: str | Sequence[str] | None
    every: Literal["day", "week", "month", "quarter"] | None
    outcomes_known: Literal["all", "flagged", "passed"] | None
    baseline: Any
    baseline_table: str | None
    exact_scores: int | None
    currency: str | None
    capacity: float | str | None
    min_precision: float | str | None
    min_recall: float | str | None
    emp: Literal["churn", "credit"] | None
    profit: Mapping[str, Any] | None
    template: str | PathLike[str] | None
    fail_on: Literal["amber", "red"] | None
