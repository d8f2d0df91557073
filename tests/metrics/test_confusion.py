import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics as sklearn
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

from evreport.metrics.confusion import Confusion, statistics
from evreport.metrics.estimate import wilson

cell = st.integers(1, 60)


@given(cell, cell, cell, cell)
def test_statistics_agree_with_scikit_learn_scipy_and_statsmodels(tp, fp, fn, tn):
    truth, flagged = (np.repeat(labels, [tp, fp, fn, tn]) for labels in ([1, 0, 1, 0], [1, 1, 0, 0]))
    commonest = max(truth.mean(), 1 - truth.mean())
    low, high = proportion_confint(tp + tn, len(truth), method="beta")
    assert statistics(Confusion.from_sklearn(sklearn.confusion_matrix(truth, flagged))) == pytest.approx(
        {
            "accuracy": sklearn.accuracy_score(truth, flagged),
            "accuracy_lower": low,
            "accuracy_upper": high,
            "no_information_rate": commonest,
            "accuracy_p_value": binomtest(tp + tn, len(truth), commonest, "greater").pvalue,
            "kappa": sklearn.cohen_kappa_score(truth, flagged),
            "mcnemar_p_value": 1 if fp == fn else mcnemar([[tp, fp], [fn, tn]], exact=False).pvalue,
            "sensitivity": sklearn.recall_score(truth, flagged),
            "specificity": sklearn.recall_score(truth, flagged, pos_label=0),
            "pos_pred_value": sklearn.precision_score(truth, flagged),
            "neg_pred_value": sklearn.precision_score(truth, flagged, pos_label=0),
            "prevalence": truth.mean(),
            "detection_rate": (truth & flagged).mean(),
            "detection_prevalence": flagged.mean(),
            "balanced_accuracy": sklearn.balanced_accuracy_score(truth, flagged),
            "precision": sklearn.precision_score(truth, flagged),
            "recall": sklearn.recall_score(truth, flagged),
            "f1": sklearn.f1_score(truth, flagged),
            "mcc": sklearn.matthews_corrcoef(truth, flagged),
        },
        rel=1e-9,
    )


def test_equal_sampling_weights_change_no_test_or_interval():
    weighted = statistics(Confusion(1000, 600, 200, 3500), squares=Confusion(100_000, 60_000, 20_000, 350_000))
    assert weighted == pytest.approx(statistics(Confusion(10, 6, 2, 35)))


@given(st.integers(0, 40), st.integers(1, 40))
def test_wilson_agrees_with_statsmodels(hits, misses):
    rate = wilson(hits / (hits + misses), hits + misses)
    assert (rate.low, rate.high) == pytest.approx(proportion_confint(hits, hits + misses, method="wilson"), abs=1e-12)
