"""The table by probability: R's `performance.by.probability`."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evreport.metrics.tally import Floats, Indices, Tally

BinColumns = dict[str, Any]
"""Columns by name, in order."""


def bin_width(resolution: float) -> Fraction:
    """The fraction that was meant: 3/20 for 0.15, whose third multiple is then 0.45 and not 0.44999999999999996."""
    return Fraction(resolution).limit_denominator(10**9)


def bin_edges(resolution: float) -> Floats:
    """From 0 to 1. Where the resolution does not divide 1, the last bin is narrower."""
    width = bin_width(resolution)
    return np.append(np.arange(0, width.denominator, width.numerator) / width.denominator, 1.0)


def edge_names(edges: Sequence[float] | Floats, least_digits: int = 3) -> list[str]:
    """As R's `cut` writes them: three significant digits, and more where that makes two alike."""
    for digits in range(least_digits, 18):
        names = [f"{edge + 0.0:.{digits}g}" for edge in edges]
        if len(set(names)) == len(set(edges)):
            break
    return names


def probability_table(tally: Tally, resolution: float) -> BinColumns:
    """Bins of equal width, closed on the right; the lowest also holds 0."""
    edges = bin_edges(resolution)
    names = [f"({low},{high}]" for low, high in pairwise(edge_names(edges.tolist()))]
    names[0] = "[" + names[0][1:]
    return _table_at(tally, names[::-1], np.append(tally.index_above(edges[:0:-1]), len(tally) - 1))


def quantile_table(tally: Tally, resolution: float, sign: int = 1) -> BinColumns:
    """Bins of equal count, for scores that are not probabilities. `sign` is that of `Scale`."""
    entries = tally.quantile_entries(len(bin_edges(resolution)) - 1)
    edges = edge_names((sign * np.append(tally.highest, tally.thresholds[entries[1:]])).tolist(), least_digits=6)
    names = [
        f"[{cut},{before}{')' if position else ']'}" if sign == 1 else f"{'(' if position else '['}{before},{cut}]"
        for position, (before, cut) in enumerate(pairwise(edges))
    ]
    return _table_at(tally, names, entries)


def _table_at(tally: Tally, names: list[str], entries: Indices) -> BinColumns:
    wide = np.int64 if tally.tp.dtype.kind == "i" else np.float64
    return performance_table(names, tally.tp[entries[1:]].astype(wide), tally.fp[entries[1:]].astype(wide), tally.total)


def performance_table(names: list[str], tp: NDArray[Any], fp: NDArray[Any], cases: float) -> BinColumns:
    """R's 16 columns, from the positives and negatives in each bin and all the bins above it."""
    fn, tn = tp[-1] - tp, fp[-1] - fp
    with np.errstate(divide="ignore", invalid="ignore"):
        precision = np.where(tp + fp == 0, 1.0, tp / (tp + fp))
        recall = tp / tp[-1]
        return {
            "Probability.Bin": names,
            "Positive.Examples": np.diff(tp, prepend=0),
            "Negative.Examples": np.diff(fp, prepend=0),
            "TP": tp,
            "FP": fp,
            "TN": tn,
            "FN": fn,
            "Precision": precision,
            "Recall": recall,
            "F1.Score": 2 * precision * recall / (precision + recall),
            "Accuracy": (tn + tp) / cases,
            "FPR": fp / fp[-1],
            "TNR": tn / fp[-1],
            "NPV": np.where(tn + fn == 0, 1.0, tn / (tn + fn)),
            "RPP": (tp + fp) / cases,
            "Cumulative.Gain": recall,
        }
