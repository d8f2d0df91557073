"""The benchmark says how often each scenario is judged rightly. Here each is drawn once, and then come exact cases."""

import numpy as np
import pandas as pd
import pytest

import evreport as ev
from benchmarks.populations import kinds, review, sound
from benchmarks.scenarios import FAULTS, SOUND
from benchmarks.scenarios.common import GRADES


@pytest.mark.parametrize("title", FAULTS)
def test_a_fault_is_named(title):
    assert FAULTS[title](np.random.default_rng(1), 20_000)


@pytest.mark.parametrize("title", SOUND)
def test_sound_data_raises_no_alarm(title):
    assert np.mean(SOUND[title](np.random.default_rng(1), 10_000)) >= 0.95


def by_grade(scores, cases, defaults):
    outcomes = [np.arange(size) < count for size, count in zip(cases, defaults, strict=True)]
    return pd.DataFrame({"p": np.repeat(scores, cases), "y": np.concatenate(outcomes)})


def test_grades_that_default_too_often_are_named():
    result = review(by_grade(GRADES, [4000, 3000, 3000, 4000, 4000, 3000, 1500], [18, 18, 15, 60, 160, 300, 375]))
    assert result.verdict == "red"
    assert result.messages == [
        "At the score 0.05%, 18 of 4,000 cases were positive, where the scores expect about 2.0 (also at 0.1%)."
    ]


def test_psi_is_taken_by_grade():
    before, now = (np.array([6000, 5000, 4000, 3000, *worst]) for worst in ((1400, 600), (200, 1800)))
    rows, baseline = (by_grade(GRADES[1:], cases, cases * GRADES[1:]) for cases in (now, before))
    assert review(rows, baseline=baseline).overall.drift.psi == pytest.approx(0.06 * np.log(7) + 0.06 * np.log(3))


def test_the_same_ties_at_six_decimals_have_not_shifted(shared):
    files = [shared / "faults" / name for name in ("ties-rounded.csv", "ties-baseline.csv")]
    for now, before in (files, files[::-1]):
        assert review(now, baseline=before).overall.drift.psi == pytest.approx(0, abs=1e-12)


def test_each_model_has_its_own_scale(shared):
    file, score = shared / "faults/three-scales.csv", ["prob", "pct", "points"]
    result = review(file, score=score, scale="pct=percent,points=low", threshold=0.3)
    aucs = [model["auc"]["value"] for model in result.to_dict()["models"]]
    assert aucs == pytest.approx([0.8212997904, 0.8212997904, 0.8212019567], abs=1e-10)
    for options in ({}, {"percent": True}):
        with pytest.raises(ev.InputError, match="scale"):
            review(file, score=score, **options)


def test_outcomes_that_have_not_matured_stay_out_even_where_positive():
    rows = sound(np.random.default_rng(1), 3000)
    matured = rows[rows.day <= "2025-10-02"]
    document = review(rows, date="day", outcome_days=90, as_of="2025-12-31").to_dict()
    assert document["excluded"] == {"not matured": len(rows) - len(matured)}
    assert document["models"][0]["prevalence"]["value"] == pytest.approx(matured.y.mean())


def test_a_setting_says_that_scores_which_stop_at_the_threshold_are_all_there_is():
    rows = sound(np.random.default_rng(1), 5000).query("p >= 0.4")
    assert "one_sided" in kinds(review(rows, threshold=0.4))
    assert review(rows, threshold=0.4, outcomes_known="all").champion.metrics["recall"].value == 1
