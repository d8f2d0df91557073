"""`legacy=True`: evreport's own metrics, with the R script's defects applied at their edges. It needs no R."""

import math
import unicodedata
from collections.abc import Collection
from dataclasses import astuple, replace
from enum import StrEnum
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from evreport.data.arrays import Scored
from evreport.data.wording import as_text
from evreport.errors import InputError
from evreport.metrics.bins import BinColumns, bin_edges, edge_names, performance_table
from evreport.metrics.confusion import Confusion, statistics
from evreport.metrics.counting import count
from evreport.metrics.optimum import best_entries
from evreport.metrics.ranking import auc, missing_class
from evreport.metrics.tally import Floats, Tally
from evreport.metrics.threshold_table import ThresholdTable, bin_table
from evreport.naming import setting
from evreport.parity.case import Case, Label, case_of, error_costs, typed_labels
from evreport.settings import Settings
from evreport.settings.decision import DecisionSettings

if TYPE_CHECKING:
    from evreport.data.checking.rows import Rows
    from evreport.data.evidence import Evidence


class Defect(StrEnum):
    """In the order in which parity applies them, one upon another, to measure each."""

    POSITIVE_LABEL_IGNORED = "positive-label-ignored"
    TIE_BY_ROUNDING = "tie-by-rounding"
    DIGITS_LOST = "digits-lost"
    ONE_SIDED_MATRIX = "one-sided-matrix"
    ROWS_DROPPED_SILENTLY = "rows-dropped-silently"
    TOP_SCORES_DROPPED = "top-scores-dropped"
    ZERO_SCORES_DROPPED = "zero-scores-dropped"
    EDGE_ROUNDING = "edge-rounding"


def legacy_threshold_table(scored: Scored, decision: DecisionSettings, label: str) -> ThresholdTable:
    return _as_r_gives(Case("scores", scored.scores, scored.is_positive, _labels(scored), decision), label)


def legacy_probability_table(scored: Scored, levels: Any, resolution: float) -> BinColumns:
    """R's function has no `pos.label`: it takes the last of a factor's `levels`, or the last label."""
    is_last = sorts_last(*_labels(scored))
    if hasattr(levels, "__len__"):
        is_last = as_text(list(levels)[-1]).casefold() != scored.negative.casefold()
    tally = count(scored.scores, scored.is_positive if is_last else ~scored.is_positive)
    return r_bins(tally, resolution, set(Defect), tally.total + scored.dropped)


def legacy_table_for(settings: Settings, rows: "Rows", evidence: "Evidence") -> ThresholdTable:
    """For the champion."""
    if settings.data.weight or settings.decision.amount_columns:
        raise InputError(
            f"The R script knows no weights and no values by row. Leave out those, or {setting('legacy')}."
        )
    return _as_r_gives(case_of(settings, rows, evidence), settings.title or "Confusion Matrix")


def _as_r_gives(case: Case, label: str) -> ThresholdTable:
    return replace(with_defects(case, possible_defects(sorts_last(*case.labels))), label=label)


def _labels(scored: Scored) -> tuple[Label, Label]:
    if scored.weights is not None:
        raise InputError("The R script takes no weights. Leave out either weights or legacy=True.")
    labels = scored.positive, scored.negative
    return labels if scored.has_text_labels else typed_labels(*labels)


def sorts_last(label: Label, other: Label) -> bool:
    """As R sorts in an English locale. Parity asks R itself."""
    return _collation_key(label) > _collation_key(other)


def _collation_key(label: Label) -> tuple[Any, ...]:
    """Signs, then digits, then letters; accents only break ties, and after them lower case comes first."""
    if not isinstance(label, str):
        return (label,)
    signs = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
    letters = unicodedata.normalize("NFKD", label.casefold())
    plain = [(sign not in signs, signs.find(sign), sign) for sign in letters if not unicodedata.combining(sign)]
    return plain, letters, label.swapcase()


def possible_defects(positive_sorts_last: bool) -> list[Defect]:
    return [each for each in Defect if not (positive_sorts_last and each is Defect.POSITIVE_LABEL_IGNORED)]


def with_defects(case: Case, defects: Collection[Defect]) -> ThresholdTable:
    """With none of them, this is evreport's default; with all that are possible, it is R's result."""
    table = case.default
    if Defect.ROWS_DROPPED_SILENTLY in defects:
        table = replace(table, bins=r_bins(table.tally, case.decision.resolution, defects, table.tally.total))
    if Defect.POSITIVE_LABEL_IGNORED in defects:
        table = _for_the_other_class(table)
    if not missing_class(table.tally):
        if Defect.TIE_BY_ROUNDING in defects:
            table = replace(table, optimal_thresholds=_first_minimum(table))
        if Defect.DIGITS_LOST in defects:
            table = replace(table, auc=_running_auc(table.tally), statistics=_as_caret_computes(table))
    if Defect.ONE_SIDED_MATRIX in defects and table.one_sided:
        table = replace(table, statistics=dict.fromkeys(table.statistics, math.nan))
    return table


def direct_bins(case: Case, defects: Collection[Defect]) -> BinColumns:
    """The table from `performance.by.probability` itself, which is not told the positive label."""
    table, resolution = case.default, case.decision.resolution
    tally = _other_class(table.tally) if Defect.POSITIVE_LABEL_IGNORED in defects else table.tally
    if Defect.ROWS_DROPPED_SILENTLY in defects:
        return r_bins(tally, resolution, defects, tally.total)
    return bin_table(tally, table.scale, resolution)


def _other_class(tally: Tally) -> Tally:
    return replace(tally, tp=tally.fp, fp=tally.tp)


def _for_the_other_class(table: ThresholdTable) -> ThresholdTable:
    """High scores still predict the named label, but the other one is called positive. The bins are spared."""
    tally, confusion = _other_class(table.tally), Confusion(*astuple(table.confusion)[::-1])
    return replace(
        table,
        positive=table.negative,
        negative=table.positive,
        confusion=confusion,
        statistics=statistics(confusion),
        auc=auc(tally),
        optimal_thresholds=table.scale.sign * tally.thresholds[best_entries(tally, table.matrix)] + 0.0,
        tally=tally,
    )


def _first_minimum(table: ThresholdTable) -> Floats:
    """Costs rounded step by step as ROCR rounds them, so that the same one of several equal costs comes out lowest."""
    tally, (cost_fp, cost_fn) = table.tally, error_costs(table.matrix)
    of_misses = tally.positives / tally.total * ((tally.positives - tally.tp) / tally.positives) * cost_fn
    of_false_alarms = tally.negatives / tally.total * (tally.fp / tally.negatives) * cost_fp
    return table.scale.sign * tally.thresholds[[np.argmin(of_misses + of_false_alarms)]] + 0.0


def _running_auc(tally: Tally) -> float:
    """ROCR adds one rounded trapezoid at a time."""
    x, y = tally.fp / tally.negatives, tally.tp / tally.positives
    return float(np.cumsum(0.5 * np.diff(x) * (y[1:] + y[:-1]))[-1])


def _as_caret_computes(table: ThresholdTable) -> dict[str, float]:
    """caret works from rounded rates, and subtracts them from 1: with a rare class, digits cancel."""
    counts, exact = table.confusion, table.statistics
    sensitivity, specificity, prevalence, precision, accuracy = np.array(
        [exact[name] for name in ("sensitivity", "specificity", "prevalence", "precision", "accuracy")]
    )
    caught, cleared = sensitivity * prevalence, specificity * (1 - prevalence)
    shares = np.array([[counts.flagged, counts.passed], [counts.positives, counts.negatives]]) / counts.total
    by_chance = np.float64((shares[0] * shares[1]).sum(dtype=np.longdouble))
    with np.errstate(divide="ignore", invalid="ignore"):
        return exact | {
            "kappa": float((accuracy - by_chance) / (1 - by_chance)),
            "pos_pred_value": float(caught / (caught + (1 - specificity) * (1 - prevalence))),
            "neg_pred_value": float(cleared / ((1 - sensitivity) * prevalence + cleared)),
            "f1": float(2 * precision * sensitivity / (precision + sensitivity)),
        }


def r_edges(resolution: float, defects: Collection[Defect]) -> Floats:
    """With every defect, these are R's `seq(0, 1, resolution)`."""
    meant, steps = bin_edges(resolution), int(1 / resolution + 1e-10)
    if Defect.TOP_SCORES_DROPPED not in defects:
        return meant
    return np.minimum(np.arange(steps + 1) * resolution, 1) if Defect.EDGE_ROUNDING in defects else meant[: steps + 1]


def r_bins(tally: Tally, resolution: float, defects: Collection[Defect], cases: float) -> BinColumns:
    """Rows that fall in no bin are in no count, though `cases` still includes them."""
    edges = r_edges(resolution, defects)
    names = [f"({low},{high}]" for low, high in pairwise(edge_names(edges.tolist()))]
    if Defect.EDGE_ROUNDING in defects:
        # R has only doubles, so it cannot round an edge to the precision of float32 scores.
        tally = replace(tally, dtype=np.float64)
    entries = tally.index_above(edges[::-1])
    if Defect.ZERO_SCORES_DROPPED not in defects:
        names[0], entries[-1] = "[" + names[0][1:], tally.index_at(0)
    tp, fp = (totals[entries[1:]].astype(np.int64) - totals[entries[0]] for totals in (tally.tp, tally.fp))
    return performance_table(names[::-1], tp, fp, cases)
