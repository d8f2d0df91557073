"""The confusion matrix and the statistics that follow from it."""

import math
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from evreport.errors import InputError
from evreport.metrics.estimate import effective_trials, normal_tail, ratio
from evreport.metrics.tally import Tally
from evreport.storable import Real


def four_cells(matrix: Any, name: str) -> list[Any]:
    """The cells of a 2×2 matrix, row by row."""
    try:
        cells = np.asarray(matrix)
    except ValueError:
        cells = np.empty(0)
    if cells.shape != (2, 2) or cells.dtype.kind not in "iuf":
        raise InputError(f"The {name} must be 2×2 numbers, not {matrix!r}.")
    return list(cells.ravel().tolist())


@dataclass(frozen=True)
class Confusion:
    """Counts, weighted counts or probabilities of the four outcomes."""

    tp: Real
    fp: Real
    fn: Real
    tn: Real

    def __post_init__(self) -> None:
        for cell, value in vars(self).items():
            if not 0 <= value < math.inf:
                raise InputError(f"The confusion matrix has {cell} = {value}. Give counts or probabilities, from 0 up.")

    @classmethod
    def from_matrix(cls, matrix: Any) -> "Confusion":
        """From `[[TP, FP], [FN, TN]]`, or one of these."""
        return matrix if isinstance(matrix, cls) else cls(*four_cells(matrix, "confusion matrix"))

    @classmethod
    def from_sklearn(cls, matrix: Any) -> "Confusion":
        """From scikit-learn's `[[TN, FP], [FN, TP]]`."""
        tn, fp, fn, tp = four_cells(matrix, "confusion matrix")
        return cls(tp, fp, fn, tn)

    @property
    def positives(self) -> float:
        return self.tp + self.fn

    @property
    def negatives(self) -> float:
        return self.fp + self.tn

    @property
    def flagged(self) -> float:
        return self.tp + self.fp

    @property
    def passed(self) -> float:
        return self.fn + self.tn

    @property
    def total(self) -> float:
        return self.positives + self.negatives

    @property
    def one_sided(self) -> bool:
        """Whether every score lies on one side of the threshold."""
        return not (self.flagged and self.passed)


def confusion_at(tally: Tally, entry: int) -> Confusion:
    return _split(tally.tp, tally.fp, entry)


def squares_at(tally: Tally, entry: int) -> Confusion:
    """What each cell adds to a variance: the same as its count, except with sampling weights."""
    return _split(*tally.squares, entry)


def _split(positives: Any, negatives: Any, entry: int) -> Confusion:
    tp, fp = positives[entry].item(), negatives[entry].item()
    return Confusion(tp, fp, positives[-1].item() - tp, negatives[-1].item() - fp)


def recall(counts: Confusion) -> float:
    """TP / (TP + FN): the share of positives flagged. NaN where there are no positives."""
    return ratio(counts.tp, counts.positives)


def specificity(counts: Confusion) -> float:
    """TN / (TN + FP): the share of negatives passed. NaN where there are no negatives."""
    return ratio(counts.tn, counts.negatives)


def precision(counts: Confusion) -> float:
    """TP / (TP + FP): the share of flags that are right. NaN where nothing is flagged."""
    return ratio(counts.tp, counts.flagged)


def kappa(counts: Confusion) -> float:
    """Cohen's kappa. NaN where outcomes and predictions are all of one and the same class."""
    tp, fp, fn, tn = astuple(counts)
    return ratio(2 * (tp * tn - fp * fn), counts.flagged * counts.negatives + counts.positives * counts.passed)


def mcc(counts: Confusion) -> float:
    """Matthews' correlation. NaN where a row or column of the matrix is empty."""
    margins = counts.flagged * counts.passed * counts.positives * counts.negatives
    return ratio(counts.tp * counts.tn - counts.fp * counts.fn, math.sqrt(margins))


def mcnemar_p_value(counts: Confusion, squares: Confusion) -> float:
    """McNemar's test that FP = FN, with continuity correction. NaN where there are no errors."""
    errors, spread = counts.fp + counts.fn, squares.fp + squares.fn
    if not errors:
        return math.nan
    one_row = spread / errors
    return 2 * normal_tail(max(abs(counts.fp - counts.fn) - one_row, 0) / math.sqrt(spread))


def statistics(counts: Confusion, squares: Confusion | None = None) -> dict[str, float]:
    """All that caret's `confusionMatrix` prints, then precision, recall, F1 and MCC. Undefined is NaN."""
    from scipy.special import betainc, betaincinv

    squares = squares or counts
    right, wrong = counts.tp + counts.tn, counts.fp + counts.fn
    shrink = 1.0
    if squares != counts:
        shrink = effective_trials(right, wrong, squares.tp + squares.tn, squares.fp + squares.fn) / counts.total
    hits, misses = right * shrink, wrong * shrink
    no_information_rate = max(counts.positives, counts.negatives) / counts.total
    return {
        "accuracy": right / counts.total,
        # Clopper–Pearson, and the one-sided binomial test, as beta quantiles and probabilities.
        "accuracy_lower": float(betaincinv(hits, misses + 1, 0.025)) if hits else 0.0,
        "accuracy_upper": float(betaincinv(hits + 1, misses, 0.975)) if misses else 1.0,
        "no_information_rate": no_information_rate,
        "accuracy_p_value": float(betainc(hits, misses + 1, no_information_rate)) if hits else 1.0,
        "kappa": kappa(counts),
        "mcnemar_p_value": mcnemar_p_value(counts, squares),
        "sensitivity": recall(counts),
        "specificity": specificity(counts),
        "pos_pred_value": precision(counts),
        "neg_pred_value": ratio(counts.tn, counts.passed),
        "prevalence": counts.positives / counts.total,
        "detection_rate": counts.tp / counts.total,
        "detection_prevalence": counts.flagged / counts.total,
        "balanced_accuracy": (recall(counts) + specificity(counts)) / 2,
        "precision": precision(counts),
        "recall": recall(counts),
        "f1": ratio(2 * counts.tp, 2 * counts.tp + wrong),
        "mcc": mcc(counts),
    }
