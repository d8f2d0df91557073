import json
import os
import subprocess
import sys

import openpyxl
import pytest

COLUMNS = ("--score", "p", "--truth", "y")


@pytest.fixture
def scores(sound, tmp_path):
    sound(2000).to_csv(tmp_path / "scores.csv", index=False)
    return tmp_path / "scores.csv"


def test_a_small_review_in_every_format(cli, tmp_path):
    # Flagging from 0.75 or from 0.25 costs the same 19, and the higher threshold wins.
    cells = {"0.75,Yes": 12, "0.75,No": 7, "0.25,Yes": 3, "0.25,No": 12, "0.125,No": 28}
    (tmp_path / "s.csv").write_text("p,y\n" + "".join(f"{line}\n" * rows for line, rows in cells.items()))
    outputs = [word for ending in ("pdf", "html", "json", "xlsx") for word in ("-o", tmp_path / f"r.{ending}")]
    code, out, _ = cli("report", tmp_path / "s.csv", *COLUMNS, "--cost-fn", 4, *outputs)
    document = json.loads((tmp_path / "r.json").read_text())
    (model,) = document["models"]
    assert (code, document["rows"], document["excluded"], document["verdict"]) == (0, 62, {}, "grey")
    assert model["confusion"] == {"tp": 12, "fp": 7, "fn": 3, "tn": 40}
    assert (model["optimal_threshold"], model["tied_thresholds"]) == (0.75, [0.75, 0.25])
    assert model["expected_value"]["value"] == pytest.approx(-19 / 62)
    assert (tmp_path / "r.pdf").read_bytes().startswith(b"%PDF")
    assert "</html>" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert any(62 in row for sheet in openpyxl.load_workbook(tmp_path / "r.xlsx") for row in sheet.values)
    assert "GREY" in out


def test_table_prints_and_plots(cli, tmp_path):
    (tmp_path / "s.csv").write_text("p,y\n0.9,1\n0.6,0\n,1\n0,1\n")
    code, out, _ = cli("table", tmp_path / "s.csv", *COLUMNS, "--plot", tmp_path / "charts.png")
    assert code == 0
    assert "AUC 0.5\n" in out
    assert "4 read, 3 evaluated, 1 left out. Missing score: 1 (line 4)" in out
    assert (tmp_path / "charts.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["--threshold", "high"], 2, "threshold is 'high'"),
        (["--value", "tp=45,fp=30"], 2, "sign slip"),
        (["--resolution", "0.00001"], 2, "10,000 bins"),
        (["--by", "regoin"], 2, "Did you mean 'region'"),
        (["--treshold", "0.2"], 2, "Did you mean '--threshold'"),
        (["-o", "r.docx"], 2, ".pdf, .html, .json, .xlsx"),
        (["-o", "scores.csv/r.json"], 3, "Cannot write"),
        (["--baseline", "r.json", "-o", "r.json"], 2, "one of the inputs"),
    ],
)
def test_bad_input_gets_one_message(cli, scores, monkeypatch, words, code, message):
    monkeypatch.chdir(scores.parent)
    scores.with_name("r.json").write_text("{}")
    exit_code, out, err = cli("report", scores, *COLUMNS, *words)
    assert (exit_code, out, err.count("\n")) == (code, "", 1)
    assert message in err


@pytest.mark.parametrize(("missing", "level", "code"), [(0, "amber", 0), (200, "amber", 1), (200, "red", 0)])
def test_fail_on_sets_the_exit_code_after_writing(cli, scores, missing, level, code):
    scores.write_text(scores.read_text() + (",1,A,2026-01-01\n" + ",0,A,2026-01-01\n" * 3) * (missing // 4))
    assert cli("report", scores, *COLUMNS, "--fail-on", level, "-o", scores.with_name("r.json"))[0] == code
    assert scores.with_name("r.json").exists()


def test_the_demo_replaces_only_its_own_files(cli, scores):
    before = scores.read_bytes()
    code, _, err = cli("demo", scores.parent)
    assert (code, scores.read_bytes()) == (2, before)
    assert "would be lost" in err


def run(*words, **environment):
    command = [sys.executable, *map(str, words)]
    return subprocess.run(command, capture_output=True, env=os.environ | environment, encoding="latin-1")


def test_without_pango_html_is_written_and_a_pdf_gets_a_one_line_remedy(tmp_path):
    (tmp_path / "weasyprint.py").write_text("print('a banner'); raise OSError('cannot load library')")
    done = run("-m", "evreport", "demo", tmp_path / "demo", PYTHONPATH=str(tmp_path))
    assert (done.returncode, done.stderr.count("\n")) == (3, 1)
    assert all(system in done.stderr for system in ("Linux", "macOS", "Windows"))
    assert "banner" not in done.stdout
    assert (tmp_path / "demo/review.html").exists()


def test_a_terminal_that_lacks_a_character_is_no_failure(scores):
    done = run("-m", "evreport", "report", scores, *COLUMNS, "--title", "東京", PYTHONIOENCODING="ascii")
    assert (done.returncode, done.stderr) == (0, "")


def test_help_and_a_page_import_nothing_that_they_do_not_use(scores):
    def imported(*words):
        return set(run("-X", "importtime", "-m", "evreport", *words).stderr.split())

    assert not {"numpy", "pydantic"} & imported("--help")
    for_a_page = imported("report", scores, *COLUMNS, "-o", scores.with_name("r.html"))
    assert "jinja2" in for_a_page
    assert not {"pandas", "matplotlib", "weasyprint", "scipy.stats"} & for_a_page
