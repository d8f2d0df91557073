"""Faults in a one-off review."""

import re

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from benchmarks.populations import kinds, review, sound, weakened
from benchmarks.scenarios.common import (
    EVERYTHING,
    FAULTS,
    GRADE_SHARES,
    GRADES,
    VALUES,
    advice,
    graded,
    scenario,
    status,
    with_open_outcomes,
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
