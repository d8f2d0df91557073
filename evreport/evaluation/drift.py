"""How the champion on some rows differs from a reference."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from evreport.data.evidence import Group
from evreport.evaluation.performance import Performance
from evreport.metrics.confusion import recall, specificity
from evreport.metrics.estimate import Estimate, ratio
from evreport.metrics.stability import (
    Profile,
    expected_prevalence,
    fall_p_value,
    gini_ratio,
    medians_of_others,
    population_shift,
    prevalence_change,
    rise_p_value,
)
from evreport.metrics.tally import Tally
from evreport.metrics.value import CostBenefit, gains
from evreport.settings.report import Limits
from evreport.storable import Real, Reals

Against = Literal["baseline", "earlier periods", "other segments"]

CLEARLY = 0.001
"""The p-value under which a fault is taken as real before the review's tests have shared out their chance."""


@dataclass(frozen=True, eq=False)
class Drift:
    against: Against
    reference_auc: Real
    gini_ratio: Real
    fall_p_value: Real
    at_stake: Real
    """What these rows would have been worth with the reference's recall and specificity, less what they were."""
    prevalence_change: Estimate | None = None
    psi: Real = math.nan
    """NaN against other segments, whose scores may rightly differ."""
    psi_p_value: Real = math.nan
    shares: Annotated[tuple[Reals, ...], Field(exclude=True)] = ()
    """The reference's and these rows', in each bin of the PSI. They are not stored."""
    error_ratio: Real = math.nan
    """1 − AUC, the share of pairs that are ranked wrongly, over the reference's."""
    rise_p_value: Real = math.nan
    expected_prevalence: Real = math.nan
    """What the same scores gave in the reference."""
    reference_cases: Annotated[Real, Field(exclude=True)] = math.nan
    """How many independent cases that rests on."""

    def is_off(self, limits: Limits, p_value: float) -> bool:
        """Whether ranking or spread is past its amber limit, with a p-value of at most this."""
        return (
            (self.gini_ratio <= limits.gini_amber and self.fall_p_value <= p_value)
            or (self.psi >= limits.psi_amber and self.psi_p_value <= p_value)
            or (self.error_ratio <= limits.leakage_amber and self.rise_p_value <= p_value)
        )


def has_enough(profile: Profile | None, least_cases: int) -> bool:
    return profile is not None and min(profile.customers) >= least_cases - 1e-9


def has_rows_for_psi(profile: Profile | None, least_cases: int) -> bool:
    """Whether there are enough rows for PSI, which needs no outcomes: `least_cases` in each decile will do too."""
    return has_enough(profile, least_cases) or (profile is not None and profile.effective_total >= 10 * least_cases)


def drift_from(
    reference: Profile, against: Against, now: Performance, group: Group, values: CostBenefit | None, sign: int
) -> Drift:
    assert now.profile
    tally = group.scored[0]
    caught, false_alarms = reference.reaching(tally.rounded(sign * now.threshold))
    rates = ratio(float(caught), float(reference.tp[0])), 1 - ratio(float(false_alarms), float(reference.fp[0]))
    shift = population_shift(group.scored, now.profile, reference)
    return Drift(
        against=against,
        reference_auc=reference.auc,
        gini_ratio=gini_ratio(now.profile.auc, reference.auc),
        fall_p_value=fall_p_value(now.profile, reference.auc, reference.auc_variance),
        at_stake=_at_stake(now, tally, values, *rates) if group.tallies else math.nan,
        prevalence_change=prevalence_change(now.profile, reference),
        psi=shift.psi,
        psi_p_value=shift.p_value,
        error_ratio=ratio(1 - now.profile.auc, 1 - reference.auc),
        rise_p_value=math.nan if math.isnan(now.profile.auc + reference.auc) else rise_p_value(now.profile, reference),
        expected_prevalence=expected_prevalence(tally, reference, shift.edges) if group.tallies else math.nan,
        reference_cases=sum(reference.effective) / reference.prevalence_effect,
        shares=(shift.before, shift.now),
    )


def drift_from_peers(
    segments: Sequence[Performance], tallies: Sequence[Tally], values: CostBenefit | None
) -> list[Drift]:
    """Each of two or more segments against the median of the others. The pooled AUC would be too high a bar."""
    profiles = [each.profile for each in segments if each.profile]
    rates = ([rate(each.confusion) for each in segments] for rate in (recall, specificity))
    aucs, recalls, specificities = (medians_of_others(np.array(v)) for v in ([p.auc for p in profiles], *rates))
    others, summed = len(profiles) - 1, sum(each.auc_variance for each in profiles)
    # A median of three or more varies up to π/2 times as much as their mean.
    inflation = math.pi / 2 if others > 2 else 1
    return [
        Drift(
            against="other segments",
            reference_auc=float(auc),
            gini_ratio=gini_ratio(own.auc, float(auc)),
            fall_p_value=fall_p_value(own, float(auc), inflation * max(summed - own.auc_variance, 0) / others**2),
            at_stake=_at_stake(now, tally, values, float(usual_recall), float(usual_specificity)),
        )
        for now, own, tally, auc, usual_recall, usual_specificity in zip(
            segments, profiles, tallies, aucs, recalls, specificities, strict=True
        )
    ]


def _at_stake(
    now: Performance, tally: Tally, values: CostBenefit | None, usual_recall: float, usual_specificity: float
) -> float:
    """Cases caught or spared are valued at the mean of their class on these rows."""
    if values is None:
        return math.nan
    all_caught, all_false_alarms = (float(total[0]) for total in gains(tally.take([-1]), values))
    missed = (usual_recall - recall(now.confusion)) * all_caught
    return missed + (specificity(now.confusion) - usual_specificity) * all_false_alarms
