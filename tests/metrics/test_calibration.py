import math

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from scipy.stats import beta
from sklearn.metrics import brier_score_loss, log_loss

from evreport.metrics import calibration
from evreport.metrics.counting import count
from evreport.metrics.terms import row_terms


def tally(scores, truth):
    return count(np.array(scores, float), np.array(truth, bool))


@pytest.mark.parametrize(("size", "kind"), [(400, None), (400, "counts"), (400, "sampling"), (270_000, None)])
@pytest.mark.parametrize(("stretch", "shift"), [(1, 0), (3, -9)])
def test_regressions_and_scores_agree_with_statsmodels_and_scikit_learn(sound, size, kind, stretch, shift):
    rows = sound(size)
    x, y = stretch * logit(rows.p.to_numpy()) + shift, rows.y.to_numpy()
    weights = np.random.default_rng(1).integers(1, 5, size).astype(float) if kind else None
    counted = count(expit(x), y == 1, row_terms(weights, kind == "sampling"))

    def fitted(design, **offset):
        given = {"var_weights" if kind == "sampling" else "freq_weights": weights}
        model = sm.GLM(y, design, sm.families.Binomial(), **given, **offset)
        fit = model.fit(np.zeros(design.shape[1]) - (shift if offset else 0), tol=1e-13, cov_type=errors)
        return fit.params[-1], fit.bse[-1]

    errors = "HC0" if kind == "sampling" else "nonrobust"
    intercept, slope = calibration.intercept(counted), calibration.slope(counted)
    assert (intercept.value, intercept.standard_error) == pytest.approx(fitted(np.ones((size, 1)), offset=x), 1e-6)
    assert (slope.value, slope.standard_error) == pytest.approx(fitted(sm.add_constant(x)), 1e-6)
    assert calibration.brier(counted).value == pytest.approx(brier_score_loss(y, expit(x), sample_weight=weights))
    assert calibration.log_loss(counted).value == pytest.approx(log_loss(y, expit(x), sample_weight=weights))
    ratio = np.average(y, weights=weights) / np.average(expit(x), weights=weights)
    assert calibration.observed_over_expected(counted).value == pytest.approx(ratio)


def test_a_certain_score_that_was_wrong():
    counted = tally([0, 0.5, 0.5, 0.5, 0.5], [1, 1, 1, 0, 0])
    assert "infinite" in calibration.log_loss(counted).reason
    # Three positives are expected once each 0.5 has become 0.75, which is odds of 3.
    assert calibration.intercept(counted).value == pytest.approx(math.log(3))


def test_a_certain_score_that_was_right_costs_nothing():
    assert calibration.log_loss(tally([1, 0, 0.5, 0.5], [1, 0, 1, 0])).value == pytest.approx(math.log(2) / 2)


@pytest.mark.parametrize(
    ("scores", "truth"),
    [([0.9, 0.8, 0.2, 0.1], [1, 1, 0, 0]), ([0.9, 0.5, 0.5, 0.1], [0, 0, 1, 1]), ([1, 0.5, 0.5, 0], [1, 1, 0, 0])],
)
def test_no_slope_where_it_would_be_infinite(scores, truth):
    slope = calibration.slope(tally(scores, truth))
    assert math.isnan(slope.value)
    assert slope.reason


def test_grades_get_the_jeffreys_test_and_an_exact_decomposition():
    scores = np.repeat([0.1, 0.02], [50, 200])
    truth = np.concatenate([np.arange(50) < 9, np.arange(200) < 3])
    bins = calibration.calibration_bins(tally(scores, truth))
    assert [each.jeffreys_p for each in bins] == pytest.approx([beta.cdf(0.1, 9.5, 41.5), beta.cdf(0.02, 3.5, 197.5)])
    parts = calibration.brier_parts(bins, brier_score_loss(truth, scores))
    assert parts["reliability"] == pytest.approx((50 * 0.08**2 + 200 * 0.005**2) / 250)
    assert parts["uncertainty"] == pytest.approx(0.048 * 0.952)
    assert parts["within_bins"] == pytest.approx(0, abs=1e-15)
