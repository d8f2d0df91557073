"""Numbers, dates and scales, as people write them."""

from datetime import date
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evreport.data.checking.numbers import from_percent
from evreport.data.load import load_rows
from evreport.data.sources import text
from evreport.errors import InputError
from evreport.settings import settings_for


@pytest.fixture
def with_column(write):
    return lambda cells, score="1": write("score;outcome;cell\n" + "".join(f"{score};1;{cell}\n" for cell in cells))


@pytest.fixture
def amounts(with_column):
    def read(cells, score="1", **options):
        options |= {"score": "score", "truth": "outcome", "value": "tp=cell"}
        return load_rows(settings_for(with_column(cells, score), options))[0].terms["flagged"].tolist()

    return read


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.50", "12", "-1,000,000"], [1234.5, 12, -1e6]),
        (["1.234,50", "1.000", "0,5"], [1234.5, 1000, 0.5]),
        (["$1,234", "-$5.25", "($7.00)", "$ 3", "4"], [1234, -5.25, -7, 3, 4]),
        (["1 234,5 €", "1\u00a0000 €", "−3 €", "5-", "2.000,5 €"], [1234.5, 1000, -3, -5, 2000.5]),
        (["CHF 1'234.50", "12,34,567.5"], [1234.5, 1234567.5]),
        (["1.234,5 HUF", "HUF 7"], [1234.5, 7]),
        (["₴5.25"], [5.25]),
        (["1,5E-3", "+2", "'7"], [0.0015, 2, 7]),
        (["12.5%", "0.1 %", "12.3%"], [0.125, 0.001, 0.123]),
        (["0,123", "1,234"], [0.123, 1.234]),
    ],
)
def test_amounts(cells, expected, amounts):
    assert amounts(cells) == expected
    assert amounts(cells * 50) == expected * 50


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["5", "$1,234"], r"line 3: 'cell' holds '\$1,234', which may mean 1234 or 1\.234.*decimal"),
        (["1.234"], "decimal="),
        (["0.5", "0,5"], r"line 3: 'cell' holds '0,5', with a decimal comma, unlike '0\.5' at scores\.csv, line 2"),
        (["1,23.5"], "not a number"),
        (["ABC 5"], "not a number"),
        (["1_000"], "not a number"),
        (["(-5)"], "not a number"),
        (["$5", "€5"], "mixes units"),
    ],
)
def test_unclear_amounts(cells, message, amounts):
    with pytest.raises(InputError, match=message):
        amounts(cells)


def test_the_option_or_another_column_settles_the_mark(amounts):
    assert amounts(["1,234"], decimal=".") == amounts(["1,234"], score="0.5") == [1234]
    assert amounts(["1,234"], decimal=",") == amounts(["1,234"], score="0,5") == [1.234]


def test_the_last_cell_decides_for_the_whole_column(amounts, with_column, load, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1 << 16)
    assert amounts(["1.234"] * 20_000 + ["0,5"])[0] == 1234
    assert load(with_column(["01/02/2026"] * 20_000 + ["02/13/2026"]), date="cell").first_day == date(2026, 1, 2)


@pytest.mark.parametrize(
    "cell",
    [
        *["2026-02-13", "2026/2/13", "20260213", "2026-02-13 23:59:59.5", "2026-02-13T01:00", "2026年2月13日"],
        *["13/02/2026", "2/13/26 1:05 PM", "13.02.2026 08:00", "13-Feb-26", "13FEB2026:10:00:00", "13. Februar 2026"],
        *["Feb 13, 2026", "Friday, February 13th, 2026", "2026-02-14T00:30:00+01:00", "Fri, 13 Feb 2026 10:00:00 GMT"],
    ],
)
def test_dates(cell, with_column, load):
    evidence = load(with_column([cell, "", "NA"]), date="cell")
    assert (evidence.first_day, evidence.row_counts.left_out["missing date"].rows) == (date(2026, 2, 13), 2)


@pytest.mark.parametrize(
    "names",
    [
        "Jänner Februar Mrz April Mai Juni Juli August Sept. Okt November Dez",
        "janv. février mars avril mai juin juillet août septembre octobre novembre déc.",
        "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
        "gennaio febbraio marzo aprile maggio giugno luglio ago settembre ottobre nov dicembre",
        "januari februari mrt april mei juni juli augustus september oktober november december",
        "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    ],
)
def test_month_names(names, with_column, load):
    cells = [f"13 {name} {2001 + number}" for number, name in enumerate(names.split())]
    periods = load(with_column(cells), date="cell").periods
    assert [group.value for group in periods] == [f"{2000 + month}-{month:02}" for month in range(1, 13)]


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        ("01/02/2026", "%d/%m/%Y"),
        ("01/02/2026 10:00", "%d/%m/%Y"),
        ("46054.5", "excel"),
        ("24138", "sas"),
        ("1769904000", "unix"),
    ],
)
def test_date_format(cell, written, with_column, load):
    assert load(with_column([cell]), date="cell", date_format=written).first_day == date(2026, 2, 1)


def test_one_date_settles_the_order(with_column, load):
    evidence = load(with_column(["13/02/2026", "01/03/2026"]), date="cell")
    assert [group.value for group in evidence.periods] == ["2026-02", "2026-03"]


def test_many_distinct_times(with_column, load):
    cells = [f"{13 + second % 2}.02.2026 10:{second // 100:02}:00.{second % 100}" for second in range(6000)]
    evidence = load(with_column([*cells, ""]), date="cell", every="day")
    assert [(group.value, group.tallies[0].rows) for group in evidence.periods] == [
        ("2026-02-13", 3000),
        ("2026-02-14", 3000),
    ]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2026", "03/04/2026"], "date_format='%d/%m/%Y' or date_format='%m/%d/%Y'"),
        (["13/02/2026", "02/13/2026"], "line 3.*order differs"),
        (["2026-02-30"], "not a date"),
        (["13 jui 2026"], "not a date"),
        (["9999-12-31"], "not a date from 1900 to 2199"),
        (["46054"], "date_format='excel'"),
    ],
)
def test_unclear_dates(cells, message, with_column, load):
    with pytest.raises(InputError, match=message):
        load(with_column(cells), date="cell")


@pytest.mark.parametrize(
    "cells", [["2026-01-31T23:30:00Z", "2026-01-31T23:30:00+01:00"], ["2026-01-31 23:30 UTC", "2026-01-31 23:30"]]
)
def test_offsets_move_to_the_schedules_zone(cells, with_column, load):
    evidence = load(with_column(cells), date="cell", schedule={"timezone": "Europe/Berlin"})
    assert (evidence.first_day, evidence.last_day) == (date(2026, 1, 31), date(2026, 2, 1))


def test_the_period_comes_before_other_reasons(write, load):
    source = write("score,outcome,day\n,maybe,2026-01-31\n0.9,1,2026-02-01\n,0,2026-02-28\n0.2,0,2026-03-01\n0.1,0,\n")
    account = load(source, date="day", since="2026-02-01", until="2026-02-28").row_counts
    assert {reason: each.rows for reason, each in account.left_out.items()} == {
        "outside the period": 2,
        "missing date": 1,
        "missing score": 1,
    }
    with pytest.raises(InputError, match="4 outside the period"):
        load(source, date="day", since="2027-01-01")


@given(st.lists(st.decimals(0, 100, places=3) | st.decimals(0, 1, places=14), min_size=1))
def test_percent_gives_the_doubles_of_the_clean_file(percents):
    assert from_percent(np.array(percents, float)).tolist() == [float(each / Decimal(100)) for each in percents]


def test_percent(write, load):
    source = write("score,outcome\n12.3,0\n88.5%,1\n40,1\n")
    for threshold in (40, "40%"):
        evidence = load(source, percent=True, threshold=threshold)
        assert (evidence.tallies[0].scores.tolist(), evidence.models[0].threshold) == ([0.885, 0.4, 0.123], 0.4)
    with pytest.raises(InputError, match=r"line 2.*lacks the % sign"):
        load(source)
    with pytest.raises(InputError, match="seem to be probabilities already"):
        load(write("score,outcome\n0.85,0\n"), percent=True)
    with pytest.raises(InputError, match=r"line 2.*percentages run from 0 to 100"):
        load(write("score,outcome\n120,0\n"), percent=True)


def test_scores_that_are_not_probabilities(write, load):
    with pytest.raises(InputError, match=r"run from 2\.2 to 88\.5.*threshold=.*percent=True"):
        load(write("score,outcome\n2.2,0\n88.5,1\n"))
    evidence = load(write("score,outcome\n300,1\n850,0\n"), lower_is_positive=True, threshold=600)
    (model,) = evidence.models
    assert (model.scale.is_probability, model.scale.sign, model.threshold) == (False, -1, 600)
    assert evidence.tallies[0].scores.tolist() == [-300, -850]


def test_a_threshold_outside_the_range_of_probabilities(write, load):
    source = write("score,outcome\n0.2,0\n0.8,1\n")
    with pytest.raises(InputError, match=r"such as 0\.4 for 40%.*ranking_only=True"):
        load(source, threshold=40)
    assert not load(source, threshold=2, ranking_only=True).models[0].scale.is_probability


@pytest.mark.parametrize(
    ("cells", "message"), [(["1", "-2"], "line 3.*cannot be negative"), (["0", "0"], "Every weight")]
)
def test_bad_weights(cells, message, with_column, load):
    with pytest.raises(InputError, match=message):
        load(with_column(cells), weight="cell")
