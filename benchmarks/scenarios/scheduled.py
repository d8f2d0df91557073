"""Faults in a scheduled review."""

import logging
import tempfile
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import pandas as pd
from scipy.special import expit, logit

import evreport as ev
from benchmarks.populations import JANUARY, Schedule, kinds, sound, weakened
from benchmarks.scenarios.common import (
    FAULTS,
    scenario,
)
from evreport.delivery import run_review


def month_fault(change, *expected):
    def draw(random, rows):
        schedule = Schedule().after(random, rows // 5)
        return bool(set(expected) & set(kinds(schedule.review(change(schedule.draw(random, rows // 5))))))

    return draw


FAULTS["A month with a tenth of its rows"] = month_fault(lambda rows: rows[::10], "volume")
FAULTS["Rows from the 25th only"] = month_fault(lambda rows: rows[rows.day.dt.day >= 25], "missing_days")
FAULTS["No rows from the 3rd to the 27th"] = month_fault(
    lambda rows: rows[~rows.day.dt.day.between(3, 27)], "missing_days"
)
FAULTS["A file cut so that two segments vanish"] = month_fault(lambda rows: rows[rows.region < "South"], "segment_gone")
FAULTS["Every row twice"] = month_fault(lambda rows: pd.concat([rows, rows]), "duplicates")
FAULTS["99% of the outcomes are missing"] = month_fault(
    lambda rows: rows.assign(y=rows.y.where(rows.index % 100 == 0)), "left_out"
)


@scenario(FAULTS, "A fault that lasts longer than the history")
def lasting_fault(random, rows):
    schedule = Schedule({"schedule": {"history": 3}}).after(random, rows // 5)
    months = (schedule.draw(random, rows // 5) for _ in range(6))
    return [schedule.review(weakened(random, month, month.y >= 0, 0.4)).verdict for month in months][-1] == "red"


@scenario(FAULTS, "Labels and the score's name are spelt anew, and the model fails")
def respelt(random, rows):
    schedule = Schedule().after(random, rows // 5)
    month = schedule.draw(random, rows // 5)
    month = weakened(random, month, month.y >= 0, 0.4).astype({"y": bool}).rename(columns={"p": "P"})
    return "gini_fall" in kinds(schedule.review(month, score="P"))


@scenario(FAULTS, "Another model takes over")
def another_model(random, rows):
    schedule = Schedule().after(random, rows // 5)
    results = [schedule.review(schedule.draw(random, rows // 5).eval("q = p"), score="q") for _ in range(2)]
    return ["reference_lost" in kinds(each) for each in results] == [True, False]


@contextmanager
def scheduled_folder():
    """Gives a function that writes the rows, runs on a day of 2025, and gives the verdicts. Layout is stood in for."""
    with (
        tempfile.TemporaryDirectory() as folder,
        patch("evreport.api.reports.render_pdf", lambda *_: b"%PDF-"),
        patch("evreport.delivery.review_mail.chart_png", lambda *_: b"\x89PNG"),
        patch.object(logging.getLogger("evreport.delivery"), "disabled", True),
    ):
        file = Path(folder, "review.toml")

        def run(rows, month, day, limits="", **options):
            rows.to_parquet(file.with_name("scores.parquet"))
            file.write_text(
                f"[data]\nsource = 'scores.parquet'\nscore = 'p'\ntruth = 'y'\ndate = 'day'\n[limits]\n{limits}"
            )
            return run_review(file, now=datetime(2025, month, day, tzinfo=UTC), **options).verdicts

        run.folder = file.parent
        yield run


@scenario(FAULTS, "Last month's rows under new dates")
def stale_rows(random, rows):
    january = sound(random, rows // 5, month=JANUARY)
    with scheduled_folder() as run:
        run(january, 2, 1)
        try:
            run(january.assign(day=january.day + pd.DateOffset(months=1)), 3, 1)
        except ev.InputError:
            return not (run.folder / "reviews/2025-02").exists()
    return False


@scenario(FAULTS, "A half-written file, whose whole is red")
def half_written(random, rows):
    january = sound(random, rows // 5, month=JANUARY).sample(frac=1, random_state=0).reset_index(drop=True)
    january.loc[rows // 10 :, "p"] /= 8
    with scheduled_folder() as run:
        run(january[: rows // 10], 2, 1)
        return run(january, 2, 2) == {"2025-01": "red"}


@scenario(FAULTS, "Limits are loosened, and a red period is run again")
def loosened_limits(random, rows):
    january = sound(random, rows // 5, month=JANUARY).pipe(lambda frame: frame.assign(p=expit(logit(frame.p) + 1)))
    with scheduled_folder() as run:
        run(january, 2, 1)
        run(january, 2, 1, "odds_amber = 9\nodds_red = 9", period="2025-01")
        page = (run.folder / "reviews/2025-01/r2/review.html").read_text(encoding="utf-8").partition("<h2>Decision")[0]
    return "whose verdict was red" in page and "not the defaults: odds_amber = 9" in page
