import pytest

from evreport import InputError
from evreport.settings import load_settings, settings_for
from evreport.settings.decision import Amount


def written(tmp_path, text):
    (tmp_path / "review.toml").write_text(text, encoding="utf-8-sig")
    return tmp_path / "review.toml"


@pytest.mark.parametrize(
    ("cell", "amount"),
    [
        ("-1.5e3", Amount(-1500)),
        ("-VehBCost", Amount(0, "VehBCost", -1)),
        ("0.1*VehBCost", Amount(0, "VehBCost", 0.1)),
        (" 0.3 * annual value - 40", Amount(-40, "annual value", 0.3)),
        ("price*2+1", Amount(1, "price", 2)),
    ],
)
def test_a_cell_is_a_number_or_linear_in_a_column(cell, amount):
    assert settings_for("a.csv", {"value": f"TP=x, fn={cell}"}).decision.amounts["fn"] == amount


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"value": "tp=45,fp=30"}, "sign slip"),
        ({"value": "tp=1,000,fp=-3"}, "no thousands separator"),
        ({"value": "tp=1,tp=2"}, "named twice"),
        ({"value": "tp=a*b"}, "a\\*COLUMN\\+b"),
        ({"value": "tp=inf"}, "finite"),
        ({"value": "tp=1", "cost_fp": 2}, "one or the other"),
        ({"capacity": 2.5}, "whole number"),
        ({"capacity": "100%"}, "under 100%"),
        ({"thresold": 1}, "Did you mean 'threshold'"),
        ({"colour": "red;}"}, "hex colour"),
        ({"every": "week"}, "date="),
        ({"limits": {"psi_amber": 0.3}}, "psi_red"),
    ],
)
def test_options_that_make_no_sense(options, message):
    with pytest.raises(InputError, match=message):
        settings_for("a.csv", options)


def test_paths_are_relative_to_the_file_and_options_override_it(tmp_path):
    file = written(tmp_path, '[data]\nsource = "a.csv"\nscore = "p"\n[decision]\nthreshold = 0.4\ncost_fn = 3')
    settings = settings_for(file, {"threshold": "25%", "score": None})
    assert (settings.data.source, settings.data.score) == (tmp_path / "a.csv", ("p",))
    assert (settings.decision.threshold, settings.decision.cost_fn) == (0.25, 3)


def test_an_option_replaces_the_files_other_way_of_giving_values(tmp_path):
    file = written(tmp_path, "[decision]\nvalue = { tp = 45, fp = -30 }\ncurrency = '$'")
    assert settings_for(file, {"currency": "£"}).decision.matrix.break_even == 0.4
    assert settings_for(file, {"cost_fn": 4}).decision.matrix.break_even == 0.2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[decision]\ntreshold = 0.4", "'decision.treshold' is not a setting. Did you mean 'threshold'"),
        ("threshold = 0.4", r"belongs under \[decision\]"),
        ("[decision]\nthreshold = 0,4", "line 2"),
        ("[decision]\nthreshold = 'high'", "decision.threshold is 'high'"),
    ],
)
def test_a_faulty_file_is_explained(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load_settings(written(tmp_path, text))


def test_limits_in_python_keep_the_files_other_limits(tmp_path):
    (tmp_path / "review.toml").write_text("[limits]\npsi_amber = 0.2\ngini_red = 0.8")
    limits = settings_for(tmp_path / "review.toml", {"limits": {"gini_red": 0.7}}).limits
    assert (limits.psi_amber, limits.gini_red) == (0.2, 0.7)
    (tmp_path / "review.toml").write_text("[decision.profit]\nlifetime_value = 500")
    profit = settings_for(tmp_path / "review.toml", {"profit": {"incentive": 20}}).decision.profit
    assert (profit.lifetime_value, profit.incentive) == (500, 20)
