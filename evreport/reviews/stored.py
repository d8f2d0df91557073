"""The review's JSON, written and read by one typed model. Within a format, a key keeps its name and its meaning."""

from collections.abc import Mapping
from dataclasses import fields, replace
from datetime import date
from functools import cache
from types import GenericAlias
from typing import Annotated, Any, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, WrapSerializer, create_model

from evreport.analyses import ANALYSES
from evreport.analyses.checks import Status
from evreport.data.checking.exclusions import MISSING_OUTCOME
from evreport.data.dependence import Repetition
from evreport.data.evidence import Origin
from evreport.document.blocks import Verdict
from evreport.errors import InputError
from evreport.evaluation.drift import Drift
from evreport.evaluation.one_sided import OneSided
from evreport.evaluation.parts import Part, Scope
from evreport.evaluation.performance import Performance
from evreport.evaluation.volume import Gap, Volume
from evreport.metrics import catalog
from evreport.metrics.confusion import Confusion
from evreport.metrics.estimate import Estimate, undefined
from evreport.metrics.stability import Profile
from evreport.storable import Real

FORMAT = 1

_Metric = Annotated[
    Estimate, WrapSerializer(lambda figure, write: {k: v for k, v in write(figure).items() if k != "reason" or v})
]


class Stored(BaseModel):
    """A key that an earlier release did not write has a default."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class StoredModel(Stored):
    """It also has a key for each metric of the catalog and, on all the rows, those that the analyses add."""

    name: str
    threshold: Real
    optimal_threshold: Real
    confusion: Confusion
    profile: Profile | None = None
    is_probability: bool | None = None
    lower_is_positive: bool | None = None

    def performance(self) -> Performance:
        absent = undefined("this review did not compute it")
        metrics = {metric.key: getattr(self, metric.key) or absent for metric in catalog.METRICS}
        return Performance(self.name, self.threshold, self.optimal_threshold, self.confusion, metrics)


class StoredPart(Stored):
    """A segment has a column and a value, and a period its name."""

    column: str = ""
    value: str = ""
    period: str = ""
    rows: int
    volume: Volume | None = None
    verdict: Verdict
    drift: Drift | None
    models: list[StoredModel]


class StoredFinding(Stored):
    kind: str
    level: Verdict
    message: str
    scope: Scope
    column: str | None
    values: list[str]
    since: str | None = None


class StoredCheck(Stored):
    kind: str
    status: Status
    reason: str | None


class StoredRevision(Stored):
    number: int
    earlier_verdict: Verdict
    changes: list[str]

    @property
    def sentence(self) -> str:
        changes = f" What changed: {'; '.join(self.changes)}." if self.changes else ""
        return (
            f"This is revision {self.number}. It replaces a review whose verdict was {self.earlier_verdict}.{changes}"
        )


class Provenance(Stored):
    """All that may differ between two reviews of the same rows. Paths, addresses and queries are left out."""

    created: str
    sources: list[Origin]
    baseline: Origin | None
    excluded_at: dict[str, list[str]]
    notes: list[str]
    settings: dict[str, dict[str, Any]]
    versions: dict[str, str]
    changed_limits: dict[str, Any] | None = None
    control_totals: list[float] | None = None


class StoredReview(Stored):
    """It also has the keys that the analyses add."""

    format: int
    title: str
    period: str | None
    verdict: Verdict
    headline: str
    findings: list[StoredFinding]
    checks: list[StoredCheck] = []
    advice: list[str]
    rows_read: int
    rows: int
    excluded: dict[str, int]
    positive: str
    negative: str
    weights: str | None
    first_day: date | None
    last_day: date | None
    as_of: date | None = None
    volume: Volume | None = None
    repetition: Repetition | None = None
    one_sided: OneSided | None = None
    revision: StoredRevision | None = None
    failed_checks: list[str] | None = None
    approximate_intervals: bool
    models: list[StoredModel]
    drift: Drift | None
    segments: list[StoredPart]
    periods: list[StoredPart]
    provenance: Provenance

    @property
    def failed_overall(self) -> frozenset[str]:
        """The kinds of check that all the rows failed, whether or not a segment's finding told of it."""
        return frozenset(self.failed_checks or (each.kind for each in self.findings if each.scope == "overall"))

    def as_period(self, with_profile: bool = False) -> Part:
        """For a later review. Its trend is stored again, and so goes without the profiles."""
        models = tuple(replace(m.performance(), profile=m.profile if with_profile else None) for m in self.models)
        # Where no gap was stored, one of up to a week may have been usual, and any gap beside a snapshot.
        gap = Gap(self.first_day, 92 if self.first_day == self.last_day else 6) if self.first_day else None
        volume = self.volume or Volume(self.rows + self.excluded.get(MISSING_OUTCOME, 0), None, gap)
        return Part(
            "period", "", self.period or "", self.rows, volume, models, self.drift, self.verdict, self.failed_overall
        )


@cache
def _composed(analyses: tuple[Any, ...], metrics: tuple[str, ...]) -> type[StoredReview]:
    of_model: dict[str, Any] = dict.fromkeys(metrics, (_Metric, None))
    of_review: dict[str, Any] = {}
    for key, kind in (pair for analysis in analyses for pair in analysis.stored_types().items()):
        if key == "models":
            of_model |= {field.name: (field.type, None) for field in fields(get_args(kind)[0])}
        else:
            of_review[key] = (kind, None)
    model = create_model("Model", __base__=StoredModel, **of_model)
    models: Any = (GenericAlias(list, model), Field(min_length=1))
    parts: Any = (GenericAlias(list, create_model("Part", __base__=StoredPart, models=models)), ...)
    return create_model("Review", __base__=StoredReview, models=models, segments=parts, periods=parts, **of_review)


def review_type() -> type[StoredReview]:
    """The model with every key that the catalog and the analyses add."""
    return _composed(tuple[Any, ...](ANALYSES), tuple(metric.key for metric in catalog.METRICS))


def read_review(document: Any, called: str) -> StoredReview:
    """From parsed JSON. `called` starts any message."""
    if isinstance(document, Mapping) and isinstance(version := document.get("format"), int) and version > FORMAT:
        raise InputError(f"{called} has format {version}, from a newer evreport. Upgrade evreport.")
    try:
        return review_type().model_validate(document)
    except (ValidationError, TypeError):
        raise InputError(
            f"{called} is not the JSON of an evreport review. Save a review as .json to get one."
        ) from None
