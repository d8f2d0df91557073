from datetime import UTC, date, datetime, timedelta

import pytest

from evreport.delivery.due import latest_period, periods_due
from evreport.periods import Period
from evreport.settings.delivery import ScheduleSettings


@pytest.mark.parametrize(
    ("schedule", "moment", "label"),
    [
        ({"timezone": "Europe/Berlin"}, "2026-11-30T22:59Z", "2026-10"),
        ({"timezone": "Europe/Berlin"}, "2026-11-30T23:00Z", "2026-11"),
        ({"timezone": "America/Los_Angeles"}, "2026-12-01T07:59Z", "2026-10"),
        ({"lag_days": 10}, "2026-12-10T23:59Z", "2026-10"),
        ({"lag_days": 10}, "2026-12-11T00:00Z", "2026-11"),
        ({"every": "week"}, "2027-01-04T00:00Z", "2026-W53"),
        ({"every": "quarter"}, "2027-03-31T12:00Z", "2026-Q4"),
    ],
)
def test_latest_complete_period(schedule, moment, label):
    assert latest_period(ScheduleSettings(**schedule), datetime.fromisoformat(moment)).label == label


@pytest.mark.parametrize(
    ("timezone", "change"),
    [("Europe/Berlin", "2026-03-29"), ("Europe/Berlin", "2026-10-25"), ("America/Santiago", "2026-04-05")],
)
def test_each_day_is_due_once_across_a_change_of_the_clocks(timezone, change):
    schedule, done = ScheduleSettings(every="day", timezone=timezone), []
    first = date.fromisoformat(change) - timedelta(days=2)
    for half_hours in range(4 * 48 + 1):
        now = datetime(first.year, first.month, first.day, 12, tzinfo=UTC) + timedelta(minutes=30 * half_hours)
        done += periods_due(schedule, first, latest_period(schedule, now), done)
    assert [period.start for period in done] == [first + timedelta(days=n) for n in range(4)]


def due(first, latest, done=(), **schedule):
    settings = ScheduleSettings(**schedule)
    found = periods_due(settings, date.fromisoformat(first), Period.parse(latest, settings.every), done)
    return [period.label for period in found]


def test_a_change_of_length_leaves_no_gap_and_repeats_nothing():
    months = [Period.parse(f"2026-{month:02}", "month") for month in range(5, 11)]
    assert due("2026-05-01", "2026-Q4", months, every="quarter") == ["2026-Q4"]
    assert due("2026-05-01", "2026-W45", months, every="week") == ["2026-W44", "2026-W45"]
    assert due("2026-07-01", "2026-11", [Period.parse("2026-Q3", "quarter")]) == ["2026-10", "2026-11"]


def test_start_and_skip():
    assert due("2026-11-01", "2026-11", start="2026-08", skip=["2026-09"]) == ["2026-08", "2026-10", "2026-11"]
    assert due("2026-01-01", "2026-11", start="2026-12") == []
    assert due("2026-11-06", "2026-11-09", every="day", skip=["saturday", "Sunday"]) == ["2026-11-06", "2026-11-09"]
