"""The two tables of scenarios, and what the scenarios share."""

import numpy as np
import pandas as pd

from benchmarks.populations import sound

FAULTS, SOUND = {}, {}
VALUES = {"value": "tp=45,fp=-30", "currency": "$"}
EVERYTHING = {"by": "region", "date": "day", "threshold": 0.4, **VALUES}
GRADES = np.array([0.0005, 0.001, 0.005, 0.015, 0.04, 0.1, 0.25])
GRADE_SHARES = np.array([4000, 3000, 3000, 4000, 4000, 3000, 1500]) / 22_500


def scenario(table, title):
    return lambda function: table.setdefault(title, function)


def is_calm(result):
    return result.verdict in ("green", "grey")


def advice(result):
    return " ".join(result.to_dict()["advice"])


def status(result, kind):
    return next(each["status"] for each in result.to_dict()["checks"] if each["kind"] == kind)


def graded(random, rows, scores, shares, rates=None):
    grade = random.choice(len(scores), rows, p=shares)
    return pd.DataFrame(
        {"p": scores[grade], "y": (random.random(rows) < (scores if rates is None else rates)[grade]) * 1}
    )


def with_open_outcomes(random, rows, blank):
    """Each outcome shows on a day within 180 of its row's, and the file was taken on the last day of the year."""
    frame = sound(random, rows)
    left = (pd.Timestamp("2025-12-31") - frame.day).dt.days
    seen = (frame.y == 1) & (random.integers(1, 181, rows) <= left)
    return frame.assign(y=(seen * 1).mask(blank & ~seen & (left < 180)))
