"""The faults of the scenarios, in the other forms that they take."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import evreport as ev
from benchmarks.populations import Schedule, in_points, kinds, review, sound, weakened
from benchmarks.scenarios.common import GRADE_SHARES, GRADES, VALUES, advice, graded, status, with_open_outcomes

POINTS = {"threshold": 620, "lower_is_positive": True}


@pytest.fixture
def random():
    return np.random.default_rng(2)


@pytest.fixture
def rows(random):
    return sound(random, 20_000)


@pytest.mark.parametrize("code", [-1, 1.02, 999])
def test_one_stray_score_does_not_hide_the_calibration(rows, code):
    rows.loc[5, "p"] = code
    assert kinds(review(rows, threshold=0.4)) == ["stray_scores"]
    assert kinds(review(rows, threshold=0.4, ranking_only=True)) == []


def with_referrals(rows):
    return (rows.p >= 0.4) | (rows.index % 500 == 0)


@pytest.mark.parametrize(
    ("change", "options", "expected"),
    [
        (lambda rows: rows[with_referrals(rows)], {}, ("flagged", "absent")),
        (lambda rows: rows.assign(y=rows.y.where(with_referrals(rows))), {}, ("flagged", "blank")),
        (lambda rows: rows.assign(y=rows.y * with_referrals(rows)), {}, ("flagged", "zero")),
        (lambda rows: rows.eval("y = y * (p < 0.4)"), {}, ("passed", "zero")),
        (lambda rows: rows.query("p < 0.4"), {}, ("passed", "absent")),
        (lambda rows: in_points(rows).eval("y = y * (p <= 620)"), POINTS, ("flagged", "zero")),
    ],
)
def test_outcomes_on_one_side(rows, change, options, expected):
    result = review(change(rows), **{"threshold": 0.4} | options, **VALUES)
    assert (kinds(result), (result.one_sided.known, result.one_sided.sign)) == (["one_sided"], expected)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["models"][0]["recall"]["value"] is None


@pytest.mark.parametrize(
    "options", [{"outcomes_known": "passed", "capacity": 250}, {"outcomes_known": "flagged", "min_recall": 0.9}]
)
def test_a_constraint_that_needs_the_other_side_is_not_judged(rows, options):
    result = review(rows, threshold=0.5, emp="credit", **options, **VALUES)
    assert (status(result, "constraint"), result.decision.advice.action) == ("not_run", "wait")
    assert result.to_dict()["models"][0]["maximum_profit"] is None


def test_one_side_has_not_shifted_from_both(random, rows):
    flagged = sound(random, 20_000).query("p >= 0.4")
    for now, before in ((rows, flagged), (flagged, rows)):
        result = review(now, baseline=before, threshold=0.4, outcomes_known="flagged")
        assert (kinds(result), status(result, "shift"), status(result, "gini_fall")) == ([], "not_run", "passed")


def test_bins_that_are_off_with_all_the_scores_fail_without_a_finding(rows):
    result = review(rows.assign(p=expit(logit(rows.p) + 0.3)))
    assert (kinds(result), status(result, "calibration_bins")) == (["calibration"], "failed")


def test_rows_after_the_day_of_the_outcomes_have_not_matured(rows):
    excluded = review(rows, date="day", as_of="2025-11-30").to_dict()["excluded"]
    assert excluded == {"not matured": (rows.day >= "2025-12-01").sum()}


def test_a_mistyped_year_is_not_the_day_of_the_outcomes(rows):
    rows.loc[0, "day"] = pd.Timestamp("2125-03-01")
    with pytest.raises(ev.InputError, match="2125-03-01, is in the future"):
        review(rows, date="day", outcome_days=30)
    with pytest.raises(ev.InputError, match="not matured"):
        review(rows, date="day", outcome_days=30, as_of="0001-01-01")


def test_a_baseline_without_the_identifier_is_pointed_out(random, rows):
    result = review(rows.assign(who=rows.index // 2), id="who", baseline=sound(random, 500))
    assert "The baseline has no column 'who'" in str(result)


def test_grades_that_stop_at_the_threshold(random):
    rows = graded(random, 20_000, GRADES, GRADE_SHARES)
    assert kinds(review(rows.query("p >= 0.04"), threshold=0.04)) == ["one_sided"]
    assert kinds(review(rows, threshold=0.04)) == kinds(review(rows, threshold=0.5)) == []


def test_copies_of_graded_rows_show_by_their_identifier(random):
    now, before = (graded(random, 20_000, GRADES, GRADE_SHARES).rename_axis("loan_id").reset_index() for _ in range(2))
    assert kinds(review(pd.concat([now, now]), baseline=before)) == ["duplicates"]
    assert status(review(now, baseline=before), "duplicates") == "passed"
    assert status(review(pd.concat([now, now])[["p", "y"]], baseline=before), "duplicates") == "not_run"


@pytest.mark.parametrize("odds", [3, 0])
def test_points_are_held_to_the_rates_that_they_had(random, odds):
    schedule = Schedule(POINTS)
    for factor in (1, 1, 1, odds):
        month = schedule.draw(random, 4000)
        chance = factor * month.p / (1 - month.p + factor * month.p)
        result = schedule.review(in_points(month).assign(y=random.random(4000) < chance), positive=True)
    assert (result.verdict, kinds(result)) == ("red", ["outcome_rate"])


def test_a_challenger_that_knows_the_outcome_is_not_recommended(rows):
    said = advice(review(rows.eval("q = 0.9 * y + 0.05"), score=["p", "q"], threshold=0.4, **VALUES))
    assert ("leaked" in said, "Consider" in said) == (True, False)


def test_rows_that_are_stale_but_for_one(random):
    schedule = Schedule()
    schedule.review(january := schedule.draw(random, 4000))
    result = schedule.review(january.assign(day=january.day + pd.DateOffset(months=1))[1:])
    assert "those of 2025-01 under new dates" in result.messages[0]


def test_a_baseline_of_the_same_rows_with_fewer_digits(rows):
    assert status(review(rows, baseline=rows.round({"p": 6})), "shift") == "not_run"


def test_late_outcomes_are_suspected_under_any_settings(random):
    rows, schedule = with_open_outcomes(random, 20_000, blank=False), Schedule(VALUES | {"threshold": 0.4})
    results = [
        review(rows, date="day", threshold=0.4, limits={"odds_side": "understate"}, **VALUES),
        review(in_points(rows), date="day", **POINTS, **VALUES),
        schedule.review(schedule.draw(random, 4000).eval("y = y * (index % 2)")),
    ]
    for result in results:
        assert ("outcome_days" in advice(result), "threshold" in advice(result)) == (True, False)


def test_scores_that_were_wrong_from_the_start_shift_once_when_mended(random):
    schedule, verdicts = Schedule(), []
    for error in (2, 0, 0, 0):
        month = schedule.draw(random, 4000)
        verdicts.append(schedule.review(month.assign(p=expit(logit(month.p) + error))).verdict)
    assert verdicts == ["red", "red", "green", "green"]


@pytest.mark.parametrize("spellings", [["1.0", "2.0", "north"], ["1", "2", "NORTH"]])
def test_a_segment_that_is_spelt_anew_keeps_its_reference(random, spellings):
    now, before = (
        sound(random, 6000).assign(region=random.choice(names, 6000)) for names in (spellings, ["1", "2", "North"])
    )
    for baseline in (before, review(before, by="region")):
        result = review(now, by="region", baseline=baseline)
        assert (kinds(result), {part.drift.against for part in result.segments}) == ([], {"baseline"})


def test_a_segment_that_was_always_weak_has_no_start(random, rows):
    (finding,) = review(weakened(random, rows, rows.region == "North", 0.4), by="region", date="day").findings
    assert (finding.values, finding.since) == (["North"], None)


def test_a_column_that_follows_time_has_no_vanishing_segments(rows):
    rows["sample"] = np.where(rows.day >= "2025-10", "out of time", np.where(rows.index % 3, "train", "test"))
    assert kinds(review(rows, by="sample", date="day")) == []


@pytest.mark.parametrize("every", ["month", "quarter"])
def test_a_season_that_ends_each_february_is_no_gap(shared, every):
    options = {"score": "prob1", "truth": "prob1_outcome", "positive": 1, "negative": 0, "date": "date"}
    assert kinds(ev.review(shared / "data/fte_nfl_games.csv", every=every, **options)) == []
