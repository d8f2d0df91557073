"""Columns of numbers, as programs write them and as people do: 0,25 and 12.5% and ($1,234.50)."""

import re
from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from babel.numbers import is_currency
from numpy.typing import NDArray

from evreport.data.arrow import decoded, from_numpy, from_texts, is_text, to_numpy, without
from evreport.data.checking.notations import Notations, SourceCell, Unreadable, read_distinct
from evreport.data.sources.batch import Place
from evreport.data.wording import MISSING, quoted
from evreport.errors import InputError
from evreport.metrics.tally import Flags
from evreport.naming import setting

_MARKS = {".": "point", ",": "comma"}
_CURRENCY = r"(?:[A-Z]{3}|[A-Z]{0,2}\$|[£¥฿\u20a0-\u20c0]|kr\.?|zł|Kč|Fr\.)"
_WRITTEN = {
    mark: re.compile(
        rf"(?P<open>\()?(?P<sign>[-+]?)\s*(?P<before>{_CURRENCY})?\s*(?P<inner>-?)"
        rf"(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?P<gap>[{other}'’\s])(?:[0-9]{{2,3}}(?P=gap))*[0-9]{{3}})"
        rf"(?:[{mark}](?P<fraction>[0-9]*))?(?:[eE](?P<exponent>[-+]?[0-9]{{1,4}}))?"
        rf"\s*(?:(?P<percent>%)|(?P<after>{_CURRENCY}))?(?P<last>-?)(?(open)\))"
    )
    for mark, other in (".,", ",.")
}
_MISSING = from_texts({spelling for text in MISSING for spelling in (text, text.upper())})


def from_percent(values: NDArray[Any]) -> NDArray[Any]:
    """The numbers with the decimal point moved two places: 12.3 gives 0.123, which dividing by 100 does not."""
    with np.errstate(over="ignore", invalid="ignore"):
        digits = np.rint(values * np.float64(1e12))
    shifted: NDArray[Any] = digits / 1e14
    is_long = np.isfinite(values) & ((digits / 1e12 != values) | (np.abs(digits) > 2**53))
    if is_long.any():
        shifted[is_long] = _shifted_as_text(from_numpy(values[is_long]).cast(pa.string()))
    return shifted.astype(values.dtype, copy=False)


def _shifted_as_text(texts: pa.Array) -> NDArray[Any]:
    is_tiny = to_numpy(pc.match_substring(texts, "e"))
    plain = pc.binary_replace_slice(without(texts, is_tiny), start=99, stop=99, replacement="e-2")
    shifted = to_numpy(plain.cast(pa.float64())).copy()
    shifted[is_tiny] = [float(Decimal(text).scaleb(-2)) for text in texts.filter(from_numpy(is_tiny)).to_pylist()]
    return shifted


class NumberColumn:
    """Missing values are NaN. With `in_percent`, a % sign is only a unit: `from_percent` scales the whole column."""

    def __init__(self, name: str, decimal: str | None, in_percent: bool = False) -> None:
        self.name = name
        self._notations = Notations(decimal or _MARKS)
        self._decimal, self._in_percent = decimal, in_percent
        self._points = True
        self._needs_trimming = False
        self._units: dict[str, str] = {}

    def add(self, cells: pa.Array, place: Place, points: bool = False) -> None:
        cells = decoded(cells)
        if is_text(cells.type):
            self._points &= points
            self._add_text(cells.cast(pa.string()), place)
            return
        if pa.types.is_temporal(cells.type) or pa.types.is_nested(cells.type):
            raise InputError(
                f"{quoted(self.name)} holds values of type {cells.type}, not numbers. Name another column."
            )
        if pa.types.is_decimal(cells.type):
            # Arrow's direct conversion is not correctly rounded.
            cells = cells.cast(pa.string())
        kind = pa.float32() if pa.types.is_float32(cells.type) else pa.float64()
        self._notations.add(to_numpy(cells.cast(kind, safe=False), np.nan))

    def _add_text(self, texts: pa.Array, place: Place) -> None:
        if len(self._notations.parts) > 1 and not np.isin(_bytes_of(texts), (ord("."), ord(",")), kind="table").any():
            with suppress(pa.ArrowInvalid):
                self._notations.add(self._cast(texts))
                return
        self._notations.read(texts, place, self._read, self._refusal)

    def _read(self, texts: pa.Array, mark: str) -> NDArray[Any]:
        with suppress(pa.ArrowInvalid):
            return self._cast(texts if mark == "." else _marks_swapped(texts))
        values = np.empty(len(texts))
        usual, plain = self._usual(texts, mark)
        try:
            values[~usual] = read_distinct(
                texts.filter(from_numpy(~usual)), partial(self._parse, mark=mark), np.nan, np.float64
            )
        except Unreadable as failure:
            raise Unreadable(int(np.flatnonzero(~usual)[failure.row])) from None
        values[usual] = to_numpy(plain.cast(pa.float64()))
        return values

    def _usual(self, texts: pa.Array, mark: str) -> tuple[Flags, pa.Array]:
        """The cells that differ from a plain number only by thousands and the column's unit, and those made plain.

        Arrow does these ten times faster than `_parse`, which takes the rest and has met the unit in the first cells.
        """
        unit, gap = next(iter(self._units), ""), "," if mark == "." else "."
        sign = rf"(\Q{unit}\E)" if unit else ""
        number = rf"([1-9]\d?\d?([{gap}]\d\d\d)+|\d+)([{mark}]\d+)?"
        pattern = rf"^-?({'' if unit == '%' else sign}{number}|{number} ?{sign})$"
        usual = to_numpy(pc.match_substring_regex(texts, pattern))
        plain = texts.filter(from_numpy(usual))
        for old, new in ((unit, "e-2" * (unit == "%" and not self._in_percent)), (" ", ""), (gap, ""), (mark, ".")):
            plain = pc.replace_substring(plain, old, new) if old and old != new else plain
        return usual, plain

    def _cast(self, texts: pa.Array) -> NDArray[Any]:
        if not self._needs_trimming:
            with suppress(pa.ArrowInvalid):
                return to_numpy(texts.cast(pa.float64()), np.nan)
        texts = pc.ascii_trim_whitespace(texts)
        values = without(texts, to_numpy(pc.is_in(texts, value_set=_MISSING))).cast(pa.float64())
        self._needs_trimming = True
        return to_numpy(values, np.nan)

    def _parse(self, written: str, mark: str) -> float:
        # Excel keeps a number as text with ' before it or ="" around it.
        text = written.strip().removeprefix("'").removeprefix('="').removesuffix('"')
        if text.lower() in MISSING:
            return np.nan
        parts = _WRITTEN[mark].fullmatch(text.replace("−", "-").replace("–", "-")) if len(text) < 400 else None
        if not parts or not (parts["whole"] or parts["fraction"]):
            raise ValueError
        minuses = sum(map(bool, (parts["open"], parts["sign"] == "-", parts["inner"], parts["last"])))
        if minuses > 1:
            raise ValueError
        if unit := parts["percent"] or parts["before"] or parts["after"]:
            if unit not in self._units and unit.isupper() and unit.isalpha() and not is_currency(unit):
                raise ValueError
            self._units.setdefault(unit, text)
        exponent = int(parts["exponent"] or 0) - 2 * (unit == "%" and not self._in_percent)
        whole = parts["whole"].replace(parts["gap"] or " ", "")
        return float(f"{'-' * minuses}{whole}.{parts['fraction'] or ''}e{exponent}")

    def _refusal(self, cell: SourceCell) -> InputError:
        holds = f"{cell.place}: {quoted(self.name)} holds {quoted(cell.text)}"
        for mark, word in _MARKS.items():
            with suppress(ValueError):
                self._parse(cell.text, mark)
                other = self._notations.ruled_out_by
                against = f"{quoted(other.text)} at {other.place}" if other else setting("decimal", self._decimal)
                return InputError(f"{holds}, with a decimal {word}, unlike {against}. Use one decimal mark throughout.")
        return InputError(f"{holds}, which is not a number. Correct it, or leave the cell empty.")

    @property
    def mark(self) -> str | None:
        """The decimal mark, once only one is possible."""
        return next(iter(self._notations.parts)) if len(self._notations.parts) == 1 else None

    @property
    def has_percent_signs(self) -> bool:
        return "%" in self._units

    def take(self, marks: Collection[str] = ()) -> NDArray[Any]:
        """`marks` are those that the source's other columns have shown. They settle a column such as 1,234."""
        if len(self._units) > 1:
            one, other, *_ = map(quoted, self._units.values())
            raise InputError(f"{quoted(self.name)} mixes units, as in {one} and {other}. Convert it to one unit.")
        if cell := self._notations.doubt:
            if len(marks) != 1 and not (self._points and "," not in cell.text):
                point, comma = (self._parse(cell.text, mark) for mark in _MARKS)
                raise InputError(
                    f"{cell.place}: {quoted(self.name)} holds {quoted(cell.text)}, which may mean {point:g} or "
                    f"{comma:g}, and no other cell tells which. Name the decimal mark: "
                    f"{setting('decimal', '.')} or {setting('decimal', ',')}"
                )
            self._notations.settle(next(iter(marks)) if len(marks) == 1 else ".")
        return self._notations.take()


def _bytes_of(texts: pa.Array) -> NDArray[np.uint8]:
    """The text of these cells and any before them. pyarrow.compute in its place slows a large file by 35 to 50%."""
    _, offsets, content = texts.buffers()
    return np.frombuffer(content or b"", np.uint8, np.frombuffer(offsets, np.int32)[texts.offset + len(texts)])


def _marks_swapped(texts: pa.Array) -> pa.Array:
    content = _bytes_of(texts)
    # The codes of the point and the comma differ in one bit.
    swapped = content ^ (((content | 2) == ord(".")).view(np.uint8) * np.uint8(2))
    return pa.Array.from_buffers(
        pa.string(), len(texts), [*texts.buffers()[:2], pa.py_buffer(swapped)], offset=texts.offset
    )
