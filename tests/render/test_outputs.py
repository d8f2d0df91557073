import io
import json
import logging
import re
from html.parser import HTMLParser

import numpy as np
import openpyxl
import polars
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pypdf import PdfReader
from weasyprint import HTML

import evreport as ev
from benchmarks.populations import panel, weakened
from evreport.demo import write_demo
from evreport.reviews.stored import read_review

NAMES = ["<script>alert(1)</script>", "=1+1", "$5 to $10", "_other", "W" * 300, "{{ 7*7 }}"]


@pytest.fixture(autouse=True)
def no_weasyprint_warnings(caplog):
    yield
    assert [each.getMessage() for each in caplog.get_records("call") if each.levelno >= logging.WARNING] == []


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return ev.review(write_demo(tmp_path_factory.mktemp("demo")))


@pytest.fixture(scope="module")
def awkward(sound):
    """Long and hostile names, huge counts and amounts, and many of everything."""
    rows = sound(6000)
    rows["kind"] = np.resize([*NAMES, *map(str, range(30))], 6000)
    rows["weight"] = 1e6
    rows[NAMES[2]], rows[NAMES[3]], rows[NAMES[4]] = rows.p**2, rows.p**0.5, rows.p
    options = {"by": "kind", "date": "day", "every": "week", "weight": "weight", "resolution": 0.001, "currency": "CHF"}
    title = NAMES[0] + NAMES[4]
    return ev.review(rows, score=NAMES[2:5], truth="y", value="tp=45000,fp=-30000", title=title, **options)


def page_text(html):
    pieces = []
    parser = HTMLParser()
    parser.handle_data = pieces.append
    parser.feed(html.split("</style>")[1])
    return " ".join(pieces)


def test_page_one_of_the_demo_answers_the_four_questions(demo):
    pdf = demo.to_bytes("pdf")
    reader = PdfReader(io.BytesIO(pdf))
    first = " ".join(reader.pages[0].extract_text().split())
    for phrase in ("all right?", "worth?", "should change?", "examined?", "Positives", f"1 of {len(reader.pages)}"):
        assert phrase in first
    assert re.search(r"In region South, .*? about \$[\d,]+ at stake", first)
    assert "Lowering the threshold from 0.50" in first
    assert {"Decision", "Ranking", "Calibration", "Models compared"} <= {each.title for each in reader.outline[1]}
    assert not any(page.images for page in reader.pages)
    assert len(reader.pages) <= 12
    assert max(len(pdf), len(demo.to_bytes("html"))) < 500_000


@pytest.mark.parametrize("font", ["", "DejaVu Sans"])
@pytest.mark.parametrize("which", ["demo", "awkward"])
def test_nothing_runs_off_a_page_and_no_heading_is_stranded(request, which, font):
    html = request.getfixturevalue(which).to_html().replace("Inter,", f"{font or 'Inter'},")
    pages = HTML(string=html).render().pages
    for page in pages:
        body = page._page_box.children[0]
        texts = [box for box in body.descendants() if getattr(box, "text", "").strip()]
        edge = page._page_box.content_box_x() + page._page_box.width
        assert [box.text for box in texts if box.position_x + box.width > edge + 1] == []
        lowest = max(texts, key=lambda box: box.position_y)
        assert lowest.element_tag not in ("h2", "h3")
        assert page is pages[-1] or which == "awkward" or lowest.position_y > 0.6 * page.height


@pytest.mark.parametrize("paper", ["A4", "letter"])
@pytest.mark.parametrize("broken", ["data", "model"])
def test_page_one_is_one_page_when_everything_is_wrong(paper, broken):
    random = np.random.default_rng(0)
    rows, baseline = panel(random, 3000), panel(random, 3000)
    rows = weakened(random, rows, rows.region == "North", 0.8).assign(better=rows.p)
    rows["p"] = rows.p ** rows.region.map({"South": 2.2, "East": 0.6}).fillna(1.2)
    if broken == "data":
        rows = rows[rows.region != "West"].replace("Central", "Overseas territories and dependencies")
        rows["p"] = rows.p.mask((rows.y == 1) & (random.random(len(rows)) < 0.3))
    result = ev.review(
        rows.assign(y=rows.y.mask(rows.index % 40 == 0), exposure=rows.customer_id % 3 + 1),
        **{"score": ["p", "better"], "truth": "y", "by": "region", "date": "day", "weight": "exposure"},
        **{"threshold": 0.2, "value": "tp=45,fp=-30", "capacity": 0.1, "baseline": baseline.assign(exposure=1)},
        limits={"odds_amber": 1.15, "psi_amber": 0.05, "gini_amber": 0.97},
        title="Probability of default for unsecured retail loans, yearly validation",
        paper=paper,
    )
    first = " ".join(PdfReader(io.BytesIO(result.to_bytes("pdf"))).pages[0].extract_text().split())
    assert len(result.findings) > 4
    assert "not the defaults" in first


def test_users_text_stays_text(awkward):
    html = awkward.to_html()
    assert "<script" not in html
    assert NAMES[0] in page_text(html)
    assert len(html.encode()) < 500_000
    assert "One in 10 of the 1,000 bins" in html
    legends = [text for axes in awkward.plot().axes if axes.get_legend() for text in axes.get_legend().get_texts()]
    assert {"$5 to $10", "_other"} <= {text.get_text() for text in legends if not text.get_parse_math()}


def test_the_workbook_holds_text_as_text_and_doubles_in_full(awkward):
    book, document = openpyxl.load_workbook(io.BytesIO(awkward.to_bytes("xlsx"))), awkward.to_dict()
    assert not any(cell.data_type == "f" for sheet in book for row in sheet.iter_rows() for cell in row)
    headings, *rows = book["Segments"].values
    columns = dict(zip(headings, zip(*rows, strict=True), strict=True))
    assert set(NAMES) <= set(columns["value"])
    assert list(columns["auc"]) == [model["auc"]["value"] for each in document["segments"] for model in each["models"]]
    assert book["Table"].max_row == 1001


def test_the_page_stands_alone(demo):
    html = demo.to_html()
    assert not re.search(r"<script|<link|src=|href=|url\(|\bid=", html)
    assert html.count('class="plot"') == html.count('role="img" aria-label="') > 10


def test_json_is_strict_and_has_the_documented_keys(demo):
    document = json.loads(demo.to_bytes("json"), parse_constant=pytest.fail)
    assert document["rows"] + sum(document["excluded"].values()) == document["rows_read"] == 48_000
    keys = {
        "name",
        "threshold",
        "optimal_threshold",
        "confusion",
        "auc",
        "average_precision",
        "brier",
        "expected_value",
    }
    for part in (document, document["segments"][0], document["periods"][0]):
        assert keys <= set(part["models"][1])
    assert sum(each["rows"] for each in document["periods"]) == document["rows"]


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.sampled_from([0, 1e-300, 0.2, 0.5, 1]), st.booleans(), st.booleans()), min_size=1, max_size=6
    ),
    st.sampled_from([1, 30]),
    st.sampled_from([{}, {"cost_fn": 3, "emp": "credit"}, {"value": "tp=1", "min_precision": 1, "emp": "churn"}]),
    st.sampled_from(
        [{}, {"lower_is_positive": True}, {"threshold": 0}, {"baseline": {"p": [0.5] * 60, "y": [0, 1] * 30}}]
    ),
)
def test_degenerate_data_gives_a_whole_report_with_no_nan(drawn, repeats, values, options):
    p, y, group = (list(column) * repeats for column in zip(*drawn, strict=True))
    rows = {"p": p, "q": p[::-1], "y": y, "g": group, "day": [f"2026-0{1 + each}-15" for each in group]}
    result = ev.review(rows, score=["p", "q"], truth="y", by="g", date="day", **values, **options)
    html = result.to_html()
    assert not re.search(r"\b(nan|inf|None)\b", page_text(html) + str(result))
    assert not re.search(r'"[^"]*\d(nan|inf)|[ML ]nan', html)
    document = json.loads(result.to_bytes("json"), parse_constant=pytest.fail)
    assert document["rows"] == len(p)
    assert read_review(document, "It").model_dump(mode="json", exclude_unset=True) == document


def styled(sound, **look):
    return ev.review(sound(100), score="p", truth="y", **look)


def test_logo_colour_paper_and_template(sound, tmp_path):
    Image.new("RGB", (60, 20), "purple").save(tmp_path / "logo.png")
    (tmp_path / "review.html").write_text('{% extends "review.html" %}{% block method %}Signed: ____{% endblock %}')
    result = styled(sound, logo=tmp_path / "logo.png", colour="#703", paper="letter", template=tmp_path / "review.html")
    pages = PdfReader(io.BytesIO(result.to_bytes("pdf"))).pages
    assert (pages[0].mediabox.width, pages[0].mediabox.height, len(pages[0].images)) == (612, 792, 1)
    assert "Signed" in pages[-1].extract_text()
    assert "provenance" not in result.to_html()
    assert 'stroke="#703"' in result.to_html()


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ("{{ nowhere }}", "'nowhere' is undefined"),
        ("{% if %}", "line 1"),
        ('{% include "../pyproject.toml" %}', "TemplateNotFound"),
        ('<img src="file://FOLDER/logo.png">', "outside the page"),
        ('<img src="logo.png">', "outside the page"),
        ('<link rel="attachment" href="file://FOLDER/logo.png">', "outside the page"),
    ],
)
def test_a_template_reaches_nothing_that_it_was_not_given(sound, tmp_path, block, message):
    Image.new("RGB", (6, 2)).save(tmp_path / "logo.png")
    text = '{% extends "review.html" %}{% block content %}' + block.replace("FOLDER", str(tmp_path)) + "{% endblock %}"
    (tmp_path / "own.html").write_text(text)
    with pytest.raises(ev.InputError, match=message):
        styled(sound, template=tmp_path / "own.html").save(tmp_path / "out.json", tmp_path / "out.pdf")
    assert not list(tmp_path.glob("out.*"))


@pytest.mark.parametrize("name", ["logo.png", "logo.svg", "logo.txt"])
def test_a_broken_logo_is_refused(sound, tmp_path, name):
    (tmp_path / name).write_text("not an image")
    with pytest.raises(ev.InputError, match="The logo"):
        styled(sound, logo=tmp_path / name).to_html()


def test_pdfa_declares_itself_and_carries_the_json(sound):
    reader = PdfReader(io.BytesIO(styled(sound, pdfa=True).to_bytes("pdf")))
    assert (reader.xmp_metadata.pdfaid_part, reader.xmp_metadata.pdfaid_conformance) == ("3", "U")
    assert reader.root_object["/OutputIntents"][0]["/S"] == "/GTS_PDFA1"
    assert json.loads(reader.attachments["review.json"][0])["rows"] == 100
    for page in reader.pages:
        for font in page["/Resources"]["/Font"].values():
            assert "/ToUnicode" in font.get_object()
            assert {"/FontFile2", "/FontFile3"} & set(font["/DescendantFonts"][0]["/FontDescriptor"])


def test_the_page_gives_the_bound_on_auc_where_scores_were_grouped(sound):
    rows = polars.from_pandas(sound(3000)[["p", "y"]])
    grouped, exact = (ev.review(each, score="p", truth="y", exact_scores=200) for each in (rows.lazy(), rows))
    assert f"moves the AUC by at most {grouped.to_dict()['models'][0]['auc_error_bound']:.1e}" in grouped.to_html()
    assert "fine grid" not in exact.to_html()


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_a_page_one_with_much_to_say_still_fits(sound, paper):
    rows = sound(30_000).assign(weight=2.0, better=lambda frame: frame.p)
    late = rows.day >= "2026-08-01"
    rows["p"] = rows.p.mask(late, rows.p * np.random.default_rng(1).random(30_000)).mask(rows.index % 12 == 0)
    options = {"by": "region", "date": "day", "weight": "weight", "value": "tp=45,fp=-30", "paper": paper}
    result = ev.review(rows, score=["p", "better"], truth="y", **options)
    assert len(result.findings) >= 4
    first, second, *_ = PdfReader(io.BytesIO(result.to_bytes("pdf"))).pages
    assert "sampling weights" in first.extract_text()
    assert "Decision" in second.extract_text()
