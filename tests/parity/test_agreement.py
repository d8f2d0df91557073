from math import inf, nan

import numpy as np
import pytest

from evreport.parity.agreement import CLOSE, EXACT, LOOSE, gap


@pytest.mark.parametrize(
    ("one", "other", "tolerance", "agree"),
    [
        (1, 1 + 9e-13, CLOSE, True),
        (1, 1 + 2e-12, CLOSE, False),
        (0, 9e-15, CLOSE, True),
        (0, 2e-14, CLOSE, False),
        (0.3, 0.1 + 0.2, EXACT, False),
        (1e-30, 1.0000000009e-30, LOOSE, True),
        (1e-30, 2e-30, LOOSE, False),
        (nan, nan, EXACT, True),
        (nan, 0, CLOSE, False),
        (inf, inf, EXACT, True),
        (inf, 1e308, CLOSE, False),
        (inf, -inf, CLOSE, False),
        ("1", 1, CLOSE, False),
    ],
)
def test_tolerances(one, other, tolerance, agree):
    assert (len(gap(np.array([one]), np.array([other]), tolerance).positions) == 0) is agree


def test_a_longer_column_differs_where_the_other_ends():
    found = gap(np.array([1, 2.5, 3, 4]), np.array([1, 2]), CLOSE)
    assert (found.positions.tolist(), found.largest) == ([1, 2, 3], 0.5)
