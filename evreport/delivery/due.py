"""Which periods are due. Only dates are compared, so the nights when the clocks change are like any other."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from evreport.periods import Period
from evreport.settings import Settings
from evreport.settings.delivery import WEEKDAYS, ScheduleSettings

_DAYS = {"day": 1, "week": 7, "month": 30, "quarter": 91}


def waiting_for_outcomes(settings: Settings) -> ScheduleSettings:
    """A period of which under half would have matured by its lag waits until all of it has."""
    schedule, days = settings.schedule, settings.data.outcome_days or 0
    is_early = days > schedule.lag_days + _DAYS[schedule.every] // 2 + 1
    return schedule.model_copy(update={"lag_days": days - 1}) if is_early else schedule


def day_of_run(schedule: ScheduleSettings, now: datetime) -> date:
    return now.astimezone(ZoneInfo(schedule.timezone)).date()


def latest_period(schedule: ScheduleSettings, now: datetime) -> Period:
    """The last one that is complete, and whose lag has passed."""
    return Period.containing(day_of_run(schedule, now) - timedelta(days=schedule.lag_days), schedule.every).previous


def next_due(schedule: ScheduleSettings, first_day: date, latest: Period) -> tuple[Period, date]:
    period = max(latest.next, _first(schedule, first_day))
    while _is_skipped(schedule, period):
        period = period.next
    return period, period.next.start + timedelta(days=schedule.lag_days)


def periods_due(schedule: ScheduleSettings, first_day: date, latest: Period, done: Iterable[Period]) -> list[Period]:
    """Those with a day that no review covers, oldest first. A change of `every` thus leaves no gap."""
    covered = {day for period in done for day in _days(period)}
    due, period = [], _first(schedule, first_day)
    while period <= latest:
        wanted = (day for day in _days(period) if schedule.start or day >= first_day)
        if not _is_skipped(schedule, period) and not covered.issuperset(wanted):
            due.append(period)
        period = period.next
    return due


def _first(schedule: ScheduleSettings, first_day: date) -> Period:
    every = schedule.every
    return Period.parse(schedule.start, every) if schedule.start else Period.containing(first_day, every)


def _is_skipped(schedule: ScheduleSettings, period: Period) -> bool:
    return period.label in schedule.skip or WEEKDAYS[period.start.weekday()] in schedule.skip


def _days(period: Period) -> Iterator[date]:
    return map(date.fromordinal, range(period.start.toordinal(), period.next.start.toordinal()))
