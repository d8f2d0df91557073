import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import ks_2samp
from sklearn import metrics as sklearn

from evreport.metrics import ranking
from evreport.metrics.counting import count
from evreport.metrics.curves import curves, depths, outline
from evreport.metrics.pairing import delong_test, pair_with_champion, value_difference
from evreport.metrics.terms import row_terms
from evreport.metrics.value import CostBenefit

tied_rows = st.lists(st.tuples(st.integers(-3, 9), st.booleans(), st.floats(0.1, 5)), min_size=4, max_size=50)


def tally(scores, truth, weights=None, sampling=False):
    weights = None if weights is None else np.array(weights, float)
    return count(np.array(scores, float), np.array(truth, bool), row_terms(weights, sampling))


def delong_covariance(models, truth):
    """From the full matrix of positive-negative pairs."""
    wins = [(np.sign(s[truth][:, None] - s[~truth]) + 1) / 2 for s in models]
    return np.cov([w.mean(1) for w in wins]) / truth.sum() + np.cov([w.mean(0) for w in wins]) / (~truth).sum()


@given(tied_rows, st.booleans())
def test_auc_average_precision_and_roc_agree_with_scikit_learn(drawn, weighted):
    scores, truth, weights = zip(*drawn, strict=True)
    assume(0 < sum(truth) < len(truth))
    weights = weights if weighted else None
    counted = tally(scores, truth, weights)
    assert ranking.auc(counted) == pytest.approx(sklearn.roc_auc_score(truth, scores, sample_weight=weights), abs=1e-13)
    expected = sklearn.average_precision_score(truth, scores, sample_weight=weights)
    assert ranking.average_precision(counted) == pytest.approx(expected, abs=1e-13)
    points = curves(counted, CostBenefit.from_costs())
    roc = sklearn.roc_curve(truth, scores, sample_weight=weights, drop_intermediate=False)
    np.testing.assert_allclose([points.false_positive_rate, points.recall, points.threshold], roc, atol=1e-13)


def test_a_long_tally_agrees_with_scikit_learn_and_scipy(sound):
    rows = sound(100_000)
    counted = tally(rows.p, rows.y)
    assert ranking.auc(counted) == pytest.approx(sklearn.roc_auc_score(rows.y, rows.p), abs=1e-13)
    assert ranking.average_precision(counted) == pytest.approx(sklearn.average_precision_score(rows.y, rows.p), 1e-12)
    assert ranking.ks(counted) == pytest.approx(ks_2samp(rows.p[rows.y == 1], rows.p[rows.y == 0]).statistic, 1e-12)


def test_an_outline_is_short_and_keeps_the_area(sound):
    rows = sound(50_000, share=0.02)
    points = outline(tally(rows.p, rows.y), CostBenefit.from_costs())
    assert len(points.threshold) < 500
    area = np.trapezoid(points.recall, points.false_positive_rate)
    assert area == pytest.approx(sklearn.roc_auc_score(rows.y, rows.p), abs=5e-4)


def test_average_precision_is_not_a_trapezoid():
    assert ranking.average_precision(tally([0.9, 0.8, 0.7, 0.6], [1, 0, 1, 0])) == pytest.approx(5 / 6)


@pytest.mark.parametrize("place", [0, 4, 9])
def test_equal_scores_rank_like_guessing_in_any_order(place):
    counted = tally([0.5] * 10, np.arange(10) == place)
    assert (ranking.auc(counted), ranking.average_precision(counted)) == (0.5, 0.1)
    assert [depth.lift for depth in depths(counted)] == pytest.approx([1] * 7)


def test_depths_are_the_top_rows(sound):
    rows = sound(1000).sort_values("p", ascending=False)
    for depth in depths(tally(rows.p, rows.y)):
        assert depth.precision == pytest.approx(rows.y[: round(1000 * depth.share_flagged)].mean())


def test_delong_by_hand():
    auc = ranking.auc_estimate(tally([0.9, 0.8, 0.4, 0.5, 0.3, 0.1], [1, 1, 1, 0, 0, 0]))
    assert (auc.value, auc.standard_error**2) == pytest.approx((8 / 9, 2 / 81))
    assert (round(auc.low, 5), auc.high) == (0.58091, 1)


@pytest.mark.parametrize(
    ("scores", "truth", "reason"),
    [([0.6, 0.8, 0.1], [1, 0, 0], "two cases"), ([0.9, 0.8, 0.2, 0.1], [1, 1, 0, 0], "perfectly separated")],
)
def test_no_interval_where_it_would_claim_certainty(scores, truth, reason):
    auc = ranking.auc_estimate(tally(scores, truth))
    assert math.isnan(auc.low)
    assert reason in auc.reason


def test_counts_act_as_repeated_rows_and_sampling_weights_have_no_scale(sound):
    rows = sound(200)
    repeats = np.random.default_rng(1).integers(1, 5, 200)

    def error(*arguments):
        return ranking.auc_estimate(tally(*arguments)).standard_error

    assert error(rows.p, rows.y, repeats) == pytest.approx(error(rows.p.repeat(repeats), rows.y.repeat(repeats)))
    assert error(rows.p, rows.y, [70] * 200, True) == pytest.approx(error(rows.p, rows.y))


def test_the_interval_of_average_precision_is_that_of_a_row_bootstrap(sound):
    rows = sound(3000)
    random = np.random.default_rng(5)
    samples = (rows.iloc[random.integers(0, 3000, 3000)] for _ in range(400))
    spread = np.std([sklearn.average_precision_score(sample.y, sample.p) for sample in samples])
    assert ranking.average_precision_estimate(tally(rows.p, rows.y)).standard_error == pytest.approx(spread, rel=0.12)


def paired(first, second, truth):
    tallies = [count(scores, truth) for scores in (first, second)]
    (pairing,) = pair_with_champion([first, second], truth, {}, tallies, [0.5, 0.5])
    return pairing, tallies[0], ranking.auc(tallies[0]) - ranking.auc(tallies[1])


def test_paired_delong_and_value_difference_agree_with_brute_force(sound):
    rows = sound(400)
    truth, first = rows.y.to_numpy(bool), rows.p.to_numpy().round(2)
    second = (first + np.random.default_rng(2).normal(0, 0.2, 400)).round(1)
    pairing, champion, difference = paired(first, second, truth)
    covariance = delong_covariance([first, second], truth)
    assert delong_test(pairing, champion, difference)[1] == pytest.approx(
        difference / math.sqrt(covariance[0, 0] + covariance[1, 1] - 2 * covariance[0, 1])
    )
    by_row = ((first >= 0.5).astype(int) - (second >= 0.5)) * np.where(truth, 45 + 5, -30 - 2)
    value = value_difference(pairing, champion, CostBenefit(45, -30, -5, 2))
    assert (value.value, value.standard_error) == pytest.approx((by_row.mean(), by_row.std(ddof=1) / 20))


def test_a_model_against_itself(sound):
    rows = sound(100)
    difference, z, p_value = delong_test(*paired(rows.p.to_numpy(), rows.p.to_numpy(), rows.y.to_numpy(bool)))
    assert (difference.value, z, p_value) == (0, 0, 1)
    assert math.isnan(difference.low)
