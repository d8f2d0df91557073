"""Design effects: how many times larger a figure's variance is because one customer's rows are alike.

A figure moves with each row by that row's influence. Its variance is the sum of the squared influences where rows are
independent, and the sum of each customer's squared total where they are not.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evreport.metrics.calibration import fitted_coefficients
from evreport.metrics.counting import count
from evreport.metrics.ranking import auc, average_precision, missing_class, placements
from evreport.metrics.tally import Flags, Floats, Tally, dot
from evreport.metrics.value import CostBenefit

LEAST_CUSTOMERS = 20
"""With fewer, their totals say too little, and a customer's rows are taken to be wholly alike."""


class Dependence:
    """The same effect on every figure: 1 for independent rows, and more where rows are repeated exactly."""

    def __init__(self, effect: float = 1) -> None:
        self.effect = effect

    def on(self, key: str, model: int = 0) -> float:
        """`key` names a metric of the catalog, "accuracy", "errors" (for McNemar's test) or "spread" (for PSI)."""
        return self.effect

    def on_rate_between(self, low: float, high: float, model: int = 0) -> float:
        """For the share of positives among the scores from `low` to `high`."""
        return self.effect

    def on_count(self, model: int) -> float:
        """For the number of positives, against what the scores expect."""
        return self.effect

    def on_value_between(self, one: float, other: float) -> float:
        """For the change in the champion's value from one threshold to another."""
        return self.effect

    def on_difference(self, key: str, model: int) -> float:
        """For a challenger's "auc" or "expected_value" less the champion's."""
        return self.effect

    @property
    def rows_per_customer(self) -> tuple[float, float]:
        """Among the positives and among the negatives."""
        return self.effect, self.effect


INDEPENDENT = Dependence()


class Clustered(Dependence):
    """Each figure's own effect, from rows in which those of one customer are together. Customer 0 is a blank."""

    def __init__(
        self,
        customers: NDArray[Any],
        scores: Sequence[NDArray[Any]],
        is_positive: Flags,
        terms: Mapping[str, Floats],
        thresholds: Sequence[float],
        matrix: CostBenefit,
    ) -> None:
        self._starts = np.flatnonzero(np.append(True, customers[1:] != customers[:-1]) | (customers == 0))
        self._scores, self._y, self._terms, self._thresholds = scores, is_positive, terms, thresholds
        self._weights, self._matrix = terms.get("weight"), matrix
        self._spread = terms.get("square", self._weights)
        self._ranked: dict[int, tuple[Tally, NDArray[np.intp]]] = {}
        self._effects: dict[tuple[str, int], float] = {}
        super().__init__(self._ratio(np.ones(len(is_positive))))

    @property
    def has_repeats(self) -> bool:
        return len(self._starts) < len(self._y)

    def _sum(self, values: NDArray[Any]) -> float:
        return float(values.sum()) if self._weights is None else dot(values, self._weights)

    def _centred(self, values: NDArray[Any], among: Flags | None = None) -> Any:
        """The influence on a mean, over all the rows or some."""
        if among is None:
            return values - self._sum(values) / self._sum(np.ones(len(values)))
        return (values - self._sum(values * among) / (self._sum(among) or 1)) * among

    def _ratio(self, influence: NDArray[Any], squares: Any = None) -> float:
        """`squares` are what each row adds to the variance that is to be corrected, if not its influence squared."""
        totals = np.add.reduceat(influence if self._weights is None else influence * self._weights, self._starts)
        squares = np.square(influence) if squares is None else squares
        apart = float(squares.sum()) if self._spread is None else dot(squares, self._spread)
        together = dot(totals, totals)
        return together / apart if apart > 0 and 0 < together < math.inf else math.nan

    def _effect(self, influence: NDArray[Any], squares: Any = None) -> float:
        customers = len(self._starts)
        effect = self._ratio(influence, squares) * customers / max(customers - 1, 1)
        return self.effect if customers < LEAST_CUSTOMERS or math.isnan(effect) else effect

    @cached_property
    def rows_per_customer(self) -> tuple[float, float]:
        positives, negatives = (float(np.nan_to_num(self._ratio(each * 1.0), nan=1)) for each in (self._y, ~self._y))
        return positives, negatives

    def on(self, key: str, model: int = 0) -> float:
        key = "auc" if key == "gini" else key
        if (key, model) not in self._effects:
            self._effects[key, model] = self._effect_on(key, model)
        return self._effects[key, model]

    def _effect_on(self, key: str, model: int) -> float:
        y, scores, flagged = self._y, self._scores[model], self._flags(model, self._thresholds[model])
        match key:
            case "recall" | "specificity":
                return self._effect(self._centred(flagged, y if key == "recall" else ~y))
            case "precision" | "prevalence":
                return self._effect(self._centred(y, flagged if key == "precision" else None))
            case "share_flagged" | "accuracy":
                return self._effect(self._centred(flagged if key == "share_flagged" else flagged == y))
            case "errors":
                return self._effect(self._centred(flagged * 1.0 - y))
            case "expected_value" | "auc":
                return self._effect(self._influence(key, model))
            case "average_precision":
                return self._effect(self._average_precision(model))
            case "spread":
                # PSI adds up ten shares. They move together as the ranks' mean does, or as their width does.
                tally, entries = self._rank(model)
                ranks = ((tally.tp[1:] + tally.fp[1:]) / tally.total)[entries]
                return max(self._effect(self._centred(each)) for each in (ranks, np.abs(ranks - 0.5)))
            case "brier":
                return self._effect(self._centred(np.square(y - scores)))
            case "log_loss":
                return self._effect(self._centred(np.log(np.maximum(np.abs(~y - scores), 1e-300))))
            case "observed_over_expected":
                return self._effect(y - scores * (self._sum(y) / (self._sum(scores) or 1)))
            case "calibration_intercept" | "calibration_slope":
                return self._on_regression(model, with_slope=key == "calibration_slope")
        return self.effect

    def on_rate_between(self, low: float, high: float, model: int = 0) -> float:
        among = self._flags(model, low) & (self._scores[model] <= high)
        if_alike = self._effect(among * 1.0)
        if self._has_few_of_a_class(self._y[among]):
            return max(if_alike, 1)
        # A few large customers make a bin's own effect erratic, so it is at least what all the rows' likeness implies.
        likeness = min((self.on("prevalence") - 1) / (self.effect - 1), 1) if self.effect > 1 else 0
        return max(self._effect(self._centred(self._y, among)), 1 + likeness * (if_alike - 1), 1)

    def on_count(self, model: int) -> float:
        return self.effect if self._has_few_of_a_class(self._y) else self.on("observed_over_expected", model)

    def _has_few_of_a_class(self, is_positive: Flags) -> bool:
        """Few customers show little variation, and then their numbers of rows are all there is to go by."""
        positives = np.count_nonzero(is_positive)
        return bool(min(np.divide((positives, len(is_positive) - positives), self.rows_per_customer)) < LEAST_CUSTOMERS)

    def on_value_between(self, one: float, other: float) -> float:
        return self._effect(self._centred((self._flags(0, one) != self._flags(0, other)) * self._values[1]))

    def on_difference(self, key: str, model: int) -> float:
        return self._effect(self._influence(key, model) - self._influence(key, 0))

    def _flags(self, model: int, threshold: float) -> Flags:
        with np.errstate(over="ignore"):
            return np.asarray(self._scores[model] >= self._scores[model].dtype.type(threshold))

    def _rank(self, model: int) -> tuple[Tally, NDArray[np.intp]]:
        """These rows' own tally, and where each row's score stands among its scores."""
        if model not in self._ranked:
            scores = self._scores[model]
            tally = count(
                scores, self._y, {key: self._terms[key] for key in ("weight", "square") if key in self._terms}
            )
            # Looking scores up in order is several times faster than at random.
            order, entries = np.argsort(scores), np.empty(len(scores), np.intp)
            entries[order] = np.clip(tally.index_at(scores[order]) - 1, 0, max(len(tally) - 2, 0))
            self._ranked[model] = tally.take(slice(None)), entries
        return self._ranked[model]

    @cached_property
    def _values(self) -> tuple[Floats, Floats]:
        """What each row is worth if it is passed, and what flagging it adds."""
        if "flagged" in self._terms:
            weights = 1 if self._weights is None else np.where(self._weights > 0, self._weights, 1)
            return self._terms["passed"] / weights, (self._terms["flagged"] - self._terms["passed"]) / weights
        cells = self._matrix
        return np.where(self._y, cells.fn, cells.tn), np.where(self._y, cells.tp - cells.fn, cells.fp - cells.tn)

    def _influence(self, key: str, model: int) -> Any:
        if key == "expected_value":
            return self._centred(self._values[0] + self._values[1] * self._flags(model, self._thresholds[model]))
        tally, entries = self._rank(model)
        if missing_class(tally):
            return np.zeros(len(entries))
        (positives, negatives), mean = placements(tally, tally), auc(tally)
        return np.where(
            self._y, ((positives - mean) / tally.positives)[entries], ((negatives - mean) / tally.negatives)[entries]
        )

    def _average_precision(self, model: int) -> Floats:
        """A row adds its own precision, if it is positive, and changes that of every positive from its score down."""
        tally, entries = self._rank(model)
        if not tally.positives:
            return np.zeros(len(entries))
        flagged = tally.tp[1:] + tally.fp[1:]
        precision, weight = tally.tp[1:] / flagged, np.diff(tally.tp) / flagged
        raised, lowered = (np.cumsum(each[::-1])[::-1] for each in (weight, weight * precision))
        return np.asarray(self._y * (precision - average_precision(tally) + raised)[entries] - lowered[entries])

    def _on_regression(self, model: int, with_slope: bool) -> float:
        """The sandwich's middle, against the information that the plain interval rests on."""
        tally, scores = self._rank(model)[0], self._scores[model]
        if (fit := fitted_coefficients(tally.take(tally.outline_entries(2000)), with_slope)) is None:
            return self.effect
        is_uncertain = (scores > 0) & (scores < 1)
        logit = np.log(np.where(is_uncertain, scores, 1) / np.where(is_uncertain, 1 - scores, 1))
        with np.errstate(over="ignore"):
            chance = np.where(is_uncertain, 1 / (1 + np.exp(-fit[0] - (fit[-1] if with_slope else 1) * logit)), scores)
        information = chance * (1 - chance)
        x = (logit - self._sum(logit * information) / (self._sum(information) or 1)) * is_uncertain if with_slope else 1
        return self._effect(np.multiply(self._y - chance, x), None if "square" in self._terms else information * x * x)
