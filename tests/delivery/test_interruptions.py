import signal
import subprocess
import sys

import pytest

# A run that kills itself as the nth call of a function returns.
DOOMED = """
import os, pkgutil, signal, sys
from datetime import UTC, datetime
import evreport.api.reports, evreport.delivery.review_mail

evreport.api.reports.render_pdf = evreport.delivery.review_mail.chart_png = lambda *_: b"stand-in"
file, home, name, left = *sys.argv[1:4], int(sys.argv[4])
home = pkgutil.resolve_name(home)
step = getattr(home, name)

def fatal(*arguments, **options):
    global left
    result, left = step(*arguments, **options), left - 1
    if left == 0:
        os.kill(os.getpid(), signal.SIGKILL)
    return result

setattr(home, name, fatal)
evreport.delivery.run_review(file, now=datetime(2025, 2, 2, tzinfo=UTC))
"""
LEDGER, SERVER = "evreport.delivery.ledger:Ledger", "evreport.delivery.smtp:Server"


def start(project, home, name, nth):
    return subprocess.Popen([sys.executable, "-c", DOOMED, project.file, home, name, str(nth)])


@pytest.mark.parametrize(
    ("home", "name", "nth", "copies"),
    [
        pytest.param("os", "fsync", 1, 1, id="marker drafted"),
        pytest.param("os", "fsync", 3, 1, id="revision half drafted"),
        pytest.param("pathlib:Path", "rename", 1, 1, id="revision published"),
        pytest.param("evreport.delivery.index", "write_index", 1, 1, id="index written"),
        pytest.param(LEDGER, "_address", 1, 1, id="within a transaction"),
        pytest.param(LEDGER, "add", 1, 1, id="message entered"),
        pytest.param(SERVER, "add_recipient", 1, 1, id="recipient accepted"),
        pytest.param(SERVER, "hand_over", 1, 2, id="message accepted but not recorded"),
        pytest.param("smtplib:SMTP", "quit", 1, 1, id="delivery recorded"),
    ],
)
def test_the_next_run_finishes_what_a_killed_one_began(project, server, cli, home, name, nth, copies):
    assert start(project, home, name, nth).wait() == -signal.SIGKILL
    project.run(1)
    assert project.revisions() == ["2025-01/r1"]
    assert project.document("2025-01/r1")["rows"] == 200
    assert "2025-01/r1/review.pdf" in (project.archive / "index.html").read_text(encoding="utf-8")
    assert not list(project.archive.rglob("*.part"))
    ids = [message["Message-ID"] for message in server.to("ann@example.com")]
    assert (len(ids), len(set(ids))) == (copies, 1)
    assert ("may have arrived twice" in cli("history", project.file)[1]) == (copies == 2)


def test_runs_started_at_once_make_one_review(project, server):
    runs = [start(project, "os", "fsync", 0) for _ in range(3)]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert (project.revisions(), len(server.received)) == (["2025-01/r1"], 1)
