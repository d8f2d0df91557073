"""evreport against the original R script, and what a parity check costs on top of running it.

python -m benchmarks.r_script [SCRIPT]; the default is the copy in ../shared/legacy.
"""

import sys
from pathlib import Path

import pandas as pd

import evreport as ev
from benchmarks.harness import EVREPORT, ROOT, against, best_time, print_table, process, scored, work_file
from r_compat import Session

ROWS = 1_000_000
# Timed inside R, so that the crossing of the data is not charged to the script.
TIMERS = """
time_table <- function(scores, truth) system.time(table.at.threshold(scores, truth, 1, 0))[["elapsed"]]
time_bins <- function(scores, truth) system.time(performance.by.probability(scores, truth))[["elapsed"]]
"""
WHOLE_RUN = """
paths <- commandArgs(TRUE)
source(paths[1])
rows <- read.csv(paths[2])
pdf(NULL)
table.at.threshold(rows$score, rows$truth, 1, 0)
"""


def main(script: Path) -> None:
    scores, truth = scored(ROWS)
    frame, data = pd.DataFrame({"score": scores, "truth": truth}), work_file("r_script.csv")
    timers, whole_run = work_file("timers.R"), work_file("whole_run.R")
    frame.to_csv(data, index=False)
    timers.write_text(TIMERS)
    whole_run.write_text(WHOLE_RUN)

    with Session() as r:
        r.source(script)
        r.source(timers)
        first, *warm = (r.call("time_table", scores, truth).value for _ in range(3))
        bins = min(r.call("time_bins", scores, truth).value for _ in range(5))
    routines = [
        ("table_at_threshold", min(warm), best_time(lambda: ev.table_at_threshold(scores, truth).table, 7), 100),
        ("performance_by_probability", bins, best_time(lambda: ev.performance_by_probability(scores, truth), 7), 4),
    ]
    print_table(
        f"The two routines on {ROWS:,} rows",
        ["Routine", "R", "evreport", "Faster by", "Target"],
        [
            [name, f"{in_r:.3f} s", f"{ours:.3f} s", against(in_r / ours, at_least=target), f"{target}x"]
            for name, in_r, ours, target in routines
        ],
    )

    command = (EVREPORT, "parity", data, "--score", "score", "--truth", "truth", "--script", script)
    checks = [
        (
            "evreport parity, against Rscript on the same CSV file",
            process(r.home / "bin" / "Rscript", whole_run, script, data, repeats=2)[0],
            process(*command, repeats=2)[0],
        ),
        (
            "check_parity on a frame, against the first call in a running R",
            first,
            best_time(lambda: ev.check_parity(frame, score="score", truth="truth", script=script), 2),
        ),
    ]
    print_table(
        f"Parity on {ROWS:,} rows",
        ["Check", "The script alone", "Parity", "Ratio", "Target"],
        [
            [name, f"{alone:.1f} s", f"{parity:.1f} s", against(parity / alone, at_most=1.5), "at most 1.5x"]
            for name, alone, parity in checks
        ],
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else ROOT.parent / "shared" / "legacy" / "classifier-performance.R")
