import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from evreport.data.checking import rows
from evreport.data.grid import Cuts
from evreport.data.load import load_rows
from evreport.data.sources import columnar, text
from evreport.data.tallying import RunningTallies
from evreport.errors import InputError
from evreport.metrics.bins import probability_table
from evreport.metrics.counting import count
from evreport.metrics.ranking import auc, auc_error_bound
from evreport.settings import settings_for


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(rows, "PIECE_ROWS", 1000)
    monkeypatch.setattr(columnar, "BATCH_ROWS", 500)
    monkeypatch.setattr(text, "BLOCK_BYTES", 1 << 14)


@pytest.mark.parametrize("order", ["id", "outcome", "day"])
def test_pieces_add_up_to_the_whole(order, make_table, everything, load, facts, tmp_path):
    table = make_table(5000, gaps=True).sort_values(order)
    table.to_parquet(path := tmp_path / "scores.parquet")
    options = everything | {"since": "2026-02-01"}
    pieces, whole = load(path, **options), load(table, **options)
    assert facts(pieces) == facts(whole)
    assert pieces.accumulators[0].pairings[0].deviations == pytest.approx(
        whole.accumulators[0].pairings[0].deviations, rel=1e-12
    )
    assert {name: sums.tolist() for name, sums in pieces.accumulators[0].pairings[0].overlap.items()} == {
        name: sums.tolist() for name, sums in whole.accumulators[0].pairings[0].overlap.items()
    }
    with pytest.raises(InputError, match="too large"):
        load_rows(settings_for(path, {"score": "score", "truth": "outcome"}))


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("0.5;yes;13/02/2026", r"line 9002.*decimal point, unlike '0,5'"),
        ("0,5;yes;02/13/2026", "line 9002.*order differs"),
        ("0,5;maybe;13/02/2026", "more than two outcomes"),
    ],
)
def test_later_pieces_keep_to_the_first_ones_conventions(last, message, write, load):
    with pytest.raises(InputError, match=message):
        load(write("score;outcome;day\n" + "0,5;yes;13/02/2026\n0,1;no;01/02/2026\n" * 4500 + last), date="day")


def test_a_key_that_comes_again_in_a_later_piece(tmp_path, load):
    pd.DataFrame({"id": [*range(3000), 5], "score": 0.5}).to_parquet(path := tmp_path / "scores.parquet")
    with pytest.raises(InputError, match="row 3001: the key '5'"):
        load(path, outcomes=pd.DataFrame({"id": range(3000), "outcome": 1}), key="id")


@pytest.mark.parametrize("order", ["id", "score"])
@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_past_the_budget_counts_stay_exact(order, precision, make_table, load, tmp_path):
    table = make_table(20_000, digits=12)
    table.loc[:99, "score"] = np.repeat([0, 0.3, 0.37, 0.7, 1], 20)
    table = table.astype({"score": precision}).sort_values(order)
    table.to_parquet(path := tmp_path / "scores.parquet")
    options = {"score": ["score", "rival"], "threshold": 0.37, "by": "region"}
    grouped, exact = load(path, exact_scores=4000, **options), load(table, **options)
    assert max(len(grouped.tallies[0]), sum(len(group.tallies[0]) for group in grouped.segments)) <= 4004
    for one, other in zip((grouped, *grouped.segments), (exact, *exact.segments), strict=True):
        coarse, fine = one.tallies[0], other.tallies[0]
        assert (coarse.highest, coarse.lowest, coarse.rows) == (fine.highest, fine.lowest, fine.rows)
        assert coarse.fp[coarse.index_at(0.37)] == fine.fp[fine.index_at(0.37)]
        assert list(probability_table(coarse, 0.1)["TP"]) == list(probability_table(fine, 0.1)["TP"])
    error = abs(auc(grouped.tallies[0]) - roc_auc_score(table.outcome == "yes", table.score))
    assert 0 < error <= auc_error_bound(grouped.tallies[0]) < 1e-3
    assert (
        grouped.accumulators[0].pairings[0].overlap["weight"].tolist()
        == exact.accumulators[0].pairings[0].overlap["weight"].tolist()
    )
    assert grouped.accumulators[0].pairings[0].deviations == pytest.approx(
        exact.accumulators[0].pairings[0].deviations, rel=1e-3
    )


@pytest.mark.parametrize("shift", [0, -15, 15, "logits", "narrow"])
def test_the_bound_shrinks_with_the_budget_wherever_scores_crowd(shift):
    random = np.random.default_rng(3)
    positive = random.random(300_000) < 0.2
    logits = random.normal(size=len(positive)) + 1.2 * positive
    scores = {"logits": logits, "narrow": 0.4 + logits * 1e-5}.get(shift)
    running = RunningTallies(Cuts(0.5, 0.1), budget=50_000)
    running.add({"": count(1 / (1 + np.exp(-logits - shift)) if scores is None else scores, positive)})
    # The default budget is 40 times this one, and its bound 40 times less.
    assert 0 < auc_error_bound(running.tallies[""]) < 40 * 1e-5
