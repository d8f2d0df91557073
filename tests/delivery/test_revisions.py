"""A revision follows from the rows and the user's settings, never from what evreport prints."""

from dataclasses import replace

import pandas as pd
import pytest

from evreport.metrics import catalog
from evreport.metrics.estimate import Estimate


def saved_again(project, change=lambda rows: rows):
    path = project.folder / "scores.csv"
    change(pd.read_csv(path))[::-1].to_csv(path, index=False)


def test_new_or_changed_metrics_make_no_revision(project, monkeypatch):
    project.run(1)
    mended = [
        replace(each, compute=lambda _: Estimate(0.25)) if each.key == "brier" else each for each in catalog.METRICS
    ]
    added = catalog.Metric("extra", "Extra", lambda _: Estimate(1.0), "ranking", "One more")
    monkeypatch.setattr(catalog, "METRICS", (*mended, added))
    saved_again(project)
    assert project.run(1, period="2025-01").verdicts == {}
    project.run(2)
    assert project.document("2025-02/r1")["periods"][0]["models"][0]["extra"]["value"] is None


def test_other_periods_and_unused_columns_make_none(project):
    project.run(1)
    saved_again(project, lambda rows: rows.assign(note="x", y=rows.y.mask(rows.day > "2025-02", 0)))
    assert project.run(1, period="2025-01").verdicts == {}


@pytest.mark.parametrize("table", [{"limits": {"psi_red": 0.3}}, {"decision": {"cost_fn": 2}}, {"title": "Other"}])
def test_a_changed_setting_makes_one(project, table):
    project.run(1)
    project.set(**table)
    assert list(project.run(1, period="2025-01").verdicts) == ["2025-01"]


def test_the_fourth_digit_of_one_score_makes_one(project):
    project.run(1)
    saved_again(project, lambda rows: rows.assign(p=rows.p.mask(rows.index == 3, rows.p + 0.0001)))
    assert list(project.run(1, period="2025-01").verdicts) == ["2025-01"]


def test_a_challenger_joined_to_other_rows_makes_one(project):
    project.set(data={"score": ["p", "q"]})
    saved_again(project, lambda rows: rows.assign(q=rows.p**2))
    project.run(1)
    saved_again(
        project, lambda rows: rows.assign(q=rows.groupby(["day", "y"]).q.transform(lambda q: q.to_numpy()[::-1]))
    )
    assert list(project.run(1, period="2025-01").verdicts) == ["2025-01"]
