from statistics import median_low

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evreport.metrics.counting import count
from evreport.metrics.ranking import auc_estimate
from evreport.metrics.stability import fall_p_value, medians_of_others, pooled, population_shift, profile


def profiled(scores):
    tally = count(np.asarray(scores), np.arange(len(scores)) % 3 == 0)
    return tally, profile(tally, auc_estimate(tally), 0.5, 100)


def shift(now, before):
    tally, own = profiled(now)
    return population_shift([tally], own, profiled(before)[1])


def psi(now, before):
    return np.sum((now - before) * np.log(now / before))


def test_psi_is_taken_over_the_baselines_deciles():
    random = np.random.default_rng(0)
    before, now = random.beta(2, 5, 5000), random.beta(3, 5, 2000)
    cuts = (np.sort(before)[499:-1:500] + np.sort(before)[500::500]) / 2
    shares = np.histogram(now, [0, *cuts, 1])[0] / 2000
    assert shift(now, before).psi == pytest.approx(psi(shares, 0.1))


def test_psi_sees_a_change_in_a_small_share_beside_a_large_tie():
    before, now = np.repeat([0.0, 0.7], [950, 50]), np.repeat([0.0, 0.7], [800, 200])
    expected = psi(np.array([0.8, 0.2]), np.array([0.95, 0.05]))
    assert shift(now, before).psi == pytest.approx(expected)


def test_grades_saved_at_another_precision_have_not_shifted():
    grades = np.repeat([0.1, 0.2, 0.3, 0.7], 100)
    for now, before in ((grades, grades.astype(np.float32)), (grades.astype(np.float32), grades)):
        assert shift(now, before).psi == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("periods", [3, 40])
def test_pooled_periods_stand_in_for_their_rows(periods):
    random = np.random.default_rng(1)
    earlier = [random.beta(2 + month / periods, 5, 1000) for month in range(periods)]
    reference = pooled([profiled(scores)[1] for scores in earlier])
    cuts = np.linspace(0.05, 0.7, 14)
    shares = np.add(*reference.reaching(cuts)) / reference.total
    np.testing.assert_allclose(shares, [(np.concatenate(earlier) >= cut).mean() for cut in cuts], atol=0.005)


@given(st.lists(st.integers(0, 9), min_size=2, max_size=12))
def test_medians_of_others(values):
    expected = [median_low(np.delete(values, place)) for place in range(len(values))]
    assert medians_of_others(np.array(values, float)).tolist() == expected


def test_an_unchanged_model_seems_to_fall_or_shift_one_time_in_twenty():
    random, repeats = np.random.RandomState(0), 1000

    def drawn(rows):
        return profiled(random.random_sample(rows) + 0.3 * (np.arange(rows) % 3 == 0))

    p_values = []
    for _ in range(repeats):
        (tally, now), (_, before) = drawn(600), drawn(900)
        fall = fall_p_value(now, before.auc, before.auc_variance)
        p_values.append((fall, population_shift([tally], now, before).p_value))
    three_standard_errors = 3 * np.sqrt(0.05 * 0.95 / repeats)
    assert np.mean(np.less(p_values, 0.05), axis=0) == pytest.approx([0.05, 0.05], abs=three_standard_errors)
