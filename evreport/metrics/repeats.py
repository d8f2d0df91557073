"""Exact repeats of rows, as a tally shows them. Rows that tie by chance have outcomes of their own; copies do not."""

import numpy as np

from evreport.metrics.tally import ByClass, Tally

LEAST_REPEATS = 1.1
_LEAST_CELLS = 20
_LEAST_SHARE_OF_TIES = 0.25
_LEAST_Z = 4.5
_MOST_SCORES_READ = 40_000


def _rows_at_scores(tally: Tally) -> ByClass:
    """On a long tally, at stretches of neighbouring scores spread over all of it."""
    starts = np.arange(1, len(tally) - 1, max(20 * (len(tally) // _MOST_SCORES_READ + 1), 20))
    entries = np.arange(1, len(tally)) if len(tally) <= _MOST_SCORES_READ else (starts[:, None] + np.arange(20)).ravel()
    upper, lower = (tally.take(entries[entries < len(tally)] - step) for step in (0, 1))
    weights = [upper.tp - lower.tp, upper.fp - lower.fp]
    if "square" not in tally.sums:
        return ByClass(*weights)
    # For identical rows with sampling weights, (Σw)² / Σw² is their number.
    squares = [one - other for one, other in zip(upper.squares, lower.squares, strict=True)]
    rows = (np.divide(w * w, q, out=np.zeros(len(w)), where=q > 0) for w, q in zip(weights, squares, strict=True))
    return ByClass(*(each.round(4) for each in rows))


def _mean_tie(rows: np.ndarray) -> float:
    """How many rows share the score of a row that is picked at random."""
    return float(np.square(rows).sum() / rows.sum()) if rows.any() else 1.0


def mean_tie(tally: Tally) -> float:
    return max(map(_mean_tie, _rows_at_scores(tally)))


def can_show_repeats(tally: Tally) -> bool:
    """A few grades tie so often that copies of their rows look like any others."""
    return len(tally) > _LEAST_CELLS or bool(np.count_nonzero(np.concatenate(_rows_at_scores(tally))) >= _LEAST_CELLS)


def repeats(tally: Tally) -> float:
    """How often a row stands in the data, which is also the factor on every variance. 1 unless far beyond chance."""
    if tally.tops is not None or len(tally) - 1 > tally.rows / 1.02:
        return 1.0
    positives, negatives = _rows_at_scores(tally)
    cells = np.concatenate([positives, negatives])
    times = 1
    if np.count_nonzero(cells) >= _LEAST_CELLS and not (cells % 1).any():
        times = int(np.gcd.reduce(cells.astype(np.int64)))
    return times * _partial_repeats(positives / times, negatives / times)


def copies(customers: np.ndarray, scores: np.ndarray, is_positive: np.ndarray) -> float:
    """How often a customer's row stands with the same score and outcome. Customer 0 is a blank."""
    named = customers != 0
    keys = customers[named] + 2 * scores[named].astype(np.float64).view(np.uint64) + is_positive[named]
    factor = len(keys) / max(len(np.unique(keys)), 1)
    return factor if factor >= LEAST_REPEATS else 1.0


def _partial_repeats(positives: np.ndarray, negatives: np.ndarray) -> float:
    """Two rows that tie by chance differ in outcome as often as two rows with neighbouring scores do."""
    rows = positives + negatives
    if len(rows) < _LEAST_CELLS:
        return 1.0
    rate = positives / rows
    across = rate[:-1] * (1 - rate[1:]) + rate[1:] * (1 - rate[:-1])
    expected = (rows * (rows - 1) / 2)[:-1] * across
    lacking = expected - (positives * negatives)[:-1]
    spread = float(np.sqrt(np.square(lacking).sum()))
    # One rare positive adds to two neighbouring terms, so they vary up to twice as much as independent ones.
    if lacking.sum() <= max(_LEAST_Z * np.sqrt(2) * spread, _LEAST_SHARE_OF_TIES * expected.sum()):
        return 1.0
    copies = min(float(lacking.sum() / expected.sum()), 1)
    factor = 1 + copies * (max(_mean_tie(positives), _mean_tie(negatives)) - 1)
    return factor if factor >= LEAST_REPEATS else 1.0


def holds_rows_of(larger: Tally, tally: Tally) -> bool:
    """Whether every row of `tally` is in `larger`, which fresh rows would be far from."""
    if larger.tops is not None or tally.tops is not None or larger.rows < tally.rows:
        return False
    own = np.unique(np.linspace(1, len(tally) - 1, 2000).astype(np.intp))
    at = larger.index_at(tally.thresholds[own]).clip(1)

    def cells(each: Tally, entries: np.ndarray) -> np.ndarray:
        upper, lower = each.take(entries), each.take(entries - 1)
        return np.array([upper.tp - lower.tp, upper.fp - lower.fp])

    there, here = cells(larger, at) * (larger.thresholds[at] == tally.thresholds[own]), cells(tally, own)
    if (there < here * (1 - 1e-6)).any():
        return False
    # A fresh row falls in an empty cell about as often as a row of the larger stands alone in its own (Good–Turing).
    sizes = np.concatenate(_rows_at_scores(larger))
    is_same = larger.rows == tally.rows and np.count_nonzero(here) >= _LEAST_CELLS
    return bool(is_same or (sizes == 1).sum() / sizes.sum() * min(tally.rows, 2000) >= 15)
