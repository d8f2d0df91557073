import pandas as pd
import pytest

from evreport.errors import InputError

SCORES = "id,score,day\n1,0.9,2026-01-05\n2,0.2,2026-01-06\n3,0.7,2026-01-07\n,0.4,2026-01-08\n4,0.1,2026-01-09\n"


@pytest.mark.parametrize("kind", ["text", "frame"])
def test_rows_are_matched_by_key_and_the_rest_counted(kind, write, load):
    later = write("ID;outcome\n2.0;no\n 1;yes\n4;\n9;yes\n;no\n", "later.csv")
    if kind == "frame":
        later = pd.DataFrame({"id": [2, 1, 4, 9, None], "outcome": ["no", "yes", None, "yes", "no"]})
    evidence = load(write(SCORES), outcomes=later, key="id")
    assert (evidence.tallies[0].scores.tolist(), evidence.tallies[0].tp.tolist()) == ([0.9, 0.2], [0, 1, 1])
    assert {reason: each.places for reason, each in evidence.row_counts.left_out.items()} == {
        "no matching outcome": ("line 4", "line 5"),
        "missing outcome": ("line 6",),
    }
    assert evidence.row_counts.notes == (f"2 outcomes in {evidence.origins[1].name} matched no scored row.",)


def test_duplicate_keys_on_either_side(write, load):
    with pytest.raises(InputError, match=r"later\.csv, line 4: the key '1' is also at line 2"):
        load(write(SCORES), outcomes=write("id,outcome\n1,1\n2,0\n1,1\n", "later.csv"), key="id")
    again, later = write(SCORES + "2,0.3,2026-02-01\n"), write("id,outcome\n1,1\n2,0\n", "later.csv")
    with pytest.raises(InputError, match=r"scores\.csv, line 7: the key '2' is also at line 3"):
        load(again, outcomes=later, key="id")
    assert load(again, outcomes=later, key="id", date="day", since="2026-02-01").tallies[0].scores.tolist() == [0.3]


def test_a_compound_key_with_a_date(write, load):
    later = pd.DataFrame({"id": [1, 1], "day": pd.to_datetime(["2026-01-05", "2026-01-06"]), "outcome": [1, 0]})
    evidence = load(write(SCORES), outcomes=later, key=["id", "day"])
    assert (evidence.row_counts.evaluated, evidence.tallies[0].positives) == (1, 1)


def test_outcomes_on_another_sheet(tmp_path, load):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"id": [1, 2], "score": [0.9, 0.1]}).to_excel(book, sheet_name="scores")
        for name in ("early", "final"):
            pd.DataFrame({"id": [2, 1], "outcome": [False, name == "final"]}).to_excel(book, sheet_name=name)
    with pytest.raises(InputError, match="outcomes_table"):
        load(path, outcomes=path, key="id")
    assert load(path, outcomes=path, key="id", outcomes_table="final").tallies[0].positives == 1
