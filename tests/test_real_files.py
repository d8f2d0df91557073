"""Figures that R, pROC and other tools gave for the real files in ../shared. They skip where it is absent."""

import json

import pandas as pd
import pytest
import rdata

import evreport as ev

pytestmark = pytest.mark.filterwarnings("ignore:Missing constructor")


@pytest.mark.parametrize(
    ("file", "score", "truth", "positive", "interval"),
    [
        ("weather_test_score_idents.csv", "rpart", "RainTomorrow", "Yes", (0.646040, 0.927944)),
        ("D1a.RData", "ScoredProbability", "Label", 1, (0.936963, 0.947809)),
        ("yardstick_two_class_example.rda", "Class1", "truth", "Class1", (0.920265, 0.958363)),
        ("probably_segment_logistic.RData", ".pred_good", "Class", "good", (0.851314, 0.894664)),
        ("modelimpact_predictions.rda", "Yes", "Churn", "Yes", (0.808866, 0.885807)),
        ("nannyml_california_reference.csv", "y_pred_proba", "clf_target", 1, (0.900525, 0.915358)),
    ],
)
def test_delong_intervals(shared, file, score, truth, positive, interval):
    auc = ev.review(shared / "data" / file, score=score, truth=truth, positive=positive).to_dict()["models"][0]["auc"]
    assert (auc["low"], auc["high"]) == pytest.approx(interval, abs=5e-7)


def test_d1a(shared):
    document = ev.review(shared / "data/D1a.RData", score="ScoredProbability", truth="Label").to_dict()
    (model,) = document["models"]
    figures = (
        model["brier"]["value"],
        model["average_precision"]["value"],
        document["decision_curve"]["net_benefit"][19],
    )
    assert figures == pytest.approx((0.060201, 0.702853, 0.088425), abs=5e-7)


def test_the_best_total_of_the_churn_campaign(shared):
    file = shared / "data/modelimpact_predictions.rda"
    best = ev.review(file, score="Yes", truth="Churn", value={"tp": 1900, "fp": -100}).to_dict()["decision"][
        "policies"
    ]["best"]
    assert (best["total"], best["flagged"]) == (71_600, 464)


def frame(shared, name):
    return next(iter(rdata.read_rda(shared / "data" / name, default_encoding="utf-8").values()))


def test_paired_delong(shared):
    rows = frame(shared, "probably_segment_logistic.RData")
    rows["bayes"] = frame(shared, "probably_segment_naive_bayes.RData")[".pred_good"]
    document = ev.review(rows, score=[".pred_good", "bayes"], truth="Class", positive="good").to_dict()
    (comparison,) = document["comparisons"]
    assert (comparison["z"], comparison["p_value"]) == pytest.approx((2.38426675, 0.01711319), abs=5e-9)
    flagged = {who: sum(counts) for who, counts in comparison["flagged_by"].items()}
    assert flagged["both"] + flagged["champion_only"] == 247 + 116
    assert flagged["both"] + flagged["challenger_only"] == 274 + 161


def test_weighted_auc(shared):
    rows = frame(shared, "yardstick_two_class_example.rda")
    rows["w"] = rdata.read_rds(shared / "data/yardstick_weights.rds")
    result = ev.review(rows, score="Class1", truth="truth", positive="Class1", weight="w")
    assert result.to_dict()["models"][0]["auc"]["value"] == pytest.approx(0.9324405222925298, abs=1e-14)


@pytest.mark.parametrize(
    ("use", "profit", "share"),
    [("churn", 5.319267181835437, 0.2367609788196972), ("credit", 0.02105468689480046, 0.07457501295612358)],
)
def test_expected_maximum_profit_is_that_of_empulse(shared, use, profit, share):
    """From empulse 0.13.1: `empc_score` and `empcs_score`, and their `optimal_rate`."""
    result = ev.review(shared / "data/D1a.RData", score="ScoredProbability", truth="Label", emp=use)
    assert result.to_dict()["models"][0]["maximum_profit"] == pytest.approx(
        {"per_case": profit, "share_flagged": share}
    )


def test_net_benefit_is_that_of_dcurves(shared):
    """From dcurves 1.1.7: `dca(thresholds=[0.05, 0.7])`."""
    curve = ev.review(shared / "data/D1a.RData", score="ScoredProbability", truth="Label").to_dict()["decision_curve"]
    assert [curve["net_benefit"][at] for at in (4, 69)] == pytest.approx([0.115378947368, 0.019333333333])
    assert [curve["flag_everyone"][at] for at in (4, 69)] == pytest.approx([0.085368421053, -1.896333333333])


@pytest.fixture
def weather(shared):
    rows = pd.read_csv(shared / "data/weather_test_score_idents.csv")
    return ev.table_at_threshold(rows.rpart, rows.RainTomorrow, cost_fn=4)


def test_the_weather_data(weather):
    assert weather.confusion == ev.Confusion(10, 6, 5, 35)
    assert weather.auc == pytest.approx(0.786991869919, abs=1e-12)
    assert weather.optimal_thresholds.tolist() == pytest.approx([2 / 3, 0.2])


@pytest.mark.parametrize(("cost_fn", "optimal"), [(1, 0.495374177631579), (100, 0.0194459988808058)])
def test_the_d1a_data(shared, cost_fn, optimal):
    rows = rdata.read_rda(shared / "data/D1a.RData", default_encoding="utf-8")["D1a"]
    result = ev.table_at_threshold(rows.ScoredProbability, rows.Label, cost_fn=cost_fn)
    assert result.confusion == ev.Confusion(692, 265, 619, 8424)
    assert result.auc == pytest.approx(0.942385969126, abs=1e-12)
    assert result.optimal_threshold == pytest.approx(optimal, abs=1e-15)


def test_the_weather_review_in_every_format(cli, shared, tmp_path):
    outputs = [word for ending in ("pdf", "html", "json", "xlsx") for word in ("-o", tmp_path / f"r.{ending}")]
    source = shared / "data/weather_test_score_idents.csv"
    code, out, _ = cli("report", source, "--score", "rpart", "--truth", "RainTomorrow", "--cost-fn", 4, *outputs)
    document = json.loads((tmp_path / "r.json").read_text())
    (model,) = document["models"]
    assert (code, document["rows"], document["excluded"], document["verdict"]) == (0, 56, {}, "grey")
    assert model["confusion"] == {"tp": 10, "fp": 6, "fn": 5, "tn": 35}
    assert (model["optimal_threshold"], model["expected_value"]["value"]) == pytest.approx((2 / 3, -26 / 56))
    assert (tmp_path / "r.pdf").read_bytes().startswith(b"%PDF")
    assert "GREY" in out
