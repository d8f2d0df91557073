"""From 10 million rows of Parquet to 100 million: time must grow linearly, and memory stay under 2 GB."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import EVREPORT, against, print_table, process, scored, work_file
from benchmarks.reading import load, made
from evreport.metrics.ranking import auc_error_bound

STRETCH = 1_000_000
MOST_GB = 2
IN_DUCKDB = """
import sys, duckdb, evreport
evreport.review(duckdb.read_parquet(sys.argv[1]), score="score", truth="outcome").save(sys.argv[2])
"""


def write(path: Path, millions: int, positive_share: float = 0.1) -> None:
    with pq.ParquetWriter(path, pa.schema({"score": pa.float64(), "outcome": pa.int8()})) as writer:
        for seed in range(millions):
            scores, truth = scored(STRETCH, positive_share, seed)
            writer.write_table(pa.table({"score": scores, "outcome": truth.astype("int8")}))


def parquet(millions: int, positive_share: float = 0.1) -> Path:
    return made(
        f"scale-{millions}m-{positive_share}.parquet", partial(write, millions=millions, positive_share=positive_share)
    )


def reports() -> Iterator[list[str]]:
    pdf, per_million = work_file("scale.pdf"), None
    for millions in (10, 30, 100):
        seconds, peak = process(
            EVREPORT, "report", parquet(millions), "--score", "score", "--truth", "outcome", "-o", pdf, repeats=1
        )
        per_million = per_million or seconds / millions
        memory = f"{peak:.2f} GB{' (missed)' * (peak >= MOST_GB)}"
        yield [
            f"{millions} million",
            f"{seconds:.1f} s",
            against(seconds / millions / per_million, at_most=1.2),
            memory,
        ]
    seconds, peak = process(sys.executable, "-c", IN_DUCKDB, parquet(10), pdf, repeats=1)
    yield ["10 million, in DuckDB", f"{seconds:.1f} s", "", f"{peak:.2f} GB"]


def bounds() -> Iterator[list[str]]:
    for share in (0.5, 0.1, 0.001):
        tally = load(parquet(30, share))().tallies[0]
        bound = auc_error_bound(tally)
        yield [f"{share:.1%}", f"{len(tally):,}", f"{bound:.1e}{' (missed)' * (bound >= 1e-5)}"]


if __name__ == "__main__":
    headings = ["Rows", "Time", "Time a row, against 10 million (at most 1.2x)", f"Peak memory (under {MOST_GB} GB)"]
    print_table("Parquet to PDF, whole process, untied scores", headings, reports())
    print_table("The grid, at 30 million rows", ["Positives", "Cells", "Bound on AUC's error (under 1e-5)"], bounds())
