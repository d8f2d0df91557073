import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from scipy.special import expit

from evreport.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def unavailable():
    """Call it with a reason where something a test needs is absent: a skip at a desk, a failure in CI."""
    return pytest.fail if os.environ.get("CI") == "true" else pytest.skip


@pytest.fixture(scope="session")
def shared(unavailable):
    if not SHARED.is_dir():
        unavailable("the reference data in ../shared is absent")
    return SHARED


@pytest.fixture
def cli(capsys):
    """Run the command line in this process; gives the exit code, standard output and standard error."""

    def run(*words):
        code = main([str(word) for word in words])
        return code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def sound():
    """Make a frame of a sound, stable model: calibrated scores `p`, outcomes `y`, a `region` and a `day`."""

    def make(rows, seed=0, separation=1.2, share=0.3):
        random = np.random.default_rng(seed)
        y = (random.random(rows) < share).astype(int)
        logit = separation * (random.normal(size=rows) + separation * (y - 0.5)) + np.log(share / (1 - share))
        days = np.datetime64("2026-01-01") + random.integers(0, 365, rows).astype("m8[D]")
        return pd.DataFrame({"p": expit(logit), "y": y, "region": random.choice(list("ABCDE"), rows), "day": days})

    return make
