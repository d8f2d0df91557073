"""JSON Lines. Arrow reads each block whose values keep their types; the json module takes the others."""

import json
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.json

from evreport.data.sources.batch import Batch, File, Request, from_cells, numbered, one_array
from evreport.data.sources.text import TextChunk, blocks
from evreport.errors import InputError

_SAMPLE_LINES = 2000
_TYPES = {float: pa.float64(), int: pa.int64(), bool: pa.bool_()}


def read_json_lines(file: File, request: Request) -> Iterator[Batch]:
    keys: dict[str, str] = {}
    types: dict[str, pa.DataType] = {}
    for block in blocks(file, request.encoding):
        if not keys:
            sample = list(_objects(block, file, _SAMPLE_LINES).values())
            if not sample:
                continue
            header = list(dict.fromkeys(key for row in sample for key in row))
            keys = {name: header[position] for name, position in request.wanted.locate(header, file.name).items()}
            for name, key in keys.items():
                kind = next((type(row[key]) for row in sample if row.get(key) is not None), str)
                types[key] = _TYPES.get(float if kind is int and name in request.wanted.numeric else kind, pa.string())
        if (table := _typed(block, types)) is not None:
            columns = {name: one_array(table[key]) for name, key in keys.items()}
            yield Batch(columns, numbered("line", range(block.line, block.line + block.lines)), block.done)
        else:
            rows = _objects(block, file, block.lines)
            columns = {
                name: from_cells([row.get(key) for row in rows.values()], name in request.wanted.numeric)
                for name, key in keys.items()
            }
            yield Batch(columns, numbered("line", list(rows)), block.done)


def _typed(block: TextChunk, types: dict[str, pa.DataType]) -> pa.Table | None:
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(block.text),
            parse_options=pyarrow.json.ParseOptions(pa.schema(types), unexpected_field_behavior="ignore"),
        )
    except pa.ArrowException:
        return None
    return table if len(table) == block.lines else None


def _objects(block: TextChunk, file: File, most: int) -> dict[int, dict[str, Any]]:
    """By line number."""
    rows = {}
    for number, line in enumerate(block.text.split(b"\n", most)[:-1], block.line):
        if not line.strip():
            continue
        try:
            rows[number] = json.loads(line)
        except ValueError:
            rows[number] = None
        if not isinstance(rows[number], dict):
            raise InputError(
                f"{file.name}, line {number} is not a whole JSON object. Write JSON Lines: one object on each line."
            )
    return rows
