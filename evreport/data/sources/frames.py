"""Frames in memory: pandas, Polars, Arrow, and a dict of columns. Also the files that pandas reads: SAS and Stata."""

from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa

from evreport.data.arrow import is_text
from evreport.data.columns import Wanted
from evreport.data.sources.batch import BATCH_ROWS, Batch, File, Request, from_cells, in_batches
from evreport.errors import InputError

# pandas reads the zero of a SAS transport file as the least number that the format holds.
_TRANSPORT_ZERO = 16.0**-65


def library_of(source: Any) -> str:
    return next(
        (name for kind in type(source).__mro__ if (name := kind.__module__.partition(".")[0]) in _KINDS), "other"
    )


_KINDS = {
    "pandas": "pandas frame",
    "polars": "Polars frame",
    "pyarrow": "Arrow table",
    "duckdb": "DuckDB relation",
    "_duckdb": "DuckDB relation",
    "ibis": "Ibis table",
    "pyspark": "Spark frame",
}


def frame_name(frame: Any) -> str:
    return _KINDS.get(library_of(frame), "data frame")


def read_frame(frame: Any, request: Request) -> Iterator[Batch]:
    where, wanted = f"The {frame_name(frame)}", request.wanted
    if isinstance(frame, Mapping):
        frame = _from_dict(frame)
    if library_of(frame) == "pandas" and hasattr(frame, "columns"):
        columns = _from_pandas(frame, wanted, where)
    elif hasattr(frame, "__arrow_c_stream__") and not hasattr(frame, "dtype"):
        if library_of(frame) == "polars":
            frame = frame[:, sorted(set(wanted.locate(frame.columns, where).values()))]
        frame = pa.RecordBatchReader.from_stream(frame).read_all()
        columns = {name: frame.column(position) for name, position in wanted.locate(frame.column_names, where).items()}
    else:
        raise InputError(
            f"The source is of type {type(frame).__name__}. Pass a path, a database URL, or a table with named columns."
        )
    yield from in_batches(columns, "position", range(len(frame)))


def _from_dict(columns: Mapping[str, Any]) -> Any:
    import pandas as pd

    indexes = [column.index for column in columns.values() if isinstance(column, pd.Series)]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise InputError("The series have different indexes, so their rows may not belong together. Align them.")
    try:
        return pd.DataFrame(columns)
    except ValueError as error:
        raise InputError(f"The columns do not make a table: {error}. Give each one value for every row.") from None


def _from_pandas(frame: Any, wanted: Wanted, where: str) -> dict[str, Any]:
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if levels and (Wanted(wanted.names).found(levels) or (wanted.further and wanted.further(list(map(str, levels))))):
        frame = frame.reset_index(levels)
    columns = {}
    for name, position in wanted.locate(list(frame.columns), where).items():
        series = frame.iloc[:, position]
        if series.dtype.name.startswith("period"):
            series = series.dt.start_time
        try:
            columns[name] = pa.array(series, from_pandas=True)
            is_plain = series.dtype != object or not pa.types.is_timestamp(columns[name].type)
            is_plain &= not isinstance(getattr(columns[name].type, "value_type", None), pa.BaseExtensionType)
        except (pa.ArrowException, OverflowError, TypeError):
            is_plain = False
        if not is_plain:
            cells = series.astype(object)
            columns[name] = from_cells(cells.where(cells.notna(), None).tolist(), name in wanted.numeric)
    return columns


def read_sas(file: File, request: Request) -> Iterator[Batch]:
    import pandas as pd

    with file.path.open("rb") as raw:
        is_transport = raw.peek(13).startswith(b"HEADER RECORD")
        if is_transport and file.path.stat().st_size % 80:
            raise ValueError("its last record is incomplete")
        kind: Any = "xport" if is_transport else "sas7bdat"
        # A transport file does not say what its encoding is.
        encoding, first = request.encoding or ("latin-1" if is_transport else "infer"), 1
        with pd.read_sas(raw, format=kind, encoding=encoding, chunksize=BATCH_ROWS // 8) as chunks:
            for chunk in chunks:
                exact = chunk.replace(_TRANSPORT_ZERO, 0.0) if is_transport else chunk
                columns = _from_pandas(exact, request.wanted, file.name)
                texts = (text for cells in columns.values() if is_text(cells.type) for text in cells.unique())
                if is_transport and not request.encoding and not all(str(text).isascii() for text in texts):
                    file.assumed_encoding = "Latin-1"
                yield from in_batches(columns, "row", range(first, first + len(chunk)))
                first += len(chunk)


def read_stata(file: File, request: Request) -> Iterator[Batch]:
    import pandas as pd

    with pd.read_stata(file.path, iterator=True) as reader:
        header = list(reader.variable_labels())
    used = [header[position] for position in set(request.wanted.locate(header, file.name).values())]
    frame = pd.read_stata(file.path, columns=used)
    yield from in_batches(_from_pandas(frame, request.wanted, file.name), "row", range(1, len(frame) + 1))
