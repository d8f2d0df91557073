"""[schedule] and [email]: when reviews are made, and who gets them."""

from pydantic import Field

from evreport.periods import Every
from evreport.settings.base import FilePath, Names, Section


class ScheduleSettings(Section):
    every: Every = Field("month", description="length of a period")
    archive: FilePath | None = Field(None, description="folder that keeps every review")
    timezone: str = Field("UTC", description="time zone in which periods begin and end")


class EmailSettings(Section):
    sender: str = Field(alias="from", description="the sender's address")
    to: Names = Field(description="recipients")
