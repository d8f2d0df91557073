import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evreport.metrics.counting import add, count
from evreport.metrics.tally import BLOCK
from evreport.metrics.terms import row_terms

awkward = st.sampled_from([0.0, -0.0, 0.5, -0.5, 5e-324, -5e-324, 1e308, -1e308, 0.1 + 0.2, 0.3])
rows = st.lists(st.tuples(awkward | st.floats(-9, 9), st.booleans(), st.integers(0, 3)), min_size=1, max_size=40)


def by_brute_force(scores, truth, weights):
    thresholds = [np.inf, *sorted(set(scores[weights > 0].tolist()), reverse=True)]
    return thresholds, *([weights[(scores >= t) & side].sum() for t in thresholds] for side in (truth, ~truth))


def listed(tally):
    return tally.thresholds.tolist(), tally.tp.tolist(), tally.fp.tolist()


@given(rows)
def test_a_tally_counts_the_rows_at_or_above_each_score(drawn):
    scores, truth, _ = map(np.array, zip(*drawn, strict=True))
    assert listed(count(scores, truth)) == by_brute_force(scores, truth, np.ones(len(scores)))


@given(rows)
def test_weights_count_and_weightless_rows_offer_no_threshold(drawn):
    scores, truth, weights = map(np.array, zip(*drawn, strict=True))
    assert listed(count(scores, truth, row_terms(weights.astype(float)))) == by_brute_force(scores, truth, weights)


@given(rows, rows)
def test_tallies_add(first, second):
    def tally(drawn):
        scores, truth, weights = map(np.array, zip(*drawn, strict=True))
        return count(scores, truth, row_terms(weights + 1.0, sampling=True))

    added, whole = add([tally(first), tally(second)]), tally(first + second)
    assert listed(added) == listed(whole)
    assert np.array_equal(added.squares, whole.squares)
    assert added.rows == len(first) + len(second)


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("places", [0, 4, 15])
def test_ties_across_blocks_in_strided_scores_of_both_signs(precision, places):
    random = np.random.default_rng(places)
    scores = random.normal(size=6 * BLOCK + 5).round(places).astype(precision)[::2]
    truth = random.random(len(scores)) < 0.3
    distinct, codes = np.unique(scores, return_inverse=True)
    tally = count(scores, truth)
    assert np.array_equal(tally.scores, distinct[::-1])
    assert np.array_equal(tally.counts, [np.bincount(codes, side)[::-1] for side in (truth, ~truth)])


@pytest.mark.parametrize("size", [1000, 10 * BLOCK])
def test_quantile_entries_cut_untied_scores_evenly(size):
    random = np.random.default_rng(0)
    tally = count(random.random(size), random.random(size) < 0.2)
    assert tally.quantile_entries(10).tolist() == list(range(0, size + 1, size // 10))
