"""Hard inputs: small examples of the script's defects, and seeded cases made to land on ties and edges."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from evreport.metrics.bins import bin_edges
from evreport.parity.case import Case, Label
from evreport.settings.decision import DecisionSettings

SEED = 20160810
GENERATED = 60
_LABELS: list[tuple[Label, Label]] = [(1.0, 0.0), (True, False), ("Yes", "No"), ("Yes", "no"), (10.0, 2.0), (1.0, -1.0)]
_RESOLUTIONS = [0.1, 0.05, 0.01, 0.25, 0.15, 0.3, 0.07, 0.0125, 0.6, 1, 1 / 3, 1 / 7, 1 / 49]
_COSTS = [(1, 1), (1, 4), (3, 1), (2, 2), (0.1, 0.3), (1, 100), (0, 1), (2.5, 0)]


def battery() -> list[Case]:
    return [*examples(), *generated(GENERATED)]


def _case(name: str, scores: Any, truth: Any, labels: tuple[Label, Label] = (1.0, 0.0), **decision: Any) -> Case:
    return Case(
        name, np.asarray(scores, np.float64), np.asarray(truth, bool), labels, DecisionSettings.checked(decision)
    )


def examples() -> list[Case]:
    scores, truth = [0.9, 0.8, 0.7, 0.4, 0.3, 0.2], [1, 1, 0, 1, 0, 0]
    return [
        _case("plain scores", [0.95, 0.62, 0.55, 0.5, 0.45, 0.41, 0.05], [1, 1, 1, 1, 0, 0, 0]),
        _case("a positive label that sorts first", scores, truth, ("bad", "good")),
        _case("scores of 0", [*scores, 0, 0], [*truth, 1, 0]),
        _case("a resolution that does not divide 1", [0.95, *scores], [1, *truth], resolution=0.3),
        _case("a score on a bin’s edge", [*scores, 0.45], [*truth, 1], resolution=0.15),
        _case("scores outside 0 to 1", [1.2, *scores, -0.1], [1, *truth, 0], threshold=0.5),
        _case("tied costs", [0.94, 0.53, 0.5, 0.36, 0.09], [1, 0, 1, 0, 0]),
        _case("nothing flagged", scores, truth, threshold=0.95),
        _case("everything flagged", scores, truth, threshold=0.1),
        _case("one score for all", [0.5] * 10, [1] + [0] * 9),
        _case("every decision wrong", [0.1, 0.2, 0.8, 0.9], [1, 1, 0, 0]),
        _case("doubles one step apart", [0.1 + 0.2, 0.3], [1, 0], threshold=0.1 + 0.2),
    ]


def generated(count: int, seed: int = SEED) -> Iterator[Case]:
    for number in range(1, count + 1):
        yield _generate(f"generated case {number}", np.random.default_rng([seed, number]))


def _generate(name: str, random: np.random.Generator) -> Case:
    def one_of(options: Any) -> Any:
        return options[random.integers(len(options))]

    rows, resolution = one_of([2, 5, 8, 13, 20, 30, 100, 400]), one_of(_RESOLUTIONS)
    truth = random.random(rows) < one_of([0.1, 0.5, 0.8])
    truth[:2] = True, False
    scores = 1 / (1 + np.exp(-random.normal(one_of([0, 1, 3, -1]) * (truth - 0.5), 1.5)))
    scores = scores.round(one_of([1, 2, 15]))
    threshold = one_of([0.5, 0.5, 0.2, one_of([0.0, 1.0]), *random.choice(scores, 4).tolist()])
    edges = bin_edges(resolution)
    awkward: list[Any] = [
        [0.0, 1.0],
        edges,
        np.nextafter(edges, 0.5),
        np.arange(len(edges) - 1) * resolution,
        [threshold],
    ]
    for values in awkward:
        chosen = random.random(rows) < one_of([0, 0, 0.2])
        scores[chosen] = random.choice(values, chosen.sum())
    costs = dict(zip(("cost_fp", "cost_fn"), one_of(_COSTS), strict=True))
    labels = one_of(_LABELS)[:: one_of([1, 1, -1])]
    return _case(name, scores, truth, labels, threshold=threshold, resolution=resolution, **costs)
