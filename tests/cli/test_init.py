import json
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def proposed(cli, tmp_path, monkeypatch):
    """The settings that init writes, once `report` has accepted them as they stand."""
    monkeypatch.chdir(tmp_path)

    def run(source, *words, output="review.toml"):
        assert cli("init", source, "-o", output, *words)[0] == 0
        assert cli("report", output, "-o", "review.json")[0] == 0
        return tomllib.loads(Path(output).read_text(encoding="utf-8"))

    return run


@pytest.fixture
def rows():
    random = np.random.default_rng(1)
    risk = random.random(400)
    return pd.DataFrame({"risk": risk, "went": random.random(400) < risk, "area": random.choice(["N", "S", "W"], 400)})


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "weather_test_score_idents.csv",
            {"score": "rpart", "truth": "RainTomorrow", "positive": "Yes", "date": "Date"},
        ),
        ("D1a.RData", {"score": "ScoredProbability", "truth": "Label", "positive": "1"}),
        ("yardstick_two_class_example.rda", {"score": "Class1", "truth": "truth", "positive": "Class1"}),
        ("modelimpact_predictions.rda", {"score": "Yes", "truth": "Churn", "positive": "Yes"}),
        ("nannyml_california_reference.csv", {"score": "y_pred_proba", "truth": "clf_target", "date": "timestamp"}),
        ("fte_nfl_games.csv", {"score": "prob1", "truth": "prob1_outcome", "positive": "1", "negative": "0"}),
    ],
)
def test_real_files(name, expected, shared, proposed):
    assert expected.items() <= proposed(shared / "data" / name)["data"].items()


def test_a_german_export_with_awkward_names(rows, proposed):
    names = {"risk": 'Wert "neu"\\', "went": "Kündigung", "area": "Gebiet"}
    table = rows.assign(went=rows.went.map({True: "ja", False: "nein"}), Datum="13.02.2026").rename(columns=names)
    table.loc[0, "Datum"] = "01.03.2026"
    Path("export.csv").write_text("Export vom Montag\n\n" + table.to_csv(sep=";", decimal=",", index=False), "cp1252")
    assert proposed("export.csv", output="monthly/review.toml")["data"] == {
        "source": "../export.csv",
        "score": names["risk"],
        "truth": "Kündigung",
        "positive": "ja",
        "date": "Datum",
        "by": ["Gebiet"],
    }
    assert json.loads(Path("review.json").read_text())["rows"] == 400


def test_an_assumed_encoding_is_shown_by_a_name_in_use(rows, cli, tmp_path):
    table = rows.assign(area=rows.area.replace("W", "Łódź"))
    table.insert(0, "customer", [f"Żaneta {number}" for number in range(400)])
    table.to_csv(source := tmp_path / "rows.csv", index=False, encoding="cp1250")
    words = ("init", source, "-o", tmp_path / "review.toml", "--force")
    out = cli(*words)[1]
    assert "read as Windows-1252, as in '£ódŸ'" in out
    assert "--encoding cp1250" in out
    assert "Windows-1252" not in cli(*words, "--encoding", "cp1250")[1]
    table.drop(columns="area").to_csv(source, index=False, encoding="cp1250")
    out = cli(*words)[1]
    assert ("read as Windows-1252." in out, "aneta" in out) == (True, False)


def test_doubts_are_left_as_comments(rows, proposed):
    points = rows.assign(score=(850 - 500 * rows.pop("risk")).round(), day=["01/02/2026", "03/04/2026"] * 200)
    points.to_csv("points.csv", index=False)
    settings, text = proposed("points.csv"), Path("review.toml").read_text()
    assert not {"date", "lower_is_positive"} & set(settings["data"])
    assert '# date_format = "%d/%m/%Y"' in text
    assert "# lower_is_positive = true" in text
    assert "CHANGE THIS" in text


def test_an_existing_file_is_kept_unless_forced(rows, proposed, cli):
    rows.to_parquet("rows.parquet")
    Path("review.toml").write_text("# mine")
    code, _, err = cli("init", "rows.parquet")
    assert (code, "--force" in err, Path("review.toml").read_text()) == (2, True, "# mine")
    assert proposed("rows.parquet", "--force")["data"]["score"] == "risk"


def test_nothing_to_propose(rows, cli, tmp_path):
    rows.drop(columns="went").to_csv(tmp_path / "rows.csv")
    code, _, err = cli("init", tmp_path / "rows.csv", "-o", tmp_path / "review.toml")
    assert (code, "no column of two outcomes" in err, (tmp_path / "review.toml").exists()) == (2, True, False)


def test_an_id_is_no_amount_and_the_tables_for_mail_are_ready(sound, cli, tmp_path):
    rows = sound(400)[["p", "y"]].assign(customer=range(7000, 7400), revenue=lambda frame: (900 * frame.p).round(2))
    rows.to_csv(tmp_path / "rows.csv", index=False)
    file = tmp_path / "review.toml"
    cli("init", tmp_path / "rows.csv", "-o", file)
    head, tables = file.read_text().split("# [schedule]")
    assert "*customer" not in head
    assert "not mailed" in cli("schedule", file)[2]
    file.write_text(head + "[schedule]" + tables.replace("\n# ", "\n"))
    assert cli("schedule", file)[::2] == (0, "")
