"""The champion against each challenger, on the same rows."""

from collections.abc import Mapping
from dataclasses import dataclass

from evreport.metrics.estimate import Estimate
from evreport.metrics.pairing import (
    BOTH,
    CHALLENGER_ONLY,
    CHAMPION_ONLY,
    NEITHER,
    Pairing,
    delong_test,
    value_difference,
)
from evreport.metrics.tally import Tally
from evreport.metrics.value import CostBenefit
from evreport.reviews.figures import Performance

_WHO = {"both": BOTH, "champion_only": CHAMPION_ONLY, "challenger_only": CHALLENGER_ONLY, "neither": NEITHER}


@dataclass(frozen=True, eq=False)
class Comparison:
    """Differences are the champion's figure less the challenger's."""

    models: tuple[str, str]
    auc_difference: Estimate
    z: float
    p_value: float
    value_difference: Estimate
    """Per case, at today's threshold."""
    flagged_by: Mapping[str, tuple[float, float]]
    """The positives and the negatives that both, either or neither flag."""


def compare(
    champion: Performance, challenger: Performance, pairing: Pairing, tally: Tally, matrix: CostBenefit
) -> Comparison:
    difference, z, p_value = delong_test(
        pairing, tally, champion.metrics["auc"].value - challenger.metrics["auc"].value
    )
    counts = pairing.overlap["weight"]
    return Comparison(
        models=(champion.name, challenger.name),
        auc_difference=difference,
        z=z,
        p_value=p_value,
        value_difference=value_difference(pairing, tally, matrix),
        flagged_by={who: (float(counts[0, cell]), float(counts[1, cell])) for who, cell in _WHO.items()},
    )
