import os
from pathlib import Path

import pytest
from hypothesis import settings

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
