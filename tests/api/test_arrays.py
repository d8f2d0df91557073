import math

import numpy as np
import pytest

import evreport as ev

SIX = [0.9, 0.8, 0.7, 0.4, 0.3, 0.2]
COLUMNS = (
    "Probability.Bin Positive.Examples Negative.Examples TP FP TN FN Precision Recall F1.Score Accuracy "
    "FPR TNR NPV RPP Cumulative.Gain"
)


def test_it_prints_as_r_does_and_draws_rs_four_charts():
    scores = np.repeat([2 / 3, 2 / 3, 0.1, 0.1], [12, 7, 3, 40])
    result = ev.table_at_threshold(scores, np.repeat(["Yes", "No", "Yes", "No"], [12, 7, 3, 40]), cost_fn=4)
    printed = str(result)
    assert "            Outcomes\nPredictions Yes No\n        Yes  12  7\n         No   3 40" in printed
    assert "At cost of FP 1 FN 4 optimal threshold would be 0.666666666666667" in printed
    assert "            Sensitivity : 0.8000" in printed
    assert all(column in printed for column in COLUMNS.split())
    titles = [axes.get_title("left") for axes in result.plot().axes]
    assert titles == ["ROC curve", "Cost of errors", "Precision and recall", "Lift (cumulative gain)"]
    assert result.plot()._repr_png_().startswith(b"\x89PNG")
    assert result._repr_html_().count('role="img"') == 4


def test_the_table_by_hand():
    table = ev.performance_by_probability([0.75, 0.5, 0.5, 0.3, 0.1], [0, 1, 0, 1, 0], resolution=0.25)
    assert list(table) == COLUMNS.split()
    assert table["Probability.Bin"].tolist() == ["(0.75,1]", "(0.5,0.75]", "(0.25,0.5]", "[0,0.25]"]
    expected = [
        [0, 0, 0, 0, 3, 2, 1, 0, 0, 3 / 5, 0, 1, 3 / 5, 0, 0],
        [0, 1, 0, 1, 2, 2, 0, 0, np.nan, 2 / 5, 1 / 3, 2 / 3, 1 / 2, 1 / 5, 0],
        [2, 1, 2, 2, 1, 0, 1 / 2, 1, 2 / 3, 3 / 5, 2 / 3, 1 / 3, 1, 4 / 5, 1],
        [0, 1, 2, 3, 0, 0, 2 / 5, 1, 4 / 7, 2 / 5, 1, 0, 1, 1, 1],
    ]
    np.testing.assert_allclose(table.iloc[:, 1:].to_numpy(float), expected)


def test_the_positive_label_is_honoured():
    result = ev.table_at_threshold(SIX, ["bad", "bad", "good", "bad", "good", "good"], pos_label="bad")
    assert (result.auc, result.positive) == (pytest.approx(8 / 9), "bad")


def test_scores_of_zero_are_in_the_lowest_bin():
    last = ev.performance_by_probability([*SIX, 0, 0], [1, 1, 0, 1, 0, 0, 1, 0]).iloc[-1]
    assert (last["Probability.Bin"], last.TP, last.FP, last.RPP) == ("[0,0.1]", 4, 4, 1)


@pytest.mark.parametrize(
    ("score", "resolution", "label"),
    [(0.95, 0.3, "(0.9,1]"), (0.45, 0.15, "(0.3,0.45]"), (np.float32(0.1), 0.1, "[0,0.1]"), (1, 1 / 3, "(0.667,1]")],
)
def test_a_score_is_in_the_bin_that_its_label_says(score, resolution, label):
    table = ev.performance_by_probability(np.array([score]), [1], resolution)
    assert table["Probability.Bin"][table["Positive.Examples"] == 1].tolist() == [label]


@pytest.mark.parametrize("score", [1.2, -0.1, None])
def test_a_row_that_fits_no_bin_is_named(score):
    with pytest.raises(ev.InputError, match="position 1"):
        ev.performance_by_probability([0.5, score], [1, 0])


def test_the_highest_of_tied_thresholds_wins():
    assert ev.table_at_threshold([0.94, 0.53, 0.5, 0.36, 0.09], [1, 0, 1, 0, 0]).optimal_threshold == 0.94


def test_a_one_sided_matrix_is_whole():
    result = ev.table_at_threshold([0.4, 0.3, 0.2], [0, 1, 0])
    assert (result.confusion, result.optimal_threshold) == (ev.Confusion(0, 0, 1, 2), math.inf)
    assert result.statistics["specificity"] == 1
    assert math.isnan(result.statistics["precision"])
    assert str(result).startswith("WARNING")
    assert "NA is undefined: nothing is flagged" in str(result)


def test_a_score_on_the_threshold_is_flagged():
    assert ev.table_at_threshold([0.9, 0.5, 0.5, 0.1], [1, 1, 0, 0]).confusion == ev.Confusion(2, 1, 0, 1)
    assert ev.table_at_threshold(np.float32([0.7, 0.1]), [1, 0], threshold=0.7).confusion.tp == 1


@pytest.mark.parametrize(
    ("scores", "truth", "options", "auc"),
    [
        ([0.9, 0.8, 0.2, 0.1], ["churn", "churn", "stay", "stay"], {"pos_label": "churn"}, 1),
        ([0.1, 0.4, 0.35, 0.8], [1, 1, 0, 0], {}, 0.25),
        ([0.1 + 0.2, 0.3], [1, 0], {}, 1),
        ([0.9, 0.4, 0.5, 0.1], [1, 1, 0, 0], {"weights": [1, 3, 2, 1]}, 0.5),
        ([0.9, None, 0.1], [1, 1, 0], {"drop_missing": True}, 1),
    ],
)
def test_roc_auc(scores, truth, options, auc):
    assert ev.roc_auc(scores, truth, **options) == auc


def test_float32_weights_are_summed_as_doubles():
    result = ev.table_at_threshold([0.9, 0.8, 0.1], [1, 1, 0], weights=np.float32([16777216, 1, 1]))
    assert result.confusion.total == 16777218


def test_other_scores_are_binned_by_quantile():
    table = ev.table_at_threshold([850, 700, 500, 300], [1, 1, 0, 0], threshold=600, table_resolution=0.5).table
    assert table["Probability.Bin"].tolist() == ["[700,850]", "[300,700)"]
    assert table["Positive.Examples"].tolist() == [2, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": math.nan}, "threshold"),
        ({"threshold": 50}, "threshold is 50"),
        ({"cost_fp": -1}, "cost_fp is -1"),
        ({"cost_fp": 0, "cost_fn": 0}, "changes nothing"),
        ({"table_resolution": 0}, "resolution is 0"),
        ({"table_resolution": 1e-5}, "10,000 bins"),
        ({"weights": [1, 1], "legacy": True}, "no weights"),
    ],
)
def test_settings_that_make_no_sense(options, message):
    with pytest.raises(ev.InputError, match=message):
        ev.table_at_threshold([0.9, 0.1], [1, 0], **options)


def test_the_value_curve_by_hand():
    curve = ev.value_curve([0.9, 0.7, 0.5, 0.3], [1, 0, 1, 0], ev.CostBenefit(tp=30, fp=-30, fn=0, tn=0))
    assert curve.table.value.tolist() == [0, 7.5, 0, 7.5, 0]
    assert (curve.best_threshold, curve.tied_thresholds, curve.best_value) == (0.9, [0.9, 0.5], 7.5)
    assert (curve.flag_everyone, curve.flag_nobody, curve.break_even) == (0, 0, 0.5)


@pytest.mark.parametrize("resolution", [1, 0.6, 0.35, 0.15, 0.1, 0.0001])
@pytest.mark.parametrize(("precision", "weighted"), [(np.float64, False), (np.float32, False), (np.float64, True)])
def test_both_routines_bin_as_exact_decimals_do(resolution, precision, weighted):
    random = np.random.default_rng(0)
    units, truth = np.append(random.integers(0, 20_001, 40_000), [0, 20_000]), random.random(40_002) < 0.3
    scores, weights = (units / 20_000).astype(precision), random.integers(0, 4, 40_002) if weighted else None
    bins = np.maximum(-(-units // round(20_000 * resolution)), 1) - 1
    expected = np.bincount(bins, truth * (1 if weights is None else weights))[::-1].tolist()
    alone = ev.performance_by_probability(scores, truth, resolution, weights=weights)
    assert alone["Positive.Examples"].tolist() == expected
    assert alone.equals(ev.table_at_threshold(scores, truth, table_resolution=resolution, weights=weights).table)
