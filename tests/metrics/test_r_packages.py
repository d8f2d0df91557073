"""Against pROC, caret and ROCR, run live on generated rows. The calls are in r_packages.R."""

import math
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import norm

import evreport as ev
from r_compat import RError, Session

CARET = {
    "Accuracy": "accuracy",
    "Kappa": "kappa",
    "AccuracyLower": "accuracy_lower",
    "AccuracyUpper": "accuracy_upper",
    "AccuracyNull": "no_information_rate",
    "AccuracyPValue": "accuracy_p_value",
    "McnemarPValue": "mcnemar_p_value",
    "Sensitivity": "sensitivity",
    "Specificity": "specificity",
    "Pos Pred Value": "pos_pred_value",
    "Neg Pred Value": "neg_pred_value",
    "Precision": "precision",
    "Recall": "recall",
    "F1": "f1",
    "Prevalence": "prevalence",
    "Detection Rate": "detection_rate",
    "Detection Prevalence": "detection_prevalence",
    "Balanced Accuracy": "balanced_accuracy",
}


@pytest.fixture(scope="module")
def in_r(unavailable):
    try:
        session = Session()
        # pROC needs no line among the system packages, because caret depends on it.
        for package in ("pROC", "ROCR", "caret", "e1071"):
            session.call("getNamespaceVersion", package)
    except RError as error:
        unavailable(str(error))
    with session:
        session.source(Path(__file__).with_name("r_packages.R"))
        yield lambda name, *given: session.call(name, *(np.asarray(each) for each in given)).value


def reviewed(rows, score="p", **options):
    return ev.review(rows, score=score, truth="y", **options).to_dict()


def close(expected):
    """With no absolute slack, so that a tiny p-value is compared too."""
    return pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("score", ["p", "q"])
def test_auc_and_gini_have_the_delong_interval_of_proc(in_r, sample, score):
    expected = in_r("proc_auc", sample[score], sample.y)
    (model,) = reviewed(sample, score)["models"]
    assert model["auc"] == close(expected)
    for key in ("value", "low", "high"):
        assert model["gini"][key] == close(2 * expected[key] - 1)


def test_a_model_worse_than_guessing_is_not_flipped(in_r, sample):
    backwards = sample.assign(y=1 - sample.y)
    (model,) = reviewed(backwards)["models"]
    assert model["auc"] == close(in_r("proc_auc", backwards.p, backwards.y))
    assert model["auc"]["value"] < 0.5


def test_the_paired_test_is_that_of_proc(in_r, sample):
    expected = in_r("proc_test", sample.p, sample.y, sample.q, sample.y, True)
    (found,) = reviewed(sample, ["p", "q"])["comparisons"]
    assert (found["z"], found["p_value"]) == close((expected["z"], expected["p_value"]))
    assert [found["auc_difference"][end] for end in ("low", "high")] == close(expected["interval"].tolist())


def test_counts_give_what_proc_gives_for_the_repeated_rows(in_r, sample):
    repeated = sample.loc[sample.index.repeat(sample["count"])]
    document = reviewed(sample, ["p", "q"], weight="count", weight_kind="counts")
    assert document["models"][0]["auc"] == close(in_r("proc_auc", repeated.p, repeated.y))
    expected = in_r("proc_test", repeated.p, repeated.y, repeated.q, repeated.y, True)
    assert document["comparisons"][0]["z"] == close(expected["z"])


def test_a_fall_from_the_baseline_has_the_statistic_of_procs_unpaired_test(in_r, sample_named, tmp_path):
    """pROC refers that statistic to Student's t, and evreport to the normal."""
    before, now = sample_named("untied"), sample_named("tied").assign(p=lambda rows: rows.q)
    before.to_parquet(tmp_path / "before.parquet")
    z = in_r("proc_test", before.p, before.y, now.p, now.y, False)["z"]
    assert reviewed(now, baseline=tmp_path / "before.parquet")["drift"]["fall_p_value"] == close(norm.sf(z))


@pytest.mark.parametrize(("others", "inflation"), [(1, 1), (3, math.pi / 2), (5, math.pi / 2)])
def test_a_segment_is_set_against_the_median_of_the_others(in_r, sample_named, others, inflation):
    rows = sample_named("untied").assign(part=lambda rows: [f"part {row % (others + 1)}" for row in rows.index])
    aucs = {name: in_r("proc_auc", part.p, part.y) for name, part in rows.groupby("part")}
    expected = {}
    for name, own in aucs.items():
        rest = [each for each in aucs.values() if each is not own]
        fall = np.median([each["value"] for each in rest]) - own["value"]
        of_their_mean = sum(each["standard_error"] ** 2 for each in rest) / others**2
        expected[name] = norm.sf(fall / math.sqrt(own["standard_error"] ** 2 + inflation * of_their_mean))
    segments = reviewed(rows, by="part")["segments"]
    assert {each["value"]: each["drift"]["fall_p_value"] for each in segments} == close(expected)


@pytest.mark.parametrize("quantile", [0.4, 0.9])
def test_the_statistics_are_those_of_caret(in_r, sample, quantile):
    # A threshold that is one of the scores shows on which side equal scores fall.
    threshold = float(sample.p[sample.y == 1].quantile(quantile, interpolation="lower"))
    in_caret = in_r("caret_statistics", sample.p >= threshold, sample.y)
    expected = {CARET[name]: value for name, value in in_caret["statistics"].items()}
    result = ev.table_at_threshold(sample.p, sample.y, threshold=threshold)
    (model,) = reviewed(sample, threshold=threshold)["models"]
    assert result.confusion == ev.Confusion(**model["confusion"]) == ev.Confusion(*in_caret["counts"])
    for statistics in (result.statistics, model["statistics"]):
        assert {name: statistics[name] for name in CARET.values()} == close(expected)


@pytest.mark.parametrize(("cost_fp", "cost_fn"), [(1, 1), (0.3, 100)])
def test_the_curves_are_those_of_rocr(in_r, sample, cost_fp, cost_fn):
    expected = in_r("rocr_curves", sample.p, sample.y, cost_fp, cost_fn)
    result = ev.table_at_threshold(sample.p, sample.y, cost_fp=cost_fp, cost_fn=cost_fn)
    assert result.auc == pytest.approx(expected.pop("auc"), abs=1e-12)
    for name, points in expected.items():
        np.testing.assert_allclose(result.curves[name], points, rtol=1e-12, err_msg=name)
    cheapest = np.isclose(expected["cost"], expected["cost"].min(), rtol=1e-12, atol=0)
    assert result.optimal_thresholds.tolist() == expected["threshold"][cheapest].tolist()
