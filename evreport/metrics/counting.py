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


def count_in_bins(probabilities: NDArray[Any], is_positive: Flags, weights: Floats | None, edges: Floats) -> Tally:
    """The tally of scores raised to the next edge, which takes no sort. Edges are even from 0, but for the last."""
    rounded = edges.astype(probabilities.dtype)
    cells: NDArray[Any] = np.zeros(2 * len(edges), np.int64 if weights is None else np.float64)
    for start in range(0, len(probabilities), BLOCK):
        part = slice(start, start + BLOCK)
        nearest = (probabilities[part] / edges[1] + 0.5).astype(np.intp)
        above = nearest + (probabilities[part] > rounded.take(nearest))
        cells += np.bincount(2 * above + is_positive[part], None if weights is None else weights[part], len(cells))
    return count(edges.repeat(2), np.resize([False, True], len(cells)), {"weight": cells})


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
    room = np.empty(rows + 1, f"u{scores.itemsize}")
    keys = room[1:]
    nonnegative = _sort_keys(scores, is_positive, keys)
    whole = np.int32 if rows < 2**31 else np.int64
    # Thresholds overwrite the keys already read, and pages that ties leave unwritten are never given memory.
    thresholds = room.view(np.float64) if scores.itemsize == 8 else np.empty(rows + 1)
    tp, fp = np.empty(rows + 1, whole), np.empty(rows + 1, whole)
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
            span = slice(filled, filled + len(values))
            np.multiply(values, sign, out=thresholds[span])
            np.add(hits, positives, out=tp[span])
            np.subtract(flagged, tp[span], out=fp[span])
            filled, positives = span.stop, positives + int(hits[-1])
    kept: list[Any] = [each[:filled].copy() if filled < rows // 2 else each[:filled] for each in (thresholds, tp, fp)]
    return Tally(kept[0], kept[1], kept[2], rows, dtype=scores.dtype.type)


def _sort_keys(scores: NDArray[Any], is_positive: Flags, keys: NDArray[Any]) -> int:
    """Fill `keys` in falling order of score. Gives how many, at the front and inverted, are not below zero."""
    bits = scores.view(keys.dtype)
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
    return front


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
