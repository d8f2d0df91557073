"""The rows of one period."""

import glob
import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from evreport.errors import InputError
from evreport.periods import Period
from evreport.settings import Settings
from evreport.settings.data import FILE_DATABASES, DataSettings

_CHOOSE_ROWS = ("source", "sheet", "table", "query")
_PLACEHOLDERS = ("{period}", "{first_day}", "{last_day}")


def tells_periods_apart(data: DataSettings) -> bool:
    """Otherwise the source holds only whichever rows are current."""
    return bool(data.date) or any(each in str(getattr(data, key)) for key in _CHOOSE_ROWS for each in _PLACEHOLDERS)


def source_stamp(settings: Settings, period: Period) -> str | None:
    """It changes with the files that hold a period's rows, and takes no reading. None for a database server."""
    data, stamps = settings_of(settings, period).data, []
    for source in filter(None, (data.source, data.outcomes)):
        scheme, is_url, rest = str(source).partition(":///")
        if not isinstance(source, Path) and not (is_url and scheme in FILE_DATABASES):
            return None
        path = source if isinstance(source, Path) else Path(rest)
        # The star also takes in a database's log of recent writes.
        pattern = f"{glob.escape(str(path))}{'/**' if path.is_dir() else '*'}" if path.exists() else str(path)
        for name in sorted(glob.glob(pattern, recursive=True)):  # noqa: PTH207
            with suppress(OSError):
                stamps.append((name, (status := Path(name).stat()).st_size, status.st_mtime_ns))
    return hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]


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
    return settings.with_data(**changes)
