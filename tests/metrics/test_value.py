from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta

import evreport as ev
from evreport.metrics.counting import count
from evreport.metrics.optimum import Constraints, best_entries
from evreport.metrics.profit import churn_profit, credit_profit, decision_curve
from evreport.metrics.tally import BLOCK
from evreport.metrics.terms import row_terms
from evreport.metrics.threshold_choice import written_threshold
from evreport.metrics.value import value_change, value_estimate

LEMONS = [[292, 66], [5997, 44733]]
rows = st.lists(st.tuples(st.integers(0, 12), st.booleans()), min_size=1, max_size=40)
costs = st.sampled_from(["0.1", "0.2", "0.3", "0.7", "1", "4", "1000000000"])


@pytest.mark.parametrize(
    ("confusion", "cost_benefit", "value", "break_even"),
    [
        ([[45423, 13041], [98724, 12324]], [[45, -30], [0, 0]], 9.7503716551, 0.4),
        ([[62153, 7501], [4735, 32041]], [[25, -50], [0, 0]], 11.0755895894, 2 / 3),
        (LEMONS, [[0, 0], [-6278.22, 672.82]], -147.8474060445, 0.0967941488),
        (LEMONS, [[0, 0], [-6728.22, 672.82]], -200.6709653930, 0.0909088452),
    ],
)
def test_the_notebooks_examples(confusion, cost_benefit, value, break_even):
    matrix = ev.CostBenefit.from_matrix(cost_benefit)
    probabilities = np.array(confusion) / np.sum(confusion)
    for given_as in (confusion, probabilities, ev.Confusion.from_matrix(confusion)):
        assert ev.expected_value(given_as, cost_benefit) == pytest.approx(value, abs=1e-10)
    assert matrix.break_even == pytest.approx(break_even, abs=1e-10)


@pytest.mark.parametrize(
    ("confusion", "cost_benefit", "message"),
    [
        (LEMONS, [[45, 30], [0, 0]], "sign slip"),
        (LEMONS, [[0, -1], [4, 0]], "sign slip"),
        (LEMONS, [[45, float("nan")], [0, 0]], "finite"),
        ([[1, -1], [0, 0]], [[45, -30], [0, 0]], "fp = -1"),
        ([[0, 0], [0, 0]], [[45, -30], [0, 0]], "all zeros"),
        ([[1, 2], [3]], [[45, -30], [0, 0]], "2×2"),
    ],
)
def test_matrices_that_make_no_sense(confusion, cost_benefit, message):
    with pytest.raises(ev.InputError, match=message):
        ev.expected_value(confusion, cost_benefit)


@given(rows, costs, costs, st.sampled_from([np.inf, 3]), st.sampled_from([0, 0.5]), st.sampled_from([0, 0.75]))
def test_best_thresholds_are_those_of_an_exact_search(drawn, cost_fp, cost_fn, capacity, precision, recall):
    scores, truth = np.array([score / 12 for score, _ in drawn]), np.array([outcome for _, outcome in drawn])
    cost = {}
    for threshold in [np.inf, *sorted(set(scores), reverse=True)]:
        flagged, caught = int((scores >= threshold).sum()), int(truth[scores >= threshold].sum())
        if flagged <= capacity and caught >= precision * flagged and caught >= recall * truth.sum():
            cost[threshold] = (flagged - caught) * Fraction(cost_fp) + (int(truth.sum()) - caught) * Fraction(cost_fn)
    tally, matrix = count(scores, truth), ev.CostBenefit.from_costs(float(cost_fp), float(cost_fn))
    best = best_entries(tally, matrix, Constraints(capacity, precision, recall))
    assert tally.thresholds[best].tolist() == [t for t, each in cost.items() if each == min(cost.values())]


def test_ties_are_found_in_different_blocks():
    truth = np.array([True] + [False] * BLOCK + [True] * BLOCK + [False])
    tally = count(-np.arange(len(truth), dtype=float), truth)
    assert best_entries(tally, ev.CostBenefit.from_costs()).tolist() == [1, 2 * BLOCK + 1]


def test_a_written_threshold_flags_the_same_rows():
    assert written_threshold(count(np.array([2 / 3, 0.2]), np.array([True, False])), 1) == 0.666
    assert written_threshold(count(np.array([2 / 3, 0.6664]), np.array([True, False])), 1) == 0.6666


@pytest.mark.parametrize("sampling", [False, True])
def test_values_by_row_and_their_intervals(sound, sampling):
    frame, random = sound(300), np.random.default_rng(3)
    scores, lemon = frame.p.to_numpy(), frame.y.to_numpy(bool)
    price, weights = random.uniform(2000, 9000, 300), random.integers(1, 4, 300)
    refused, bought = np.full(300, -5.0), np.where(lemon, -price, 0.1 * price)
    tally = count(scores, lemon, row_terms(weights.astype(float), sampling, refused, bought))

    def mean_and_error(values):
        if not sampling:
            repeated = values.repeat(weights)
            return repeated.mean(), repeated.std(ddof=1) / np.sqrt(len(repeated))
        mean, size = np.average(values, weights=weights), weights.sum() ** 2 / (weights**2).sum()
        return mean, np.linalg.norm(weights * (values - mean)) / weights.sum() * np.sqrt(size / (size - 1))

    at_half, at_fifth = (np.where(scores >= threshold, refused, bought) for threshold in (0.5, 0.2))
    value = value_estimate(tally, ev.CostBenefit(), int(tally.index_at(0.5)))
    change = value_change(tally, ev.CostBenefit(), *tally.index_at([0.2, 0.5]))
    assert (value.value, value.standard_error) == pytest.approx(mean_and_error(at_half))
    assert (change.value, change.standard_error) == pytest.approx(mean_and_error(at_half - at_fifth))


def test_net_benefit_by_hand():
    curve = decision_curve(count(np.array([0.9, 0.2, 0.2, 0.1]), np.array([True, True, False, False])))
    assert (curve.threshold[19], curve.net_benefit[19]) == (0.2, (2 - 0.25) / 4)
    assert curve.flag_everyone[19] == (2 - 2 * 0.25) / 4


@pytest.mark.parametrize("places", [1, 8])
def test_expected_maximum_profit_agrees_with_numerical_integration(sound, places):
    frame = sound(300, share=0.15)
    scores, truth = frame.p.to_numpy().round(places), frame.y.to_numpy(bool)
    flags = scores >= np.append(np.unique(scores), np.inf)[:, None]
    tp, fp, tally = (flags & truth).mean(1), (flags & ~truth).mean(1), count(scores, truth)
    grid = (np.arange(20_000) + 0.5) / 20_000

    def best(per_positive, per_negative):
        profits = np.multiply.outer(per_positive, tp) - per_negative * fp
        return np.array([profits.max(-1), (tp + fp)[profits.argmax(-1)]])

    churn, credit = churn_profit(tally, 200, 10, 1, 6, 14), credit_profit(tally, 0.55, 0.1, 0.2644)
    expected = best(beta.ppf(grid, 6, 14) * 190 - 1, 11).mean(1)
    assert (churn.per_case, churn.share_flagged) == pytest.approx(expected, rel=2e-4)
    expected = 0.35 * best(grid, 0.2644).mean(1) + 0.1 * best(1.0, 0.2644)
    assert (credit.per_case, credit.share_flagged) == pytest.approx(expected, rel=2e-4)
