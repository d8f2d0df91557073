"""More scenarios, from what validators in credit, fraud, churn and medicine complain of."""

import re

import numpy as np
import pandas as pd

import evreport as ev
from benchmarks.populations import Schedule, kinds, panel, review, sound
from benchmarks.scenarios.common import (
    EVERYTHING,
    FAULTS,
    SOUND,
    VALUES,
    advice,
    is_calm,
    scenario,
)
from benchmarks.scenarios.scheduled import month_fault
from benchmarks.scenarios.sound_data import sound_months


def blames_the_data(result):
    return not is_calm(result) and not re.search("Recalibrate|retrain|threshold from", advice(result))


@scenario(FAULTS, "Credit: declined applicants have no outcome")
def only_accepted(random, rows):
    frame = sound(random, rows)
    result = review(frame.assign(y=frame.y.where(frame.p < 0.3)), threshold=0.3, **VALUES)
    return kinds(result) == ["one_sided"] and result.to_dict()["models"][0]["precision"]["value"] is None


@scenario(FAULTS, "Credit: a region's feed stops in July")
def feed_stops(random, rows):
    result = review(sound(random, rows).query("region != 'East' or day < '2025-07'"), **EVERYTHING)
    return blames_the_data(result) and "East" in result.messages[0]


@scenario(FAULTS, "Credit: scores turn into percentages in October")
def unit_changes(random, rows):
    frame = sound(random, rows)
    try:
        result = review(frame.assign(p=frame.p.mask(frame.day >= "2025-10", 100 * frame.p)), **EVERYTHING)
    except ev.InputError as error:
        return "percent" in str(error)
    return blames_the_data(result)


@scenario(FAULTS, "Fraud: one negative in twenty was kept, without weights")
def undersampled(random, rows):
    frame = sound(random, 10 * rows, centre=-4.5)
    result = review(frame[(frame.y == 1) | (random.random(len(frame)) < 0.05)], **EVERYTHING)
    return not is_calm(result) and "weight" in advice(result)


@scenario(FAULTS, "Fraud: for ten days the service gives a fallback score")
def fallback_score(random, rows):
    schedule = Schedule(VALUES | {"threshold": 0.4}).after(random, rows // 5)
    month = schedule.draw(random, rows // 5)
    result = schedule.review(month.assign(p=month.p.mask(month.day.dt.day.between(11, 20), 0.2)))
    return blames_the_data(result) and not any(finding.values for finding in result.findings)


FAULTS["Fraud: ten days are loaded twice"] = month_fault(
    lambda rows: pd.concat([rows, rows[rows.day.dt.day <= 10]]), "duplicates"
)


@scenario(FAULTS, "Churn: one month's outcomes are coded the other way round")
def flipped_month(random, rows):
    frame = sound(random, rows)
    result = review(frame.assign(y=frame.y.mask(frame.day.dt.month == 8, 1 - frame.y)), **EVERYTHING)
    return blames_the_data(result) and [finding.values for finding in result.findings] == [["2025-08"]]


@scenario(SOUND, "Churn: contracts end in April, which has twice the rows each year")
def second_april(random, rows):
    """The first such April is news, so only the second and the month after it are counted."""
    return sound_months(volume=lambda month, _: 2 if month % 12 == 3 else 1, months=17)(random, rows)[15:]


@scenario(FAULTS, "Medicine: one site records no events")
def site_without_events(random, rows):
    result = review(sound(random, rows).eval("y = y * (region != 'West')"), **EVERYTHING)
    return blames_the_data(result) and [finding.values for finding in result.findings] == [["West"]]


@scenario(SOUND, "Medicine: most patients have one reading, and a few have dozens")
def uneven_patients(random, rows):
    """A column with a value on over 1% of the rows is not guessed at, and page one asks for `id`."""
    named = {"id": "MRN"} if rows < 10_000 else {}

    def cohort():
        frame = panel(random, rows // 4, months=48, persistence=0.98)
        readings = np.minimum(random.zipf(1.7, rows // 4), 48).repeat(48)
        return frame[frame.index % 48 < readings].rename(columns={"customer_id": "MRN"})

    return [is_calm(review(cohort(), baseline=cohort(), by="region", threshold=0.4, **named, **VALUES))]
