"""Against figures that empulse and dcurves gave for the generated samples. Neither need be installed."""

import pytest

import evreport as ev

OTHER_CHURN = {"lifetime_value": 900, "incentive": 25, "contact": 3, "alpha": 2, "beta": 5}
OTHER_CREDIT = {"no_loss": 0.2, "full_loss": 0.35, "roi": 0.05}


@pytest.mark.parametrize(
    ("name", "use", "parameters", "profit", "share"),
    [
        ("untied", "churn", {}, 11.54708572512147, 0.6005346041762978),
        ("tied", "churn", {}, 21.304239315819203, 0.7488155028724972),
        ("rare", "churn", {}, 0.033722843222286185, 0.0049977367983480665),
        ("small", "churn", {}, 17.645228733480685, 0.5693716574049981),
        ("untied", "churn", OTHER_CHURN, 59.680613664918056, 0.6984021822279447),
        ("tied", "churn", OTHER_CHURN, 102.08488780506917, 0.8395319879360563),
        ("rare", "churn", OTHER_CHURN, 0.2775189137458558, 0.0081721066636961),
        ("small", "churn", OTHER_CHURN, 82.29098903356471, 0.5590558486687263),
        ("untied", "credit", {}, 0.043755732362070476, 0.163988875344903),
        ("tied", "credit", {}, 0.08998216156833058, 0.26596171446043443),
        ("rare", "credit", {}, 5.365899093333334e-05, 0.0008941973333333332),
        ("small", "credit", {}, 0.07665086042857142, 0.20756785714285714),
        ("untied", "credit", OTHER_CREDIT, 0.15092821765288156, 0.6367179605514046),
        ("tied", "credit", OTHER_CREDIT, 0.24837696943618737, 0.7029378892191724),
        ("rare", "credit", OTHER_CREDIT, 0.00082485, 0.0073679999999999995),
        ("small", "credit", OTHER_CREDIT, 0.19696651785714286, 0.44508928571428574),
    ],
)
def test_expected_maximum_profit_is_that_of_empulse(sample_named, name, use, parameters, profit, share):
    """From empulse 0.13.1: `empc_score(y, p)` for churn, `empcs_score(y, p)` for credit, and their `optimal_rate`.

    OTHER_CHURN was given as `clv=900, incentive_cost=25, contact_cost=3, alpha=2, beta=5`, and OTHER_CREDIT as
    `success_rate=0.2, default_rate=0.35, roi=0.05`.
    """
    (model,) = ev.review(sample_named(name), score="p", truth="y", emp=use, profit=parameters).to_dict()["models"]
    assert model["maximum_profit"] == pytest.approx({"per_case": profit, "share_flagged": share}, rel=1e-9)


@pytest.mark.parametrize(
    ("name", "key", "expected"),
    [
        ("untied", "net_benefit", [0.295946127946, 0.267614035088, 0.1835, 0.144476190476, 0.038888888889]),
        ("tied", "net_benefit", [0.458552188552, 0.438421052632, 0.35375, 0.316666666667, 0.095555555556]),
        ("rare", "net_benefit", [0.003422222222, 0.000905263158, 0.0, -0.000342857143, 0.0]),
        ("small", "net_benefit", [0.350649350649, 0.323308270677, 0.285714285714, 0.19387755102, 0.214285714286]),
        ("untied", "flag_everyone", [0.295622895623, 0.265964912281, 0.128333333333, 0.00380952381, -1.324444444444]),
        ("tied", "flag_everyone", [0.459595959596, 0.436842105263, 0.33125, 0.235714285714, -0.783333333333]),
        ("rare", "flag_everyone", [-0.002424242424, -0.044631578947, -0.2405, -0.417714285714, -2.308]),
        ("small", "flag_everyone", [0.350649350649, 0.323308270677, 0.196428571429, 0.081632653061, -1.142857142857]),
    ],
)
def test_net_benefit_is_that_of_dcurves(sample_named, name, key, expected):
    """From dcurves 1.1.7: `dca(rows, outcome="y", modelnames=["p"], thresholds=[0.01, 0.05, 0.2, 0.3, 0.7])`.

    The figures are `net_benefit` of the models "p" and "all", to 12 places. Many tied scores lie on these thresholds.
    """
    curve = ev.review(sample_named(name), score="p", truth="y").to_dict()["decision_curve"]
    found = dict(zip(curve["threshold"], curve[key], strict=True))
    assert [found[threshold] for threshold in (0.01, 0.05, 0.2, 0.3, 0.7)] == pytest.approx(expected, abs=1e-12)
