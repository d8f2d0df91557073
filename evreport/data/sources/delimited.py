"""Delimited text. Arrow splits each block of regular lines; the csv module takes a block that has an irregular one."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from evreport.data.arrow import from_numpy, from_texts, to_numpy
from evreport.data.sources.batch import Batch, File, Request, numbered, one_array
from evreport.data.sources.layout import Layout, csv, find_layout, records
from evreport.data.sources.text import LONGEST_LINE, TextChunk, blocks, too_long
from evreport.data.wording import counted, quoted
from evreport.errors import InputError


def read_delimited(file: File, request: Request) -> Iterator[Batch]:
    stream = blocks(file, request.encoding)
    first = next(stream, TextChunk(b"", 1, 0, 1))
    if len(first.text) < 1 << 16 and (second := next(stream, None)):
        first = _joined(first, second)
    layout = find_layout(first.text, request.wanted, file)
    open_quote = None
    for block in chain([_after(first, layout.last_header_line)], stream):
        if open_quote:
            block = _joined(open_quote, block)
        if layout.has_escapes:
            block = block._replace(text=block.text.replace(b'\\"', b'""'))
        batch, open_quote = _split_regular(block, layout), None
        if batch is None:
            batch, open_quote = _split_irregular(block, layout, file)
        if open_quote and len(open_quote.text) > LONGEST_LINE:
            raise too_long(file, open_quote.line)
        yield batch
    if open_quote:
        raise InputError(f"{file.name}, line {open_quote.line} opens a quote that is never closed. Close or remove it.")


def _joined(first: TextChunk, second: TextChunk) -> TextChunk:
    return second._replace(text=first.text + second.text, line=first.line, lines=first.lines + second.lines)


def _after(block: TextChunk, lines: int) -> TextChunk:
    return block._replace(text=block.text.split(b"\n", lines)[-1], line=block.line + lines, lines=block.lines - lines)


def _split_regular(block: TextChunk, layout: Layout) -> Batch | None:
    """None unless every line is one row of the usual width."""
    if layout.is_padded or (block.is_cut and layout.width < layout.fields):
        return None
    names = [str(position) for position in range(layout.width)]
    surplus = names[layout.fields :]
    needed = list(dict.fromkeys([*map(str, layout.positions.values()), *surplus]))
    # An empty line is added, which a quote left open at the end of the block would swallow.
    text = block.text + b"\n" if b'"' in block.text else block.text
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
            pyarrow.csv.ParseOptions(delimiter=layout.separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                include_columns=needed, column_types=dict.fromkeys(needed, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != block.lines + len(text) - len(block.text):
        return None
    cells = {name: one_array(table[name])[: block.lines] for name in needed}
    if any(to_numpy(pc.binary_length(cells[name])).any() for name in surplus):
        return None
    columns = {name: cells[str(position)] for name, position in layout.positions.items()}
    numbers: Any = range(block.line, block.line + block.lines)
    if blank := _blank_rows(block, layout, columns):
        kept = np.delete(np.arange(block.lines), blank)
        columns, numbers = {name: column.take(from_numpy(kept)) for name, column in columns.items()}, kept + block.line
    return Batch(columns, numbered("line", numbers), block.done, points=layout.separator == ",")


def _blank_rows(block: TextChunk, layout: Layout, columns: dict[str, pa.Array]) -> list[int]:
    """Lines of separators alone are no rows. A line with a value in any column is one, and must be counted."""
    suspects = np.ones(block.lines, bool)
    for column in columns.values():
        suspects &= to_numpy(pc.binary_length(column)) < 3
        if not suspects.any():
            return []
    for column in columns.values():
        suspects &= to_numpy(pc.binary_length(pc.ascii_trim_whitespace(column))) == 0
    lines = block.text.split(b"\n") if suspects.any() else []
    nothing = f' \t\r"{layout.separator}'.encode()
    return [row for row in np.flatnonzero(suspects).tolist() if not lines[row].strip(nothing)]


def _split_irregular(block: TextChunk, layout: Layout, file: File) -> tuple[Batch, TextChunk | None]:
    """Also gives the end of the block, if that is inside quotes. A short row's last cells are empty."""
    rows, numbers, done = [], [], 0
    padding, open_quote = [""] * layout.width, None
    lines = iter(block.text.decode().split("\n"))
    try:
        for end, cells in records(lines, layout.separator, strict=True):
            line, done = block.line + done, end
            if not "".join(cells).strip():
                continue
            if len(cells) > layout.fields and "".join(cells[layout.fields :]).strip():
                raise InputError(
                    f"{file.name}, line {line} has {len(cells)} fields, but the header has {layout.fields}. "
                    f"Put quotes around any value that holds {quoted(layout.separator)}, or remove the extra field."
                )
            if len(cells) < layout.fields and block.is_cut and end == block.lines:
                raise InputError(
                    f"{file.name}, line {line} has {counted(len(cells), 'field')} of {layout.fields} and no line end, "
                    "so the file seems cut short. Copy or export it again, or remove that line."
                )
            if len(cells) < layout.fields and layout.separator == " ":
                raise InputError(
                    f"{file.name}, line {line} has {counted(len(cells), 'field')} of {layout.fields}, and spaces do "
                    "not show which is missing. Write NA for an empty cell, and quote any heading that holds a space."
                )
            cells += padding[len(cells) :]
            rows.append([cells[position] for position in layout.positions.values()])
            numbers.append(line)
    except csv.Error:
        # Only an open quote takes the reader past the empty text that follows the last line end.
        if next(lines, None) is not None:
            raise InputError(
                f"{file.name}, line {block.line + done} has a stray quote or line break. "
                "Put quotes around the whole value, and double any quote inside it."
            ) from None
        open_quote = _after(block, done)
    columns = {name: from_texts(row[position] for row in rows) for position, name in enumerate(layout.positions)}
    return Batch(columns, numbered("line", np.array(numbers)), block.done, points=layout.separator == ","), open_quote
