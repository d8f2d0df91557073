"""What every reader is asked, and what it gives: stretches of rows as Arrow columns, not yet checked."""

import datetime
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from evreport.data.arrow import from_numpy, from_texts, without
from evreport.data.columns import Wanted
from evreport.data.wording import as_text
from evreport.errors import InputError

BATCH_ROWS = 1 << 19
EPOCH = datetime.date(1970, 1, 1)

Place = Callable[[int], str]
"""From a row's position to where a person finds it, such as "line 18"."""


@dataclass(frozen=True)
class Request:
    wanted: Wanted
    encoding: str | None = None
    sheet: str | None = None
    table: str | None = None
    query: str | None = None
    chosen_by: str | None = None
    """The setting that chooses among sheets or tables, where it is not `sheet` or `table`."""


@dataclass
class File:
    path: Path
    name: str
    assumed_encoding: str | None = None
    """Set as it is read, where its text is not Unicode and no encoding was named."""


@dataclass(frozen=True, eq=False)
class Batch:
    columns: Mapping[str, pa.Array]
    """Under the names that the user gave."""
    place: Place
    done: float = 1
    """The share of the source that has been read."""
    points: bool = False
    """Whether the format itself makes 1.234 a decimal, as a comma-separated file does."""
    names_file: bool = False
    """Whether `place` starts with the name of a file, which is one of several."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))


def numbered(word: str, numbers: Sequence[int] | Any) -> Place:
    return lambda row: f"{word} {numbers[row]}"


def in_batches(columns: Mapping[str, Any], word: str, numbers: Sequence[int]) -> Iterator[Batch]:
    """Whole columns, plain or chunked, whose rows go by these numbers."""
    for start in range(0, len(numbers), BATCH_ROWS):
        part = slice(start, start + BATCH_ROWS)
        stretch = {name: one_array(column[part]) for name, column in columns.items()}
        yield Batch(stretch, numbered(word, numbers[part]), min(part.stop / len(numbers), 1))


def one_array(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else pa.concat_arrays(column.chunks)


def from_cells(cells: Sequence[Any], numeric: bool) -> pa.Array:
    """Python values, perhaps of mixed types, as in a spreadsheet's column."""
    kinds = {type(cell) for cell in cells if cell is not None and cell != ""}
    if numeric and kinds <= {float, int, bool}:
        return from_numpy(np.array([None if cell == "" else cell for cell in cells], np.float64))
    if kinds and kinds <= {datetime.date, datetime.datetime} and all(_is_plain_day(cell) for cell in cells):
        days = np.array([cell.toordinal() - EPOCH.toordinal() if cell else 0 for cell in cells], np.int32)
        return without(from_numpy(days), np.array([not cell for cell in cells])).cast(pa.date32())
    return from_texts(_without_mark(cell) if numeric and isinstance(cell, float) else as_text(cell) for cell in cells)


def _is_plain_day(cell: Any) -> bool:
    return not isinstance(cell, datetime.datetime) or (cell.time() == datetime.time() and cell.tzinfo is None)


def _without_mark(number: float) -> str:
    """1.234 as 1234e-3, which reads the same whichever decimal mark the text cells beside it use."""
    sign, digits, exponent = Decimal(str(number)).as_tuple()
    return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}" if isinstance(exponent, int) else str(number)


def reader_library(module: str, extra: str, what: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"Reading {what} needs the extra {extra!r}. Install evreport again as evreport[{extra}]."
        ) from None
