"""Rows into a tally. This is the hot path."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evreport.metrics.tally import BLOCK, ByClass, Flags, Floats, Indices, Tally


def count(scores: NDArray[Any], is_positive: Flags, terms: Mapping[str, Floats] | None = None) -> Tally:
    """Tally finite float32 or float64 scores. `terms` are those of `terms.row_terms`, one value a row."""
    return _sum_terms(scores, is_positive, terms) if terms else _count_rows(scores, is_positive)


def add(tallies: Sequence[Tally]) -> Tally:
    """The tally of all the rows behind several exact tallies."""
    if len(tallies) == 1:
        return tallies[0]
    scores = np.concatenate([tally.scores for tally in tallies])
    # The stable sort merges sorted runs in linear time.
    order = np.argsort(-scores, kind="stable")
    thresholds, ends = _distinct(scores[order])

    def merged(totals: Sequence[NDArray[Any]]) -> NDArray[Any]:
        return _running(np.concatenate([np.diff(each) for each in totals])[order], ends)

    sums = {
        name: ByClass(*(merged([tally.sums[name][side] for tally in tallies]) for side in (0, 1)))
        for name in tallies[0].sums
    }
    tp, fp = merged([tally.tp for tally in tallies]), merged([tally.fp for tally in tallies])
    return replace(tallies[0], thresholds=thresholds, tp=tp, fp=fp, rows=sum(t.rows for t in tallies), sums=sums)


def _count_rows(scores: NDArray[Any], is_positive: Flags) -> Tally:
    """Sort values, not indices: shifting out a float's sign bit makes room for the outcome in its lowest bit."""
    rows = len(scores)
    keys, nonnegative = _sorted_keys(scores, is_positive)
    whole = np.int32 if rows < 2**31 else np.int64
    # Pages that ties leave unwritten are never given memory.
    thresholds, tp, fp = np.empty(rows + 1), np.empty(rows + 1, whole), np.empty(rows + 1, whole)
    thresholds[0], tp[0], fp[0] = np.inf, 0, 0
    filled, positives = 1, 0
    for first, last, sign in ((0, nonnegative, 1), (nonnegative, rows, -1)):
        for start in range(first, last, BLOCK):
            block = keys[start : min(start + BLOCK, last)]
            block = ~block if sign == 1 else block
            values = (block >> 1).view(scores.dtype)
            hits = np.cumsum((block & 1).astype(whole), dtype=whole)
            changes = values[1:] != values[:-1]
            if changes.all():
                flagged = np.arange(start + 1, start + len(block) + 1, dtype=whole)
            else:
                ends = np.append(np.flatnonzero(changes), len(block) - 1)
                values, hits, flagged = values[ends], hits[ends], (ends + (start + 1)).astype(whole)
            if thresholds[filled - 1] == sign * values[0]:
                filled -= 1
            place = slice(filled, filled + len(values))
            np.multiply(values, sign, out=thresholds[place])
            np.add(hits, positives, out=tp[place])
            np.subtract(flagged, tp[place], out=fp[place])
            filled, positives = place.stop, positives + int(hits[-1])
    kept: list[Any] = [each[:filled].copy() if filled < rows // 2 else each[:filled] for each in (thresholds, tp, fp)]
    return Tally(kept[0], kept[1], kept[2], rows, precision=scores.dtype.type)


def _sorted_keys(scores: NDArray[Any], is_positive: Flags) -> tuple[NDArray[Any], int]:
    """Keys in falling order of score, and how many of them, at the front and inverted, are not below zero."""
    bits = scores.view(f"u{scores.itemsize}")
    keys = np.empty(len(scores), bits.dtype)
    front, back = 0, len(scores)
    for start in range(0, len(scores), BLOCK):
        part = slice(start, start + BLOCK)
        block = bits[part] << 1
        block |= is_positive[part]
        below_zero = scores[part] < 0
        if below_zero.any():
            low, block = block.compress(below_zero), block.compress(~below_zero)
            keys[back - len(low) : back] = low
            back -= len(low)
        np.invert(block, out=keys[front : front + len(block)])
        front += len(block)
    keys[:front].sort()
    keys[front:].sort()
    return keys, front


def _sum_terms(scores: NDArray[Any], is_positive: Flags, terms: Mapping[str, Floats]) -> Tally:
    order = np.argsort(scores)[::-1]
    if "weight" in terms and not terms["weight"].all():
        # A row of no weight offers no threshold.
        order = order[terms["weight"][order] > 0]
    thresholds, ends = _distinct(scores[order])
    hit = is_positive[order]

    def by_class(values: NDArray[Any]) -> ByClass:
        of_positives = values * hit
        return ByClass(_running(of_positives, ends), _running(values - of_positives, ends))

    sums = {name: by_class(values[order]) for name, values in terms.items()}
    tp, fp = sums.pop("weight") if "weight" in sums else by_class(np.ones(len(order), np.int64))
    return Tally(thresholds, tp, fp, len(scores), sums, scores.dtype.type)


def _distinct(falling: NDArray[Any]) -> tuple[Floats, Indices | slice]:
    """The thresholds of sorted scores, and how many rows each flags."""
    padded = np.concatenate([[np.inf], falling + 0.0])
    is_last = np.append(padded[1:] != padded[:-1], True)
    ends = slice(None) if is_last.all() else np.flatnonzero(is_last)
    return padded[ends], ends


def _running(values: NDArray[Any], ends: Indices | slice) -> NDArray[Any]:
    totals = np.zeros(len(values) + 1, np.float64 if values.dtype.kind == "f" else np.int64)
    np.cumsum(values, out=totals[1:])
    return totals[ends]
