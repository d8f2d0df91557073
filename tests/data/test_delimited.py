import bz2
import csv
import gzip
import hashlib
import io
import lzma
import subprocess
import sys
import zipfile

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evreport.data.sources import progress, text
from evreport.errors import InputError

CLEAN = "score,outcome,region\n0.9,yes,Süd\n0.25,no,Nord\n0.5,no,Süd\n"


@pytest.mark.parametrize(
    "content",
    [
        '"","score","outcome","region"\n"1",0.9,"yes","Süd"\n"2",0.25,"no","Nord"\n"3",0.5,"no","Süd"\n',
        '"score" "outcome" "region"\n"1" 0.9 "yes" "Süd"\n"2" 0.25 "no" "Nord"\n"3" 0.5 "no" "Süd"\n',
        "score\toutcome\tregion\n1\t0.9\tyes\tSüd\n2\t0.25\tno\tNord\n3\t0.5\tno\tSüd\n",
        "  score  outcome region\n    0.9      yes    Süd \n   0.25       no   Nord\n    0.5       no    Süd\n",
        "sep=;\nscore;outcome;region\n0,9;yes;Süd\n0,25;no;Nord\n,5;no;Süd\n",
        'score and outcome by region\n"Export, final\n\n' + CLEAN,
        CLEAN.replace("score,outcome", " Score , OUTCOME").replace(",no,N", ", NO,N"),
        'score, outcome, region\n0.9, "yes", "Süd"\n0.25, "no", "Nord"\n0.5, "no", "Süd"\n',
        "score|outcome|region\n90%|yes|Süd\n25 %|no|Nord\n50.0%|no|Süd",
        'score,"Case\nnumber",outcome,region\n0.9,1,yes,Süd\n0.25,2,no,Nord\n0.5,3,no,Süd\n',
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("Süd\n", "Süd,\n"),
        CLEAN.replace("Nord\n", "Nord\n\n,,\n , ,\n") + ",,\n\n",
        CLEAN.replace("Nord\n", "Nord\n   \n,\n") + "\x1a",
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n")),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")),
        *(CLEAN.encode(encoding) for encoding in ("utf-32", "utf-32-le", "utf-32-be")),
        CLEAN.encode("cp1252") + b"\x1a",
        *(pack(CLEAN.encode()) for pack in (gzip.compress, bz2.compress, lzma.compress)),
        bz2.compress(CLEAN.encode(), 5),
        pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    ],
    ids=lambda _: "",
)
def test_reads_as_the_clean_file(content, write, load, facts):
    clean = load(write(CLEAN, "clean.csv"), by="region")
    assert (clean.tallies[0].scores.tolist(), clean.tallies[0].tp.tolist()) == ([0.9, 0.5, 0.25], [0, 1, 1, 1])
    assert facts(load(write(content), by="region")) == facts(clean)


def test_a_zip_of_one_file(tmp_path, load):
    with zipfile.ZipFile(tmp_path / "scores.zip", "w") as archive:
        archive.writestr("scores.csv", CLEAN)
    assert load(tmp_path / "scores.zip").row_counts.evaluated == 3
    with zipfile.ZipFile(tmp_path / "scores.zip", "a") as archive:
        archive.writestr("more.csv", CLEAN)
    with pytest.raises(InputError, match=r"'scores\.csv', 'more\.csv'"):
        load(tmp_path / "scores.zip")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("score,outcome\n", "has no rows"),
        ("scor,outcome\n0.5,1\n", "no column 'score'. Did you mean 'scor'\\? Its columns are 'scor', 'outcome'"),
        ("Title\np;truth;id\n0,5;1;7\n", "Its columns are 'p', 'truth', 'id'"),
        ("score,outcome,score\n0.5,1,0.2\n", "2 columns named 'score'"),
        ("score,outcome\n0.5,1\n\n0.4,0,x\n", "line 4 has 3 fields, but the header has 2"),
        ("case id score outcome rank note\n7 0.5 1 0 a\n", "line 2 has 5 fields of 6, and spaces"),
        ("score,outcome\n0,5,1\n1,0,0\n", "line 2 has 3 fields"),
        ("score,outcome,note\n0.5,1,a\n0.4,0", "line 3 has 2 fields of 3 and no line end"),
        ('score,outcome,note\n0.5,1,"a\n0.4,0,b\n', "line 2 opens a quote that is never closed"),
        ('score,outcome,note\n0.5,1,"a\n0.4,0,"b"\n', "line 2 has a stray quote"),
        (
            'score,outcome,note\n0.5,1,"a\nb"\nn.a.?,0,\n',
            r"scores\.csv, line 4: 'score' holds 'n\.a\.\?', which is not a",
        ),
        ("score,outcome\n0.5,1\n-inf,0\n", "line 3: 'score' holds -inf"),
        ("score,outcome\nNA,1\n0.5,\n", r"2 rows read, and all left out \(1 missing score, 1 missing outcome\)"),
        ("score,outcome\n0.5,1\n0.4,0\n0.4,0\n0.4,1\n0.3,2\n", r"'2' is in 1 row, first at scores\.csv, line 6"),
        (bytes(range(256)) * 9, "corrupt or encrypted"),
        (gzip.compress(CLEAN.encode())[:-12], "corrupt, cut short"),
        ("score,outcome" + ",x" * 20_000 + "\n0.5,1\n", "20,002 columns"),
    ],
    ids=lambda _: "",
)
def test_refusals_name_the_cause(content, message, write, load):
    with pytest.raises(InputError, match=message):
        load(write(content))


def test_a_query_is_never_ignored(write, load):
    with pytest.raises(InputError, match="needs a database"):
        load(write(CLEAN), query="SELECT * FROM scores WHERE score > 0.5")


def test_an_endless_line_is_refused(write, load):
    with pytest.raises(InputError, match="line 2 runs on for over 16 MB"):
        load(write(gzip.compress(b"score,outcome\n" + b"0" * 30_000_000, 1)))


@pytest.mark.parametrize("block_bytes", [36, 52, 1 << 22])
def test_left_out_rows_have_their_true_lines(block_bytes, write, load, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    filler = f"0.5,no,{'x' * 900}\n" * 80
    rows = '0.9,yes,"two\nlines, ""quoted""\n0.1,no,"\n\n,,\n,,only a note\n0.2\nNA,no,\n0.3,no,é\n'
    account = load(write(f"Title\nscore,outcome,note\n{filler}{rows}")).row_counts
    assert account.evaluated == 82
    assert account.left_out["missing score"].places == ("line 88", "line 90")
    assert account.left_out["missing outcome"].places == ("line 89",)


def test_segments_are_kept_as_typed(write, load):
    names = ["NA", "None", "007", "7", "", "<script>", "=1+1", "東京", "x" * 300]
    source = write("score,outcome,region\n" + "".join(f"0.5,1,{name}\n" for name in names))
    assert sorted(group.value for group in load(source, by="region").segments) == sorted(names)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", ["€5", "£1", "é", "ÄÖÜß", "“q”", "µ °C", "Tromsø", "Île-de-France", "plain"])
def test_symbols_in_a_short_file_do_not_mislead_the_guess(name, encoding, write, load):
    source = write(f"score\toutcome\tregion\n0.5\t1\t{name}\n".encode(encoding))
    evidence = load(source, by="region")
    assumed = "Windows-1252" if encoding == "cp1252" and name != "plain" else None
    assert (evidence.segments[0].value, evidence.origins[0].assumed_encoding) == (name, assumed)


@pytest.mark.parametrize(("encoding", "assumed"), [("cp1252", "Windows-1252"), ("utf-8", None)])
@pytest.mark.parametrize("rows", [30_000, 200_000])
def test_a_first_accent_far_down(rows, encoding, assumed, write, load):
    source = write(("score,outcome,region\n" + "0.5,1,North\n" * rows + "0.2,0,Tromsø\n").encode(encoding))
    evidence = load(source, by="region")
    assert [group.value for group in evidence.segments] == ["North", "Tromsø"]
    assert evidence.origins[0].assumed_encoding == assumed


@pytest.mark.parametrize(
    ("name", "encoding", "is_refused"),
    [
        ("Москва", "cp1251", False),
        ("Москва", "koi8-r", False),
        ("Ѓорче Петров", "cp1251", True),
        ("Łódź", "cp1250", False),
        ("Łódź", "iso8859-2", False),
        ("ŁÓDŹ", "cp1250", True),
        ("北京", "gbk", False),
        ("臺北", "big5", False),
    ],
)
def test_another_code_page_is_never_garbled_in_silence(name, encoding, is_refused, write, load):
    source = write(f"score,outcome,region\n0.5,1,{name}\n".encode(encoding))
    if is_refused:
        with pytest.raises(InputError, match="name its encoding with encoding="):
            load(source, by="region")
    else:
        assert load(source, by="region").origins[0].assumed_encoding == "Windows-1252"
    named = load(source, by="region", encoding=encoding)
    assert (named.segments[0].value, named.origins[0].assumed_encoding) == (name, None)


def test_an_assumed_encoding_is_told_for_a_folder_and_for_outcomes(write, load):
    write(CLEAN, "parts/a.csv")
    folder = write(CLEAN.encode("cp1252"), "parts/b.csv").parent
    assert load(folder).origins[0].assumed_encoding == "Windows-1252"
    assert load(folder / "b.csv", encoding="cp1252").origins[0].assumed_encoding is None
    outcomes = write("id,outcome\nZoë,1\nAnn,0\n".encode("cp1252"), "outcomes.csv")
    evidence = load(write("id,score\nZoë,0.9\nAnn,0.1\n"), outcomes=outcomes, key="id")
    assert [origin.assumed_encoding for origin in evidence.origins] == [None, "Windows-1252"]
    assert evidence.row_counts.evaluated == 2


def test_the_content_decides_whether_a_file_is_unpacked(write, load):
    assert load(write(CLEAN, "scores.csv.gz")).row_counts.evaluated == 3
    assert load(write(bz2.compress(CLEAN.encode()), "scores.csv.gz")).row_counts.evaluated == 3


def test_a_long_field_leaves_the_hosts_limit_alone(write):
    source = write(f'score,outcome,note\n0.9,1,"{"x" * 200_000}\nmore"\n0.1,0\n')
    code = f"""
import csv
import _csv
limit = csv.field_size_limit
limit(1000)
del csv.field_size_limit, _csv.field_size_limit
import evreport
assert evreport.review({str(source)!r}, score="score", truth="outcome").to_dict()["rows"] == 2
assert limit() == 1000
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_other_encodings_keep_their_figures_or_ask(write, load):
    content = "score|outcome|region\n0.9|yes|Łódź\n0.2|no|Kraków\n0.4|no|Kraków\n"
    source = write(content.encode("cp1250"))
    assert [group.tallies[0].rows for group in load(source, by="region").segments] == [2, 1]
    assert load(source, by="region", encoding="cp1250").segments[1].value == "Łódź"
    with pytest.raises(InputError, match=r"line 2 is not utf-8 text.*encoding"):
        load(source, encoding="utf-8")


def test_standard_input(load, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    (origin,) = load("-").origins
    assert (origin.name, origin.sha256) == ("standard input", hashlib.sha256(CLEAN.encode()).hexdigest())


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_on_a_terminal_only(is_terminal, write, load, monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setenv("TERM", "xterm")
    load(write(CLEAN))
    assert ("Reading scores.csv" in capsys.readouterr().err) == is_terminal


def test_csv_and_parquet_do_not_import_pandas(make_table, everything, tmp_path):
    table = make_table(200, gaps=True)
    table.to_parquet(tmp_path / "a.parquet")
    table.to_csv(tmp_path / "b.csv", sep=";", decimal=",", date_format="%d.%m.%Y", na_rep="NA")
    table.assign(amount=table.amount.map("${:,.2f}".format, na_action="ignore"), note="a\nb").to_csv(tmp_path / "c.csv")
    code = f"""
import pathlib, sys
from evreport.data.load import load_evidence
from evreport.settings import settings_for
for path in pathlib.Path().iterdir():
    load_evidence(settings_for(path, {everything | {"truth": "outcome"}!r}))
sys.exit("pandas" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


@pytest.fixture(scope="module")
def clean(make_table, everything, review_json, tmp_path_factory):
    table = make_table(60)
    table.loc[7, "score"] = None
    table["day"] = table.day.map(lambda day: day.replace(day=day.day % 12 + 1))
    folder = tmp_path_factory.mktemp("spellings")
    table.to_csv(folder / "scores.csv", index=False)
    options = everything | {"positive": "yes", "negative": "no"}
    return table, folder / "scores.csv", options, review_json(folder / "scores.csv", **options)


@settings(max_examples=60)
@given(
    separator=st.sampled_from(",;\t| "),
    mark=st.sampled_from(".,"),
    thousands=st.booleans(),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
    titles=st.lists(
        st.sampled_from(["Prüfbericht", "", "score, outcome; region", "sep=;", ";;;", "# 2026"]), max_size=3
    ),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    dates=st.sampled_from(["%Y-%m-%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%d%b%Y", "%B %d, %Y"]),
    ending=st.sampled_from(["\n", "\r\n"]),
    missing=st.sampled_from(["NA", ".", "#N/A", "null"]),
)
def test_any_spelling_gives_the_same_json_or_a_named_ambiguity(
    clean, review_json, separator, mark, thousands, quoting, encoding, titles, case, dates, ending, missing
):
    table, path, options, expected = clean

    def number(value, spec=""):
        return missing if value != value else format(value, spec).translate({46: mark, 44: ".,".replace(mark, "")})

    out = io.StringIO()
    out.writelines(title + ending for title in titles)
    writer = csv.writer(out, delimiter=separator, quoting=quoting, lineterminator=ending)
    writer.writerow(map(case, table.columns))
    for row in table.itertuples():
        scores, amounts = map(number, (row.score, row.rival)), (number(row.weight), number(row.amount, "," * thousands))
        writer.writerow([row.id, *scores, case(row.outcome), row.region, row.day.strftime(dates), *amounts])
    path.write_bytes(out.getvalue().encode(encoding))
    if dates.startswith(("%d/", "%m/", "%d.")):
        with pytest.raises(InputError, match="date_format"):
            review_json(path, **options)
        options = options | {"date_format": dates}
    assert review_json(path, **options) == expected
