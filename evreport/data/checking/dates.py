"""Columns of dates and times, as days since 1970."""

import math
import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache, partial
from itertools import product
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evreport.data.arrow import decoded, is_text, to_numpy, without
from evreport.data.checking.notations import Notations, SourceCell, Unreadable, read_distinct
from evreport.data.sources.batch import EPOCH, Place
from evreport.data.wording import MISSING, quoted
from evreport.errors import InputError
from evreport.naming import setting

NO_DAY = np.iinfo(np.int32).min
EARLIEST, LATEST = date(1900, 1, 1), date(2199, 12, 31)
_ORDERS = ("ymd", "dmy", "mdy")
_COUNTS = {
    "excel": date(1899, 12, 30),
    "sas": date(1960, 1, 1),
    "r": EPOCH,
}
"""Programs that count days, each with its day 0."""
_MONTH_LOCALES = ("en", "de", "de_AT", "fr", "es", "it", "nl", "pt")
_CLOCK = r"(?:,?\s+(?:at\s+)?|T|:)(\d{1,2}):(\d\d)(?::\d\d(?:[.,]\d+)?)?\s*([AaPp]\.?[Mm]\.?)?"
_TIME = re.compile(rf"{_CLOCK}\s*(Z|UTC|GMT)?\s*(?:([-+])(\d\d):?(\d\d)?)?$")
_WEEKDAY = re.compile(
    r"^(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\b[.,]*\s*|(?<=\d)(?:st|nd|rd|th)\b|\b(?:de|of)\b"
)


class UnclearDateOrder(InputError):
    def __init__(self, name: str, cell: SourceCell, formats: list[str]) -> None:
        super().__init__(
            f"{cell.place}: {quoted(name)} holds {quoted(cell.text)}, and no date there settles the order of "
            f"day, month and year. Name it with {' or '.join(setting('date_format', each) for each in formats)}."
        )
        self.formats = formats


def day_number(day: date) -> int:
    return (day - EPOCH).days


def day_of(number: int) -> date:
    return EPOCH + timedelta(days=int(number))


def time_zone(name: str) -> tzinfo:
    return UTC if name == "UTC" else ZoneInfo(name)


def midnight(day: date, zone: tzinfo) -> datetime:
    """The instant, in UTC, at which the day begins."""
    return datetime.combine(day, time(), zone).astimezone(UTC)


class DateColumn:
    """Missing values are NO_DAY. A time with an offset is moved to `zone`; one without is taken as it stands."""

    def __init__(self, name: str, date_format: str | None, zone: tzinfo) -> None:
        self.name = name
        self._format, self._zone = date_format, zone
        self._notations = Notations([date_format] if date_format else _ORDERS)

    def add(self, cells: pa.Array, place: Place) -> None:
        cells = decoded(cells)
        if pa.types.is_date(cells.type) or pa.types.is_timestamp(cells.type):
            try:
                self._notations.add(self._days(cells))
            except Unreadable as failure:
                text = cells[failure.row :][:1].cast(pa.string())[0].as_py()
                raise self._refusal(SourceCell(place(failure.row), text)) from None
            return
        if pa.types.is_floating(cells.type):
            cells = without(cells, np.isnan(to_numpy(cells)))
        if not (is_text(cells.type) or pa.types.is_primitive(cells.type)):
            raise InputError(f"{quoted(self.name)} holds values of type {cells.type}, not dates. Name another column.")
        self._notations.read(cells.cast(pa.string()), place, self._read, self._refusal)

    def _days(self, cells: pa.Array) -> NDArray[Any]:
        per_day = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[getattr(cells.type, "unit", "ms")] * 86400
        ticks = to_numpy(cells)
        days = ticks if pa.types.is_date32(cells.type) else ticks // per_day
        if (far := (days < day_number(EARLIEST)) | (days > day_number(LATEST))).any():
            raise Unreadable(int(far.argmax()))
        given = to_numpy(cells.is_valid())
        if getattr(cells.type, "tz", None) and self._zone is not UTC and cells.null_count < len(cells):
            first, last = int(days[given].min()) - 1, int(days[given].max()) + 1
            starts = [int(midnight(day_of(day), self._zone).timestamp()) for day in range(first, last + 1)]
            days = first - 1 + np.searchsorted(starts, ticks // (per_day // 86400), side="right")
        return np.where(given, days, NO_DAY).astype(np.int32, copy=False)

    def _read(self, texts: pa.Array, way: str) -> NDArray[Any]:
        if way == "ymd":
            filled = without(texts, to_numpy(pc.binary_length(texts)) == 0)
            for kind in (pa.date32(), pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
                with suppress(pa.ArrowInvalid):
                    filled[:64].cast(kind)
                    return self._days(filled.cast(kind))
        if way in _ORDERS and len(texts[:2000].unique()) > 500:
            # Without their local times, few different dates are left to read.
            texts = pc.replace_substring_regex(texts, rf"{_CLOCK}\s*$", "")
        return read_distinct(texts, partial(self._parse, way=way), NO_DAY, np.int32)

    def _parse(self, written: str, way: str) -> int:
        text = written.strip().removeprefix("'")
        if text.lower() in MISSING:
            return NO_DAY
        clock = _TIME.search(text)
        plain = text[: clock.start()] if clock else text
        if way in _ORDERS:
            day = _calendar_day(plain, way)
        elif way.lower() in _COUNTS:
            day = _COUNTS[way.lower()] + timedelta(days=math.floor(float(text.replace(",", "."))))
        elif way.lower() == "unix":
            day = datetime.fromtimestamp(float(text), self._zone).date()
        else:
            has_clock = re.search("%[HIXcT]", way)
            moment = datetime.strptime(text if has_clock else plain, way)
            day = (moment.astimezone(self._zone) if moment.tzinfo else moment).date()
            clock = None if moment.tzinfo else clock
        if clock and (clock[4] or clock[5]):
            hour = int(clock[1]) % 12 + 12 * (clock[3][0] in "Pp") if clock[3] else int(clock[1])
            offset = (int(clock[6] or 0) * 60 + int(clock[7] or 0)) * (-1 if clock[5] == "-" else 1)
            moment = midnight(day, UTC) + timedelta(hours=hour, minutes=int(clock[2]) - offset)
            day = moment.astimezone(self._zone).date()
        if not EARLIEST <= day <= LATEST:
            raise ValueError
        return day_number(day)

    def _refusal(self, cell: SourceCell) -> InputError:
        holds = f"{cell.place}: {quoted(self.name)} holds {quoted(cell.text)}"
        if self._format:
            return InputError(
                f"{holds}, which is not written as {setting('date_format', self._format)} says. Correct one."
            )
        if other := self._notations.ruled_out_by:
            for order in _ORDERS:
                with suppress(ValueError, OverflowError):
                    self._parse(cell.text, order)
                    return InputError(
                        f"{holds}, whose order differs from that of {quoted(other.text)} at {other.place}. "
                        "Write all the dates in one way."
                    )
        if re.fullmatch(r"\s*\d{1,10}([.,]\d*)?\s*", cell.text):
            return InputError(
                f"{holds}, a number. Say how it counts time with {setting('date_format', 'excel')}, or sas, r or unix."
            )
        return InputError(
            f"{holds}, which is not a date from {EARLIEST.year} to {LATEST.year}. "
            f"Correct it, leave the cell empty, or say how dates are written with {setting('date_format', ...)}."
        )

    def take(self) -> NDArray[Any]:
        if cell := self._notations.doubt:
            raise UnclearDateOrder(self.name, cell, self._formats_of(cell.text))
        return self._notations.take()

    def _formats_of(self, text: str) -> list[str]:
        _, gap, _, other_gap, last, *_ = re.split(r"(\D+)", text.strip())
        year = "%Y" if len(last) == 4 else "%y"
        codes = [[{"d": "%d", "m": "%m", "y": year}[part] for part in order] for order in self._notations.parts]
        return [f"{one}{gap}{two}{other_gap}{three}" for one, two, three in codes]


@lru_cache(256)
def _month(word: str) -> int:
    """The month whose name starts with this word, in the first language that has just one."""
    from babel.dates import get_month_names

    # Excel's German name for March is not in the locale data.
    word = word.replace("mrz", "märz")
    for locale, width in product(_MONTH_LOCALES, ("wide", "abbreviated")):
        names = get_month_names(width, locale=locale)  # type: ignore[arg-type]
        months = [number for number, name in names.items() if name.lower().startswith(word)]
        if len(months) == 1 and len(word) >= 3:
            return int(months[0])
    raise ValueError


def _calendar_day(text: str, order: str) -> date:
    """Raises ValueError unless the text is a day, or a month, written in this order."""
    if order == "ymd" and re.fullmatch(r"(19|20|21)\d{4}(\d\d)?", text):
        return date(int(text[:4]), int(text[4:6]), int(text[6:] or 1))
    parts = re.findall(r"\d+|[^\W\d_年月日]+", _WEEKDAY.sub("", text.lower()))
    if words := [part for part in parts if not part.isdigit()]:
        numbers = [part for part in parts if part.isdigit()]
        if len(numbers) == 1 and len(numbers[0]) == 4:
            numbers.append("1")
        day, year = numbers[::-1] if numbers and len(numbers[0]) == 4 else numbers
        month = _month(" ".join(words))
    else:
        if len(parts) == 2 and 4 in map(len, parts):
            parts.insert(order.index("d"), "1")
        fields = dict(zip(order, parts, strict=True))
        year, month, day = fields["y"], int(fields["m"]), fields["d"]
    if len(year) not in (2, 4) or len(day) > 2:
        raise ValueError
    # Two-digit years turn at 1969, as in C's strptime.
    return date(int(year) + (0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000), month, int(day))
