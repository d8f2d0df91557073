"""`roc_auc` and `table_at_threshold` against their peers, in one process."""

import tracemalloc
from itertools import product

import numpy as np
import polarbearings
import polars
import rapidstats.metrics
import scors
from sklearn import metrics as sklearn

import evreport as ev
from benchmarks.harness import against, best_time, print_table, scored


def peak_over_scores(scores, truth):
    tracemalloc.start()
    ev.table_at_threshold(scores, truth)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / scores.nbytes


def compare(rows, tied, share):
    scores, truth = scored(rows, share)
    scores = scores.round(3) if tied else scores
    # Each peer gets the data in the form that suits it, made outside the timing.
    labels, frame = truth.astype(np.uint8), polars.DataFrame({"y": truth, "s": scores})
    peers = {
        "scors": lambda: scors.roc_auc(labels, scores),
        "rapidstats": lambda: rapidstats.metrics.roc_auc(frame["y"], frame["s"]),
        "polarbearings": lambda: frame.select(polarbearings.roc_auc("y", "s")).item(),
    }
    assert all(abs(peer() - ev.roc_auc(scores, truth)) < 1e-9 for peer in peers.values())
    fastest, name = min((best_time(peer), name) for name, peer in peers.items())
    auc, table = (
        best_time(lambda: ev.roc_auc(scores, truth), 7),
        best_time(lambda: ev.table_at_threshold(scores, truth), 7),
    )
    repeats = 3 if rows <= 10**6 else 1
    sklearn_auc = best_time(lambda: sklearn.roc_auc_score(truth, scores), repeats)
    sklearn_table = best_time(
        lambda: (
            sklearn.roc_curve(truth, scores),
            sklearn.precision_recall_curve(truth, scores),
            sklearn.confusion_matrix(truth, scores >= 0.5),
        ),
        repeats,
    )
    return (
        f"{rows:,}",
        "tied" if tied else "untied",
        f"{share:.0%}",
        f"{1000 * auc:.0f} ms",
        f"{against(fastest / auc, 2)} ({name})",
        against(sklearn_auc / auc, 10),
        f"{1000 * table:.0f} ms",
        against(sklearn_table / table, 10),
        against(peak_over_scores(scores, truth), at_most=5),
    )


if __name__ == "__main__":
    print_table(
        "Arrays. Targets: 2x the fastest peer, 10x scikit-learn, and memory at most 5x the scores.",
        [
            *("Rows", "Scores", "Positive", "`roc_auc`", "Fastest peer", "scikit-learn"),
            *("`table_at_threshold`", "scikit-learn", "Peak memory"),
        ],
        (compare(*case) for case in product([10**6, 10**7], [False, True], [0.01, 0.1, 0.5])),
    )
