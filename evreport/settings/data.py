"""[data]: where the rows are, and what their columns mean."""

import datetime
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, PlainValidator, ValidationInfo, field_validator, model_validator

from evreport.naming import setting
from evreport.periods import Every
from evreport.settings.base import Location, Names, Section

MOST_MODELS = 50
FILE_DATABASES = ("sqlite", "duckdb")
PASSWORD_VARIABLE = "EVREPORT_DATABASE_PASSWORD"
MOST_GUESSED_IDS = 3
_PARTY = (
    "customer|cust|client|borrower|obligor|debtor|counterparty|household|patient|member|subscriber|person|subject|"
    "applicant|user|firm|company|account|acct|loan|facility|contract|policy|card|cardholder|insured|"
    "mrn|nhs|cif|msisdn|kunde|kunden|konto"
)
_TELLING_NAMES = (
    rf"(?i:(.*[\W_])?({_PARTY})[\W_]?(id|key|no|nr|num|number|nummer|ref)?)",
    r"(?i:(.*[\W_])?id)|.*[a-z](Id|ID)",
)
"""Names of identifiers: first those of a person or an account, then any other."""


class ScoreScale(NamedTuple):
    is_percent: bool = False
    is_low: bool = False
    """Whether low scores predict the positive outcome."""
    ranks_only: bool = False


_SCALES = {
    "probability": ScoreScale(),
    "percent": ScoreScale(is_percent=True),
    "high": ScoreScale(ranks_only=True),
    "low": ScoreScale(is_low=True),
}


def _scales(written: Any) -> dict[str, str] | None:
    if isinstance(written, str):
        written = {name.strip(): scale for name, _, scale in (part.rpartition("=") for part in written.split(","))}
    if written is not None and not (
        isinstance(written, Mapping) and all(name and str(s).strip() in _SCALES for name, s in written.items())
    ):
        raise ValueError(f"give each column one of {', '.join(_SCALES)}, as in pct=percent,points=low.")
    return {str(name): scale.strip() for name, scale in written.items()} if written else None


Scales = Annotated[dict[str, str] | None, PlainValidator(_scales)]


class DataSettings(Section):
    source: Location = Field(None, description="a file, a pattern, a database URL, or - for standard input")
    score: Names = Field((), description="column of scores; repeat it for several models, champion first")
    truth: str | None = Field(None, description="column of true outcomes")
    positive: Any = Field(None, description="the outcome that high scores predict")
    negative: Any = Field(None, description="the other outcome; with both named, other rows are left out and counted")
    percent: bool = Field(False, description="scores run from 0 to 100")
    lower_is_positive: bool = Field(False, description="low scores predict the positive outcome, as scorecards do")
    ranking_only: bool = Field(False, description="scores are not probabilities, even if they lie within 0 to 1")
    scale: Scales = Field(
        None,
        description="each model's own scale, where they differ, as pct=percent,points=low; also probability and high",
    )
    weight: str | None = Field(None, description="column of weights")
    weight_kind: Literal["sampling", "counts"] = Field(
        "sampling", description="whether a weight scales one sampled case (the default) or counts identical cases"
    )
    id: str | Literal[False] | None = Field(
        None, description="column that says who a row is about; false turns guessing off (default: guessed by its name)"
    )
    by: Names = Field((), description="column of segments; repeat it for several")
    date: str | None = Field(None, description="column of dates")
    every: Every | None = Field(None, description="length of a period (default: month)")
    since: datetime.date | None = Field(None, description="first day to review, as 2026-01-31")
    until: datetime.date | None = Field(None, description="last day to review")
    outcome_days: int | None = Field(
        None, ge=0, le=36600, description="days from a row's date until its outcome is final"
    )
    as_of: datetime.date | None = Field(
        None,
        description="day on which outcomes were taken (default: the latest date in the source, or the day of a run)",
    )
    outcomes_known: Literal["all", "flagged", "passed"] | None = Field(
        None, description="the cases whose outcomes can be known (default: told from the rows)"
    )
    baseline: Location = Field(None, description="data, or an earlier review's JSON, to compare with")
    baseline_table: str | None = Field(None, description="sheet, table or R object that holds the baseline")
    outcomes: Location = Field(None, description="a second source that holds the outcomes")
    key: Names = Field((), description="column that matches rows with their outcomes; repeat it for a compound key")
    outcomes_table: str | None = Field(None, description="sheet, table or R object that holds the outcomes")
    encoding: str | None = Field(None, description="text encoding, such as cp1252")
    decimal: Literal[".", ","] | None = Field(None, description="decimal mark")
    date_format: str | None = Field(None, description="how dates are written, such as %d/%m/%Y")
    sheet: str | None = Field(None, description="sheet of a workbook")
    table: str | None = Field(None, description="table of a database, or object of an RData file")
    query: str | None = Field(None, description="SQL query that selects the rows")
    exact_scores: int = Field(
        2_000_000,
        ge=100,
        description="distinct scores kept exactly from an engine or a very large file (default: 2000000)",
    )

    @field_validator("source", "baseline", "outcomes")
    @classmethod
    def _plain_url(cls, source: Any, info: ValidationInfo) -> Any:
        """A URL holds no secret, so settings can be printed and stored. A database file's path is made absolute."""
        if not isinstance(source, str) or "://" not in source:
            return source
        scheme, _, rest = source.partition("://")
        if scheme in FILE_DATABASES:
            # Libraries differ on whether sqlite:///a/b.db is absolute, so it is if that file exists.
            path = Path(
                rest[1:] if rest.startswith("//") or (rest.startswith("/") and not Path(rest).is_file()) else rest
            )
            return f"{scheme}:///{(info.context['folder'] if info.context else Path.cwd()) / path.expanduser()}"
        if re.search(r"(?is)^[^/@]*:.*@|[?&;][^=&]*(pass|pwd|secret|token)[^=&]*=", rest):
            raise ValueError(f"the URL holds a password. Take it out, and set {PASSWORD_VARIABLE} in the environment.")
        return source

    @field_validator("id", mode="before")
    @classmethod
    def _false_as_typed(cls, name: Any) -> Any:
        if name is True:
            raise ValueError("name the column, or leave it out to have it guessed.")
        return False if isinstance(name, str) and name.lower() == "false" else name

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str | None) -> str | None:
        try:
            "".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"{encoding!r} is not a text encoding. Name one such as utf-8 or cp1252.") from None
        return encoding

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if len(self.score) > MOST_MODELS:
            raise ValueError(f"{len(self.score)} score columns are named. Review at most {MOST_MODELS} at a time.")
        for name, columns in (("score", self.score), ("by", self.by), ("key", self.key)):
            if repeated := [column for column in columns if columns.count(column) > 1]:
                raise ValueError(f"{setting(name)} names {repeated[0]!r} twice. Name each column once.")
        if (self.outcomes is None) != (not self.key):
            raise ValueError(f"{setting('outcomes')} and {setting('key')} go together. Give both, or neither.")
        for name in ("every", "since", "until", "outcome_days", "as_of"):
            if getattr(self, name) and not self.date:
                raise ValueError(f"{setting(name)} needs a column of dates. Name it with {setting('date', ...)}.")
        if self.since and self.until and self.since > self.until:
            raise ValueError(f"{setting('since')}, {self.since}, is after {setting('until')}, {self.until}. Swap them.")
        if self.percent and self.ranking_only:
            raise ValueError(f"{setting('percent')} and {setting('ranking_only')} contradict each other. Give one.")
        if unknown := [name for name in self.scale or () if name not in self.score]:
            raise ValueError(f"{setting('scale')} names {unknown[0]!r}, which is not a column of scores. Correct it.")
        if self.id and self.id in (*self.score, self.truth, self.date):
            raise ValueError(f"{setting('id')} names {self.id!r}, which has another role. Name the customers' column.")
        if self.table and self.query:
            raise ValueError(f"{setting('table')} and {setting('query')} both choose the rows. Give one of them.")
        return self

    def scale_of(self, score: str) -> ScoreScale:
        named = (self.scale or {}).get(score)
        return _SCALES[named] if named else ScoreScale(self.percent, self.lower_is_positive, self.ranking_only)

    @property
    def lacks_as_of(self) -> bool:
        """Whether the latest date in the source must stand in for it."""
        return bool(self.outcome_days) and self.as_of is None

    def id_columns(self, names: Iterable[str]) -> list[str]:
        """Of these columns: the one named to say who a row is about, or else those that may, likeliest first."""
        if self.id is False or self.id in (names := list(names)):
            return [self.id] if self.id else []
        roles = {str(name).casefold() for name in (*self.score, *self.by, self.truth, self.date, self.weight)}
        telling = (name for pattern in _TELLING_NAMES for name in names if re.fullmatch(pattern, name))
        return [name for name in dict.fromkeys(telling) if name.casefold() not in roles][:MOST_GUESSED_IDS]
