"""Sound data, which must raise no alarm."""

import numpy as np
import pandas as pd

from benchmarks.populations import Schedule, in_points, panel, review, sound
from benchmarks.scenarios.common import EVERYTHING, SOUND, VALUES, graded, is_calm, scenario, with_open_outcomes


@scenario(SOUND, "Independent rows")
def independent(random, rows):
    return [is_calm(review(sound(random, rows), baseline=sound(random, rows), **EVERYTHING))]


@scenario(SOUND, "Monthly snapshots of the same borrowers")
def snapshots(random, rows):
    """Under 200 borrowers are not guessed at, and page one asks for `id`."""
    named = {"id": "customer_id"} if rows // 12 < 200 else {}
    return [is_calm(review(panel(random, rows // 12), baseline=panel(random, rows // 12), **named, **EVERYTHING))]


@scenario(SOUND, "The same, repeated exactly and without an identifier")
def exact_repeats(random, rows):
    now, before = (panel(random, rows // 12, persistence=1).drop(columns="customer_id") for _ in range(2))
    return [is_calm(review(now, baseline=before, **EVERYTHING))]


@scenario(SOUND, "Six months have not matured, with outcome_days")
def waits_for_outcomes(random, rows):
    frames = (with_open_outcomes(random, rows, blank) for blank in (False, True))
    return [is_calm(review(each, baseline=sound(random, rows), outcome_days=180, **EVERYTHING)) for each in frames]


@scenario(SOUND, "Tied scores, saved with six decimals")
def rounded_ties(random, rows):
    scores = np.array([1 / 30, 1 / 7, 2 / 9, 1 / 3, 6 / 11, 5 / 7])
    now, before = (graded(random, rows, scores, np.full(6, 1 / 6)) for _ in range(2))
    return [is_calm(review(now.round(6), baseline=before))]


def sound_months(
    change=lambda rows, month, random: rows, options=(), volume=lambda month, random: 1, months=8, **shape
):
    def draw(random, rows):
        schedule, calm = Schedule(VALUES | {"threshold": 0.4} | dict(options)), []
        for month in range(months):
            frame = schedule.draw(random, round(rows / 5 * volume(month, random)), **shape)
            calm.append(is_calm(schedule.review(change(frame, month, random))))
        return calm

    return draw


def six_leaves(rows, month, random):
    scores = np.array([0.03, 0.08, 0.15, 0.3, 0.5, 0.75])
    return rows.assign(**graded(random, len(rows), scores, [0.3, 0.2, 0.2, 0.15, 0.1, 0.05]))


SOUND["A two-year schedule"] = sound_months(months=24)
SOUND["Rows on weekdays only"] = sound_months(lambda rows, *_: rows[rows.day.dt.day_of_week < 5])
SOUND["Month-end snapshots"] = sound_months(lambda rows, *_: rows.assign(day=rows.day + pd.offsets.MonthEnd(0)))
SOUND["Month-start snapshots"] = sound_months(lambda rows, *_: rows.assign(day=rows.day.min().replace(day=1)))
SOUND["Volume that swings by a quarter"] = sound_months(volume=lambda month, random: random.uniform(0.75, 1.25))
SOUND["Volume that grows 5% a month"] = sound_months(volume=lambda month, random: 1.05 ** (month - 12), months=24)
SOUND["A segment of 0.5% that comes and goes"] = sound_months(
    lambda rows, month, random: rows.assign(
        region=rows.region.mask(random.random(len(rows)) < 0.005 * (month % 2), "Isles")
    )
)
SOUND["0.2% positives"] = sound_months(centre=-7.1)
SOUND["A tree with six leaves"] = sound_months(six_leaves)
SOUND["An identifier that never repeats"] = sound_months(
    lambda rows, month, _: rows.assign(customer_id=rows.index + month * 10**6)
)
SOUND["A model_id with two values"] = sound_months(lambda rows, *_: rows.assign(model_id=rows.index % 2))
SOUND["Scorecard points"] = sound_months(
    lambda rows, *_: in_points(rows), {"threshold": 620, "lower_is_positive": True}
)
SOUND["A model that always had AUC 0.97"] = sound_months(centre=-4, spread=5.5)


@scenario(SOUND, "A two-year schedule of the same borrowers")
def scheduled_panel(random, rows):
    frame, schedule = panel(random, rows // 5, months=24), Schedule(VALUES | {"threshold": 0.4})
    return [is_calm(schedule.review(month)) for _, month in frame.groupby("day")]
