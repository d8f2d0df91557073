import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import evreport as ev
from evreport.data.load import load_evidence
from evreport.data.pairings import Pairings
from evreport.settings import settings_for

COLUMNS = {"score": "score", "truth": "outcome"}


@pytest.fixture(scope="session")
def load():
    """The evidence in a source, by default from the columns score and outcome."""
    return lambda source, **options: load_evidence(settings_for(source, COLUMNS | options), [Pairings])


@pytest.fixture
def write(tmp_path):
    def to_file(content, name="scores.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return to_file


@pytest.fixture(scope="session")
def facts():
    """All that evidence says, apart from where it came from, in a form that can be compared."""

    def of_tally(tally):
        sums = {name: [side.tolist() for side in both] for name, both in tally.sums.items()}
        return tally.thresholds.tolist(), tally.tp.tolist(), tally.fp.tolist(), tally.rows, sums

    def of(evidence):
        return {
            "left out": {reason: each.rows for reason, each in evidence.row_counts.left_out.items()},
            "labels": (evidence.positive.lower(), evidence.negative.lower()),
            "models": evidence.models,
            "tallies": [of_tally(tally) for tally in evidence.tallies],
            "groups": [
                (group.column, group.value, [of_tally(tally) for tally in group.tallies])
                for group in (*evidence.segments, *evidence.periods)
            ],
            "days": (evidence.first_day, evidence.last_day),
        }

    return of


@pytest.fixture(scope="session")
def review_json():
    """A review's JSON by path, such as "/models/0/auc/value", without what tells one source from another."""

    def flat(item, path):
        if isinstance(item, dict | list):
            for key, each in item.items() if isinstance(item, dict) else enumerate(item):
                if key not in ("provenance", "places", "source", "sources", "origins", "title"):
                    yield from flat(each, f"{path}/{key}")
        else:
            yield path, item

    return lambda source, **options: dict(flat(ev.review(source, **COLUMNS | options).to_dict(), ""))


@pytest.fixture(scope="session")
def make_table():
    """Scored rows with a column of each kind. Weights and amounts are binary fractions, so their sums are exact."""

    def make(rows, digits=3, gaps=False):
        random = np.random.default_rng(4)
        positive = random.random(rows) < 0.3
        scores = [1 / (1 + np.exp(1.5 - strength * positive - random.normal(size=rows))) for strength in (1.5, 1)]
        table = pd.DataFrame(
            {
                "id": np.arange(1, rows + 1),
                "score": scores[0].round(digits),
                "rival": scores[1].round(digits),
                "outcome": np.where(positive, "yes", "no"),
                "region": random.choice(["Süd", "North; East", "007", 'the "West"'], rows),
                "day": pd.Timestamp("2026-01-01") + pd.to_timedelta(random.integers(0, 90, rows), "D"),
                "weight": random.integers(0, 12, rows) / 4,
                "amount": random.integers(1000, 20000, rows) / 4,
            }
        )
        for place, column in enumerate(["score", "rival", "outcome", "region", "day", "weight", "amount"] * gaps):
            table.loc[place :: 41 + place, column] = None
        return table

    return make


@pytest.fixture(scope="session")
def everything():
    """Options that use every column of the table."""
    return {
        "score": ["score", "rival"],
        "by": "region",
        "date": "day",
        "weight": "weight",
        "value": "tp=0.5*amount,fp=-30",
    }


@pytest.fixture(scope="session")
def rscript(unavailable):
    if not shutil.which("Rscript"):
        unavailable("R is not installed")
    return lambda code, folder: subprocess.run(["Rscript", "-"], input=code.encode(), cwd=folder, check=True)
