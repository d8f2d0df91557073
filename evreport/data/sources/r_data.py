"""RData and RDS files, without R."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from evreport.data.sources.batch import Batch, File, Request, from_cells, in_batches, reader_library
from evreport.data.sources.text import unpacked
from evreport.errors import InputError
from evreport.naming import setting

MOST_UNPACKED_BYTES = 1 << 31


@dataclass(frozen=True)
class _Frame:
    columns: Mapping[str, Any]


def _factor(codes: Any, attributes: Mapping[str, Any]) -> pa.Array:
    return pa.array(list(attributes["levels"]), pa.string()).take(pa.array(codes - 1))


def _whole(values: Any) -> pa.Array:
    return pa.array(np.ma.masked_invalid(np.floor(values))).cast(pa.int64())


_CONSTRUCTORS = {
    "data.frame": lambda columns, _: _Frame(columns),
    "factor": _factor,
    "Date": lambda days, _: _whole(days).cast(pa.int32()).cast(pa.date32()),
    "POSIXct": lambda seconds, _: _whole(seconds).cast(pa.timestamp("s", "UTC")),
    # bit64 keeps its integers in the bytes of doubles, with the lowest for NA.
    "integer64": lambda bits, _: pa.array(np.ma.masked_equal(np.asarray(bits).view(np.int64), -(2**63))),
}


def read_r(file: File, request: Request) -> Iterator[Batch]:
    rdata = reader_library("rdata", "rdata", file.name)
    with file.path.open("rb") as raw:
        content = unpacked(raw, file).read(MOST_UNPACKED_BYTES + 1)
    if len(content) > MOST_UNPACKED_BYTES:
        raise InputError(
            f"{file.name} unpacks to over {MOST_UNPACKED_BYTES >> 30} GB. Save the frame as Parquet or CSV."
        )
    with warnings.catch_warnings():
        # It warns of each class, such as a tibble's, that it reads as the class beneath.
        warnings.simplefilter("ignore")
        parsed = rdata.parser.parse_data(content)
        objects = rdata.conversion.convert(
            parsed, constructor_dict=_CONSTRUCTORS, default_encoding=request.encoding or "utf-8"
        )
    frames = {name or file.path.stem: frame for name, frame in _frames(objects, "")}
    headers = {name: list(frame.columns) for name, frame in frames.items()}
    name = request.wanted.choose(headers, request.table, file.name, setting(request.chosen_by or "table"))
    cells = list(frames[name].columns.values())
    columns = {
        column: _column(cells[position], column in request.wanted.numeric)
        for column, position in request.wanted.locate(headers[name], f"{file.name}, table {name!r}").items()
    }
    yield from in_batches(columns, "row", range(1, max(map(len, columns.values()), default=0) + 1))


def _frames(item: Any, name: str) -> Iterator[tuple[str, _Frame]]:
    """Every data frame, under the name that R would reach it by."""
    if isinstance(item, _Frame):
        yield name, item
    elif isinstance(item, Mapping):
        for key, each in item.items():
            yield from _frames(each, f"{name}${key}" if name else str(key))
    elif isinstance(item, list):
        for number, each in enumerate(item, 1):
            yield from _frames(each, f"{name}[[{number}]]")


def _column(values: Any, numeric: bool) -> pa.Array:
    if isinstance(values, pa.Array):
        return values
    array = np.asanyarray(values) if hasattr(values, "__array__") else np.fromiter(values, object)
    # predict() often leaves a matrix of one column.
    array = array[:, 0] if array.shape[1:] == (1,) else array
    return pa.array(array) if array.ndim == 1 and array.dtype.kind in "bifU" else from_cells(array.tolist(), numeric)
