"""What init proposes for generated files that have the shapes of real ones."""

import tomllib

import pytest


@pytest.fixture
def proposed(cli, tmp_path):
    def run(rows):
        rows.to_csv(tmp_path / "rows.csv", index=False)
        assert cli("init", tmp_path / "rows.csv", "-o", tmp_path / "review.toml")[0] == 0
        assert cli("report", tmp_path / "review.toml")[0] == 0
        return tomllib.loads((tmp_path / "review.toml").read_text(encoding="utf-8"))["data"]

    return run


def test_a_few_draws_belong_to_neither_class(proposed, sample_named):
    rows = sample_named("tied")[["p", "y"]].assign(y=lambda rows: rows.y.astype(str).where(rows.index % 150 > 0, "0.5"))
    assert {"score": "p", "truth": "y", "positive": "1", "negative": "0"}.items() <= proposed(rows).items()


def test_a_timestamp_is_the_date_and_a_predicted_class_is_not_the_truth(proposed, sample_named):
    rows = sample_named("tied")[["p", "y"]].rename(columns={"p": "y_pred_proba", "y": "target"})
    rows.insert(0, "y_pred", (rows.y_pred_proba >= 0.5).astype(int))
    rows["timestamp"] = [f"2026-{1 + row // 75:02}-15 {row % 24:02}:30:00" for row in rows.index]
    assert {"score": "y_pred_proba", "truth": "target", "date": "timestamp"}.items() <= proposed(rows).items()
