"""Parity and legacy=True against a script with the known defects: flawed.R, and the original where it is present."""

import numpy as np
import pandas as pd
import pytest

import evreport as ev
from evreport.parity.battery import examples
from evreport.parity.testing import assert_matches_r

LABEL, ZERO = "positive-label-ignored", "zero-scores-dropped"
COLUMNS = {"score": "p", "truth": "y"}


@pytest.mark.parametrize(
    ("name", "defect", "size"),
    [
        ("a positive label that sorts first", LABEL, "its AUC is 0.1111 in place of 0.8889"),
        ("scores of 0", ZERO, "leaves out 2 rows that score exactly 0"),
        ("a resolution that does not divide 1", "top-scores-dropped", "stops at 0.9, and leaves out 1 row"),
        ("a score on a bin’s edge", "edge-rounding", "counts 2 rows"),
        ("scores outside 0 to 1", "rows-dropped-silently", "leaves out 2 rows"),
        ("tied costs", "tie-by-rounding", "R pick 0.5; evreport picks 0.94"),
        ("nothing flagged", "one-sided-matrix", "All 6 scores lie below"),
    ],
)
def test_each_defect_is_named_with_its_size(outcomes, defective, name, defect, size):
    (outcome,) = outcomes(defective, [case for case in examples() if case.name == name])
    assert outcome.verdict == "explained"
    assert size in {effect.defect: effect.sentence for effect in outcome.effects}[defect]


def test_a_cost_that_dwarfs_the_other_loses_no_digits(outcomes, case_from, defective):
    frame = pd.DataFrame({"p": [0.95] * 300_000 + [*np.linspace(0.05, 0.55, 40)], "y": [1] * 300_000 + [1, 0] * 20})
    (outcome,) = outcomes(defective, [case_from(frame, score="p", truth="y", cost_fp=0.3, cost_fn=10_000.37)])
    assert outcome.parts["Cost curve"].unlike_default == 0


def test_digits_that_caret_loses_with_a_rare_class_are_explained(outcomes, case_from, defective):
    frame = pd.DataFrame({"p": [0.95, 0.95] + [0.05] * 100_001, "y": [1, 0, 1] + [0] * 100_000})
    (outcome,) = outcomes(defective, [case_from(frame, score="p", truth="y")])
    assert [(effect.defect, "Pos Pred Value" in effect.sentence) for effect in outcome.effects] == [
        ("digits-lost", True)
    ]


@pytest.mark.parametrize(
    "options",
    [
        {"lower_is_positive": True, "threshold": 40},
        {"threshold": 40},
        {"percent": True, "threshold": 40, "value": "tp=45,fp=-30,tn=2"},
    ],
)
def test_other_scales(outcomes, case_from, defective, options):
    frame = pd.DataFrame({"p": [90, 80, 70, 40, 30, 1, 0], "y": [1, 1, 0, 1, 0, 0, 1]})
    (outcome,) = outcomes(defective, [case_from(frame, score="p", truth="y", **options)])
    assert (outcome.verdict, outcome.parts["ROC curve"].unlike_default) == ("explained", 0)


@pytest.mark.parametrize(
    ("scores", "truth", "options"),
    [
        ([0.9, None, 0.4, 1.5, -1, 0, 0.2], [1, 1, None, 0, 0, 1, 0], {}),
        ([0.9, 0.8, 0.3], ["bad", "bad", "good"], {"pos_label": "bad"}),
        ([0.9, 0.8, 0.3], ["10", "10", "2"], {"pos_label": "10"}),
        ([0.9, 0.8, 0.3], [10, 10, 2], {"pos_label": 10}),
        ([0.9, 0.8, 0.3], pd.Categorical(["yes", "yes", "no"], ["yes", "no"]), {}),
        (np.linspace(0, 1, 999), np.arange(999) % 3 == 0, {"resolution": 0.0001}),
        (np.linspace(0, 1, 999), np.arange(999) % 3 == 0, {"resolution": 0.00035}),
    ],
)
def test_the_legacy_table_is_that_of_a_direct_call(r, defective, scores, truth, options):
    r.source(defective)
    assert_matches_r(
        lambda scores, truth, _: ev.performance_by_probability(scores, truth, legacy=True, **options),
        r.function("performance.by.probability"),
        [(scores, truth, options.get("resolution", 0.1))],
        relative=0,
        absolute=0,
    )


@pytest.mark.parametrize("options", [{}, {"threshold": 0.2, "cost_fn": 100, "resolution": 0.05}])
def test_the_reference_is_identical_on_each_sample(check_parity, sample, options):
    found = check_parity(sample, **COLUMNS, **options).to_dict()
    # Where no positive is caught, caret yields no F1.
    caught = sample.y[sample.p >= options.get("threshold", 0.5)].any()
    assert (found["verdict"], found["not_compared"]) == ("identical", 0 if caught else 1)


@pytest.mark.parametrize(
    ("name", "labels", "defects"),
    [
        ("untied", ("Yes", "No"), []),
        ("small", ("good", "poor"), [LABEL]),
        ("tied", (1, 0), [ZERO]),
        ("rare", (1, 0), ["one-sided-matrix", ZERO]),
    ],
)
def test_a_certificate_names_the_defects_that_the_rows_show(
    check_parity, defective, sample_named, name, labels, defects
):
    rows = sample_named(name).assign(y=lambda rows: np.where(rows.y, *labels))
    found = check_parity(rows, **COLUMNS, positive=labels[0], script=defective, cost_fn=2.718).to_dict()
    assert (found["verdict"], found["defects"]) == ("explained" if defects else "identical", defects)


@pytest.mark.parametrize(
    ("old", "new", "part"),
    [
        ("scores >= threshold", "scores > threshold", "Contingency table"),
        ("threshold = 0.5", "threshold = 0.4", "Contingency table"),
        ("last_first(called), last_first(truth)", "last_first(truth), last_first(called)", "Contingency table"),
        ("decreasing = TRUE", "decreasing = FALSE", "Contingency table"),
        ("confusionMatrix(crossed)", "confusionMatrix(crossed, prevalence = 0.5)", "caret’s statistics"),
        ('"AUC:", area', '"AUC:", round(area, 10)', "AUC and optimal threshold"),
        ('"auc")', '"auc", fpr.stop = 0.99)', "AUC and optimal threshold"),
        ("order(unlist", "order(-unlist", "AUC and optimal threshold"),
        ("cost.fp = cost.fp, cost.fn = cost.fn", "cost.fp = cost.fn, cost.fn = cost.fp", "Cost curve"),
        ('"tpr", "fpr"', '"fpr", "tpr"', "ROC curve"),
        ('"prec", "rec"', '"npv", "rec"', "Precision-recall curve"),
        ('"tpr", "rpp"', '"lift", "rpp"', "Lift chart"),
        ("by = resolution)", "by = resolution), right = FALSE", "Table by probability"),
        ("rev(levels(bin))", "levels(bin)", "Table by probability"),
        ("F1.Score = 2 *", "F1.Score = 2.00000000001 *", "Table by probability"),
        ('"FN", if_empty = 1', '"FN", if_empty = 0', "Table by probability"),
        ("length(scores)", "length(scores) - 1", "Table by probability"),
        (
            "truth == pos.label, table.resolution)",
            "truth == pos.label, table.resolution)[1:9, ]",
            "Table by probability",
        ),
    ],
)
def test_a_small_edit_is_different_in_the_part_that_it_touches(
    check_parity, flawed, edited, sample_named, old, new, part
):
    found = check_parity(sample_named("tied"), **COLUMNS, cost_fn=2.718, script=edited(flawed, old, new)).to_dict()
    assert found["verdict"] == "different"
    assert part in {cell["part"] for cell in found["differences"] if cell["r"] != cell["legacy"]}


def test_mending_one_of_two_defects_is_different(check_parity, flawed, edited, sample_named):
    mended = edited(flawed, "by = resolution)", "by = resolution), include.lowest = TRUE")
    rows = sample_named("tied")
    verdicts = [check_parity(rows, **COLUMNS, resolution=0.3, script=script).verdict for script in (flawed, mended)]
    assert verdicts == ["explained", "different"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("table.at.threshold <- ", "rm(list = ls(all.names = TRUE)); table.at.threshold <- "),
        ("plot(losses)", 'plot(losses, col = "red"); abline(0, 1); hist(scores); plot(scores)'),
        ('cat("AUC:", area, "\\n")', 'print(paste("The AUC is", area))'),
        ('cat("AUC:", area, "\\n")', 'message("AUC ", area)'),
        ("  performance.by.probability(", "  (function(...) { print(performance.by.probability(...)); NULL })("),
        ("threshold = 0.5", "threshold"),
        ("  data.frame(", "  print(data.frame(scores)); print(as.data.frame(cbind(counts, counts))); data.frame("),
    ],
)
def test_an_edit_that_changes_no_figure_is_identical(check_parity, flawed, edited, sample_named, old, new):
    found = check_parity(sample_named("small"), **COLUMNS, cost_fn=2.718, script=edited(flawed, old, new)).to_dict()
    assert (found["verdict"], found["not_compared"]) == ("identical", 0)


def test_a_figure_that_r_does_not_yield_is_not_compared(check_parity, flawed, edited, sample_named):
    silent = edited(flawed, "print(confusionMatrix(crossed))", "NULL")
    found = check_parity(sample_named("small"), **COLUMNS, cost_fn=2.718, script=silent).to_dict()
    assert (found["verdict"], found["not_compared"]) == ("identical", 18)
