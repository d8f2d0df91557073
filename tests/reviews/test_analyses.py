"""An analysis is one file and one entry in the list, and every output follows."""

import io
import math
from dataclasses import dataclass

import openpyxl
import polars
import pytest

import evreport as ev
from evreport.analyses import ANALYSES
from evreport.analyses.base import Analysis
from evreport.analyses.checks import Cause, Check
from evreport.data.accumulator import Accumulator
from evreport.data.checking import rows as row_checks
from evreport.data.sources import columnar
from evreport.document.blocks import Heading, Table
from evreport.document.chart import Chart, Series, axis
from evreport.reviews.stored import read_review

CERTAINTY = Check(
    "certainty",
    Cause.MODEL,
    topic="certain scores",
    title="certain scores",
    rule="Amber from {amber:.0%} of the rows",
    says="{size:.0%} of the scores are exactly 1",
    remedy="Ask why the model is ever certain.",
    limits=("left_out_amber", "left_out_red"),
)


class Ones(Accumulator):
    rows = 0

    def add(self, rows):
        self.rows += int((rows.scores[0] == 1).sum())


@dataclass(frozen=True)
class Share:
    score: int
    share: float


class Certainty(Analysis):
    name = "certainty"
    checks = (CERTAINTY,)
    accumulators = (Ones,)
    certain: list[Share]

    def __init__(self, review, evidence):
        (self.ones,) = evidence.gathered(Ones)
        self.certain = [] if self.ones.not_run else [Share(1, self.ones.rows / review.overall.rows)]

    def judge(self, review):
        if self.ones.not_run:
            yield CERTAINTY.not_run(self.ones.not_run)
        else:
            yield CERTAINTY.judge(review.overall, self.certain[0].share, review.settings.limits)

    def section(self, review):
        for each in self.certain:
            yield Heading("Certain scores")
            yield Table([{"Score": "Exactly 1", "Share": f"{each.share:.1%}"}])
            yield Chart("Share of ones", "Less is better.", axis("", [0, 1]), axis("", [0, 1]), [Series("", [0], [1])])


@pytest.fixture
def rows(sound):
    ANALYSES.append(Certainty)
    frame = sound(1000)[["p", "y"]]
    frame.loc[:79] = [1.0, 1]
    yield frame
    ANALYSES.remove(Certainty)


def review(rows, **options):
    return ev.review(rows, score="p", truth="y", **options)


def statuses(result):
    return {each["kind"]: (each["status"], each["reason"]) for each in result.to_dict()["checks"]}


def test_it_is_in_the_page_the_text_the_json_and_the_workbook(rows):
    result, finding = review(rows), "8% of the scores are exactly 1."
    for phrase in (
        finding,
        "<h2>Certain scores",
        "<td>8.0%",
        'aria-label="Share of ones.',
        "Amber from 5% of the rows",
    ):
        assert phrase in result.to_html()
    assert finding in str(result)
    assert "Ask why the model is ever certain." in str(result)
    document = result.to_dict()
    assert (document["certain"], statuses(result)["certainty"]) == ([{"score": 1, "share": 0.08}], ("failed", None))
    assert read_review(document, "It").certain == [Share(1, 0.08)]
    book = openpyxl.load_workbook(io.BytesIO(result.to_bytes("xlsx")))
    assert list(book["Certain"].values) == [("score", "share"), (1, 0.08)]


def test_a_template_can_replace_its_section(rows, tmp_path):
    (tmp_path / "own.html").write_text(
        '{% extends "review.html" %}{% block certainty %}Ours{{ super() }}{% endblock %}'
    )
    assert "Ours<section" in review(rows, template=tmp_path / "own.html").to_html()


def test_its_accumulator_adds_across_pieces(rows, tmp_path, monkeypatch):
    rows.to_parquet(tmp_path / "rows.parquet")
    monkeypatch.setattr(columnar, "BATCH_ROWS", 50)
    monkeypatch.setattr(row_checks, "PIECE_ROWS", 100)
    assert review(tmp_path / "rows.parquet").to_dict()["certain"][0]["share"] == 0.08


def test_in_an_engine_it_says_why_it_did_not_run(rows):
    result = review(polars.from_pandas(rows).lazy())
    assert statuses(result)["certainty"] == ("not_run", "it is not computed in an engine")
    assert "certain scores" in " ".join(str(result).split()).partition("Not checked:")[2]


@pytest.mark.parametrize(
    "gives", [lambda review: [], lambda r: [CERTAINTY.judge(r.overall, math.nan, r.settings.limits)]]
)
def test_a_check_without_a_figure_never_passes(rows, monkeypatch, gives):
    monkeypatch.setattr(Certainty, "judge", lambda self, review: gives(review))
    result = review(rows)
    assert statuses(result)["certainty"][0] == "not_run"
    assert "certain scores" in " ".join(str(result).split()).partition("Not checked:")[2]


def test_every_kind_is_declared_once_and_has_one_entry(sound):
    kinds = [check.kind for analysis in ANALYSES for check in analysis.checks]
    assert [each["kind"] for each in review(sound(500), by="region").to_dict()["checks"]] == kinds
    assert len(set(kinds)) == len(kinds)
    assert statuses(review(sound(500)))["shift"] == ("not_run", "there is no baseline or earlier period")


def test_a_findings_part_has_the_verdict_that_it_was_given(sound):
    rows = sound(10_000)
    finding = review(rows.assign(p=rows.p.mask(rows.region == "C", rows.p / 3)), by="region").findings[0]
    assert (finding.parts[0].value, finding.parts[0].verdict) == ("C", "red")


def test_a_sheet_says_which_way_a_difference_runs(sound):
    rows = sound(2000).eval("worse = p * (index % 7 + 1) / 7")
    result = ev.review(rows, score=["worse", "p"], truth="y", cost_fn=3)
    (row,), (stored,) = result.tables()["comparisons"].to_dict("records"), result.to_dict()["comparisons"]
    gain = ev.roc_auc(rows.p, rows.y) - ev.roc_auc(rows.worse, rows.y)
    assert row["auc_challenger_less_champion"] == pytest.approx(gain) == -stored["auc_difference"]["value"]
    for key in ("auc_challenger_less_champion", "value_challenger_less_champion"):
        assert 0 < row[f"{key}.low"] < row[key] < row[f"{key}.high"]
    assert f"<td>+{gain:.3f}" in result.to_html()


@pytest.mark.parametrize(("name", "encoding"), [("Tromsø", "cp1252"), ("Москва", "cp1251"), ("Łódź", "cp1250")])
def test_page_one_says_which_encoding_was_assumed(tmp_path, cli, name, encoding):
    (tmp_path / "s.csv").write_bytes(f"p,y,city\n0.9,1,{name}\n0.1,0,Oslo\n".encode(encoding))
    as_read = name.encode(encoding).decode("cp1252")
    printed = " ".join(cli("report", tmp_path / "s.csv", "--score=p", "--truth=y", "--by=city")[1].split())
    assert f"read as Windows-1252, in which one name is {as_read!r}" in printed
    assert "--encoding" in printed
    assert "Windows-1252" in review(tmp_path / "s.csv").to_html().partition("<h2>Decision")[0]
    assert "Windows-1252" not in review(tmp_path / "s.csv", encoding=encoding).to_html()
