"""The metrics that a review reports. An entry here puts one in the pages, the JSON and the workbook."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from evreport.metrics import calibration, ranking
from evreport.metrics.clusters import INDEPENDENT, Dependence
from evreport.metrics.confusion import Confusion, confusion_at, squares_at
from evreport.metrics.estimate import Estimate, effective_trials, undefined, wilson
from evreport.metrics.tally import Tally
from evreport.metrics.value import CostBenefit, value_estimate

NOT_PROBABILITIES = "the scores are not probabilities of the positive outcome"


@dataclass(frozen=True)
class OperatingPoint:
    """One model on one set of rows at today's threshold, with what several metrics share."""

    tally: Tally
    entry: int
    values: CostBenefit | None
    is_probability: bool
    dependence: Dependence = INDEPENDENT
    model: int = 0
    is_group: bool = False

    @property
    def matrix(self) -> CostBenefit:
        """Without values, each error costs 1, as in R."""
        return self.values or CostBenefit.from_costs()

    @cached_property
    def confusion(self) -> Confusion:
        return confusion_at(self.tally, self.entry)

    @cached_property
    def squares(self) -> Confusion:
        return squares_at(self.tally, self.entry)

    @cached_property
    def auc(self) -> Estimate:
        return self.allowing("auc", ranking.auc_estimate(self.tally)).within(0, 1)

    def allowing(
        self, key: str, figure: Estimate, scale: Literal["plain", "wilson", "log", "logit"] = "plain"
    ) -> Estimate:
        """The figure, with an interval that allows for rows that depend on each other."""
        return figure if math.isnan(figure.low) else figure.widened(self.dependence.on(key, self.model), scale)


Compute = Callable[[OperatingPoint], Estimate]


@dataclass(frozen=True)
class Metric:
    key: str
    title: str
    compute: Compute
    section: Literal["decision", "ranking", "calibration"]
    meaning: str
    style: Literal["number", "percent", "money"] = "number"
    in_groups: bool = True
    """Whether each segment and period gets it too."""
    compares_models: bool = False
    on_page_one: str = ""
    """The words under it, where it is one of page one's large figures."""


def _rate(key: str, hits: str, misses: str, if_empty: str = "") -> Compute:
    """The share that some cells of the confusion matrix make of those and others."""

    def compute(point: OperatingPoint) -> Estimate:
        hit, miss, *squares = (
            sum(getattr(matrix, cell) for cell in cells.split())
            for matrix in (point.confusion, point.squares)
            for cells in (hits, misses)
        )
        if not hit + miss:
            return undefined(if_empty)
        return point.allowing(key, wilson(hit / (hit + miss), effective_trials(hit, miss, *squares)), "wilson")

    return compute


def _bare(figure: Callable[[Tally], float], tally: Tally) -> Estimate:
    value = figure(tally)
    return Estimate(value, reason=ranking.missing_class(tally) if math.isnan(value) else None)


def _value(point: OperatingPoint) -> Estimate:
    if point.values is None:
        return undefined("no costs or values were given")
    return point.allowing("expected_value", value_estimate(point.tally, point.values, point.entry))


def _average_precision(point: OperatingPoint) -> Estimate:
    if point.is_group:
        return _bare(ranking.average_precision, point.tally)
    return point.allowing("average_precision", ranking.average_precision_estimate(point.tally), "logit")


def _of_probabilities(key: str, figure: Callable[[Tally], Estimate], least: float = -math.inf) -> Compute:
    def compute(point: OperatingPoint) -> Estimate:
        if not point.is_probability:
            return undefined(NOT_PROBABILITIES)
        scale: Literal["log", "plain"] = "log" if key == "observed_over_expected" else "plain"
        return point.allowing(key, figure(point.tally), scale).within(least, math.inf)

    return compute


# fmt: off
METRICS = (
    Metric("auc", "AUC", lambda point: point.auc, "ranking",
           "Chance that a positive outranks a negative; 0.5 is guessing",
           compares_models=True, on_page_one="AUC, where 0.5 is guessing"),
    Metric("gini", "Gini", lambda point: point.auc.scaled(2, -1), "ranking",
           "The same, from 0 for guessing to 1"),
    Metric("average_precision", "Average precision", _average_precision, "ranking",
           "Precision over all recalls; guessing gives the prevalence", compares_models=True),
    Metric("ks", "KS", lambda point: _bare(ranking.ks, point.tally), "ranking",
           "Widest gap between the classes’ score distributions", in_groups=False),
    Metric("observed_over_expected", "Observed / expected",
           _of_probabilities("observed_over_expected", calibration.observed_over_expected),
           "calibration", "Positives seen for each one predicted; 1 is ideal", in_groups=False),
    Metric("calibration_intercept", "Intercept",
           _of_probabilities("calibration_intercept", calibration.intercept), "calibration",
           "Above 0, the scores run too low; 0 is ideal"),
    Metric("calibration_slope", "Slope",
           _of_probabilities("calibration_slope", calibration.slope), "calibration",
           "Below 1, the scores are too extreme; 1 is ideal", in_groups=False),
    Metric("brier", "Brier score",
           _of_probabilities("brier", calibration.brier, 0), "calibration",
           "Mean squared error; lower is better", compares_models=True),
    Metric("log_loss", "Log loss",
           _of_probabilities("log_loss", calibration.log_loss, 0), "calibration",
           "Punishes confident errors; lower is better", in_groups=False),
    Metric("recall", "Recall", _rate("recall", "tp", "fn", "there are no positives"), "decision",
           "Share of positives that are flagged", "percent",
           compares_models=True, on_page_one="of positives are caught"),
    Metric("precision", "Precision", _rate("precision", "tp", "fp", "nothing is flagged"), "decision",
           "Share of flags that are right", "percent", compares_models=True, on_page_one="of flags are right"),
    Metric("specificity", "Specificity", _rate("specificity", "tn", "fp", "there are no negatives"), "decision",
           "Share of negatives that are passed", "percent"),
    Metric("share_flagged", "Flagged", _rate("share_flagged", "tp fp", "fn tn"), "decision",
           "Share of all cases that are flagged", "percent", on_page_one="of cases are flagged"),
    Metric("prevalence", "Prevalence", _rate("prevalence", "tp fn", "fp tn"), "decision",
           "Share of all cases that are positive", "percent"),
    Metric("expected_value", "Value per case", _value, "decision",
           "What a decision is worth on average", "money", compares_models=True),
)
# fmt: on
METRIC = {metric.key: metric for metric in METRICS}


def measure(point: OperatingPoint) -> dict[str, Estimate]:
    return {metric.key: metric.compute(point) for metric in METRICS if metric.in_groups or not point.is_group}
