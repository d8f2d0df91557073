"""[schedule] and [email]: when reviews are made, and who gets them."""

from pydantic import Field

from evreport.periods import Every
from evreport.settings.base import Section


class ScheduleSettings(Section):
    every: Every = Field("month", description="length of a period")
    timezone: str = Field("UTC", description="time zone in which periods begin and end")


class EmailSettings(Section):
    pass
