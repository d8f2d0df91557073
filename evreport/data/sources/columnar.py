"""Parquet and Feather, a stretch at a time."""

from collections.abc import Iterable, Iterator, Mapping

import pyarrow as pa

from evreport.data.sources.batch import BATCH_ROWS, Batch, File, Request, numbered


def read_parquet(file: File, request: Request) -> Iterator[Batch]:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(file.path) as parquet:
        header, metadata = parquet.schema_arrow.names, parquet.metadata
    keys = {name: header[position] for name, position in request.wanted.locate(header, file.name).items()}
    few_values = set(request.wanted.names or keys) - request.wanted.numeric - request.wanted.distinct
    labels = [key for name, key in keys.items() if name in few_values and key in metadata.schema.names]
    with ParquetFile(
        file.path, metadata=metadata, read_dictionary=labels, pre_buffer=False, buffer_size=1 << 20
    ) as parquet:
        yield from _numbered(
            parquet.iter_batches(BATCH_ROWS, columns=list(set(keys.values()))), keys, metadata.num_rows
        )


def read_feather(file: File, request: Request) -> Iterator[Batch]:
    with pa.OSFile(str(file.path)) as source:
        header = pa.ipc.open_file(source).schema.names
        positions = request.wanted.locate(header, file.name)
        reader = pa.ipc.open_file(
            source, options=pa.ipc.IpcReadOptions(included_fields=sorted(set(positions.values())))
        )
        stretches = map(reader.get_batch, range(reader.num_record_batches))
        yield from _numbered(stretches, {name: header[position] for name, position in positions.items()}, None)


def _numbered(stretches: Iterable[pa.RecordBatch], keys: Mapping[str, str], rows: int | None) -> Iterator[Batch]:
    start = 0
    for stretch in stretches:
        numbers = range(start + 1, start + len(stretch) + 1)
        start += len(stretch)
        yield Batch(
            {name: stretch[key] for name, key in keys.items()}, numbered("row", numbers), start / rows if rows else 0
        )
