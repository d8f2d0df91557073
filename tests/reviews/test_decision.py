import numpy as np
import pytest
from scipy.special import expit, logit

import evreport as ev


def review(rows, **options):
    return ev.review(rows, score="p", truth="y", **{"value": "tp=45,fp=-30", **options})


def worth(rows, threshold, tp=45, fp=-30):
    return ((rows.p >= threshold) * np.where(rows.y, tp, fp)).sum()


def test_values_are_summed_row_by_row_not_averaged_first():
    cars = {"p": [0.9, 0.6, 0.3, 0.1], "y": [1, 0, 1, 0], "price": [1000, 2000, 9000, 4000]}
    decision = review(cars, value="tn=0.1*price,fn=-price").decision
    assert {name: each.total for name, each in decision.policies.items()} == pytest.approx(
        {"today": -8600, "best": 400, "everyone": 0, "nobody": -9400}
    )
    assert decision.policies["best"].threshold == 0.3


def test_a_sign_slip_in_a_column_is_refused():
    with pytest.raises(ev.InputError, match="sign slip"):
        review({"p": [0.9, 0.1], "y": [1, 0], "price": [5, 5]}, value="fn=price,fp=-1")


def test_a_real_gain_is_recommended_and_is_less_than_it_looks(sound):
    rows = sound(5000)
    decision = review(rows, threshold=0.7).decision
    advice, apparent = decision.advice, worth(rows, decision.advice.policy.threshold) - worth(rows, 0.7)
    assert advice.action == "change"
    assert advice.policy.flagged == (rows.p >= advice.policy.threshold).sum()
    assert 0 < advice.gain.low < advice.gain.value < apparent < advice.gain.high
    assert decision.about_as_good[0] < 0.4 < decision.about_as_good[1] < 0.7


def test_a_threshold_that_is_truly_best_is_seldom_moved(sound):
    actions = [review(sound(1000, seed), threshold=0.4).decision.advice.action for seed in range(40)]
    assert actions.count("change") <= 2


def test_the_best_threshold_if_costs_are_off(sound):
    rows = sound(400)
    for scenario in review(rows).decision.if_costs_differ:
        factor, threshold = scenario.false_alarm_factor, scenario.threshold
        assert worth(rows, threshold, fp=-30 * factor) == max(worth(rows, t, fp=-30 * factor) for t in rows.p)


@pytest.mark.parametrize("capacity", [100, 0.05, "5%"])
def test_capacity_binds_the_best_and_the_recommended_threshold(sound, capacity):
    rows = sound(2000)
    decision = review(rows, capacity=capacity, threshold=0.5).decision
    assert decision.policies["best"].total == max(worth(rows, threshold) for threshold in rows.p.nlargest(100))
    assert decision.advice.action == "comply"
    assert (rows.p >= decision.advice.policy.threshold).sum() <= 100


def test_constraints_that_no_threshold_meets(sound):
    document = review(sound(2000), capacity=10, min_recall=0.9).to_dict()
    assert document["models"][0]["optimal_threshold"] is None
    assert "No threshold meets" in document["advice"][0]


def test_miscalibration_makes_break_even_a_poor_threshold(sound):
    rows = sound(20_000)
    assert review(rows).decision.break_even_loss is None
    assert "break-even" in review(rows.assign(p=expit(logit(rows.p) - 1.5))).to_dict()["advice"][-1]


def test_scorecard_points_mirror_the_probabilities_they_came_from(sound):
    rows = sound(3000)
    points = rows.assign(p=600 - 50 * logit(rows.p))
    plain, scorecard = review(rows), review(points, threshold=600, lower_is_positive=True)
    assert scorecard.overall.champion.confusion == plain.overall.champion.confusion
    best = scorecard.decision.policies["best"]
    assert best.total == plain.decision.policies["best"].total
    assert best.flagged == (points.p <= best.threshold).sum()
    assert scorecard.to_dict()["models"][0]["calibration"] is None
    assert scorecard.tables()["table"]["Positive.Examples"][0] == rows.nlargest(300, "p").y.sum()
    assert "not probabilities" in scorecard.to_html()


def test_counts_give_the_review_of_repeated_rows(sound):
    rows = sound(600).assign(n=np.random.default_rng(1).integers(1, 4, 600))
    counted = review(rows, weight="n", weight_kind="counts").tables()["models"]
    repeated = review(rows.loc[rows.index.repeat(rows.n)], id=False).tables()["models"]
    np.testing.assert_allclose(*(table.select_dtypes("number").to_numpy(float) for table in (counted, repeated)), 1e-9)


def test_without_values_there_is_no_money_and_no_recommendation(sound):
    result = review(sound(2000), value=None, currency="€")
    assert result.decision is None
    assert "€" not in result.to_html().split("Method and provenance")[0]
    assert "value='tp=45,fp=-30'" in str(result)


def test_break_even_is_not_blamed_where_amounts_differ_by_row(sound):
    rows = sound(20_000).eval("amount = 900 * (1 - p) ** 3")
    assert review(rows, value="tp=amount,fp=-40").decision.break_even_loss is None


def test_thresholds_of_percentages_are_shown_as_percentages(sound):
    assert "threshold from 70% to" in str(review(sound(5000).eval("p = 100 * p"), percent=True, threshold=70))


@pytest.mark.parametrize(
    ("scale", "options", "is_valued"), [(1, {}, True), (1, {"capacity": 50}, False), (800, {}, True)]
)
def test_a_challenger_is_valued_only_where_that_is_fair(sound, scale, options, is_valued):
    rows = sound(5000)
    rows = rows.assign(better=scale * rows.p, p=rows.p * np.random.default_rng(1).random(5000))
    result = ev.review(rows, score=["p", "better"], truth="y", value="tp=45,fp=-30", threshold=0.5, **options)
    (sentence,) = [each for each in result.to_dict()["advice"] if "challenger" in each]
    assert ("would add" in sentence) == is_valued
    assert ("flagging as many cases" in sentence) == (scale != 1)


def test_a_shortfall_that_could_be_chance_is_still_stated(sound):
    rows = sound(300)
    shortfall = worth(rows, 0, tp=160) - worth(rows, 0.5, tp=160)
    result = review(rows, value="tp=160,fp=-30", threshold=0.5)
    assert (shortfall > 0, result.verdict) == (True, "green")
    assert f"Flagging everyone would have done {shortfall:,} better" in " ".join(str(result).split())


def test_models_side_by_side(sound):
    rows = sound(500).assign(q=lambda frame: frame.p**2)
    table = ev.review(rows, score=["q", "p"], truth="y", value="tp=45,fp=-30").compare()
    assert table.loc["value_gain", "p"] == pytest.approx((worth(rows, 0.5) - worth(rows, 0.5**0.5)) / 500)
    assert table.loc["best_value"].tolist() == pytest.approx([max(worth(rows, t) for t in rows.p) / 500] * 2)


def test_a_series_is_not_a_column_name(sound):
    rows = sound(50)
    with pytest.raises(ev.InputError, match="name its column"):
        ev.review(rows, score=[rows.p, rows.p], truth="y")
