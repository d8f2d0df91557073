"""How often the verdict is right in each scenario, and how often intervals hold where customers repeat."""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context

import numpy as np

from benchmarks.harness import print_table
from benchmarks.populations import panel, review, sound
from benchmarks.scenarios import FAULTS, SOUND
from benchmarks.scenarios.common import VALUES
from benchmarks.simulation import shown

SIZES = (2000, 20_000, 100_000)
FIGURES = (
    *("auc", "average_precision", "recall", "precision", "specificity", "expected_value", "brier", "log_loss"),
    *("observed_over_expected", "calibration_intercept", "calibration_slope", "gain"),
)
TODAY = 0.55


def trial(title, rows, seed):
    return (FAULTS | SOUND)[title](np.random.default_rng([rows, seed]), rows)


@cache
def population():
    """Ten million independent rows stand for the truth, since a panel's rows are drawn as they are."""
    rows = sound(np.random.default_rng(0), 10**7)[["p", "y"]].sort_values("p")
    metrics = review(rows, threshold=TODAY, **VALUES).champion.metrics
    # The scores are the true chances, so each row's expected value needs no outcome.
    above = (75 * rows.p.to_numpy()[::-1] - 30).cumsum()[::-1] / len(rows)
    truths = {key: figure.value for key, figure in metrics.items()}
    truths |= {"observed_over_expected": 1, "calibration_intercept": 0, "calibration_slope": 1}
    return truths, rows.p.to_numpy()[::1000], above[::1000]


def covered(truths, customers, persistence, seed):
    figures, scores, values = truths
    rows = panel(np.random.default_rng([customers, seed]), customers, persistence=persistence)
    result = review(rows.drop(columns="customer_id") if persistence == 1 else rows, threshold=TODAY, **VALUES)
    hits = {key: each.low <= figures[key] <= each.high for key, each in result.champion.metrics.items()}
    if (advice := result.decision.advice).gain:
        truth = np.subtract(*np.interp([advice.policy.threshold, TODAY], scores, values)) * len(rows)
        hits["gain"] = advice.gain.low <= truth <= advice.gain.high
    return hits


def main(pool, seeds):
    def results(title, rows):
        return list(pool.map(partial(trial, title, rows), range(seeds if rows < 10**5 else seeds // 4), chunksize=2))

    def alarms(title, rows):
        """Over at least 200 reviews. A schedule's alarms come in runs, so the middle size gets more schedules."""
        reviews = len(trial(title, SIZES[0], 0))
        wanted = range(max(-(-200 // reviews), seeds if rows == 20_000 else seeds // 4))
        return 1 - np.mean(list(pool.map(partial(trial, title, rows), wanted, chunksize=2)))

    headings = ["Scenario", *(f"{rows:,} rows" for rows in SIZES)]
    print_table(
        f"Faults named rightly, in {seeds} seeds. A schedule's month has a fifth of the rows. Target: 90% at 20,000.",
        headings,
        ([title, *(shown(np.mean(results(title, n)), 0.9 * (n == 20_000)) for n in SIZES)] for title in FAULTS),
    )
    print_table(
        "Reviews of sound data that raise an alarm. Target: at most 5%.",
        headings,
        ([title, *(shown(alarms(title, n), 0, 0.05) for n in SIZES)] for title in SOUND),
    )
    by_month = 1 - np.mean(list(pool.map(partial(trial, "A two-year schedule", 20_000), range(10 * seeds))), axis=0)
    worst = shown(by_month.max(), 0, 0.05)
    print(f"\nIn {10 * seeds} sound schedules of 4,000 rows a month, the worst month alarms in {worst}.")

    designs = {
        "1,000 customers": (1000, 0.9),
        "5,000": (5000, 0.9),
        "50,000": (50_000, 0.9),
        "2,000, exact repeats": (2000, 1),
    }
    hits = {
        name: list(
            pool.map(
                partial(covered, population(), *design),
                range(50 * seeds if design[0] < 10**4 else 15 * seeds),
                chunksize=20,
            )
        )
        for name, design in designs.items()
    }
    print_table(
        "Coverage of 95% intervals on twelve monthly snapshots. Target: 93% to 97%.",
        ["Figure", *designs],
        (
            [f"`{key}`", *(shown(np.mean([h[key] for h in own if key in h]), 0.93, 0.97) for own in hits.values())]
            for key in FIGURES
        ),
    )


if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as workers:
        main(workers, seeds=int(sys.argv[1]) if sys.argv[1:] else 40)
