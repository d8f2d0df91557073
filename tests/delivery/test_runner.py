import errno
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from evreport import InputError, OutsideError

ANN, OWNER = "ann@example.com", "owner@example.com"


def test_twelve_months_give_twelve_messages_and_again_none(project, server):
    project.set(email={"cc": "bob@example.com"})
    for month in range(1, 13):
        project.write_rows([month])
        project.run(month)
    labels = [f"2025-{month:02}" for month in range(1, 13)]
    assert project.revisions() == [f"{label}/r1" for label in labels]
    for recipient in (ANN, "bob@example.com"):
        assert [message["Subject"][-7:] for message in server.to(recipient)] == labels
    # The old rows are gone, so the trend can only have come from the archive.
    december = project.document("2025-12/r1")
    assert [(each["period"], each["rows"]) for each in december["periods"]] == [(label, 200) for label in labels]
    assert december["drift"]["against"] == "earlier periods"
    index = (project.archive / "index.html").read_text(encoding="utf-8")
    assert all(f'href="{label}/r1/review.pdf"' in index for label in labels)

    before = project.snapshot()
    project.write_rows(range(1, 13))
    for month, label in enumerate(labels, start=1):
        assert project.run(month).verdicts == project.run(12, period=label).verdicts == {}
    assert (len(server.received), project.snapshot()) == (12, before)


def test_missed_periods_are_caught_up_in_order(project):
    assert list(project.run(3).verdicts) == ["2025-03"]
    assert list(project.run(6).verdicts) == ["2025-04", "2025-05", "2025-06"]
    project.run(6, period="2025-01")
    assert project.run(6).verdicts == {}


def test_catching_up_starts_from_a_first_review_that_was_named(project):
    with pytest.raises(InputError, match="No review of 2015-04"):
        project.run(6, period="2015-04")
    project.run(6, period="2025-04")
    assert list(project.run(6).verdicts) == ["2025-05", "2025-06"]


def test_an_unfinished_period_is_refused(project):
    with pytest.raises(InputError, match="2025-07 is not due yet"):
        project.run(6, period="2025-07")


def test_corrected_data_makes_a_revision_and_later_reviews_use_it(project, server):
    project.run(1)
    first = {path: content for path, content in project.snapshot().items() if path.parent.name == "r1"}
    project.write_rows([1, 2], reverse=True)
    project.run(1, period="2025-01")
    project.run(2)
    assert project.revisions() == ["2025-01/r1", "2025-01/r2", "2025-02/r1"]
    assert first.items() <= project.snapshot().items()
    assert server.to(ANN)[1]["Subject"] == "RED: Churn, 2025-01 (revision 2)"
    assert project.document("2025-02/r1")["periods"][0]["verdict"] == "red"


def test_a_replaced_revision_that_never_left_is_not_sent(project, server):
    server.replies[ANN] = ["451 Later"] * 3
    with pytest.raises(OutsideError):
        project.run(1)
    project.write_rows([1], seed=1)
    project.run(1, period="2025-01")
    assert [message["Subject"][-12:] for message in server.to(ANN)] == ["(revision 2)"]


def test_periods_cleared_from_the_archive_are_not_sent_again(project, server):
    project.run(1)
    project.run(2)
    shutil.rmtree(project.archive / "2025-01")
    assert (project.run(2).verdicts, len(server.received)) == ({}, 2)


def test_resend_needs_no_rows_and_has_a_new_id(project, server):
    project.set(email={"cc": "bob@example.com"})
    project.run(1)
    (project.folder / "scores.csv").unlink()
    project.run(1, resend=True, only="bob@example.com")
    first, second = server.to("bob@example.com")
    assert (len(server.to(ANN)), first["Subject"]) == (1, second["Subject"])
    assert first["Message-ID"] != second["Message-ID"]
    with pytest.raises(InputError, match=r"Did you mean 'bob@example\.com'"):
        project.run(1, resend=True, only="bobb@example.com")


def test_a_dry_run_records_nothing(project, server):
    project.run(1, dry_run=True)
    written = {path.name for path in (project.folder / "review-dry-run/2025-01").iterdir()}
    assert written == {"review.pdf", "review.html", "review.json", "message.eml"}
    assert (project.archive.exists(), server.logins) == (False, [])


def test_a_missing_source_gets_one_notice_and_is_caught_up(project, server):
    project.run(1)
    (project.folder / "scores.csv").unlink()
    for _ in range(2):
        with pytest.raises(InputError, match=r"No review of 2025-02, 2025-03\. .*scores\.csv does not exist"):
            project.run(3)
    (notice,) = server.to(OWNER)
    assert notice["Subject"] == "NO REVIEW: Churn, 2025-02"
    assert "scores.csv does not exist" in notice.get_content()
    assert len(server.to(ANN)) == 1
    project.write_rows([2, 3])
    assert list(project.run(3).verdicts) == ["2025-02", "2025-03"]


def test_a_period_without_rows_does_not_hold_up_the_next(project, server, cli):
    project.write_rows([1, 3])
    project.run(1)
    with pytest.raises(InputError, match="No review of 2025-02"):
        project.run(3)
    assert (project.revisions(), len(server.to(OWNER))) == (["2025-01/r1", "2025-03/r1"], 1)
    assert "2025-02  NO REVIEW" in cli("history", project.file)[1]
    project.set(schedule={"skip": "2025-02"})
    assert project.run(3).verdicts == {}


@pytest.mark.parametrize("saved_again", [False, True])
def test_an_unchanged_undated_source_is_not_reviewed_again(project, server, saved_again):
    project.set(data={"date": None})
    project.run(1)
    if saved_again:
        header, *rows = (project.folder / "scores.csv").read_text().splitlines()
        (project.folder / "scores.csv").write_text("\r\n".join([header, *reversed(rows), ""]))
    with pytest.raises(InputError, match="unchanged: it holds the rows that were reviewed for 2025-01"):
        project.run(2)
    assert (len(server.to(ANN)), len(server.to(OWNER))) == (1, 1)
    project.write_rows([2])
    assert list(project.run(2).verdicts) == ["2025-02"]


def test_an_unchanged_table_in_a_database_is_found_out(project):
    with closing(sqlite3.connect(project.folder / "scores.db")) as database, database:
        database.execute("CREATE TABLE scores (p REAL, y INTEGER)")
        database.executemany("INSERT INTO scores VALUES (?, ?)", [(n / 100, int(n % 3 == 0)) for n in range(100)])
    project.set(data={"source": "scores.db", "table": "scores", "date": None})
    project.run(1)
    with pytest.raises(InputError, match="unchanged"):
        project.run(2)


def test_todays_undated_rows_never_stand_for_a_missed_period(project):
    project.set(data={"date": None})
    project.run(1)
    project.write_rows([3])
    with pytest.raises(InputError, match="No review of 2025-02"):
        project.run(3)
    assert project.revisions() == ["2025-01/r1", "2025-03/r1"]


def test_a_file_for_each_period(project):
    project.set(data={"source": "scores-{period}.csv", "date": None}, schedule={"start": "2025-01"})
    for month in (1, 2):
        project.write_rows([month], f"scores-2025-{month:02}.csv")
    project.run(2)
    assert project.document("2025-01/r1")["provenance"]["sources"][0]["name"] == "scores-2025-01.csv"
    assert project.document("2025-02/r1")["rows_read"] == 200


def test_rows_that_stop_early_reach_the_mail(project, server):
    project.write_rows([1], days=10)
    assert project.run(1).verdicts == {"2025-01": "amber"}
    assert "rows stop on 10 January 2025" in server.to(ANN)[0].get_body(["plain"]).get_content()


def test_parity_that_did_not_run_is_not_green(project, server):
    (project.folder / "legacy.R").write_text("quit()\n")
    project.set(parity={"script": "legacy.R"})
    assert project.run(1).verdicts == {"2025-01": "amber"}
    text = server.to(ANN)[0].get_body(["plain"]).get_content()
    assert "not run" in text
    assert "parity" not in text.partition("Checked:")[2].partition(".")[0]


def test_one_failing_file_does_not_stop_the_next(project, cli):
    project.write_rows([1], reverse=True)
    code, out, err = cli("run", project.folder / "absent.toml", project.file, "--period", "2025-01")
    assert (code, project.revisions(), err.count("\n")) == (2, ["2025-01/r1"], 1)
    assert "outbox" in out
    assert len(list(project.archive.glob("outbox/*.eml"))) == 1


def test_fail_on_sets_the_exit_code_after_delivery(project, server, cli):
    project.write_rows([1], reverse=True)
    project.set(report={"fail_on": "red"})
    assert (cli("run", project.file, "--period", "2025-01")[0], len(server.received)) == (1, 1)


def test_two_reviews_cannot_share_an_archive_but_one_can_be_renamed(project, cli):
    project.run(1)
    other = shutil.copy(project.file, project.folder / "other.toml")
    code, _, err = cli("run", other)
    assert code == 2
    assert "is the archive of" in err
    project.file.unlink()
    assert cli("run", other, "--period", "2025-02")[0] == 0


@pytest.mark.parametrize("newer", ["archive.json", "ledger.sqlite"])
def test_a_newer_format_is_refused_untouched(project, newer):
    project.run(1)
    if newer == "archive.json":
        (project.archive / newer).write_text(json.dumps({"format": 2}))
    else:
        with closing(sqlite3.connect(project.archive / newer)) as database:
            database.execute("PRAGMA user_version = 2")
    before = project.snapshot()
    with pytest.raises(InputError, match="format 2, from a newer evreport"):
        project.run(2)
    assert project.snapshot() == before


@pytest.mark.parametrize("damage", [lambda _: b"not a database" * 99, lambda old: old[:5000], lambda _: b"", None])
def test_a_damaged_ledger_stops_the_run_until_rebuilt(project, server, cli, damage):
    project.run(1)
    assert cli("history", project.file, "--rebuild-ledger")[0] == 2
    ledger = project.archive / "ledger.sqlite"
    ledger.write_bytes(damage(ledger.read_bytes())) if damage else ledger.unlink()
    with pytest.raises(OutsideError, match="--rebuild-ledger"):
        project.run(2)
    assert cli("history", project.file, "--rebuild-ledger")[0] == 0
    project.run(2)
    assert [message["Subject"][-7:] for message in server.to(ANN)] == ["2025-01", "2025-02"]


def test_an_altered_pdf_is_not_sent(project, server):
    project.run(1)
    (project.archive / "2025-01/r1/review.pdf").write_bytes(b"%PDF-other")
    with pytest.raises(OutsideError, match="has changed since it was archived"):
        project.run(1, resend=True)
    assert len(server.received) == 1


def test_a_full_disk_leaves_nothing_half_written(project, server, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    project.run(1)
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full)
        with pytest.raises(OutsideError, match="No space left on device"):
            project.run(2)
    assert (project.revisions(), list(project.archive.rglob("*.part"))) == (["2025-01/r1"], [])
    assert list(project.run(2).verdicts) == ["2025-02"]


def test_a_run_with_nothing_to_do_imports_nothing_heavy(project):
    project.set(schedule={"start": "2999-01"})
    program = "import sys; from evreport.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    out = subprocess.run([sys.executable, "-c", program, "run", project.file], capture_output=True, text=True).stdout
    assert "Nothing to do. 2999-01 is due on 2999-02-01" in out
    assert not {"numpy", "jinja2", "smtplib"} & set(out.split())
