import numpy as np
import pandas as pd
import pytest

from evreport.parity.testing import assert_matches_r


def test_a_function_that_matches_passes(r):
    assert_matches_r(lambda x: np.std(x, ddof=1), r.function("stats::sd"), [([1, 2, 4],), {"x": [0.1, 0.7]}])
    assert_matches_r(lambda x: x, r.function("identity"), [({"a": [1, None], "b": pd.Categorical(["x"])},), (None,)])


def test_a_difference_names_the_input_the_place_and_both_values(r):
    with pytest.raises(AssertionError) as raised:
        assert_matches_r(np.round, lambda x: r.call("floor", np.add(x, 0.5)).value, [([1.5],), ([1.0, 2.5],)])
    assert (
        str(raised.value)
        == "round differs from R on input 2 of 2:\n  result[1]: Python gives 2.0, R gives 3.0 (off by -1)"
    )


@pytest.mark.parametrize(
    ("in_python", "in_r", "message"),
    [
        (
            pd.DataFrame({"a": [1, 2]}),
            pd.DataFrame({"a": [1, 3]}),
            r"result\['a'\]\[1\]: Python gives 2.0, R gives 3.0",
        ),
        ({"a": 1}, {"a": 1, "b": 2}, r"result\['b'\]: only R has it"),
        ([1, 2], [1, 2, 3], r"shape \(2,\), R gives \(3,\)"),
        (np.array([[1, 2], [3, 4]]), np.array([[1, 3], [2, 4]]), r"result\[0, 1\]"),
        ({"a": 1}, 1, "Python gives a dict, R gives a"),
        (["a", None], ["a", "NA"], "Python gives None, R gives 'NA'"),
        (None, 0, "shape"),
        (1 + 1e-11, 1, "off by 1e-11"),
    ],
)
def test_each_kind_of_difference(r, in_python, in_r, message):
    with pytest.raises(AssertionError, match=message):
        assert_matches_r(lambda _: in_python, r.function("identity"), [(in_r,)])


def test_the_tolerance_can_be_set(r):
    assert_matches_r(lambda x: x + 1e-7, r.function("identity"), [(1.0,)], relative=1e-6)


@pytest.mark.parametrize("inputs", [[], [[1, 2]]])
def test_inputs_that_would_check_nothing_or_are_ambiguous_are_refused(inputs):
    with pytest.raises(ValueError, match="at least one input"):
        assert_matches_r(sum, sum, inputs)
