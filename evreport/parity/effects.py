"""The size of each defect on the data at hand, in a sentence."""

import numpy as np

from evreport.data.wording import counted, quoted
from evreport.metrics.bins import BinColumns, bin_edges
from evreport.metrics.tally import Tally
from evreport.metrics.threshold_table import ThresholdTable
from evreport.parity.case import Case
from evreport.parity.legacy import Defect, r_edges

_ROUNDED_IN_R = {"kappa": "kappa", "pos_pred_value": "Pos Pred Value", "neg_pred_value": "Neg Pred Value"}


def describe(defect: Defect, case: Case, before: ThresholdTable, after: ThresholdTable, bins_only: bool) -> str:
    """`before` and `after` are the results without this defect and with it."""
    lost = _binned(before.bins) - _binned(after.bins)
    match defect:
        case Defect.POSITIVE_LABEL_IGNORED:
            taken = f"R takes {quoted(after.positive)} as positive, not {quoted(before.positive)}, as it sorts last"
            if bins_only:
                return f"{taken}: its table counts {after.tally.positives:,} positives, not {before.tally.positives:,}."
            return f"{taken}: its AUC is {after.auc:.4f} in place of {before.auc:.4f}."
        case Defect.TIE_BY_ROUNDING:
            return (
                f"{len(before.optimal_thresholds):,} thresholds tie for the lowest cost. Rounding makes R pick "
                f"{_threshold(after)}; evreport picks {_threshold(before)}, which flags the fewest."
            )
        case Defect.DIGITS_LOST:
            errors = {name: abs(after.statistics[key] - before.statistics[key]) for key, name in _ROUNDED_IN_R.items()}
            errors["AUC"] = abs(after.auc - before.auc)
            worst = max(errors, key=lambda name: np.nan_to_num(errors[name]))
            return f"R’s rounding errors add up: its {worst} is off by {errors[worst]:.1e}."
        case Defect.ONE_SIDED_MATRIX:
            return (
                f"All {before.tally.rows:,} scores lie {'at or above' if before.confusion.flagged else 'below'} "
                "the threshold, so R’s contingency table has one row, and it gives no statistics."
            )
        case Defect.ROWS_DROPPED_SILENTLY:
            return f"R’s table leaves out {_rows_that(lost)} outside 0 to 1. evreport bins such scores by quantile."
        case Defect.TOP_SCORES_DROPPED:
            stops = f"R’s table stops at {r_edges(case.decision.resolution, [defect])[-1]:.15g}"
            return f"{stops}, and leaves out {_rows_that(lost)} higher." if lost else f"{stops}, one empty bin short."
        case Defect.ZERO_SCORES_DROPPED:
            return f"R’s table leaves out {_rows_that(lost)} exactly 0."
        case Defect.EDGE_ROUNDING:
            if moved := _between_edges(before.tally, case.decision.resolution):
                fate = "in a neighbouring bin, or in none" if lost else "in the neighbouring bin"
                return f"R’s bin edges are off by a rounding error, so it counts {counted(moved, 'row')} {fate}."
            return "R’s bin edges are off by a rounding error, which changes a bin’s label but moves no row."


def _binned(bins: BinColumns) -> int:
    return int(bins["TP"][-1] + bins["FP"][-1])


def _rows_that(rows: int) -> str:
    return f"{counted(rows, 'row')} that score{'s' if rows == 1 else ''}"


def _threshold(table: ThresholdTable) -> str:
    return "Inf (flag no one)" if np.isinf(table.optimal_threshold) else f"{table.optimal_threshold:.15g}"


def _between_edges(tally: Tally, resolution: float) -> int:
    """The rows that lie between an edge as it was meant and as R has it."""
    in_r = r_edges(resolution, set(Defect))
    meant = tally.index_above(bin_edges(resolution)[: len(in_r)])
    found = np.searchsorted(-tally.scores, -in_r)
    return int(np.abs(tally.tp[meant] + tally.fp[meant] - tally.tp[found] - tally.fp[found]).sum())
