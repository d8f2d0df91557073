"""Scored frames as R's modelling packages save them: a tibble, a factor, and a column of scores for each class."""

import json
import shutil
import subprocess
import tomllib

import pytest
from sklearn.metrics import roc_auc_score

SAVE = """
rows <- read.csv("rows.csv")
scored <- data.frame(truth = factor(ifelse(rows$y == 1, "leave", "stay")), leave = rows$p, stay = 1 - rows$p)
scored$predicted <- factor(ifelse(rows$p >= 0.5, "leave", "stay"))
class(scored) <- c("tbl_df", "tbl", "data.frame")
save(scored, file = "gzip.RData", version = 2)
save(scored, file = "bzip2.rda", version = 2, compress = "bzip2")
save(scored, file = "xz.rda", version = 3, compress = "xz")
save(scored, file = "plain.RData", version = 3, compress = FALSE)
"""


@pytest.fixture(scope="module")
def folder(unavailable, sample_named, tmp_path_factory):
    if not shutil.which("Rscript"):
        unavailable("R is not installed")
    folder = tmp_path_factory.mktemp("saved")
    sample_named("tied").to_csv(folder / "rows.csv", index=False)
    (folder / "save.R").write_text(SAVE)
    subprocess.run(["Rscript", "save.R"], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize("name", ["gzip.RData", "bzip2.rda", "xz.rda", "plain.RData"])
def test_each_version_and_compression_gives_the_figures_of_its_rows(cli, folder, sample_named, tmp_path, name):
    columns = ("--score", "leave", "--truth", "truth", "--positive", "leave")
    assert cli("report", folder / name, *columns, "-o", tmp_path / "r.json")[0] == 0
    (model,) = json.loads((tmp_path / "r.json").read_text())["models"]
    rows = sample_named("tied")
    assert model["auc"]["value"] == pytest.approx(roc_auc_score(rows.y, rows.p), abs=1e-13)
    assert model["confusion"]["tp"] == rows.y[rows.p >= 0.5].sum()


def test_init_pairs_a_class_with_its_own_scores_and_passes_over_the_predictions(cli, folder, tmp_path):
    assert cli("init", folder / "bzip2.rda", "-o", tmp_path / "review.toml")[0] == 0
    proposed = tomllib.loads((tmp_path / "review.toml").read_text(encoding="utf-8"))["data"]
    assert (proposed["score"], proposed["truth"], proposed["positive"]) == ("leave", "truth", "leave")
