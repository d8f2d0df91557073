import hashlib

import numpy as np
import pandas as pd
import pytest

import evreport as ev
from r_compat import REFERENCE

FRAME = pd.DataFrame({"p": [0.95, 0.8, 0.7, 0.4, 0.3, 0], "y": ["bad", "bad", "good", "bad", "good", "good"]})
COLUMNS = {"score": "p", "truth": "y", "positive": "bad"}


@pytest.fixture
def check(check_parity, tmp_path):
    def run(source=FRAME, text=None, **options):
        if text is not None:
            options["script"] = tmp_path / "old.R"
            options["script"].write_text(text)
        return check_parity(source, **({} if source is None else COLUMNS) | options)

    return run


def test_the_reference_is_identical_on_the_battery(check):
    found = check(None).to_dict()
    assert (found["verdict"], list(found["cases"]), found["defects"]) == ("identical", ["identical"], [])
    assert found["script"]["sha256"] == hashlib.sha256(REFERENCE.read_bytes()).hexdigest()
    assert all(part["compared"] for part in found["parts"])
    assert {"R", "ROCR", "caret", "rpy2", "evreport"} <= set(found["versions"])


def test_the_battery_shows_the_defects_of_a_script(check, defective):
    result = check(None, script=defective)
    assert (result.verdict, len(result.defects)) == ("explained", 7)


def test_a_script_with_its_defects_mended_is_identical(check):
    assert check(text=REFERENCE.read_text(), resolution=0.3).verdict == "identical"


def test_r_gets_the_float32_threshold_but_has_only_double_edges(check):
    result = check(FRAME.astype({"p": np.float32}), threshold=0.7)
    assert result.certificate.arguments["threshold"] == float(np.float32(0.7))
    assert result.defects == ["edge-rounding"]
    assert result.certificate.parts["Contingency table"].unlike_default == 0


def test_r_is_asked_which_label_sorts_last(check, defective, r):
    frame = FRAME.replace({"bad": "Yes", "good": "no"})
    collation = r.call("Sys.getlocale", "LC_COLLATE").value
    r.call("Sys.setlocale", "LC_COLLATE", "C")
    try:
        result = check(frame, script=defective, positive="Yes")
    finally:
        r.call("Sys.setlocale", "LC_COLLATE", collation)
    assert "positive-label-ignored" in result.defects
    assert "this R sorts them otherwise" in " ".join(result.certificate.limits)


@pytest.mark.parametrize("kept", ["table.at.threshold", "performance.by.probability"])
def test_a_script_with_one_routine_is_compared_on_that_one(check, defective, kept):
    (lost,) = {"table.at.threshold", "performance.by.probability"} - {kept}
    result = check(text=f"{defective.read_text()}\nrm({lost})")
    compared = {name for name, part in result.certificate.parts.items() if part.compared}
    assert result.verdict == "explained"
    assert ("ROC curve" in compared) is (kept == "table.at.threshold")
    assert ("Table by probability, called directly" in compared) is (kept != "table.at.threshold")
    assert f"{lost}: the script does not define it." in result.certificate.limits
    assert "more could not be compared" in result.certificate.summary


def test_a_routine_that_fails_only_when_called_directly_is_not_compared(check, edited, defective):
    opening = "truth, resolution = 0.1) {"
    result = check(script=edited(defective, opening, f"{opening} stopifnot(is.logical(truth))"))
    assert result.verdict == "explained"
    assert "What R did not yield: Table by probability, called directly." in result.certificate.limits


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x <- 1\ny <- )", "old.R:2:6: unexpected ')'"),
        ("library(absentpackage)", "no package called"),
        ("table.at.threshold <- function(...) { require(absentpackage); its_function() }", "absentpackage"),
        ("x <- 1", "defines neither"),
        ("table.at.threshold <- function(...) print('Labels, please')", "Labels, please"),
        ("performance.by.probability <- function(...) data.frame(other = 1)", "no figure that evreport knows"),
    ],
)
def test_a_script_that_gives_nothing_is_not_run(check, tmp_path, text, message):
    result = check(text=text)
    assert (result.verdict, result.defects) == ("not run", [])
    assert message in " ".join(repr(result).split())
    assert str(tmp_path) not in result.to_html()


def test_a_script_that_refuses_a_single_class_is_not_run(check, defective):
    result = check(FRAME.assign(y="bad"), script=defective)
    assert result.verdict == "not run"
    assert "label values" in result.certificate.r_output


def test_what_r_never_saw_is_stated(check):
    frame = FRAME.assign(w=2.0, q=0.5, amount=10.0, p=[None, 0.8, 0.7, 0.4, 0.3, 0])
    result = check(frame, score=["p", "q"], weight="w", value="tp=amount,fp=-1")
    limits = " ".join(result.certificate.limits)
    assert result.verdict == "identical"
    assert all(words in limits for words in ("1 row left out", "other models ('q')", "weights in 'w'", "differ by row"))


def test_the_page_shows_a_label_as_text(check, edited, defective):
    frame = FRAME.replace("bad", "<b>bad")
    page = check(frame, script=edited(defective, ">= threshold", "< threshold"), positive="<b>bad").to_html()
    assert "predicted &lt;b&gt;bad" in page
    assert "<b>bad" not in page


def test_a_review_has_the_certificate_as_a_section(check, defective):
    review = ev.review(FRAME, script=defective, **COLUMNS)
    assert review.to_dict()["parity"]["defects"] == ["positive-label-ignored", "zero-scores-dropped"]
    assert "leaves out 1 row that scores exactly 0" in review.to_html()


def test_bad_input_is_an_error_and_no_verdict(check, tmp_path):
    with pytest.raises(ev.InputError, match="Cannot read the script"):
        check(script=tmp_path / "absent.R")
    with pytest.raises(ev.InputError, match="threshold is set, but no source"):
        check(None, threshold=0.3)
