import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from r_compat import RError, Session, session


def test_output_warnings_and_value_are_kept_apart(r, script):
    r.source(script('f <- function(x, by.what) { cat("out\\n"); message("note"); warning("careful"); x * by.what }'))
    reply = r.call("f", 2.0, **{"by.what": 4.0})
    assert (reply.value, reply.output, reply.warnings) == (8, "out\nnote\n", ("careful",))
    assert r.call("stats::median", [1, 2, 9]).output == ""


def test_an_error_has_r_s_message_and_leaves_r_usable(r, script):
    with pytest.raises(RError, match="no good") as raised:
        r.source(script('print("so far"); stop("no good")'))
    assert "so far" in raised.value.output
    assert r.call("sum", [1, 2]).value == 3


def test_a_function_s_name_is_never_parsed(r):
    with pytest.raises(RError, match="could not find function"):
        r.call("sum(1); sum")


def test_a_script_finds_its_neighbours_and_leaves_no_charts(r, script, tmp_path):
    (tmp_path / "helper.R").write_text("answer <- 42")
    r.source(script('rm(list = ls()); source("helper.R"); plot(1:3)'))
    assert r.call("get", "answer").value == 42
    assert {path.name for path in tmp_path.iterdir()} == {"helper.R", "a script.R"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_a_script_saved_on_windows_runs(r, tmp_path, encoding):
    (tmp_path / "s.R").write_bytes("f <- function() 7\r\n# Prüfung\r\ng <- function() f()\r\n".encode(encoding))
    r.source(tmp_path / "s.R")
    assert r.call("g").value == 7


@pytest.mark.usefixtures("r")
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("quit()", "quit with status 0"),
        ("tools::pskill(Sys.getpid(), 11)", "crashed"),
        ("repeat {}", "did not finish within 0.5 seconds"),
    ],
)
def test_a_script_that_ends_r_is_an_error(script, text, message):
    with Session(timeout=0.5) as doomed:
        with pytest.raises(RError, match=message) as raised:
            doomed.source(script(f'cat("last words"); {text}'))
        assert "last words" in raised.value.output
        with pytest.raises(RError, match="has ended"):
            doomed.call("sum", 1)


def test_threads_get_their_own_answers(r):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: r.call("sum", n, 1).value, range(40))) == list(range(1, 41))


def test_the_named_r_starts_from_a_thread_with_an_empty_path(r, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("R_HOME", "/nowhere")
    with ThreadPoolExecutor(1) as pool, pool.submit(Session, r.home).result() as started:
        assert started.call("R.home").value == str(r.home)
    assert not [name for name in sys.modules if name.startswith("rpy2")]


def test_a_missing_r_or_rpy2_says_what_to_do(r, tmp_path, monkeypatch):
    with pytest.raises(RError, match=r"There is no R in .*R RHOME"):
        Session(tmp_path)
    monkeypatch.setattr(session, "has_rpy2", lambda: False)
    with pytest.raises(RError, match=r"pip install .*\[r\]"):
        Session(r.home)
