"""The rows of one period."""

from pathlib import Path
from typing import Any

from evreport.errors import InputError
from evreport.periods import Period
from evreport.settings import Settings
from evreport.settings.data import DataSettings

_CHOOSE_ROWS = ("source", "sheet", "table", "query")
_PLACEHOLDERS = ("{period}", "{first_day}", "{last_day}")


def tells_periods_apart(data: DataSettings) -> bool:
    """Otherwise the source holds only whichever rows are current."""
    return bool(data.date) or any(each in str(getattr(data, key)) for key in _CHOOSE_ROWS for each in _PLACEHOLDERS)


def settings_of(settings: Settings, period: Period) -> Settings:
    data = settings.data

    def filled(given: Any) -> Any:
        if not isinstance(given, str | Path):
            return given
        text = str(given)
        for placeholder, value in zip(_PLACEHOLDERS, (period.label, period.start, period.last_day), strict=True):
            text = text.replace(placeholder, str(value))
        return type(given)(text)

    changes = {key: filled(getattr(data, key)) for key in (*_CHOOSE_ROWS, "outcomes", "outcomes_table")}
    if data.date:
        since = max(period.start, data.since or period.start)
        until = min(period.last_day, data.until or period.last_day)
        if since > until:
            raise InputError(f"data.since or data.until leaves no day of {period.label}. Take it out.")
        changes |= {"since": since, "until": until, "every": period.every}
    return settings.model_copy(update={"data": data.model_copy(update=changes)})
