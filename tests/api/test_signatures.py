"""What an editor, a type checker and `help()` see of the public functions."""

import doctest
import inspect
import re

import numpy as np
import pytest

import evreport as ev
from evreport.delivery import run_review, send_review
from evreport.settings import OPTIONS

FUNCTIONS = [*filter(inspect.isfunction, (getattr(ev, name) for name in ev.__all__)), run_review, send_review]


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_the_docstring_gives_each_parameter_and_an_example_that_holds(function):
    described = re.findall(r"^    ([\w, ]+):", inspect.getdoc(function).partition("Args:")[2], re.MULTILINE)
    assert {name for line in described for name in line.split(", ")} == set(inspect.signature(function).parameters)
    (example,) = doctest.DocTestFinder().find(function)
    assert example.examples
    assert doctest.DocTestRunner().run(example).failed == 0


def test_review_shows_every_setting():
    assert set(inspect.signature(ev.review).parameters) == {"source", *OPTIONS}


def test_legacy_takes_iterators_and_counts_what_it_drops():
    scores, truth = [0.9, 0.8, np.nan, 0.3], ["yes", "no", "yes", "no"]
    result = ev.table_at_threshold(iter(scores), iter(truth), legacy=True, drop_missing=True)
    assert (result.confusion, result.dropped) == (ev.Confusion(1, 1, 0, 1), 1)
    table = ev.performance_by_probability(iter(scores), iter(truth), legacy=True)
    assert (table["TP"].iloc[-1], table.attrs["dropped"]) == (1, 1)
