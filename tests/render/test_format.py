import math

import pytest

from evreport.document import format as fmt
from evreport.document.chart import Axis, Chart, Series, axis
from evreport.render.svg import layout


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (fmt.count(1234567), "1,234,567"),
        (fmt.count(0.25), "0.250"),
        (fmt.number(math.nan), "—"),
        (fmt.number(0.00004), "0.00004"),
        (fmt.number(-1e-17), "0.000"),
        (fmt.percent(0.99996), "99.996%"),
        (fmt.percent(0.00002), "0.002%"),
        (fmt.threshold(0.5), "0.50"),
        (fmt.threshold(0.4953741), "0.4953741"),
        (fmt.threshold(0.99997712, 3), "0.9999771"),
        (fmt.threshold(0.0114, as_percent=True), "1.14%"),
        (fmt.money(-1234.5, "$"), "−$1,234"),
        (fmt.money(0.004, "EUR"), "EUR\N{NO-BREAK SPACE}0.0040"),
        (fmt.about(18_437, "$"), "$18,400"),
        (fmt.name(""), "(empty)"),
        (fmt.name("a\n\x1b[31mb"), "a [31mb"),
        (fmt.listing(list("abcde")), "a, b, c and 2 more"),
    ],
)
def test_numbers_and_names(written, expected):
    assert written == expected


def test_an_axis_has_round_ticks_around_its_finite_values():
    ticks = axis("", [[-1200, 7300, math.nan, math.inf]], "$").ticks
    assert [name for _, name in ticks] == ["−$2k", "$0", "$2k", "$4k", "$6k", "$8k"]


def test_a_line_is_cut_where_it_leaves_the_plot():
    unit = Axis("", 0, 1, [(1, "")])
    at = layout(Chart("", "", unit, unit, [Series("", [0, 1, math.nan, 0], [1, -1, 0, 0])], width=114, height=127))
    assert (at.left, at.right, at.top, at.bottom) == (7, 107, 8, 108)
    assert at.paths[0][1] == "M7.0 8.0L57.0 108.0"
