"""legacy=True needs no R. The expected values were recorded from the original script."""

import math
import subprocess
import sys

import pytest

import evreport as ev
from evreport.parity.legacy import sorts_last

SCORES, TRUTH = [0.9, 0.8, 0.7, 0.4, 0.3, 0.2], [1, 1, 0, 1, 0, 0]


@pytest.mark.parametrize(("positive", "negative"), [("bad", "good"), (0, 1), (False, True), ("no", "Yes")])
def test_the_label_that_sorts_last_is_positive_except_in_the_bins(positive, negative):
    truth = [positive if hit else negative for hit in TRUTH]
    result = ev.table_at_threshold(SCORES, truth, positive, threshold=0.75, legacy=True)
    assert (result.positive, result.optimal_threshold) == (str(negative), math.inf)
    assert result.auc == pytest.approx(1 / 9)
    assert result.confusion == ev.Confusion(tp=3, fp=1, fn=0, tn=2)
    assert result.table["TP"].tolist()[:3] == [0, 1, 2]


def test_zero_scores_leave_the_counts_but_not_the_denominator():
    last = ev.performance_by_probability([*SCORES, 0, 0], [*TRUTH, 1, 0], legacy=True).iloc[-1]
    assert last[["Probability.Bin", "TP", "FP", "RPP"]].tolist() == ["(0,0.1]", 3, 3, 0.75]


def test_bins_stop_short_of_one():
    table = ev.performance_by_probability([0.95, 0.5, 0.2], [1, 1, 0], 0.3, legacy=True)
    assert table["Probability.Bin"].tolist() == ["(0.6,0.9]", "(0.3,0.6]", "(0,0.3]"]
    assert table["TP"].tolist() == [0, 1, 1]


def test_an_edge_is_a_rounded_product():
    table = ev.performance_by_probability([0.45, 0.1], [1, 0], 0.15, legacy=True).set_index("Probability.Bin")
    assert table["Positive.Examples"].idxmax() == "(0.45,0.6]"


def test_missing_and_outlying_rows_stay_in_the_denominator():
    table = ev.performance_by_probability([0.9, 0.2, None, 1.5, 0.5], [1, 0, 1, 1, None], legacy=True)
    assert table.iloc[-1][["TP", "FP", "RPP"]].tolist() == [1, 1, 0.4]


def test_rounding_breaks_a_tie():
    assert ev.table_at_threshold([0.94, 0.53, 0.5, 0.36, 0.09], [1, 0, 1, 0, 0], legacy=True).optimal_threshold == 0.5


def test_a_one_sided_matrix_has_no_statistics():
    result = ev.table_at_threshold(SCORES, TRUTH, threshold=0.95, legacy=True)
    assert all(map(math.isnan, result.statistics.values()))
    assert result.auc == pytest.approx(8 / 9)


def test_f1_is_undefined_where_no_positive_is_caught():
    assert math.isnan(ev.table_at_threshold([0.1, 0.9], [1, 0], legacy=True).statistics["f1"])


def test_labels_sort_as_in_r():
    in_r = [
        "_a",
        "-",
        "-1",
        "+",
        "<=50K",
        ">50K",
        "1",
        "10",
        "2",
        "a b",
        "ab",
        "é",
        "f",
        "no",
        "No",
        "yes",
        "Yes",
        "東",
    ]
    assert [[sorts_last(one, other) for other in in_r] for one in in_r] == [
        [row > column for column in range(len(in_r))] for row in range(len(in_r))
    ]


def test_it_loads_no_bridge_to_r():
    code = (
        "import sys, evreport; evreport.table_at_threshold([0.9, 0.1], [1, 0], legacy=True);"
        "sys.exit('r_compat' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
