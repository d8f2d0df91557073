import json

import pytest
from pypdf import PdfReader

from r_compat import RError, Session

# The table by probability with R's lowest bin, in base R so that no package has to load.
SCRIPT = """
performance.by.probability <- function(scores, truth, resolution = 0.1) {
  data.frame(Positive.Examples = rev(tabulate(cut(scores, seq(0, 1, resolution))[truth == 1], 10)) + %d)
}
"""


@pytest.fixture(scope="module")
def r_home(unavailable):
    try:
        with Session() as session:
            return session.home
    except RError as error:
        unavailable(str(error))


@pytest.fixture
def parity(cli, r_home, tmp_path):
    def run(script, *options, lowest=0.05):
        (tmp_path / "scores.csv").write_text(f"p,y\n0.95,1\n0.55,0\n{lowest},1\n")
        (tmp_path / "old.R").write_text(script)
        columns = ("--score", "p", "--truth", "y")
        return cli("parity", tmp_path / "scores.csv", *columns, "--script", tmp_path / "old.R", *options)

    return run


@pytest.mark.parametrize(
    ("slip", "lowest", "options", "verdict", "code"),
    [
        (0, 0.05, ["--strict"], "IDENTICAL", 0),
        (0, 0, [], "EXPLAINED", 0),
        (0, 0, ["--strict"], "EXPLAINED", 1),
        (1, 0.05, [], "DIFFERENT", 1),
    ],
)
def test_exit_codes(parity, slip, lowest, options, verdict, code):
    found, out, err = parity(SCRIPT % slip, *options, lowest=lowest)
    assert (found, out.split(":")[0], err) == (code, verdict, "")


def test_the_certificate_is_written_in_each_format(parity, tmp_path, caplog):
    parity(SCRIPT % 0, *(f"-o{tmp_path}/parity.{ending}" for ending in ("json", "html", "pdf")), lowest=0)
    found = json.loads((tmp_path / "parity.json").read_text())
    assert (found["verdict"], found["defects"], found["compared"]) == ("explained", ["zero-scores-dropped"], 10)
    (page,) = PdfReader(tmp_path / "parity.pdf").pages
    for text in (page.extract_text(), (tmp_path / "parity.html").read_text()):
        assert found["script"]["sha256"] in text
        assert found["data"][0]["sha256"] in text
    assert not [record for record in caplog.records if record.levelname in ("WARNING", "ERROR")]


@pytest.mark.parametrize(
    ("script", "options", "message"),
    [
        ("quit()", [], "R quit with status 0"),
        ("repeat {}", ["--r-timeout", "0.5"], "did not finish within 0.5 seconds"),
        ("x <- 1", ["--r-home", "/nowhere"], "There is no R in /nowhere"),
    ],
)
def test_a_failure_of_r_is_not_run(parity, tmp_path, script, options, message):
    code, _, err = parity(script, *options, "-o", tmp_path / "parity.json")
    assert code == 3
    assert message in err
    assert json.loads((tmp_path / "parity.json").read_text())["verdict"] == "not run"


def test_the_legacy_table_needs_no_r(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("R_HOME", "/nowhere")
    (tmp_path / "scores.csv").write_text("p,y,w\n0.9,bad,1\n0.1,good,1\n")
    words = ("table", tmp_path / "scores.csv", "--score", "p", "--truth", "y", "--positive", "bad", "--legacy")
    assert "AUC 0\n" in cli(*words)[1]
    assert cli(*words, "--weight", "w")[0] == 2
