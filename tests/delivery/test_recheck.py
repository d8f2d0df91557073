"""A period that is looked at again, and what its revision says."""

from datetime import UTC, datetime

import pytest

from evreport.delivery import run_review


def run_on(project, day, **options):
    return run_review(project.file, now=datetime(2025, 2, day, tzinfo=UTC), **options).verdicts


def text_of(message):
    return " ".join(message.get_body(("plain",)).get_content().split())


def test_a_source_that_changes_the_verdict_is_mailed_as_a_revision(project, server):
    assert run_on(project, 2) == {"2025-01": "green"}
    project.write_rows([1], reverse=True)
    assert run_on(project, 3) == {"2025-01": "red"}
    assert run_on(project, 4) == {}
    _, revision = server.to("ann@example.com")
    assert "RED" in revision["Subject"]
    assert "whose verdict was green" in text_of(revision)


@pytest.mark.parametrize(
    ("rows", "day"),
    [({"months": [1], "seed": 1}, 3), ({"months": [2]}, 3), ({"months": [1], "reverse": True}, 6)],
    ids=["the findings are the same", "the period's rows are gone", "it is too late"],
)
def test_no_revision_is_made_where(project, rows, day):
    project.set(email=None, schedule={"recheck_days": 3})
    run_on(project, 2)
    project.write_rows(**rows)
    assert (run_on(project, day), project.revisions()) == ({}, ["2025-01/r1"])


def test_rows_that_age_out_of_a_rolling_extract_make_no_revision(project):
    project.set(email=None)
    run_on(project, 2)
    lines = (project.folder / "scores.csv").read_text().splitlines()
    (project.folder / "scores.csv").write_text("\n".join(line for line in lines if line >= "2025-01-27"))
    assert (run_on(project, 3), project.revisions()) == ({}, ["2025-01/r1"])


def test_a_revision_goes_to_all_who_got_the_first(project, server):
    project.set(email={"alert": ["risk@example.com"]})
    project.write_rows([1], reverse=True)
    run_on(project, 2)
    project.write_rows([1])
    assert run_on(project, 3) == {"2025-01": "green"}
    assert len(server.to("risk@example.com")) == 2


def test_a_red_finding_on_too_few_cases_alerts(project, server):
    project.set(email={"alert": ["risk@example.com"]}, report={"fail_on": "red"})
    project.write_rows([1])
    with (project.folder / "scores.csv").open("r+") as file:
        lines = file.readlines()[:11]
        file.seek(0)
        file.writelines([*lines, *(f"2025-01-{row % 28 + 1:02},{row / 1000},\n" for row in range(990))])
    result = project.run(1)
    assert (result.verdicts, result.reached_fail_on) == ({"2025-01": "red"}, True)
    assert "RED" in server.to("risk@example.com")[0]["Subject"]


def test_a_period_waits_for_its_outcomes(project):
    project.set(email=None, data={"outcome_days": 90})
    assert list(project.run(6).verdicts) == ["2025-03"]
    assert project.document("2025-03/r1")["rows"] == 200
