"""What the user asked for, checked. One model serves Python arguments, command-line options and review.toml."""

import json
import tomllib
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from evreport.errors import InputError, suggestion
from evreport.naming import current_spelling, setting, spelled
from evreport.periods import Every
from evreport.settings.base import Section, tables_of
from evreport.settings.data import DataSettings
from evreport.settings.decision import DecisionSettings
from evreport.settings.delivery import EmailSettings, ScheduleSettings
from evreport.settings.parity import ParitySettings
from evreport.settings.report import Limits, ReportSettings

OPTION_SECTIONS: dict[str, type[Section]] = {
    "data": DataSettings,
    "decision": DecisionSettings,
    "report": ReportSettings,
    "parity": ParitySettings,
}
"""The tables whose keys are also keyword arguments and command-line options."""
_TABLE_OF = {name: table for table, section in OPTION_SECTIONS.items() for name in section.model_fields}


class Settings(Section):
    title: str | None = Field(None, max_length=500, description="title of the review")
    data: DataSettings = Field(default_factory=DataSettings)
    decision: DecisionSettings = Field(default_factory=DecisionSettings)
    limits: Limits = Field(default_factory=Limits, description="when a check gives a finding, by the keys of [limits]")
    report: ReportSettings = Field(default_factory=ReportSettings)
    parity: ParitySettings = Field(default_factory=ParitySettings)
    schedule: ScheduleSettings = Field(default_factory=ScheduleSettings)
    email: EmailSettings | None = None

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.data.outcomes_known in ("flagged", "passed") and self.decision.threshold is None:
            raise ValueError(
                f"{setting('outcomes_known')} needs the threshold in use. Give {setting('threshold', ...)}."
            )
        return self

    @property
    def every(self) -> Every:
        return self.data.every or self.schedule.every

    def with_data(self, **changes: Any) -> "Settings":
        """With some keys of [data] replaced by values that need no checking."""
        return self.model_copy(update={"data": self.data.model_copy(update=changes)})

    def with_options(self, options: Mapping[str, Any]) -> "Settings":
        """These settings with some replaced, each named without its table. None leaves a setting as it is."""
        values: dict[str, Any] = _given(self)
        ways_to_value = {"value", "cost_fp", "cost_fn"}
        if "decision" in values and (named := {name for name in ways_to_value if options.get(name) is not None}):
            # Costs given as options replace a matrix in the file, and the other way round.
            replaced = ways_to_value - named if "value" in named else {"value"}
            values["decision"] = {name: v for name, v in _given(self.decision).items() if name not in replaced}
        for name, value in options.items():
            if name not in _TABLE_OF and name not in Settings.model_fields:
                raise InputError(f"{name!r} is not an option.{suggestion(name, [*_TABLE_OF, *Settings.model_fields])}")
            if value is None:
                continue
            values = _merged(values, {_TABLE_OF[name]: {name: value}} if name in _TABLE_OF else {name: value})
        return Settings.checked(values)


OPTIONS = {name: Settings.model_fields[name] for name in ("title", "limits")} | {
    name: OPTION_SECTIONS[table].model_fields[name] for name, table in _TABLE_OF.items() if name != "source"
}
"""The keyword arguments. Those that are not tables are also options of the command line."""
REVIEW_ONLY = (
    "id",
    "outcomes_known",
    "by",
    "every",
    "baseline",
    "baseline_table",
    "currency",
    "capacity",
    "min_precision",
    "min_recall",
    "emp",
)
"""Settings that the R script's figures have no use for."""
NOT_FOR_PARITY = (*REVIEW_ONLY, "template", "fail_on", "exact_scores", "limits", "profit")


def _given(section: Any) -> dict[str, Any]:
    if isinstance(section, Section):
        fields = type(section).model_fields
        return {fields[name].alias or name: getattr(section, name) for name in section.model_fields_set}
    return dict(section)


def _merged(table: Any, changes: Mapping[str, Any], section: type[Section] = Settings) -> dict[str, Any]:
    """A table keeps its other keys, as a file's limits do beside `limits={...}`."""
    merged, tables = _given(table or {}), tables_of(section)
    for key, value in changes.items():
        inner = tables.get(key)
        merged[key] = _merged(merged.get(key), value, inner) if inner and isinstance(value, Mapping) else value
    return merged


def load_settings(file: Path) -> Settings:
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. `evreport init SOURCE` writes one.") from None
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file} is not valid TOML: {error}. Correct that line.") from None
    with spelled_as_keys():
        return Settings.checked(values, file)


def spelled_as_keys(options: Collection[str] = ()) -> AbstractContextManager[None]:
    """Within it, messages name settings as a settings file does, but for the `options` that override the file."""
    outer = current_spelling()

    def spell(name: str, value: Any) -> str:
        if name in options or name not in _TABLE_OF:
            return outer(name, value)
        return f"{_TABLE_OF[name]}.{name}" + ("" if value is None or value is ... else f" = {json.dumps(value)}")

    return spelled(spell)


def _is_settings_file(source: Any) -> bool:
    return isinstance(source, str | Path) and str(source).lower().endswith(".toml")


def settings_for(source: Any, options: Mapping[str, Any]) -> Settings:
    """The settings for a source and options. A source that ends in .toml is a settings file, which options override."""
    if _is_settings_file(source):
        return load_settings(Path(source)).with_options(options)
    return Settings().with_options({"source": source, **options})


@contextmanager
def configured(source: Any, options: Mapping[str, Any]) -> Iterator[Settings]:
    """The same settings, for a block whose messages name each of them as it was given."""
    given = [name for name, value in options.items() if value is not None]
    with spelled_as_keys(given) if _is_settings_file(source) else nullcontext():
        yield settings_for(source, options)
