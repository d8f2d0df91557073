"""What a scheduled run costs beside `evreport report`, and when it has nothing to do."""

import logging
import shutil
from pathlib import Path

import pandas as pd

from benchmarks.harness import EVREPORT, against, print_table, process, scored, work_file
from evreport.delivery import run_review
from evreport.demo import write_demo
from evreport.periods import Period

ROUNDS = 5
_UNDATED = """
[data]
source = "scores.csv"
score = "p"
truth = "y"

[email]
from = "reviews@example.com"
to = "committee@example.com"
"""


def undated(rows: int) -> Path:
    folder = work_file(f"scheduled-{rows}")
    folder.mkdir(exist_ok=True)
    pd.DataFrame(dict(zip("py", scored(rows), strict=True))).to_csv(folder / "scores.csv", index=False)
    (folder / "review.toml").write_text(_UNDATED)
    return folder / "review.toml"


def compare(name: str, file: Path, *same_rows: object) -> list[str]:
    """In turns, so that a busy machine slows both alike."""
    outputs = [word for ending in ("pdf", "html", "json") for word in ("-o", file.with_name(f"report.{ending}"))]
    reports, runs = [], []
    for _ in range(ROUNDS):
        shutil.rmtree(file.with_name("reviews"), ignore_errors=True)
        reports.append(process(EVREPORT, "report", file, *same_rows, *outputs, repeats=1)[0])
        runs.append(process(EVREPORT, "run", file, repeats=1)[0])
    ratio = against(min(runs) / min(reports), at_most=1.2)
    return [name, f"{min(reports):.2f} s", f"{min(runs):.2f} s", ratio]


def main() -> None:
    month = Period.containing(pd.Timestamp.now("UTC").date(), "month").previous
    demo = write_demo(work_file("scheduled-demo"))
    cases = [
        ("The demo's last month", demo, "--since", month.start, "--until", month.last_day),
        ("1,000 rows", undated(1000)),
        ("2 million rows", undated(2_000_000)),
    ]
    print_table(
        "A working run, to the outbox, beside `evreport report` to PDF, HTML and JSON (target: at most 1.2x)",
        ["Source", "report", "run", "Ratio"],
        (compare(*case) for case in cases),
    )

    for _ in range(11):
        month = month.previous
        run_review(demo, month.label)
    idle = process(EVREPORT, "run", demo, repeats=ROUNDS)[0]
    print_table(
        "A run with nothing to do, with twelve reviews archived (target: under 0.5 s)",
        ["Time", "Of the target"],
        [[f"{idle:.2f} s", against(idle / 0.5, at_most=1)]],
    )


if __name__ == "__main__":
    logging.getLogger("evreport.delivery").setLevel(logging.ERROR)
    main()
