"""Whether intervals, the corrected gain and findings keep their promises, on populations whose truth is known."""

import os
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context

import numpy as np
from scipy.integrate import quad
from scipy.special import expit, logit
from scipy.stats import norm

import evreport as ev
from benchmarks.harness import print_table

SHARE, SEPARATION, TP, FP, TODAY = 0.4, 1.2, 45, -30, 0.5
CHALLENGER = 0.9
"""The correlation of the challenger's noise-ridden view with the champion's."""
OPTIONS = {"score": "p", "truth": "y", "value": {"tp": TP, "fp": FP}, "threshold": TODAY}


def probability(x, separation=SEPARATION):
    """Of being positive, where x is N(separation, 1) for positives and N(0, 1) for negatives."""
    return expit(separation * (x - separation / 2) + logit(SHARE))


def position(threshold, separation=SEPARATION):
    return (logit(min(threshold, 1)) - logit(SHARE)) / separation + separation / 2


def true_value(threshold, separation=SEPARATION):
    x = position(threshold, separation)
    return SHARE * norm.sf(x - separation) * TP + (1 - SHARE) * norm.sf(x) * FP


@cache
def true_figures():
    def mean(of_positive, of_negative):
        def density(x):
            return SHARE * norm.pdf(x - SEPARATION) * of_positive(x) + (1 - SHARE) * norm.pdf(x) * of_negative(x)

        return quad(density, -8, 9)[0]

    def precision(x):
        return SHARE * norm.sf(x - SEPARATION) / (SHARE * norm.sf(x - SEPARATION) + (1 - SHARE) * norm.sf(x))

    today, auc = position(TODAY), norm.cdf(SEPARATION / 2**0.5)
    return {
        "auc": auc,
        "average_precision": mean(precision, lambda x: 0) / SHARE,
        "recall": norm.sf(today - SEPARATION),
        "precision": precision(today),
        "specificity": norm.cdf(today),
        "expected_value": true_value(TODAY),
        "brier": mean(lambda x: (1 - probability(x)) ** 2, lambda x: probability(x) ** 2),
        "log_loss": mean(lambda x: -np.log(probability(x)), lambda x: -np.log1p(-probability(x))),
        "observed_over_expected": 1,
        "calibration_intercept": 0,
        "calibration_slope": 1,
        "auc_difference": auc - norm.cdf(CHALLENGER * SEPARATION / 2**0.5),
        "value_difference": true_value(TODAY) - true_value(TODAY, CHALLENGER * SEPARATION),
    }


def sample(rows, random, weighted=False):
    """Weighted, one in three of the negatives under x = 0.5 is kept, with weight 3."""
    y = random.random(2 * rows) < SHARE
    x = random.normal(size=2 * rows) + SEPARATION * y
    weight = np.where(~y & (x < 0.5) & weighted, 3.0, 1.0)
    kept = np.flatnonzero(random.random(2 * rows) < 1 / weight)[:rows]
    x, seen = x[kept], CHALLENGER * x[kept] + (1 - CHALLENGER**2) ** 0.5 * random.normal(size=rows)
    return {
        "x": x,
        "p": probability(x),
        "q": probability(seen, CHALLENGER * SEPARATION),
        "y": y[kept],
        "w": weight[kept],
    }


def covered(rows, weighted, seed):
    frame = sample(rows, np.random.default_rng([rows, weighted, seed]), weighted)
    review = ev.review(frame, **OPTIONS | {"score": ["p", "q"], "weight": "w" if weighted else None})
    estimates = {**review.overall.champion.metrics, **vars(review.comparisons[0])}
    hits = {key: estimates[key].low <= truth <= estimates[key].high for key, truth in true_figures().items()}
    advice = review.decision.advice
    if advice.gain and not np.isnan(advice.gain.low):
        gain = advice.gain.scaled(1 / review.overall.champion.confusion.total)
        truth, best = true_value(advice.policy.threshold) - true_value(TODAY), true_value(0.4)
        apparent = review.decision.policies["best"].per_case - review.decision.policies["today"].per_case
        hits |= {"gain": gain.low <= truth <= gain.high}
        hits |= {"corrected": (gain.value - truth) / best, "uncorrected": (apparent - truth) / best}
    return hits


def weakened(frame, where, auc, random):
    """On these rows the classes draw closer, to this AUC, around the same mean."""
    seen = norm.ppf(auc) * 2**0.5
    x = random.normal(size=len(where)) + seen * frame["y"] + SHARE * (SEPARATION - seen)
    return np.where(where, probability(x), frame["p"])


def named(rows, fault, with_baseline, seed):
    """Whether a review with 10 segments and 12 months names the fault; with none planted, whether it alarms."""
    random = np.random.default_rng([rows, with_baseline, seed])
    frame, baseline = ({**sample(rows, random), "region": random.integers(0, 10, rows)} for _ in range(2))
    frame["day"] = np.datetime64("2026-01-01") + random.integers(0, 365, rows).astype("m8[D]")
    # Without a baseline, a change can show only against earlier months, so it is planted in the last.
    changed = (frame["day"] >= np.datetime64("2026-12-01")) | with_baseline
    expected = {"fall": "gini_fall", "odds": "calibration", "segment": "gini_fall", "shift": "shift"}.get(fault)
    if fault == "fall":
        frame["p"] = weakened(frame, changed, true_figures()["auc"] - 0.05, random)
    elif fault == "segment":
        frame["p"] = weakened(frame, frame["region"] == 3, true_figures()["auc"] - 0.05, random)
    elif fault == "odds":
        frame["p"] = expit(logit(frame["p"]) + np.log(1.5))
    elif fault == "shift":
        frame["p"] = probability(frame["x"] + 0.5 * changed)
        frame["y"] = random.random(rows) < frame["p"]
    review = ev.review(frame, **OPTIONS, by="region", date="day", baseline=baseline if with_baseline else None)
    if fault is None:
        return review.verdict in ("amber", "red")
    where = "3" if fault == "segment" else "" if with_baseline or fault == "odds" else "2026-12"
    return any(finding.kind == expected and finding.parts[0].value == where for finding in review.findings)


def shown(share, least=0.0, most=1.0):
    return f"{share:.1%}{'' if least <= round(share, 9) <= most else ' (missed)'}"


def main(pool):
    def repeated(trial, rows, *arguments):
        return list(pool.map(partial(trial, rows, *arguments), range(2000 if rows < 10**5 else 1000), chunksize=50))

    designs = [(100, False), (500, False), (5000, False), (10**5, False), (1000, True), (10**5, True)]
    results = {design: repeated(covered, *design) for design in designs}

    def mean(design, key):
        return np.mean([hits[key] for hits in results[design] if key in hits])

    headings = [f"{rows:,}{', weighted' * weighted}" for rows, weighted in designs]
    print_table(
        "Coverage of 95% intervals, by rows. Target: 93% to 97% from 500 rows, which hold 200 positives.",
        ["Figure", *headings],
        (
            [f"`{key}`", *(shown(mean(each, key), *((0.93, 0.97) if each[0] >= 500 else ())) for each in designs)]
            for key in [*true_figures(), "gain"]
        ),
    )
    print_table(
        "Mean error of the gain, as a share of the best value. Target: under 3% once corrected, from 500 rows.",
        ["Gain", *headings],
        (
            [
                key,
                *(
                    shown(mean(each, key), *((-0.03, 0.03) if judged and each[0] >= 500 else (-1, 1)))
                    for each in designs
                ),
            ]
            for key, judged in (("uncorrected", False), ("corrected", True))
        ),
    )

    def rates(rows, fault, trials, *limits):
        trial = (partial(named, rows, fault, with_baseline) for with_baseline in (False, True))
        return [shown(np.mean(list(pool.map(each, range(trials), chunksize=10))), *limits) for each in trial]

    faults = {
        "fall": "AUC falls by 0.05",
        "odds": "Odds off by 1.5x",
        "segment": "AUC falls by 0.05 in one segment",
        "shift": "The population shifts by 0.4 standard deviations",
    }
    print_table(
        "Reviews with 10 segments and 12 months. Targets: at most 5% of sound models alarm; 90% of faults are named.",
        ["Model", "Rows", "Without a baseline", "With one"],
        [
            *(
                ["Sound", f"{rows:,}", *rates(rows, None, 1000 if rows < 10**5 else 400, 0, 0.05)]
                for rows in (500, 5000, 10**5)
            ),
            *([words, "100,000", *rates(10**5, fault, 100, 0.9)] for fault, words in faults.items()),
        ],
    )


if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as workers:
        main(workers)
