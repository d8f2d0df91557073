import datetime
import hashlib
import json
import sys
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import xlwt
from msoffcrypto.format.ooxml import OOXMLFile

from evreport.data.load import check_source, load_evidence, load_rows, source_name
from evreport.errors import InputError
from evreport.metrics.ranking import auc
from evreport.settings import settings_for


@pytest.mark.parametrize(
    ("name", "options", "expected", "counts"),
    [
        ("weather_test_score_idents.csv", "rpart RainTomorrow", 0.786991869919, (10, 6, 5, 35)),
        ("D1a.RData", "ScoredProbability Label", 0.942385969126, (692, 265, 619, 8424)),
        ("yardstick_two_class_example.rda", "Class1 truth --positive Class1", 0.939313857390, (227, 50, 31, 192)),
        ("probably_segment_logistic.RData", ".pred_good Class --positive good", 0.872989066091, (247, 116, 99, 548)),
        ("probably_segment_naive_bayes.RData", ".pred_good Class --positive good", 0.851600041786, (274, 161, 72, 503)),
        ("modelimpact_predictions.rda", "Yes Churn", 0.847336561743, (6, 3, 74, 2062)),
        ("nannyml_california_reference.csv", "y_pred_proba clf_target", 0.907941517903, (2952, 295, 764, 1821)),
        ("fte_nfl_games.csv", "prob1 prob1_outcome --positive 1 --negative 0", 0.691781758512, (817, 457, 213, 395)),
    ],
)
def test_real_files_give_their_listed_figures(name, options, expected, counts, shared, cli, tmp_path):
    score, truth, *more = options.split()
    assert (
        cli("report", shared / "data" / name, "--score", score, "--truth", truth, *more, "-o", tmp_path / "r.json")[0]
        == 0
    )
    (model,) = json.loads((tmp_path / "r.json").read_text())["models"]
    assert model["auc"]["value"] == pytest.approx(expected, abs=1e-12)
    assert tuple(model["confusion"][cell] for cell in ("tp", "fp", "fn", "tn")) == counts


def test_real_weights(shared, load):
    import rdata

    frame = rdata.read_rda(shared / "data" / "yardstick_two_class_example.rda")["two_class_example"]
    frame["w"] = rdata.read_rds(shared / "data" / "yardstick_weights.rds")
    evidence = load(frame, score="Class1", truth="truth", positive="Class1", weight="w")
    assert auc(evidence.tallies[0]) == pytest.approx(0.9324405222925298, abs=1e-14)


@pytest.fixture(scope="module")
def table(make_table):
    return make_table(120, gaps=True)


@pytest.fixture(scope="module")
def expected(table, everything, load, facts, tmp_path_factory):
    path = tmp_path_factory.mktemp("clean") / "scores.csv"
    table.to_csv(path, index=False)
    return facts(load(path, **everything))


def to_xls(table, path):
    book = xlwt.Workbook()
    sheet, as_date = book.add_sheet("scores"), xlwt.easyxf(num_format_str="YYYY-MM-DD")
    for row, cells in enumerate([table.columns, *table.astype(object).values]):
        for column, cell in enumerate(cells):
            if pd.notna(cell):
                sheet.write(row, column, cell, *[as_date] * isinstance(cell, datetime.date))
    book.save(path)


WRITERS = {
    "xlsx": lambda table, path: table.to_excel(path, startrow=2, startcol=1),
    "ods": lambda table, path: table.to_excel(path),
    "xls": to_xls,
    "parquet": lambda table, path: table.to_parquet(path, row_group_size=50),
    "feather": lambda table, path: table.to_feather(path, chunksize=50),
    "jsonl": lambda table, path: table.to_json(path, orient="records", lines=True, date_format="iso"),
    "jsonl.gz": lambda table, path: table.to_json(path, orient="records", lines=True, date_format="iso"),
    "dta": lambda table, path: table.astype({"outcome": "category"}).fillna({"region": ""}).to_stata(path, version=118),
    "sas7bdat": lambda table, path: pyreadstat.write_sas7bdat(table, path),
    "xpt": lambda table, path: pyreadstat.write_xport(
        table.assign(day=table.day.dt.strftime("%d%b%Y")), path, file_format_version=5
    ),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_reads_as_the_clean_file(suffix, table, everything, expected, load, facts, tmp_path):
    WRITERS[suffix](table, path := tmp_path / f"scores.{suffix}")
    evidence = load(path, **everything, encoding="utf-8")
    assert facts(evidence) == expected
    assert evidence.origins[0].sha256 == hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.mark.parametrize("suffix", [*WRITERS, "rds"])
def test_a_damaged_or_wrongly_named_file_gets_one_message(suffix, table, cli, write, tmp_path):
    contents = [b"", b"score,outcome\n0.5,1\n", np.random.default_rng(1).bytes(3000)]
    if suffix in WRITERS:
        WRITERS[suffix](table, whole := tmp_path / f"whole.{suffix}")
        contents.append(whole.read_bytes()[: whole.stat().st_size * 2 // 3 + 7])
    for content in contents:
        code, _, err = cli("table", write(content, f"bad.{suffix}"), "--score", "score", "--truth", "outcome")
        assert (code, err.count("\n"), f"bad.{suffix}" in err) == (2, 1, True)


def test_a_transport_file_tells_that_its_encoding_was_assumed(table, load, tmp_path):
    WRITERS["xpt"](table, path := tmp_path / "scores.xpt")
    assert load(path, by="region").origins[0].assumed_encoding == "Latin-1"
    assert load(path, by="region", encoding="utf-8").origins[0].assumed_encoding is None
    assert load(path).origins[0].assumed_encoding is None


def test_a_name_that_belies_the_content(table, load, tmp_path):
    table.to_parquet(tmp_path / "scores.csv")
    with pytest.raises(InputError, match=r"holds Parquet, not delimited text\. Rename it to end in \.parquet"):
        load(tmp_path / "scores.csv")
    assert load((tmp_path / "scores.csv").rename(tmp_path / "scores")).row_counts.read == 120


@pytest.mark.parametrize(
    ("module", "name", "extra"),
    [("python_calamine", "a.xlsx", "excel"), ("rdata", "a.rds", "rdata"), ("ibis", "a.db", "database")],
)
def test_a_missing_reader_names_its_extra(module, name, extra, write, load, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf"evreport\[{extra}\]"):
        load(write("content", name))


def test_files_written_by_r(table, everything, expected, rscript, load, facts, tmp_path):
    table.to_csv(tmp_path / "clean.csv", index=False)
    rscript(
        """
        invisible(Sys.setlocale("LC_CTYPE", "C.UTF-8"))
        d <- read.csv("clean.csv", na.strings = "",
                      colClasses = c(region = "character", day = "Date"), encoding = "UTF-8")
        d$region[is.na(d$region)] <- ""
        d$outcome <- factor(d$outcome)
        write.csv(d, "r1.csv"); write.csv2(d, "r2.csv"); write.table(d, "r3.txt"); write.table(d, "r4.tsv", sep = "\t")
        saveRDS(d, "r5.rds"); saveRDS(list(fit = 1:3, runs = list(d)), "r6.rds", compress = "xz")
        other <- data.frame(a = 1:2); save(d, other, file = "r7.RData")
        d$day <- as.POSIXct(d$day); d$rival <- matrix(d$rival); d$region <- ordered(d$region); saveRDS(d, "r8.rds")
        train <- d; save(d, train, file = "two.RData")
        gaps <- data.frame(score = c(.9, .2, .4), outcome = c(1L, 0L, NA), b = c(TRUE, NA, FALSE))
        gaps$f <- factor(c(0, 1, 1)); saveRDS(gaps, "na.rds")
        """,
        tmp_path,
    )
    paths = sorted(tmp_path.glob("r?.*"))
    assert len(paths) == 8
    for path in paths:
        assert facts(load(path, **everything)) == expected, path.name
    with pytest.raises(InputError, match=r"several tables that fit: 'd', 'train'.*table"):
        load(tmp_path / "two.RData")
    assert facts(load(tmp_path / "two.RData", table="train", **everything)) == expected
    assert load(tmp_path / "na.rds").row_counts.left_out["missing outcome"].places == ("row 3",)
    assert load(tmp_path / "na.rds", truth="b").row_counts.left_out["missing outcome"].places == ("row 2",)
    assert load(tmp_path / "na.rds", truth="f").tallies[0].tp.tolist() == [0, 0, 1, 2]


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table,
        lambda table: table.convert_dtypes(),
        lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
        lambda table: table.astype("category"),
        lambda table: table.astype(object),
        lambda table: table.set_index(["day", "region"]),
        lambda table: table.to_dict("list"),
        lambda table: table.assign(
            amount=table.amount.map(Decimal, na_action="ignore"), day=table.day.dt.to_period("D")
        ),
        pl.from_pandas,
        lambda table: pl.from_pandas(table).with_columns(
            pl.col("region").cast(pl.Categorical), pl.col("day").dt.date()
        ),
        pa.Table.from_pandas,
        lambda table: pa.concat_tables([pa.Table.from_pandas(table)[:7], pa.Table.from_pandas(table)[7:]]),
    ],
    ids=lambda _: "",
)
def test_frames(convert, table, everything, expected, load, facts):
    assert facts(load(convert(table), **everything)) == expected


def test_a_frames_digest_follows_its_used_columns(table, load):
    def digest(frame):
        return load(frame).origins[0].sha256

    assert digest(table) == digest(table.assign(id=0)) != digest(table.replace({"yes": "no", "no": "yes"}))
    assert digest(table[5:]) == digest(table[5:].copy()) != digest(table[5:].assign(score=0.5))


def test_float32_scores_keep_their_precision(load):
    tally = load(pd.DataFrame({"score": np.float32([0.7, 0.1]), "outcome": [1, 0]})).tallies[0]
    assert tally.tp[tally.index_at(0.7)] == 1


def test_a_partitioned_folder_and_a_pattern(table, everything, expected, load, facts, tmp_path):
    pl.from_pandas(table).write_parquet(tmp_path / "parts", partition_by="region")
    (tmp_path / "parts" / "_SUCCESS").touch()
    assert facts(load(tmp_path / "parts", **everything)) == expected
    table[:50].to_csv(tmp_path / "month-1.csv")
    table[50:].iloc[:, ::-1].to_csv(tmp_path / "month-2.csv", sep=";")
    evidence = load(tmp_path / "month-*.csv", **everything)
    assert facts(evidence) == expected
    assert evidence.row_counts.left_out["missing weight"].places[-1] == "month-2.csv, line 49"


@pytest.mark.parametrize(
    ("name", "message"), [("score.csv", r"Did you mean 'scores\.csv'"), ("*.tsv", "No file matches")]
)
def test_no_such_file(name, message, write, load):
    with pytest.raises(InputError, match=message):
        load(write("x").with_name(name))


def test_sheets(tmp_path, load):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the model"])
    for name in ("Test", "Train"):
        sheet = book.create_sheet(name)
        for row in [
            ["Export"],
            [],
            ["score", "outcome", "w"],
            ["0,25", True, 1.234],
            [],
            [1, False, "NA"],
            ["0,5", False, 2],
        ]:
            sheet.append(row)
    book.save(path := tmp_path / "scores.xlsx")
    with pytest.raises(InputError, match=r"several tables that fit: 'Test', 'Train'.*sheet"):
        load(path)
    with pytest.raises(InputError, match="Did you mean 'Test'"):
        load(path, sheet="Tests")
    evidence = load(path, sheet="test", weight="w")
    assert (evidence.tallies[0].positives, evidence.row_counts.left_out["missing weight"].places) == (1.234, ("row 6",))


def test_workbooks_past_the_limits_are_refused_before_they_are_unpacked(tmp_path, load, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "score", "far"
    book.save(path := tmp_path / "scores.xlsx")
    with pytest.raises(InputError, match=rf"sheet 'Sheet'.*{16_384 * 1_048_576} cells.*Delete any stray values"):
        load(path)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 2_000_000)
    monkeypatch.setattr("evreport.data.sources.workbook.MOST_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(InputError, match="unpacks to over"):
        load(path)


def test_a_table_in_the_far_corner_of_a_sheet(tmp_path, load):
    book = openpyxl.Workbook()
    for row, cells in enumerate([("score", "outcome"), (0.9, 1), (None, 0), (0.2, 0)], 1_048_573):
        for column, cell in enumerate(cells, 16_383):
            book.active.cell(row, column, cell)
    book.save(path := tmp_path / "scores.xlsx")
    evidence = load(path)
    assert evidence.tallies[0].scores.tolist() == [0.9, 0.2]
    assert evidence.row_counts.left_out["missing score"].places == ("row 1048575",)


def test_an_encrypted_workbook(table, load, tmp_path):
    table.to_excel(tmp_path / "plain.xlsx")
    with (tmp_path / "plain.xlsx").open("rb") as plain, (tmp_path / "locked.xlsx").open("wb") as locked:
        OOXMLFile(plain).encrypt("password", locked)
    with pytest.raises(InputError, match="is encrypted"):
        load(tmp_path / "locked.xlsx")


def test_json_lines_whose_types_vary(write, load):
    lines = ['{"score": 1, "outcome": 1}', "", '{"score": "NA", "outcome": 0}', '{"outcome": "0", "score": 0.25}']
    evidence = load(write("\n".join(lines), "scores.jsonl"))
    assert (evidence.tallies[0].scores.tolist(), evidence.row_counts.left_out["missing score"].places) == (
        [1, 0.25],
        ("line 3",),
    )


def test_optional_columns_may_be_absent(table):
    settings = settings_for(table, {"score": ["score", "new", "rival"], "truth": "outcome", "by": ["branch", "region"]})
    evidence = load_evidence(settings, optional_columns=["new", "rival", "branch", "region"])
    assert [model.name for model in evidence.models] == ["score", "rival"]
    assert {group.column for group in evidence.segments} == {"region"}


def test_rows_names_and_a_quick_check(write):
    path = write("score,outcome\n0.9,yes\n,no\n0.1,no\n")
    settings = settings_for(path, {"score": "score", "truth": "outcome"})
    rows, _ = load_rows(settings)
    assert (rows.scores[0].tolist(), rows.is_positive.tolist()) == ([0.9, 0.1], [True, False])
    assert check_source(settings) == "scores.csv"
    with pytest.raises(InputError, match="no column 'p'"):
        check_source(settings.with_options({"score": "p"}))
    assert source_name("postgresql://me:secret@127.0.0.1/bank?sslmode=require") == "postgresql database bank"


def test_too_many_segments(load):
    frame = pd.DataFrame({"score": 0.5, "outcome": 1, "id": range(10_001)})
    with pytest.raises(InputError, match="over 10,000 different values"):
        load(frame, by="id")
