"""All the rows, the segments and the periods, each measured and set against its reference."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from evreport.data.dependence import Dependences
from evreport.data.evidence import Evidence, Group, Origin
from evreport.document import format as fmt
from evreport.document.blocks import Verdict
from evreport.evaluation.drift import (
    CLEARLY,
    Against,
    Drift,
    drift_from,
    drift_from_peers,
    has_enough,
    has_rows_for_psi,
)
from evreport.evaluation.one_sided import OneSided
from evreport.evaluation.performance import Performance, operating_point, performance, without_outcomes
from evreport.evaluation.volume import Volume, longest_gap
from evreport.metrics.optimum import best_entries
from evreport.metrics.stability import Profile, pooled
from evreport.metrics.value import CostBenefit
from evreport.periods import Period
from evreport.settings import Settings

Scope = Literal["overall", "segment", "period"]


@dataclass(frozen=True, eq=False)
class Part:
    """All the rows, a segment or a period."""

    scope: Scope
    column: str
    value: str
    rows: int
    """Those that are evaluated."""
    volume: Volume
    models: tuple[Performance, ...]
    drift: Drift | None = None
    verdict: Verdict = "grey"
    failed_checks: frozenset[str] = frozenset()

    @property
    def champion(self) -> Performance:
        return self.models[0]

    @property
    def name(self) -> str:
        """Such as "region South" or "2026-11"."""
        return self.value if self.scope == "period" else f"{fmt.name(self.column)} {fmt.name(self.value)}"

    @property
    def effective(self) -> tuple[float, float]:
        """The positives and negatives, as so many unweighted and independent rows."""
        counts = self.champion.confusion
        return self.champion.profile.customers if self.champion.profile else (counts.positives, counts.negatives)


@dataclass(frozen=True, eq=False)
class Reference:
    """What a review compares itself with."""

    against: Against
    overall: Profile
    segments: Mapping[tuple[str, str], Profile]
    """By this review's name for the column, and the value."""
    origin: Origin | None = None
    notes: tuple[str, ...] = ()
    repeats: float | None = None
    """A baseline's, as in `Volume`."""
    holds_these_rows: bool = False


@dataclass(frozen=True, eq=False)
class PartMaker:
    settings: Settings
    evidence: Evidence
    dependences: Dependences
    values: CostBenefit | None
    reference: Reference | None
    one_sided: OneSided | None

    @property
    def _least(self) -> int:
        return self.settings.limits.least_cases

    @property
    def _stakes(self) -> CostBenefit | None:
        """Money at stake rests on the threshold, and on what it misses."""
        return None if self.settings.decision.threshold is None or self.one_sided else self.values

    def volume(self, group: Group, bounds: Period | None = None) -> Volume:
        data, tallies = self.settings.data, group.scored
        rows = sum(each.total if data.weight and data.weight_kind == "counts" else each.rows for each in tallies)
        repeats = self.dependences.exact_repeats(group, is_period=bounds is not None)
        if bounds is None or not self.evidence.days:
            return Volume(round(rows), repeats)
        first, last = max(bounds.start, data.since or bounds.start), min(bounds.last_day, data.until or bounds.last_day)
        return Volume(round(rows), repeats, longest_gap(self.evidence.days, first, last))

    def set_against(self, part: Part, group: Group, profile: Profile | None, against: Against) -> Part:
        """The part with its drift, as far as the reference has enough cases to serve as one."""
        if profile is None or not has_rows_for_psi(profile, self._least):
            return part
        if not has_enough(profile, self._least):
            profile = replace(profile, auc=math.nan)
        sign = self.evidence.models[0].scale.sign
        return replace(part, drift=drift_from(profile, against, part.champion, group, self._stakes, sign))

    def segments(self) -> Iterator[Part]:
        """Each against its own reference, else against the other segments of its column."""
        for _, of_column in groupby(self.evidence.segments, lambda group: group.column):
            # Segments' profiles are stored, so many segments get short ones.
            own_groups = list(of_column)
            groups = {
                self._measured("segment", each, 100 if len(own_groups) <= 20 else 10): each for each in own_groups
            }
            peers = [part for part in groups if has_enough(part.champion.profile, self._least)]
            among_peers = {}
            if len(peers) > 1:
                drifts = drift_from_peers(
                    [p.champion for p in peers], [groups[p].tallies[0] for p in peers], self._stakes
                )
                among_peers = dict(zip(peers, drifts, strict=True))
            for part, group in groups.items():
                compared = replace(part, drift=among_peers.get(part))
                own = self.reference.segments.get((part.column, part.value)) if self.reference else None
                if self.reference and (has_enough(own, self._least) or not compared.drift):
                    compared = self.set_against(compared, group, own, self.reference.against)
                yield compared

    def periods(self) -> Iterator[Part]:
        """Each against the baseline, else the periods before it, less any that drifted: a fault must not fade."""
        earlier: Profile | None = None
        has_drifted = False
        for group in self.evidence.periods:
            part = self._measured("period", group, 100)
            if self.reference:
                yield self.set_against(part, group, self.reference.overall, self.reference.against)
                continue
            part = self.set_against(part, group, earlier, "earlier periods")
            yield part
            # Once a fault has shown clearly, its size alone keeps a period out.
            is_off = part.drift and part.drift.is_off(self.settings.limits, 1 if has_drifted else CLEARLY)
            has_drifted = bool(is_off) and has_rows_for_psi(part.champion.profile, self._least)
            if not has_drifted:
                earlier = pooled([each for each in (earlier, part.champion.profile) if each])

    def _measured(self, scope: Scope, group: Group, profile_cells: int) -> Part:
        """A capacity or a floor binds the whole, not each part, so a part's best threshold is unconstrained."""
        dependence, models = self.dependences.within(group, is_period=scope == "period"), []
        for model, column in enumerate(self.evidence.models):
            cells = 0 if model else profile_cells
            if group.tallies:
                point = operating_point(column, group.tallies[model], self.values, dependence, model, is_group=True)
                best = best_entries(point.tally, point.matrix)
                models.append(performance(column, point, best, cells, group.unlabelled, self.one_sided))
            else:
                models.append(without_outcomes(column, group.unlabelled, cells, dependence))
        bounds = Period.parse(group.value, self.settings.every) if scope == "period" else None
        rows = group.tallies[0].rows if group.tallies else 0
        return Part(scope, group.column, group.value, rows, self.volume(group, bounds), tuple(models))
