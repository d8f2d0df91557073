import subprocess
import sys

import duckdb
import pytest

from evreport.errors import InputError

TABLE = "CREATE TABLE scores AS SELECT 0.5 AS score, 1 AS outcome"


@pytest.mark.parametrize("name", ["blocks.duckdb", "blocks.sqlite"])
def test_a_file_that_is_no_database_is_bad_input_whatever_its_name(name, write, load):
    with pytest.raises(InputError, match="not a"):
        load(write("text\n" * 5000, name))


def test_a_duckdb_file_in_use_is_an_outside_fault(tmp_path):
    with duckdb.connect(path := tmp_path / "scores.duckdb") as writer:
        writer.execute(TABLE)
        command = [sys.executable, "-m", "evreport", "table", path, "--score", "score", "--truth", "outcome"]
        done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "Try again" in done.stderr) == (3, True)
