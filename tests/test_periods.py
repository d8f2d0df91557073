from datetime import date

import pytest

from evreport import InputError
from evreport.periods import Period


@pytest.mark.parametrize(
    ("every", "label", "first", "last"),
    [
        ("day", "2027-01-01", date(2027, 1, 1), date(2027, 1, 1)),
        ("week", "2026-W53", date(2026, 12, 28), date(2027, 1, 3)),
        ("month", "2027-01", date(2027, 1, 1), date(2027, 1, 31)),
        ("quarter", "2027-Q1", date(2027, 1, 1), date(2027, 3, 31)),
    ],
)
def test_the_periods_of_new_years_day(every, label, first, last):
    period = Period.containing(date(2027, 1, 1), every)
    assert (period.label, period.start, period.last_day) == (label, first, last)
    assert Period.parse(label, every) == period == period.next.previous


@pytest.mark.parametrize("label", ["2026-13", "2026-Q1", "2026-11-03", "../2026-11"])
def test_a_label_of_another_kind_is_refused(label):
    with pytest.raises(InputError, match="like 2026-11"):
        Period.parse(label, "month")
