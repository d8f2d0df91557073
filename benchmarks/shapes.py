"""Reviews of a million rows in awkward shapes, from Python and from the command line."""

from functools import partial

import numpy as np
import pandas as pd
import polars
from sklearn.metrics import roc_auc_score

import evreport as ev
from benchmarks.harness import EVREPORT, against, best_time, print_table, process, scored, work_file

ROWS = 10**6
MODELS = ["p", *(f"p{number}" for number in range(2, 21))]
FULL = "Two models, 10 segments, 12 months"
SHAPES = {
    "One model": {},
    FULL: {"score": MODELS[:2], "by": "region", "date": "day"},
    "Text labels": {"truth": "word", "positive": "churn"},
    "Negative scores": {"score": "logit", "threshold": 0},
    "Sampling weights": {"weight": "weight"},
    "Values by row": {"value": "tp=0.3*amount-40,fp=-40"},
    "Capacity and maximum profit": {"capacity": 0.05, "emp": "churn"},
    "365 days": {"date": "day", "every": "day"},
    "1,000 segments": {"by": "store"},
    "20 models": {"score": MODELS},
    "10,000 bins": {"resolution": 0.0001},
    "200 columns": {},
}


def population():
    scores, truth = scored(ROWS)
    random, logit = np.random.default_rng(2), np.log(scores / (1 - scores))
    return pd.DataFrame(
        {
            "p": scores,
            "y": truth,
            "word": np.where(truth, "churn", "stay"),
            "logit": logit,
            "weight": random.uniform(0.5, 3, ROWS),
            "amount": random.lognormal(6, 0.5, ROWS).round(2),
            "region": random.choice([f"Region {number}" for number in range(10)], ROWS),
            "store": random.integers(0, 1000, ROWS),
            "day": np.datetime64("2026-01-01") + random.integers(0, 365, ROWS).astype("m8[D]"),
            **{name: 1 / (1 + np.exp(random.normal(0, 0.4, ROWS) - logit)) for name in MODELS[1:]},
        }
    )


def measure(rows, one_auc, shape):
    options = {"score": "p", "truth": "y", "value": "tp=45,fp=-30"} | SHAPES[shape]
    listed = [(name, each) for name, value in options.items() for each in np.atleast_1d(value).tolist()]
    used = [column for column in rows if any(column == each or f"*{column}" in str(each) for _, each in listed)]
    spare = {f"x{number}": polars.int_range(ROWS) % 97 for number in range(198 * (shape == "200 columns"))}
    source = work_file("shape.csv")
    polars.from_pandas(rows[used]).with_columns(**spare).write_csv(source, datetime_format="%Y-%m-%d")
    seconds = best_time(partial(ev.review, rows, **options))
    command = [EVREPORT, "report", source, *(f"--{name}={each}" for name, each in listed), "-o"]
    timings = [process(*command, work_file(f"shape.{ending}"), repeats=2)[0] for ending in ("html", "pdf", "xlsx")]
    ratio = against(seconds / one_auc, at_most=5 if shape == FULL else np.inf)
    return shape, f"{seconds:.2f} s", ratio, *(f"{each:.1f} s" for each in timings)


if __name__ == "__main__":
    frame = population()
    reference = best_time(lambda: roc_auc_score(frame.y, frame.p))
    print_table(
        f"A million rows. scikit-learn's `roc_auc_score` takes {reference:.2f} s. Target for the second row: 5x that.",
        ["Shape", "`ev.review`", "Of one `roc_auc_score`", "CSV to HTML", "To PDF", "To workbook"],
        (measure(frame, reference, shape) for shape in SHAPES),
    )
