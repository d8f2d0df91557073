"""Reading and checking, against a bare read by pandas of the same columns."""

import gzip
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.harness import against, best_time, print_table, scored, work_file
from evreport.data.checking.rows import Checker
from evreport.data.columns import Wanted
from evreport.data.load import load_evidence
from evreport.data.source import Source
from evreport.data.sources.batch import Request
from evreport.settings import settings_for

COLUMNS = ["score", "outcome"]


def table(rows: int, segments: int = 10) -> pl.DataFrame:
    scores, truth = scored(rows)
    random = np.random.default_rng(2)
    return pl.DataFrame(
        {
            "id": np.arange(rows),
            "score": scores,
            "rival": np.clip(scores + random.normal(0, 0.05, rows), 0, 1),
            "outcome": pl.Series(["no", "yes"]).gather(truth),
            "region": pl.Series([f"region {number}" for number in range(segments)]).gather(
                random.integers(0, segments, rows)
            ),
            "day": pl.Series(np.datetime64("2026-01-01") + random.integers(0, 365, rows).astype("m8[D]")),
            "amount": random.lognormal(6, 1, rows).round(2),
        }
    )


def made(name: str, write: Callable[[Path], object]) -> Path:
    """A scratch file, written unless an earlier run left it."""
    if not (path := work_file(name)).exists():
        draft = path.with_name(f"draft-{name}")
        write(draft)
        draft.rename(path)
    return path


def load(source: object, **options: object) -> Callable[[], object]:
    return partial(load_evidence, settings_for(source, {"score": "score", "truth": "outcome"} | options))


def read_and_check(path: Path) -> None:
    """All that `load_evidence` does, the SHA-256 included, but for the tally."""
    settings = settings_for(path, {"score": "score", "truth": "outcome"})
    with ExitStack() as cleanup:
        source = Source(path, Request(Wanted.by(settings)), cleanup)
        list(Checker(settings, source.name, None, in_pieces=True).pieces(source.batches()))
        source.origin()


def large_files() -> Iterator[list[object]]:
    def write(path: Path, **options: object) -> None:
        table(10_000_000).select("id", *COLUMNS).write_csv(path, **options)

    cases = [
        ("clean", {}, {}, 1.5),
        ("semicolons, decimal commas", {"separator": ";", "decimal_comma": True}, {"sep": ";", "decimal": ","}, 2),
        ("R's quotes", {"quote_style": "non_numeric"}, {}, 1.5),
    ]
    for number, (name, writing, reading, target) in enumerate(cases):
        path = made(f"reading-{number}.csv", partial(write, **writing))
        ours, tallied = best_time(partial(read_and_check, path), 5), best_time(load(path), 5)
        bare = best_time(partial(pd.read_csv, path, usecols=COLUMNS, **reading), 5)
        ratios = [against(ours / bare, at_most=target), f"at most {target}x", against(tallied / bare)]
        yield [name, f"{ours:.2f} s", f"{bare:.2f} s", *ratios]


def formats() -> Iterator[list[object]]:
    import pyreadstat
    import rdata

    large = table(1_000_000).select("id", *COLUMNS)
    small = large.head(100_000).to_pandas()
    text = made("reading-1m.csv", large.write_csv)

    def by_r(path: Path) -> None:
        subprocess.run(
            [
                "Rscript",
                "-e",
                "a <- commandArgs(TRUE); saveRDS(read.csv(a[1], stringsAsFactors=TRUE), a[2])",
                text,
                path,
            ],
            check=True,
        )

    cases = {
        "csv": (large.write_csv, partial(pd.read_csv, usecols=COLUMNS)),
        "csv.gz": (
            lambda path: path.write_bytes(gzip.compress(text.read_bytes(), 1)),
            partial(pd.read_csv, usecols=COLUMNS),
        ),
        "parquet": (large.write_parquet, partial(pd.read_parquet, columns=COLUMNS)),
        "feather": (large.write_ipc, partial(pd.read_feather, columns=COLUMNS)),
        "jsonl": (large.write_ndjson, partial(pd.read_json, lines=True)),
        "dta": (partial(large.to_pandas().to_stata, write_index=False), partial(pd.read_stata, columns=COLUMNS)),
        "xpt": (partial(pyreadstat.write_xport, small, file_format_version=5), pd.read_sas),
        "xlsx": (partial(small.to_excel, index=False), partial(pd.read_excel, usecols=COLUMNS, engine="calamine")),
    } | ({"rds": (by_r, rdata.read_rds)} if shutil.which("Rscript") else {})
    for suffix, (write, read) in cases.items():
        path = made(f"reading-format.{suffix}", write)
        ours, bare = best_time(load(path), 2), best_time(partial(read, path), 2)
        yield [suffix, f"{load(path)().row_counts.read:,}", f"{ours:.2f} s", f"{bare:.2f} s", against(ours / bare)]


def shapes() -> Iterator[list[object]]:
    rows = table(1_000_000)
    frame, full = rows.to_pandas(), {"score": ["score", "rival"], "by": "region", "date": "day"}
    unused = {f"feature {number}": pl.col("amount") for number in range(200)}

    def csv(name: str, frame: pl.DataFrame, **options: object) -> Path:
        return made(f"reading-{name}.csv", partial(frame.write_csv, **options))

    gaps = rows.with_columns(score=pl.when(pl.col("id") % 50 > 0).then("score"))
    cases = {
        "frame, one model": load(frame),
        "frame, two models, 10 segments, 12 months": load(frame, **full),
        "frame, 1,000 segments": load(table(1_000_000, 1000).to_pandas(), by="region"),
        "frame, weights and amounts": load(frame, weight="amount", value="tp=amount,fp=-5"),
        "CSV, two models, 10 segments, 12 months": load(csv("full", rows), **full),
        "CSV, 2% NA": load(csv("gaps", gaps, null_value="NA")),
        "CSV, dates as 31.01.2026": load(csv("german", rows, date_format="%d.%m.%Y"), date="day"),
        "CSV, amounts as $1234.50": load(
            csv("money", rows.with_columns(amount="$" + pl.col("amount").cast(str))), value="tp=amount"
        ),
        "CSV, 100,000 rows with 200 unused columns": load(csv("wide", rows.head(100_000).with_columns(**unused))),
    }
    for name, call in cases.items():
        yield [name, f"{best_time(call):.2f} s"]


if __name__ == "__main__":
    headings = ["evreport", "pandas", "Ratio"]
    print_table(
        "10 million rows of CSV, read and checked", ["File", *headings, "Target", "With the tally"], large_files()
    )
    print_table("Each format, against its library's bare read", ["Format", "Rows", *headings], formats())
    print_table("Other shapes, at a million rows", ["Source", "evreport"], shapes())
