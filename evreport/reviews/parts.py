"""Segments and periods, each measured and set against its reference."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from evreport.data.evidence import Evidence, Group
from evreport.metrics.stability import Profile, pooled
from evreport.metrics.tally import Tally
from evreport.metrics.value import CostBenefit
from evreport.reviews.checks import has_clearly_drifted
from evreport.reviews.drift import Against, drift_from, drift_from_peers, has_enough, shows_spread
from evreport.reviews.figures import group_figures
from evreport.reviews.reference import Reference
from evreport.reviews.result import Part
from evreport.settings.report import Limits


@dataclass(frozen=True, eq=False)
class PartMaker:
    evidence: Evidence
    values: CostBenefit | None
    reference: Reference | None
    limits: Limits

    def set_against(self, part: Part, tally: Tally, profile: Profile | None, against: Against) -> Part:
        """The part with its drift, as far as the reference has enough cases to serve as one."""
        if profile is None or not shows_spread(profile, self.limits.least_cases):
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
                if not has_clearly_drifted(part, self.limits):
                    earlier = pooled([each for each in (earlier, part.champion.profile) if each])

    def _measured(self, scope: Literal["segment", "period"], group: Group, profile_cells: int) -> Part:
        models = tuple(
            group_figures(column, tally, self.values, 0 if place else profile_cells)
            for place, (column, tally) in enumerate(zip(self.evidence.models, group.tallies, strict=True))
        )
        return Part(scope, group.column, group.value, group.tallies[0].rows, models)
