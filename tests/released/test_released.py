"""What each release stored still opens. A folder here was written by the release that it is named after."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

import evreport as ev
from evreport.delivery import run_review
from evreport.reviews.stored import read_review
from evreport.settings.report import Limits

APRIL = datetime(2026, 4, 3, tzinfo=UTC)


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).parent / "0.1.0", tmp_path / "0.1.0")


def stored(path):
    return json.loads(path.read_bytes())


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.glob("reviews/2*/*/*")}


def without_new_keys(now, before):
    if isinstance(now, dict):
        return {key: without_new_keys(value, before[key]) for key, value in now.items() if key in before}
    if isinstance(now, list):
        return [without_new_keys(*pair) for pair in zip(now, before, strict=True)]
    return now


def keys_of(document, path=()):
    if isinstance(document, dict):
        return {path} | {key for name, value in document.items() for key in keys_of(value, (*path, name))}
    if isinstance(document, list):
        return {path} | {key for value in document for key in keys_of(value, path)}
    return {path}


def test_the_settings_give_the_figures_that_they_gave(folder):
    before, now = stored(folder / "review.json"), ev.review(folder / "review.toml").to_dict()
    assert {key for key in keys_of(before) - keys_of(now) if key[0] != "parity"} == set()
    assert now["decision"]["policies"]["today"] == pytest.approx(before["decision"]["policies"]["today"])
    for model, earlier in zip(now["models"], before["models"], strict=True):
        for key in ("confusion", "auc", "brier", "expected_value", "maximum_profit", "statistics"):
            assert model[key] == pytest.approx(earlier[key])


@pytest.mark.parametrize("name", ["review.json", "reviews/2026-02/r1/review.json", "reviews/2026-02/r2/review.json"])
def test_the_typed_model_loses_nothing_of_a_review(folder, name):
    before = stored(folder / name)
    read = read_review(before, name).model_dump(mode="json", exclude_unset=True)
    assert without_new_keys(read, before) == before


def test_the_default_limits_are_those_that_it_stored(folder):
    """It did not store which were the user's, so a changed default needs a migration, or it would mail a revision."""
    assert Limits.checked(stored(folder / "review.json")["provenance"]["settings"]["limits"]).changed == {
        "psi_amber": 0.12
    }


def test_amounts_that_change_only_below_the_threshold_make_a_revision(folder):
    rows = pd.read_csv(folder / "scores.csv")
    rows.assign(balance=rows.balance.mask(rows.pd < 0.2, 500)).to_csv(folder / "scores.csv", index=False)
    assert list(run_review(folder / "review.toml", "2026-01", now=APRIL).verdicts) == ["2026-01"]


def test_a_review_serves_as_a_baseline(folder):
    drift = ev.review(folder / "review.toml", baseline=folder / "review.json", since="2026-03-01").to_dict()["drift"]
    assert drift["reference_auc"] == stored(folder / "review.json")["models"][0]["auc"]["value"]


def test_a_certificate_keeps_its_keys_and_counts(folder, unavailable):
    before = stored(folder / "certificate.json")
    now = ev.check_parity(folder / "scores.csv", score="pd", truth="arrears", cost_fn=4).to_dict()
    if now["verdict"] == "not run":
        unavailable(now["summary"])
    assert keys_of(before) <= keys_of(now)
    for key in ("format", "verdict", "compared", "rows", "excluded", "arguments"):
        assert now[key] == before[key]


def test_the_archive_and_the_ledger_open_whole(folder, cli):
    code, out, _ = cli("history", folder / "review.toml")
    assert code == 0
    assert [line.split()[:4] for line in out.splitlines() if line.startswith("2026")] == [
        ["2026-01", "revision", "1", "GREEN"],
        ["2026-02", "revision", "1", "RED"],
        ["2026-02", "revision", "2", "GREEN"],
    ]
    assert (out.count("committee@example.com"), out.count("cro@example.com")) == (3, 1)
    run_review(folder / "review.toml", "2026-02", resend=True, now=APRIL)
    assert len(list(folder.glob("reviews/outbox/*-r2-*.eml"))) == 1


def test_the_archive_carries_on_with_its_trend(folder):
    before = snapshot(folder)
    assert run_review(folder / "review.toml", now=APRIL).verdicts == {"2026-03": "green"}
    march = stored(folder / "reviews/2026-03/r1/review.json")
    assert march["drift"]["against"] == "earlier periods"
    for period, revision in zip(march["periods"], ("2026-01/r1", "2026-02/r2", "2026-03/r1"), strict=True):
        own = stored(folder / "reviews" / revision / "review.json")
        assert (period["rows"], period["models"][0]["auc"]) == (own["rows"], own["models"][0]["auc"])
    assert before.items() <= snapshot(folder).items()
    assert (folder / "reviews/index.html").read_text(encoding="utf-8").count("review.pdf") == 4


@pytest.mark.parametrize("saved_again", [False, True])
def test_an_unchanged_period_sends_nothing(folder, saved_again):
    if saved_again:
        pd.read_csv(folder / "scores.csv")[::-1].to_csv(folder / "scores.csv", sep=";", index=False)
    before = snapshot(folder)
    for period in ("2026-01", "2026-02"):
        assert run_review(folder / "review.toml", period, now=APRIL).verdicts == {}
    assert (snapshot(folder), list(folder.glob("reviews/outbox/*"))) == (before, [])


@pytest.mark.parametrize("column", ["pd", "pd_v2", "balance", "channel", "arrears"])
def test_one_corrected_cell_makes_a_revision(folder, column):
    rows = pd.read_csv(folder / "scores.csv")
    row = rows[:400].query("pd > 0.5 and arrears == 'yes' and channel == 'web'").index[0]
    rows.loc[row, column] = {"pd": 0.45, "pd_v2": 0.01, "balance": 999, "channel": "branch", "arrears": "no"}[column]
    rows.to_csv(folder / "scores.csv", index=False)
    assert list(run_review(folder / "review.toml", "2026-01", now=APRIL).verdicts) == ["2026-01"]
