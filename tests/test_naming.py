"""A message names the argument in Python, the option in a shell and the key in a file."""

import re

import pytest

import evreport as ev
from evreport.delivery import run_review

COLUMNS = {"score": "p", "truth": "y"}
FAULTS = {
    "a label": ("p,y\n0.9,bad\n0.1,good\n", {}, ("positive=…", "--positive", "data.positive")),
    "a mark": ("p;y\n1,234;1\n2,345;0\n", {}, ("decimal=','", "--decimal ,", 'data.decimal = ","')),
    "a scale": ("p,y\n90,1\n10,0\n", {}, ("percent=True", "--percent", "data.percent = true")),
    "a setting": ("p,y\n0.9,1\n", {"cost_fn": -1}, ("cost_fn is", "--cost-fn is", "decision.cost_fn is")),
    "two settings": ("p,y\n0.9,1\n", {"every": "week"}, ("with date=…", "with --date", "with data.date")),
    "a fault found by the reader's thread": (
        "p,y\n0.9,é\n",
        {"encoding": "ascii"},
        ("encoding=…", "--encoding", "data.encoding"),
    ),
}


@pytest.mark.parametrize(("rows", "options", "names"), FAULTS.values(), ids=FAULTS)
def test_each_interface_hears_its_own_name(tmp_path, cli, rows, options, names):
    source, file, (argument, option, key) = tmp_path / "s.csv", tmp_path / "review.toml", names
    source.write_text(rows, encoding="utf-8")
    with pytest.raises(ev.InputError, match=re.escape(argument)) as caught:
        ev.review(source, **COLUMNS, **options)
    assert "--" not in str(caught.value)

    words = [f"--{name.replace('_', '-')}={value}" for name, value in (COLUMNS | options).items()]
    assert option in cli("report", source, *words)[2]

    lines = [f"{'decision' if name == 'cost_fn' else 'data'}.{name} = {value!r}" for name, value in options.items()]
    file.write_text("\n".join(["data.source = 's.csv'", "data.score = 'p'", "data.truth = 'y'", *lines]))
    assert key in cli("report", file)[2]
    for call in (ev.review, run_review):
        with pytest.raises(ev.InputError, match=re.escape(key)):
            call(file)


def test_an_option_that_overrides_a_file_is_named_as_an_option(tmp_path, cli):
    (tmp_path / "review.toml").write_text("[data]\nsource = 's.csv'\nranking_only = true")
    assert "--percent and data.ranking_only" in cli("report", tmp_path / "review.toml", "--percent")[2]


def test_the_array_functions_name_their_own_arguments():
    with pytest.raises(ev.InputError, match="table_resolution is 2"):
        ev.table_at_threshold([0.9, 0.1], [1, 0], table_resolution=2)
    with pytest.raises(ev.InputError, match="pos_label=…"):
        ev.roc_auc([0.9, 0.1], ["bad", "good"])
