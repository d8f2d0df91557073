import re

from evreport.cli import doctor
from evreport.render import pdf


def marks(out):
    return {name: mark for mark, name in re.findall(r"^(ok|absent|FAILED) +(\S+)", out, re.MULTILINE)}


def test_each_part_is_reported(cli, monkeypatch, unavailable):
    monkeypatch.setattr(doctor, "R_PACKAGES", ("stats", "absentpackage"))
    code, out, _ = cli("doctor")
    if "stats" not in marks(out):
        unavailable("R or rpy2 is absent")
    assert marks(out) == dict.fromkeys(["Pango", "Fonts", "R", "rpy2", "stats"], "ok") | {"absentpackage": "absent"}
    assert 'install.packages("absentpackage")' in out
    assert code == 0


def test_a_missing_pango_fails_with_its_remedy(cli, monkeypatch):
    monkeypatch.setattr(pdf, "pango_fault", lambda: "Install Pango.")
    code, out, _ = cli("doctor", "--r-home", "/nowhere")
    assert (code, marks(out)["Pango"], marks(out)["R"]) == (1, "FAILED", "absent")
    assert "Install Pango." in out


def test_no_font_fails(cli, monkeypatch, tmp_path):
    (tmp_path / "fonts.conf").write_text("<fontconfig></fontconfig>")
    assert pdf.pango_fault() is None
    monkeypatch.setenv("FONTCONFIG_FILE", str(tmp_path / "fonts.conf"))
    assert marks(cli("doctor", "--r-home", "/nowhere")[1])["Fonts"] == "FAILED"


def test_a_missing_r_fails_where_the_review_needs_it(cli, tmp_path):
    (tmp_path / "scores.csv").write_text("p,y\n0.9,1\n0.1,0\n")
    (tmp_path / "old.R").write_text("")
    file = tmp_path / "review.toml"
    file.write_text('[data]\nsource = "scores.csv"\nscore = "p"\ntruth = "y"\n[parity]\nr_home = "none"\n')
    code, out, _ = cli("doctor", file)
    assert (code, marks(out)["R"]) == (0, "absent")
    file.write_text(file.read_text() + 'script = "old.R"\n')
    code, out, _ = cli("doctor", file)
    assert (code, marks(out)["R"]) == (1, "FAILED")
