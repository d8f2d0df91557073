"""Calendar periods and their names: 2026-11-03, 2026-W45, 2026-11, 2026-Q4."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from evreport.errors import InputError

Every = Literal["day", "week", "month", "quarter"]
_LONGEST: dict[Every, int] = {"day": 1, "week": 7, "month": 31, "quarter": 92}


@dataclass(frozen=True, order=True)
class Period:
    start: date
    every: Every

    @classmethod
    def containing(cls, day: date, every: Every) -> "Period":
        """Weeks are ISO weeks, which start on Monday."""
        starts = {
            "day": day,
            "week": day - timedelta(days=day.weekday()),
            "month": day.replace(day=1),
            "quarter": date(day.year, day.month - (day.month - 1) % 3, 1),
        }
        return cls(starts[every], every)

    @classmethod
    def parse(cls, label: str, every: Every) -> "Period":
        name = label.strip().upper()
        try:
            if every == "quarter":
                year, quarter = name.split("-Q")
                day = date(int(year), 3 * int(quarter) - 2, 1)
            else:
                day = date.fromisoformat(name + {"day": "", "week": "-1", "month": "-01"}[every])
            period = cls.containing(day, every)
            if period.label == name:
                return period
        except ValueError:
            pass
        example = cls.containing(date(2026, 11, 3), every).label
        raise InputError(f"{label!r} does not name a {every}. Write it like {example}.")

    @property
    def label(self) -> str:
        if self.every == "week":
            year, week, _ = self.start.isocalendar()
            return f"{year}-W{week:02}"
        if self.every == "quarter":
            return f"{self.start.year}-Q{(self.start.month + 2) // 3}"
        return self.start.isoformat()[: 7 if self.every == "month" else 10]

    @property
    def next(self) -> "Period":
        return Period.containing(self.start + timedelta(days=_LONGEST[self.every]), self.every)

    @property
    def previous(self) -> "Period":
        return Period.containing(self.start - timedelta(days=1), self.every)

    @property
    def last_day(self) -> date:
        return self.next.start - timedelta(days=1)
