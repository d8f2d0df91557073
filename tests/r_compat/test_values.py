import datetime
import math
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from r_compat import NA_REAL, RError, is_na

BERLIN = datetime.datetime(2026, 3, 29, 3, 30, tzinfo=ZoneInfo("Europe/Berlin"))


def test_doubles_cross_bit_for_bit(r):
    bits = np.random.default_rng(1).integers(0, 2**64, 50_000, np.uint64)
    doubles = np.append(bits.view(np.float64), [-0.0, 5e-324, math.inf, -math.inf, math.nan, NA_REAL])
    assert r.call("identity", doubles).value.tobytes() == doubles.tobytes()


@pytest.mark.parametrize(
    ("value", "in_r"),
    [
        (None, "NULL"),
        (pd.NA, "NA"),
        (True, "TRUE"),
        (3, "3L"),
        (-(2**31), "-2147483648"),
        (np.float32(0.5), "0.5"),
        ("'); quit() # 東京", '"\'); quit() # \\u6771\\u4eac"'),
        ([], "list()"),
        (np.empty(0), "numeric()"),
        ([1.5, None, math.nan, math.inf], "c(1.5, NA, NaN, Inf)"),
        ([1, 2.5], "c(1, 2.5)"),
        ([1, None], "c(1L, NA)"),
        ([True, None], "c(TRUE, NA)"),
        (["NA", None], 'c("NA", NA)'),
        ([1, "a", [2, 3]], 'list(1L, "a", 2:3)'),
        ([[1, 2]], "list(1:2)"),
        (np.arange(6)[::2], "c(0L, 2L, 4L)"),
        (np.array(["a", "b"]), 'c("a", "b")'),
        (np.array([[1, 2, 3], [4, 5, 6]]), "rbind(1:3, 4:6)"),
        (pd.array([1, None], "Int64"), "c(1L, NA)"),
        (pd.Series(["a", None]), 'c("a", NA)'),
        (pd.Series({"a": 1.0, "b": 2.0}), "c(a = 1, b = 2)"),
        (pd.Categorical([0, 1, 1, None]), "factor(c(0, 1, 1, NA))"),
        (pd.Categorical(["lo"], ["lo", "hi"], ordered=True), 'ordered("lo", c("lo", "hi"))'),
        ([datetime.date(1969, 12, 31), None], 'as.Date(c("1969-12-31", NA))'),
        (np.datetime64("2026-01-31"), 'as.Date("2026-01-31")'),
        (BERLIN, 'as.POSIXct("2026-03-29 03:30", tz = "Europe/Berlin")'),
        ({"a": 1.0, "b": {"c": None}}, "list(a = 1, b = list(c = NULL))"),
        (
            pd.DataFrame({"a b": [1, 2], "c": ["x", None]}),
            'data.frame(`a b` = 1:2, c = c("x", NA), check.names = FALSE)',
        ),
        (pd.DataFrame({"a": [1.0]}, ["first"]), 'data.frame(a = 1, row.names = "first")'),
    ],
)
def test_python_values_keep_their_meaning_in_r(evaluate, value, in_r):
    assert evaluate(f"identical(x, {in_r})", value) is True


@pytest.mark.parametrize(
    "in_r",
    [
        "c(1L, NA)",
        "c(TRUE, NA, FALSE)",
        "c(NA, NaN, -Inf)",
        "NA_real_",
        'c("\\u00e9", NA, "NA")',
        "factor(c(0, 1, 1, NA))",
        'as.Date(c("2026-02-13", NA))',
        'as.POSIXct(c("2026-03-29 03:30", NA), tz = "Europe/Berlin")',
        "c(a = 1L, b = NA)",
        "matrix(c(1L, NA, 3:6), 2)",
        "array(1:8 / 2, c(2, 2, 2))",
        'list(a = 1, b = list(c = "x", d = NULL))',
        'data.frame(i = c(1L, NA), l = c(NA, TRUE), f = factor(2:1), d = as.Date(c("2026-01-01", NA)), x = c(NA, NaN))',
        "mtcars",
    ],
)
def test_r_values_come_back_identical(evaluate, in_r):
    assert evaluate(f"identical(x, {in_r})", evaluate(in_r)) is True


@pytest.mark.parametrize("in_r", ["character()", "logical()", "numeric()", "list()", "factor(NULL)", "iris[0, ]"])
def test_empty_values_cross_both_ways(evaluate, in_r):
    assert len(evaluate("x", evaluate(in_r))) == 0


def test_an_integer_na_is_missing(evaluate):
    assert evaluate("c(1L, NA)").tolist() == [1, None]
    assert evaluate("NA_integer_") is pd.NA


def test_a_factor_gives_its_labels_not_its_codes(evaluate):
    assert list(evaluate("factor(c(0, 1, 1))")) == ["0", "1", "1"]


def test_na_is_told_from_nan(evaluate):
    assert is_na(evaluate("c(NA, NaN, 1, NA + 1)")).tolist() == [True, False, False, True]


def test_a_table_keeps_its_labels(evaluate):
    assert evaluate('table(c("a", "a", "b"), c("x", "y", "y"))').to_dict() == {
        "x": {"a": 1, "b": 0},
        "y": {"a": 1, "b": 1},
    }
    assert evaluate('table(c("a", "a", "b"))').to_dict() == {"a": 2, "b": 1}


def test_a_list_with_repeated_names_loses_nothing(evaluate):
    assert evaluate("list(a = 1, a = 2)") == [("a", 1), ("a", 2)]


def test_an_s4_object_gives_its_slots(evaluate):
    assert evaluate('setClass("Point", list(x = "numeric"), where = globalenv())(x = 2)') == {"x": 2}


def test_values_without_a_counterpart_are_refused(r, evaluate):
    with pytest.raises(RError, match="type 'closure'"):
        evaluate("function() 1")
    with pytest.raises(TypeError, match="A set has no counterpart"):
        r.call("identity", {1})
    with pytest.raises(TypeError, match="1j has no counterpart"):
        r.call("identity", 1j)
    with pytest.raises(ValueError, match="9007199254740993"):
        r.call("identity", 2**53 + 1)
