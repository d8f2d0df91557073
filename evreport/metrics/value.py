"""What decisions are worth: the cost-benefit matrix, and the value of any threshold."""

import math
from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evreport.errors import InputError
from evreport.metrics.confusion import Confusion, four_cells
from evreport.metrics.estimate import Estimate, normal_estimate, ratio
from evreport.metrics.tally import ByClass, Floats, Tally
from evreport.metrics.terms import value_terms
from evreport.storable import Real


@dataclass(frozen=True)
class CostBenefit:
    """What one case of each outcome is worth: benefits positive, costs negative.

    `tp` is a catch, `fp` a false alarm, `fn` a miss and `tn` a correct pass: `CostBenefit(tp=45, fp=-30)`.
    """

    tp: Real = 0
    fp: Real = 0
    fn: Real = 0
    tn: Real = 0

    def __post_init__(self) -> None:
        for cell, value in vars(self).items():
            if not abs(value) <= 1e100:
                raise InputError(f"The cost-benefit matrix has {cell} = {value}. Give a finite amount.")
        if self.fp > self.tn:
            raise InputError(
                f"A false alarm (fp = {self.fp:g}) is worth more than a correct pass (tn = {self.tn:g}), "
                "which looks like a sign slip. Write costs as negative numbers."
            )
        if self.fn > self.tp:
            raise InputError(
                f"A miss (fn = {self.fn:g}) is worth more than a catch (tp = {self.tp:g}), "
                "which looks like a sign slip. Write costs as negative numbers."
            )

    @classmethod
    def from_matrix(cls, matrix: Any) -> "CostBenefit":
        """From `[[TP, FP], [FN, TN]]`, or one of these."""
        return matrix if isinstance(matrix, cls) else cls(*four_cells(matrix, "cost-benefit matrix"))

    @classmethod
    def from_costs(cls, cost_fp: float = 1, cost_fn: float = 1) -> "CostBenefit":
        """From the costs of the two errors, given as positive numbers."""
        return cls(fp=0 - cost_fp, fn=0 - cost_fn)

    @property
    def break_even(self) -> float:
        """The probability above which flagging pays. NaN where flagging changes nothing."""
        return ratio(self.tn - self.fp, (self.tn - self.fp) + (self.tp - self.fn))


def expected_value(confusion: Confusion | ArrayLike, cost_benefit: CostBenefit | ArrayLike) -> float:
    """The value of one case. Matrices are `[[TP, FP], [FN, TN]]`.

    Args:
        confusion: the counts or the probabilities of the four outcomes.
        cost_benefit: what each is worth.

    >>> expected_value([[20, 10], [30, 40]], CostBenefit(tp=45, fp=-30))
    6.0
    """
    counts, values = Confusion.from_matrix(confusion), CostBenefit.from_matrix(cost_benefit)
    if not counts.total:
        raise InputError("The confusion matrix is all zeros. It needs at least one case.")
    return math.fsum(n * value for n, value in zip(astuple(counts), astuple(values), strict=True)) / counts.total


def is_valued_by_row(tally: Tally) -> bool:
    return "flagged" in tally.sums


def average_matrix(tally: Tally) -> CostBenefit:
    """Each cell's mean over the rows of its class, for a tally that is valued by row."""
    flagged, passed = tally.sums["flagged"], tally.sums["passed"]
    positives, negatives = tally.positives or 1, tally.negatives or 1
    return CostBenefit(
        tp=float(flagged.positives[-1] / positives),
        fp=float(flagged.negatives[-1] / negatives),
        fn=float(passed.positives[-1] / positives),
        tn=float(passed.negatives[-1] / negatives),
    )


def priced(tally: Tally, matrix: CostBenefit) -> Tally:
    """A short tally with value sums: its own where it was valued by row, else those that `matrix` gives it."""
    if is_valued_by_row(tally):
        return tally
    squares = tally.sums.get("square", (None, None))
    positives = value_terms(tally.tp, squares[0], matrix.tp, matrix.fn)
    negatives = value_terms(tally.fp, squares[1], matrix.fp, matrix.tn)
    sums = {name: ByClass(positives[name], negatives[name]) for name in positives}
    return replace(tally, sums={**tally.sums, **sums})


def gains(tally: Tally, matrix: CostBenefit) -> ByClass:
    """What each entry gains over flagging nobody, on its positives and (a loss) on its negatives."""
    if not is_valued_by_row(tally):
        return ByClass(tally.tp * (matrix.tp - matrix.fn), tally.fp * (matrix.fp - matrix.tn))
    flagged, passed = tally.sums["flagged"], tally.sums["passed"]
    return ByClass(flagged.positives - passed.positives, flagged.negatives - passed.negatives)


def regret(points: Tally, whole: Tally, matrix: CostBenefit, false_alarm_factor: float = 1) -> Floats:
    """What the errors at some entries of `whole` cost in all, against a model that makes none."""
    if is_valued_by_row(whole):
        caught, false_alarms = gains(points, matrix)
        return np.asarray((gains(whole.take([-1]), matrix).positives - caught) - false_alarms * false_alarm_factor)
    # Subtracting the counts first is exact; subtracting the amounts would cancel digits.
    missed = (whole.positives - points.tp) * (matrix.tp - matrix.fn)
    return np.asarray(missed + points.fp * ((matrix.tn - matrix.fp) * false_alarm_factor))


def total_values(tally: Tally, matrix: CostBenefit, entries: Any) -> Floats:
    """The total value of all cases at each of these entries."""
    return _over_all_cases(priced(tally.take(np.append(entries, -1)), matrix), "flagged", "passed")


def cell_values(tally: Tally, matrix: CostBenefit, entry: int) -> dict[str, float]:
    """The total value of each cell of the confusion matrix."""
    sums = priced(tally.take([entry, -1]), matrix).sums
    tp, fp = (float(totals[0]) for totals in sums["flagged"])
    fn, tn = (float(totals[1] - totals[0]) for totals in sums["passed"])
    return {"tp": tp, "fp": fp, "fn": fn, "tn": tn}


def value_estimate(tally: Tally, matrix: CostBenefit, entry: int) -> Estimate:
    """The value per case, with the interval of a mean."""
    ends = priced(tally.take([entry, -1]), matrix)
    total = float(_over_all_cases(ends, "flagged", "passed")[0])
    by_square = total
    if "square" in tally.sums:
        by_square = float(_over_all_cases(ends, "flagged_by_square", "passed_by_square")[0])
    return mean_estimate(tally, total, by_square, float(_over_all_cases(ends, "flagged_squared", "passed_squared")[0]))


def value_change(tally: Tally, matrix: CostBenefit, start: int, end: int) -> Estimate:
    """The value per case at entry `end` less that at `start`. Only the cases between them count."""
    sums = priced(tally.take([start, end]), matrix).sums
    between = {name: float(np.diff(np.add(*totals))[0]) for name, totals in sums.items()}
    return change_estimate(tally, between, abs(between["gain_squared"]))


def change_estimate(tally: Tally, sums: Mapping[str, float], gain_squared: float) -> Estimate:
    """From the value sums of the cases newly flagged, less those of the cases no longer flagged."""
    total = sums["flagged"] - sums["passed"]
    by_square = sums["flagged_by_square"] - sums["passed_by_square"] if "square" in tally.sums else total
    return mean_estimate(tally, total, by_square, gain_squared)


def mean_estimate(tally: Tally, total: float, by_square: float, squared: float) -> Estimate:
    """The mean of x over a tally's rows, from Σwx, Σqx and Σqx², where q is the row's part in `Tally.squares`."""
    mean, spread = total / tally.total, float(sum(squares[-1] for squares in tally.squares))
    deviations = squared - 2 * mean * by_square + mean**2 * spread
    rows = tally.total**2 / spread
    varies = deviations > 1e-12 * squared and rows > 1
    return normal_estimate(mean, deviations / tally.total**2 * rows / (rows - 1) if varies else 0)


def _over_all_cases(tally: Tally, if_flagged: str, if_passed: str) -> Floats:
    """One sum over the flagged cases plus another over the rest, at each entry but the last, which flags all."""
    flagged, passed = np.add(*tally.sums[if_flagged]), np.add(*tally.sums[if_passed])
    return np.asarray(flagged[:-1] + (passed[-1] - passed[:-1]))
