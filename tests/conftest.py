import os
from pathlib import Path
from random import Random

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


SAMPLES = {
    # The seed, the rows, the share of positives, and the decimal places of the scores.
    "untied": (1, 1500, 0.3, 12),
    "tied": (2, 600, 0.45, 1),
    "rare": (3, 2500, 0.008, 2),
    "small": (4, 14, 0.4, 2),
}


def _sample(name):
    """Python keeps this stream the same in every version, and plain arithmetic gives the same digits everywhere."""
    seed, rows, share, places = SAMPLES[name]
    draw = Random(seed).random
    records = []
    for _ in range(rows):
        y = int(draw() < share)
        signal = draw()
        # The higher of two draws for a positive, and the lower for a negative, makes the classes overlap.
        signal = max(signal, draw()) if y else min(signal, draw())
        odds = share * signal / ((1 - share) * (1 - signal))
        p = odds / (1 + odds)
        q = p * (0.4 + 0.6 * draw()) + 0.3 * share * draw()
        records.append((round(p, places), round(min(q, 1), places), y, 0.2 + 4 * draw(), 1 + int(4 * draw())))
    return pd.DataFrame(records, columns=["p", "q", "y", "weight", "count"])


@pytest.fixture(scope="session")
def sample_named():
    """Make one of SAMPLES: scores `p`, a noisier rival `q`, outcomes `y`, a sampling `weight` and a `count`.

    Figures of other tools are recorded for these rows, so a change here means running those tools again.
    """
    return _sample


@pytest.fixture(params=SAMPLES)
def sample(request):
    """Each of SAMPLES in turn."""
    return _sample(request.param)
