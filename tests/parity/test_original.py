"""Against the original script itself. EVREPORT_PARITY_CASES sets how many generated cases are run."""

import os
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evreport.parity.battery import examples, generated
from evreport.parity.legacy import Defect

CASES = int(os.environ.get("EVREPORT_PARITY_CASES", 500))
WEATHER = {"score": "rpart", "truth": "RainTomorrow", "positive": "Yes", "negative": "No"}
D1A = {"score": "ScoredProbability", "truth": "Label", "positive": 1, "negative": 0}
SEGMENT = {"score": ".pred_good", "truth": "Class", "positive": "good"}
LABEL, ZERO = "positive-label-ignored", "zero-scores-dropped"


@pytest.mark.parametrize(
    ("file", "options", "defects"),
    [
        ("weather_test_score_idents.csv", WEATHER, []),
        ("weather_test_score_idents.csv", WEATHER | {"cost_fp": 1, "cost_fn": 4}, []),
        ("D1a.RData", D1A, []),
        ("D1a.RData", D1A | {"threshold": 0.2, "cost_fp": 1, "cost_fn": 100, "resolution": 0.01}, []),
        ("yardstick_two_class_example.rda", {"score": "Class1", "truth": "truth", "positive": "Class1"}, [LABEL]),
        ("probably_segment_logistic.RData", SEGMENT, [LABEL]),
        ("probably_segment_naive_bayes.RData", SEGMENT, [LABEL]),
        ("modelimpact_predictions.rda", {"score": "Yes", "truth": "Churn"}, []),
        ("nannyml_california_reference.csv", {"score": "y_pred_proba", "truth": "clf_target"}, [ZERO]),
        ("fte_nfl_games.csv", {"score": "prob1", "truth": "prob1_outcome", "positive": 1, "negative": 0}, []),
    ],
)
def test_real_files(outcomes, case_from, original, shared, file, options, defects):
    (outcome,) = outcomes(original, [case_from(shared / "data" / file, **options)])
    assert outcome.verdict == ("explained" if defects else "identical")
    assert [effect.defect for effect in outcome.effects] == defects
    assert not outcome.not_yielded + outcome.unknown


def test_generated_cases_are_never_different(outcomes, original):
    cases = (
        case if number % 6 else replace(case, scores=case.scores.astype(np.float32))
        for number, case in enumerate(generated(CASES, seed=1))
    )
    found = outcomes(original, cases)
    print(Counter(outcome.verdict for outcome in found))
    assert [outcome.differences for outcome in found if outcome.differences] == []
    assert {outcome.verdict for outcome in found} == {"identical", "explained"}
    shown = {effect.defect for outcome in found for effect in outcome.effects}
    assert shown >= set(Defect) - {Defect.DIGITS_LOST, Defect.ROWS_DROPPED_SILENTLY}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("scores >= threshold", "scores > threshold"),
        ("threshold=0.5", "threshold=0.4"),
        ("cost.fp = cost.fp, cost.fn = cost.fn", "cost.fp = cost.fn, cost.fn = cost.fp"),
        ("which.min", "which.max"),
        ("perf.auc@y.values[[1]]", "round(perf.auc@y.values[[1]], 10)"),
        ('"auc")', '"auc", fpr.stop = 0.99)'),
        ('"tpr", "rpp"', '"lift", "rpp"'),
        ('"tpr", "fpr"', '"fpr", "tpr"'),
        ('"prec", "rec"', '"npv", "rec"'),
        ("[c(2, 1)]", "[c(1, 2)]"),
        ("table(scores.f, truth.f", "table(truth.f, scores.f"),
        ("confusionMatrix(xtab)", "confusionMatrix(xtab, prevalence = 0.5)"),
        ("seq(0, 1, resolution))", "seq(0, 1, resolution), right = FALSE)"),
        ("seq(0, 1, resolution))", "seq(0, 1, resolution), include.lowest = TRUE)"),
        ("arrange(desc(Probability.Bin))", "arrange(Probability.Bin)"),
        ("F1.Score = 2 *", "F1.Score = 2.00000000001 *"),
        ("FN == 0, 1,", "FN == 0, 0,"),
        ("sample.size <- nrow(p)", "sample.size <- nrow(p) - 1"),
        ("return(performance.table)", "return(head(performance.table, -1))"),
    ],
)
def test_a_small_edit_is_different(outcomes, case_from, edited, original, shared, old, new):
    frame = pd.read_csv(shared / "data" / "nannyml_california_reference.csv")
    # With a second defect in play, mending one leaves a script that is neither the original nor right.
    resolution = {"resolution": 0.3} if "include.lowest" in new else {}
    case = case_from(frame, score="y_pred_proba", truth="clf_target", cost_fn=4, **resolution)
    assert outcomes(original, [case])[0].verdict == "explained"
    (outcome,) = outcomes(edited(original, old, new), [case])
    assert outcome.verdict == "different"
    assert outcome.differences[0].r != outcome.differences[0].legacy


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("table.at.threshold <- ", "rm(list = ls(all.names = TRUE)); table.at.threshold <- "),
        ("plot(perf.roc)", 'plot(perf.roc, col = "red"); abline(0, 1); hist(scores); plot(scores)'),
        ('print(paste("AUC", perf.auc@y.values[[1]]))', 'cat("The AUC is", perf.auc@y.values[[1]])'),
        ("print(performance.by.probability(", "return(performance.by.probability("),
        ("threshold=0.5", "threshold"),
        ("performance.table <- t %>%", "print(head(p)); print(cbind(t, t)); performance.table <- t %>%"),
    ],
)
def test_an_edit_that_changes_no_figure_is_identical(outcomes, edited, original, old, new):
    (outcome,) = outcomes(edited(original, old, new), examples()[:1])
    assert (outcome.verdict, outcome.not_yielded) == ("identical", ())


def test_a_figure_that_r_does_not_yield_is_not_compared(outcomes, edited, original):
    (outcome,) = outcomes(edited(original, "print(confusionMatrix(xtab))", "NULL"), examples()[:1])
    statistics = outcome.parts["caret’s statistics"]
    assert (statistics.compared, statistics.not_compared) == (0, 18)
