import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from evreport.data.arrays import check_arrays
from evreport.errors import InputError

SCORES = [0.9, 0.2, 0.6]
KINDS = [
    *[list, tuple, iter, np.array, pd.Series, pd.Index, pd.Categorical, pl.Series, pa.array, pd.DataFrame],
    lambda values: pd.Series(values).convert_dtypes(),
    lambda values: np.array(values, object),
]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "truth", [[1, 0, 1], [1, -1, 1], [1.0, 0.0, 1.0], [True, False, True], ["Yes", "no", " YES"], ["1", "0", "1.0"]]
)
def test_any_container_and_any_known_labels(kind, truth):
    scored = check_arrays(kind(SCORES), kind(truth))
    assert (scored.scores.tolist(), scored.is_positive.tolist(), scored.dropped) == (SCORES, [True, False, True], 0)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("truth", [[1, None, 0, 1], ["y", None, "n", "y"], [True, None, False, True]])
def test_missing_values_are_refused_unless_dropped(kind, truth):
    with pytest.raises(InputError, match=r"scores is missing in 1 row, first at position 3.*drop_missing=True"):
        check_arrays(kind([*SCORES, None]), kind(truth))
    scored = check_arrays(kind([*SCORES, None]), kind(truth), drop_missing=True)
    assert (scored.scores.tolist(), scored.is_positive.tolist(), scored.dropped) == ([0.9, 0.6], [True, False], 2)


def test_a_mask_means_missing():
    assert check_arrays(np.ma.array(SCORES, mask=[0, 1, 0]), [1, 0, 0], drop_missing=True).dropped == 1


def test_named_labels():
    scored = check_arrays(
        SCORES, pl.Series(["churn", "stay", "moved"], dtype=pl.Categorical), positive="Churn", negative="stay"
    )
    assert (scored.is_positive.tolist(), scored.dropped) == ([True, False], 1)
    assert check_arrays(SCORES, ["churn", "stay", "stay"], negative="stay").positive == "churn"
    assert check_arrays(SCORES, ["+", "-", "-"], positive="+").negative == "-"
    assert check_arrays(SCORES, [1, 0, 0], positive=0).is_positive.tolist() == [False, True, True]
    assert check_arrays(SCORES, [True, False, False], positive=1).is_positive.tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("label", "positive", "names"),
    [(0, None, ("1", "0")), ("No", None, ("Yes", "No")), (1, None, ("1", "0")), ("stay", "churn", ("churn", "stay"))],
)
def test_one_class_alone(label, positive, names):
    scored = check_arrays(SCORES, [label] * 3, positive=positive)
    assert (scored.positive, scored.negative, scored.is_positive.all()) == (*names, label == 1)


@pytest.mark.parametrize(
    ("scores", "truth", "options", "message"),
    [
        (SCORES, ["churn", "stay", "stay"], {}, "holds 'stay', 'churn'.*pos_label"),
        (SCORES, [1, 2, 2], {}, "pos_label"),
        (SCORES, [0, 1, 2], {"positive": 1}, "more than two outcomes.*take those rows out"),
        (SCORES, ["churn"] * 3, {"positive": "chrun"}, "Did you mean 'churn'"),
        (SCORES, [1, 1, 1], {"positive": "yes"}, "pos_label is 'yes', but truth holds '1'"),
        (SCORES, ["a", "b", "b"], {"positive": "a", "negative": "z"}, "neg_label is 'z'"),
        (SCORES, [1, 0, 1], {"positive": 1, "negative": "1.0"}, "both name"),
        (SCORES, [1, 0], {}, "scores has 3, truth has 2"),
        ([], [], {}, "empty"),
        ([0.1, np.inf], [0, 1], {"drop_missing": True}, "inf at position 1"),
        (["yes", "no"], [0.1, 0.2], {}, "'yes' at position 0, which is not a number"),
        (np.zeros((3, 2)), [1, 0, 1], {}, "predict_proba"),
        (0.5, [1], {}, "of type float"),
        (pd.Series(SCORES), pd.Series([1, 0, 1], [2, 1, 0]), {}, "different indexes"),
        (SCORES, [1, 0, 1], {"weights": [1, -1, 1]}, "-1 at position 1"),
        (SCORES, [1, 0, 1], {"weights": [0, 0, 0]}, "Every weight is 0"),
        ([None], [1], {"drop_missing": True}, "No row is left"),
    ],
)
def test_refusals(scores, truth, options, message):
    with pytest.raises(InputError, match=message):
        check_arrays(scores, truth, **options)


def test_floats_are_not_copied_and_weights_are_doubles():
    scores = np.float32(SCORES)
    scored = check_arrays(scores, np.array([1, 0, 1]), weights=np.float32([16777216, 1, 1]))
    assert np.shares_memory(scored.scores, scores)
    assert scored.weights.sum() == 16777218


def test_plain_arrays_import_neither_pandas_nor_arrow():
    code = (
        "import sys, numpy as np; from evreport.data.arrays import check_arrays;"
        "check_arrays(np.ones(2), np.arange(2)); sys.exit('pandas' in sys.modules or 'pyarrow' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
