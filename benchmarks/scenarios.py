"""Data as it really arrives. Each scenario draws its rows, reviews them, and says whether the review is right.

A sound scenario gives instead one entry for each review that it makes: whether that review stayed free of alarms.
"""

import logging
import re
import tempfile
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import evreport as ev
from benchmarks.populations import JANUARY, Schedule, in_points, kinds, panel, review, sound, weakened
from evreport.delivery import run_review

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


@scenario(FAULTS, "The two best grades default at nine and six times their PD")
def best_grades_default(random, rows):
    result = review(graded(random, rows, GRADES, GRADE_SHARES, GRADES * [9, 6, 1, 1, 1, 1, 1]))
    return result.verdict == "red" and "0.05%" in " ".join(result.messages)


@scenario(FAULTS, "Few defaults, but seven times those expected")
def few_but_too_many(random, rows):
    frame = pd.DataFrame({"p": random.uniform(0.5, 1.5, rows) * 2.7 / rows, "y": np.arange(rows) < 19})
    return review(frame).verdict == "red"


@scenario(FAULTS, "The outcome is a cut of the score")
def outcome_is_a_cut(random, rows):
    return "leakage" in kinds(review(sound(random, rows).eval("y = p > 0.4"), threshold=0.4))


@scenario(FAULTS, "AUC jumps from 0.79 to 0.98")
def auc_jumps(random, rows):
    now = sound(random, rows).pipe(lambda frame: frame.assign(y=logit(frame.p) + random.normal(0, 0.4, rows) > -0.6))
    return "leakage" in kinds(review(now, baseline=sound(random, rows)))


@scenario(FAULTS, "The worst grade triples at the cost of the next")
def worst_grade_triples(random, rows):
    before, now = (np.array([6000, 5000, 4000, 3000, *worst]) / 20_000 for worst in ((1400, 600), (200, 1800)))
    return "shift" in kinds(
        review(graded(random, rows, GRADES[1:], now), baseline=graded(random, rows, GRADES[1:], before))
    )


@scenario(FAULTS, "Scores times 1e-20")
def tiny_scores(random, rows):
    return review(sound(random, rows).eval("p = p * 1e-20")).verdict == "red"


@scenario(FAULTS, "A segment of 30% has no rows")
def segment_vanishes(random, rows):
    result = review(sound(random, rows).query("region != 'North'"), by="region", baseline=sound(random, rows))
    return "segment_gone" in kinds(result) and "North" in " ".join(result.messages)


@scenario(FAULTS, "A new segment of 15%")
def segment_appears(random, rows):
    return "segment_new" in kinds(
        review(sound(random, rows), by="region", baseline=sound(random, rows).query("region != 'West'"))
    )


@scenario(FAULTS, "40% of the positives have no score, 3% of the rows")
def positives_lack_scores(random, rows):
    frame = sound(random, rows, centre=-3.2)
    result = review(frame.assign(p=frame.p.mask((frame.y == 1) & (random.random(rows) < 0.4))))
    return "left_out" in kinds(result) and "of the positives" in result.messages[0]


def gives_no_recall(result):
    model, policies = result.to_dict()["models"][0], result.to_dict()["decision"]["policies"]
    unknown = [model["recall"]["value"], model["specificity"]["value"], policies["everyone"]["total"]]
    return unknown == [None] * 3 and bool(model["recall"]["reason"]) and "ecalibrat" not in advice(result)


@scenario(FAULTS, "Only flagged cases are in the file")
def only_flagged_rows(random, rows):
    return gives_no_recall(review(sound(random, rows).query("p >= 0.4"), threshold=0.4, **VALUES))


@scenario(FAULTS, "Only flagged cases have outcomes")
def only_flagged_outcomes(random, rows):
    frame = sound(random, rows)
    return gives_no_recall(review(frame.assign(y=frame.y.where(frame.p >= 0.4)), threshold=0.4, **VALUES))


@scenario(FAULTS, "Cases that were not flagged are all 0")
def unflagged_are_zero(random, rows):
    result = review(sound(random, rows).eval("y = y * (p >= 0.4)"), threshold=0.4, **VALUES)
    return gives_no_recall(result) and kinds(result) == ["one_sided"]


@scenario(FAULTS, "The baseline holds the source's rows")
def baseline_holds_the_rows(random, rows):
    frame = sound(random, rows)
    results = [review(each, baseline=frame) for each in (frame, frame[rows // 2 :])]
    return all(
        status(each, "shift") == status(each, "gini_fall") == "not_run" and each.overall.drift for each in results
    )


@scenario(FAULTS, "Gini 0.09")
def weak_ranking(random, rows):
    return review(sound(random, rows, spread=0.16)).verdict in ("amber", "red")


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


def with_open_outcomes(random, rows, blank):
    """Each outcome shows on a day within 180 of its row's, and the file was taken on the last day of the year."""
    frame = sound(random, rows)
    left = (pd.Timestamp("2025-12-31") - frame.day).dt.days
    seen = (frame.y == 1) & (random.integers(1, 181, rows) <= left)
    return frame.assign(y=(seen * 1).mask(blank & ~seen & (left < 180)))


@scenario(FAULTS, "Six months have not matured, and their open outcomes are 0")
def not_matured(random, rows):
    result = review(with_open_outcomes(random, rows, blank=False), **EVERYTHING)
    return (
        "not matured" in " ".join(result.messages)
        and "outcome_days" in advice(result)
        and "ecalibrat" not in advice(result)
    )


@scenario(FAULTS, "The same, blank but for known defaults")
def open_outcomes_blank(random, rows):
    result = review(with_open_outcomes(random, rows, blank=True), baseline=sound(random, rows), **EVERYTHING)
    return "shift" not in kinds(result) and "left_out" in kinds(result) and "ecalibrat" not in advice(result)


@scenario(FAULTS, "PDs 1.6 times too high on purpose")
def conservative(random, rows):
    frame = sound(random, rows, centre=-3.5, spread=1).eval("p = 1.6 * p").query("p < 1")
    return (
        review(frame).verdict in ("red", "amber")
        and review(frame, limits={"odds_side": "understate"}).verdict == "green"
    )


@scenario(FAULTS, "A broken input shifts the scores")
def broken_input(random, rows):
    frame = sound(random, rows).pipe(lambda frame: frame.assign(p=expit(logit(frame.p) + 2.5)))
    said = advice(review(frame, baseline=sound(random, rows), **EVERYTHING))
    return said.startswith("Check the data first") and not re.search("threshold|ecalibrat", said)


@scenario(FAULTS, "No threshold is given")
def no_threshold(random, rows):
    result = review(sound(random, rows, centre=-4.7), value="tp=500,fp=-20", by="region", date="day")
    return "today" not in (result.to_html() + str(result)).lower() and "against flagging no one" in advice(result)


@scenario(FAULTS, "One model on three scales")
def three_scales(random, rows):
    frame = sound(random, rows).eval("pct = 100 * p").pipe(lambda frame: frame.assign(points=600 - 50 * logit(frame.p)))
    result = review(frame, score=["p", "pct", "points"], scale="pct=percent,points=low", threshold=0.4, **VALUES)
    return all(abs(each.auc_difference.value) + abs(each.value_difference.value) < 1e-6 for each in result.comparisons)


@scenario(FAULTS, "One region decays from spring")
def region_decays(random, rows):
    frame = sound(random, rows)
    decay = np.clip((frame.day.dt.month - 4) / 4, 0, 1) * (frame.region == "North")
    result = review(weakened(random, frame, random.random(rows) < decay, 1), baseline=sound(random, rows), **EVERYTHING)
    falls = [finding for finding in result.findings if finding.kind == "gini_fall"]
    return len(falls) == 1 and falls[0].values == ["North"] and "2025-04" <= (falls[0].since or "") <= "2025-08"


@scenario(FAULTS, "Weights that are exposures, and a gain below 0")
def plain_sense(random, rows):
    frame = sound(random, rows).assign(ead=random.lognormal(9, 1, rows))
    texts = [" ".join(str(review(frame, threshold=0.4, **more)).split()) for more in ({"weight": "ead"}, VALUES)]
    return "of the positives by weight" in texts[0] and "add about −" not in texts[1]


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
