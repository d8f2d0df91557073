import json
from statistics import median_high, median_low

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

import evreport as ev


def review(rows, **options):
    return ev.review(rows, score="p", truth="y", **options)


def found(result):
    return [(each["kind"], each["level"], *each["values"][:1]) for each in result.to_dict()["findings"]]


def scrambled(rows, where, share=0.5):
    """Some scores change places, which weakens ranking and leaves their distribution and mean as they were."""
    chosen = rows.index[where & (np.random.default_rng(9).random(len(rows)) < share)]
    return rows.assign(p=rows.p.mask(rows.index.isin(chosen), rows.p[chosen].iloc[::-1].set_axis(chosen)))


def test_a_sound_model_is_green(sound):
    result = review(sound(30_000), by="region", date="day", baseline=sound(10_000, seed=1), value="tp=45,fp=-30")
    assert (result.verdict, found(result)) == ("green", [])
    assert {part.verdict for part in (*result.segments, *result.periods)} == {"green"}


def test_one_class_gives_a_whole_grey_review():
    document = review({"p": [0.1, 0.2, 0.3], "y": [0, 0, 0]}).to_dict()
    (model,) = document["models"]
    assert (document["verdict"], document["findings"], model["confusion"]["tn"]) == ("grey", [], 3)
    for metric in ("auc", "recall"):
        assert (model[metric]["value"], model[metric]["reason"]) == (None, "there are no positives")


@pytest.mark.parametrize(("positives", "is_grey"), [(19, True), (20, False)])
def test_grey_ends_at_twenty_cases(sound, positives, is_grey):
    rows = sound(400)
    rows = rows[rows.y.cumsum() <= positives]
    assert review(rows).verdict == ("grey" if is_grey else "green")


def test_reversed_scores_are_named_and_not_flipped(sound):
    result = review(sound(2000).eval("p = 1 - p"))
    assert found(result)[0] == ("reversed", "red")
    assert result.overall.champion.metrics["auc"].value < 0.25


def test_a_model_that_guesses_is_not_green(sound):
    assert found(review(sound(5000).assign(p=0.3))) == [("no_skill", "red")]


def test_predicted_labels_are_named(sound):
    assert ("labels", "amber") in found(review(sound(500).eval("p = (p > 0.3) * 1")))


@pytest.mark.parametrize(
    ("rows", "odds", "expected"),
    [
        (100_000, 1.1, []),
        (100_000, 1.3, [("calibration", "amber")]),
        (100_000, 1 / 1.7, [("calibration", "red")]),
        (90, 1.3, []),
    ],
)
def test_miscalibration_needs_size_and_significance_and_is_said_once(sound, rows, odds, expected):
    frame = sound(rows)
    assert found(review(frame.assign(p=expit(logit(frame.p) - np.log(odds))), by="region")) == expected


def test_limits_can_be_set(sound):
    frame = sound(100_000)
    frame["p"] = expit(logit(frame.p) - np.log(1.1))
    assert found(review(frame, limits={"odds_amber": 1.05})) == [("calibration", "amber")]


def test_a_broken_segment_is_named_first_with_the_money_at_stake(sound):
    rows = sound(20_000)
    rows = scrambled(rows, rows.region == "C")
    result = review(rows, by="region", threshold=0.5, value="tp=45,fp=-30", currency="$")
    assert found(result) == [("gini_fall", "red", "C")]
    assert result.segments[0].value == "C"
    rates = rows.assign(flagged=rows.p >= 0.5).groupby(["region", "y"]).flagged.mean().unstack()
    shortfall = (rates.drop("C").agg({0: median_high, 1: median_low}) - rates.loc["C"]) * rows[
        rows.region == "C"
    ].y.value_counts()
    assert result.segments[0].drift.at_stake == pytest.approx(45 * shortfall[1] - 30 * shortfall[0])
    assert "In region C" in result.messages[0]
    assert "$" in result.messages[0]


def test_segments_are_not_held_to_the_pooled_auc(sound):
    rows = pd.concat([sound(20_000, seed, 0.8, share).assign(region=share) for seed, share in enumerate([0.05, 0.6])])
    result = review(rows, by="region")
    assert result.overall.champion.metrics["auc"].value > 0.85
    assert found(result) == []


def test_a_segment_is_held_to_its_own_baseline(sound):
    now, before = sound(20_000), sound(20_000, seed=1)
    always_weak = [scrambled(rows, rows.region == "C") for rows in (now, before)]
    held_to_its_own = review(always_weak[0], by="region", baseline=always_weak[1])
    assert {part.verdict for part in held_to_its_own.segments} == {"green"}
    assert review(always_weak[0], by="region", baseline=before.drop(columns="region")).segments[0].verdict == "red"


def test_a_fall_in_one_month_is_found_against_earlier_months(sound):
    rows = sound(40_000)
    assert found(review(scrambled(rows, rows.day >= "2026-12-01"), date="day")) == [("gini_fall", "red", "2026-12")]


def test_improvement_is_no_alarm(sound):
    before = sound(20_000, seed=1)
    assert found(review(sound(20_000), baseline=scrambled(before, before.y >= 0))) == []


def test_a_shift_is_found_against_data_a_review_or_its_json(sound, tmp_path):
    before, now = sound(10_000, seed=1), sound(10_000, share=0.5)
    earlier = review(before, by="region")
    earlier.save(tmp_path / "earlier.json")
    results = [review(now, by="region", baseline=each) for each in (before, earlier, tmp_path / "earlier.json")]
    assert [found(result) for result in results] == [[("shift", "red")]] * 3
    shares = np.histogram(now.p, [0, *np.sort(before.p)[1000::1000], 1])[0] / 10_000
    for result in results:
        assert result.overall.drift.psi == pytest.approx(np.sum((shares - 0.1) * np.log(shares / 0.1)), 1e-3)
        assert result.overall.drift.prevalence_change.value == pytest.approx(now.y.mean() - before.y.mean())


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 2}, "newer evreport"), ({"positive": "0"}, "another model"), ({"models": 3}, "not the JSON")],
)
def test_a_stored_baseline_that_does_not_fit_is_refused(sound, tmp_path, change, message):
    (tmp_path / "earlier.json").write_text(json.dumps(review(sound(200)).to_dict() | change))
    with pytest.raises(ev.InputError, match=message):
        review(sound(200), baseline=tmp_path / "earlier.json")


def test_value_below_a_policy_that_needs_no_model(sound):
    rows = sound(5000)
    assert found(review(rows, value="tp=100,fp=-5", threshold=0.5)) == [("below_everyone", "red")]
    assert found(review(rows, value="tp=100,fp=-5", threshold=0.5, capacity=0.5)) == []
    assert found(review(rows, value="tp=5,fp=-100", threshold=0.5)) == [("below_nobody", "red")]


@pytest.mark.parametrize("options", [{"value": "tp=100,fp=-5"}, {"value": "tp=5,fp=-100"}, {"capacity": 10}])
def test_no_finding_rests_on_a_threshold_that_nobody_chose(sound, options):
    assert found(review(sound(5000), **options)) == []


@pytest.mark.parametrize(
    ("missing", "expected"), [(40, []), (60, [("left_out", "amber")]), (250, [("left_out", "red")])]
)
def test_a_large_share_of_rows_left_out(sound, missing, expected):
    rows = sound(1000)
    assert found(review(rows.assign(p=rows.p.mask(rows.index < missing)))) == expected


def test_rows_that_stop_early_but_not_rows_outside_the_period(sound):
    rows, march = sound(20_000), {"date": "day", "since": "2026-03-01", "until": "2026-03-31"}
    assert found(review(rows, **march)) == []
    assert ("stops_early", "amber") in found(review(rows[rows.day < "2026-03-15"], **march))


def test_a_month_whose_outcomes_have_not_arrived(sound):
    rows = sound(12_000)
    result = review(rows.assign(y=rows.y.mask(rows.day >= "2026-12-01", 0)), date="day")
    assert found(result)[0] == ("outcomes", "red", "2026-12")


def test_a_shift_is_found_however_rare_the_positives(sound):
    rows = sound(24_000, share=0.004)
    rows.loc[rows.day >= "2026-12-01", "p"] /= 5
    assert found(review(rows, date="day")) == [("shift", "red", "2026-12")]


def test_green_says_what_it_could_not_check(sound):
    printed = " ".join(str(review(sound(400), date="day")).split())
    assert "Not checked: value, change over time and 12 periods with too few cases" in printed


def test_overconfident_scores_with_the_right_mean(sound):
    rows = sound(20_000, share=0.5)
    assert found(review(rows.assign(p=expit(3 * logit(rows.p))))) == [("slope", "red")]


def test_one_better_segment_is_no_alarm_for_the_rest(sound):
    rows = pd.concat([sound(20_000, seed, wide).assign(region=seed) for seed, wide in enumerate([1.1, 1.1, 1.8])])
    assert found(review(rows, by="region")) == []


def test_a_lasting_fault_does_not_fade_and_its_stakes_add_up(sound):
    rows = sound(60_000)
    result = review(scrambled(rows, rows.day >= "2026-07-01", 0.25), date="day", threshold=0.5, value="tp=45,fp=-30")
    (finding,) = [each for each in result.findings if each.kind == "gini_fall"]
    assert sorted(part.value for part in finding.parts) == [f"2026-{month:02}" for month in range(7, 13)]
    total = float(f"{sum(part.drift.at_stake for part in finding.parts):.3g}")
    assert f"about {total:,.0f} at stake in all" in result.messages[0]


def test_segments_that_are_off_in_opposite_ways_get_a_finding_each(sound):
    rows = sound(30_000)
    shifted = expit(logit(rows.p) + rows.region.map({"A": 1, "B": -1}).fillna(0))
    messages = sorted(review(rows.assign(p=shifted), by="region").messages)
    assert [message.split()[:6:2] + message.split()[5:6] for message in messages] == [
        ["In", "A,", "scores", "overstate"],
        ["In", "B,", "scores", "understate"],
    ]


def test_a_broken_constraint_is_a_finding_even_without_values(sound):
    assert found(review(sound(2000), capacity=10, threshold=0.5)) == [("constraint", "amber")]


def test_a_baseline_in_another_sheet_of_the_workbook(sound, tmp_path):
    before, book = sound(300, seed=1), tmp_path / "scores.xlsx"
    with pd.ExcelWriter(book) as sheets:
        sound(300).to_excel(sheets, sheet_name="now")
        before.to_excel(sheets, sheet_name="before")
    with pytest.raises(ev.InputError, match="baseline_table"):
        review(book, sheet="now", baseline=book)
    drift = review(book, sheet="now", baseline=book, baseline_table="before").overall.drift
    assert drift.reference_auc == pytest.approx(roc_auc_score(before.y, before.p))
