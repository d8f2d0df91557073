"""All the rows, the segments and the periods, each measured and set against its reference."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from evreport.data.evidence import Evidence, Group, Origin
from evreport.document import format as fmt
from evreport.document.blocks import Verdict
from evreport.evaluation.drift import Against, Drift, drift_from, drift_from_peers, has_enough, has_rows_for_psi
from evreport.evaluation.performance import Performance, operating_point, performance
from evreport.metrics.optimum import best_entries
from evreport.metrics.stability import Profile, pooled
from evreport.metrics.tally import Tally
from evreport.metrics.value import CostBenefit
from evreport.settings.report import Limits

Scope = Literal["overall", "segment", "period"]
_CLEARLY = 0.001


@dataclass(frozen=True, eq=False)
class Part:
    """All the rows, a segment or a period."""

    scope: Scope
    column: str
    value: str
    rows: int
    models: tuple[Performance, ...]
    drift: Drift | None = None
    verdict: Verdict = "grey"
    failed_checks: frozenset[str] = frozenset()
    """The kinds of check that it failed."""

    @property
    def champion(self) -> Performance:
        return self.models[0]

    @property
    def name(self) -> str:
        """Such as "region South" or "2026-11"."""
        return self.value if self.scope == "period" else f"{fmt.name(self.column)} {fmt.name(self.value)}"

    @property
    def effective(self) -> tuple[float, float]:
        """The positives and negatives, as so many unweighted rows."""
        counts = self.champion.confusion
        return self.champion.profile.effective if self.champion.profile else (counts.positives, counts.negatives)


@dataclass(frozen=True, eq=False)
class Reference:
    """What a review compares itself with."""

    against: Against
    overall: Profile
    segments: Mapping[tuple[str, str], Profile]
    """By column and value."""
    origin: Origin | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class PartMaker:
    evidence: Evidence
    values: CostBenefit | None
    reference: Reference | None
    limits: Limits

    def set_against(self, part: Part, tally: Tally, profile: Profile | None, against: Against) -> Part:
        """The part with its drift, as far as the reference has enough cases to serve as one."""
        if profile is None or not has_rows_for_psi(profile, self.limits.least_cases):
            return part
        if not has_enough(profile, self.limits.least_cases):
            profile = replace(profile, auc=math.nan)
        sign = self.evidence.models[0].scale.sign
        return replace(part, drift=drift_from(profile, against, part.champion, tally, self.values, sign))

    def segments(self) -> Iterator[Part]:
        """Each against its own reference, else against the other segments of its column."""
        for _, of_column in groupby(self.evidence.segments, lambda group: group.column):
            # Segments' profiles are stored, so many segments get short ones.
            groups = list(of_column)
            cells = 100 if len(groups) <= 20 else 10
            tallies = {self._measured("segment", group, cells): group.tallies[0] for group in groups}
            peers = [part for part in tallies if has_enough(part.champion.profile, self.limits.least_cases)]
            among_peers = {}
            if len(peers) > 1:
                drifts = drift_from_peers([p.champion for p in peers], [tallies[p] for p in peers], self.values)
                among_peers = dict(zip(peers, drifts, strict=True))
            for part, tally in tallies.items():
                compared = replace(part, drift=among_peers.get(part))
                own = self.reference.segments.get((part.column, part.value)) if self.reference else None
                if self.reference and (has_enough(own, self.limits.least_cases) or not compared.drift):
                    compared = self.set_against(compared, tally, own, self.reference.against)
                yield compared

    def periods(self) -> Iterator[Part]:
        """Each against the baseline, else the periods before it, less any that drifted: a fault must not fade."""
        earlier: Profile | None = None
        for group in self.evidence.periods:
            part = self._measured("period", group, 100)
            if self.reference:
                yield self.set_against(part, group.tallies[0], self.reference.overall, self.reference.against)
            else:
                part = self.set_against(part, group.tallies[0], earlier, "earlier periods")
                yield part
                if not self._has_clearly_drifted(part):
                    earlier = pooled([each for each in (earlier, part.champion.profile) if each])

    def _has_clearly_drifted(self, part: Part) -> bool:
        drift, own, limits = part.drift, part.champion.profile, self.limits
        if drift is None:
            return False
        fell = drift.gini_ratio <= limits.gini_amber and drift.fall_p_value < _CLEARLY
        shifted = drift.psi >= limits.psi_amber and drift.psi_p_value < _CLEARLY
        return (fell and has_enough(own, limits.least_cases)) or (shifted and has_rows_for_psi(own, limits.least_cases))

    def _measured(self, scope: Scope, group: Group, profile_cells: int) -> Part:
        """A capacity or a floor binds the whole, not each part, so a part's best threshold is unconstrained."""
        models: list[Performance] = []
        for column, tally in zip(self.evidence.models, group.tallies, strict=True):
            point = operating_point(column, tally, self.values, is_group=True)
            models.append(performance(column, point, best_entries(tally, point.matrix), 0 if models else profile_cells))
        return Part(scope, group.column, group.value, group.tallies[0].rows, tuple(models))
