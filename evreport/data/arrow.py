"""Between Arrow and NumPy by their buffers: pyarrow's own conversions import pandas, which takes 0.3 s."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evreport.data.coded import Coded
from evreport.data.wording import as_text
from evreport.metrics.tally import Flags


def is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind)


def _bits(buffer: pa.Buffer, array: pa.Array) -> Flags:
    return np.unpackbits(np.frombuffer(buffer, np.uint8), count=array.offset + len(array), bitorder="little")[
        array.offset :
    ].view(bool)


def to_numpy(array: pa.Array, missing: Any = 0) -> NDArray[Any]:
    """Numbers and booleans, or the integers behind dates. Without nulls, numbers are not copied."""
    if pa.types.is_boolean(array.type):
        values = _bits(array.buffers()[1] or b"", array)
    else:
        letter = "f" if pa.types.is_floating(array.type) else "u" if pa.types.is_unsigned_integer(array.type) else "i"
        kind = np.dtype(f"{letter}{array.type.byte_width}")
        values = np.frombuffer(array.buffers()[1] or b"", kind, len(array) + array.offset)[array.offset :]
    if array.null_count:
        return np.where(_bits(array.buffers()[0], array), values, values.dtype.type(missing))
    return values


def from_numpy(values: NDArray[Any]) -> pa.Array:
    packed = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(packed)])


def from_texts(texts: Iterable[str]) -> pa.Array:
    cells = [text.encode(errors="backslashreplace") for text in texts]
    ends = np.cumsum([0, *map(len, cells)], dtype=np.int64)
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(b"".join(cells))]
    return pa.Array.from_buffers(pa.large_string(), len(cells), buffers).cast(pa.string())


def without(texts: pa.Array, blank: Flags) -> pa.Array:
    """The texts, with nulls where `blank`."""
    return pc.if_else(from_numpy(blank), pa.nulls(len(texts), texts.type), texts) if blank.any() else texts


def matches(texts: pa.Array, pattern: str) -> Flags:
    return to_numpy(pc.match_substring_regex(texts, pattern))


def decoded(array: pa.Array) -> pa.Array:
    """A categorical's values row by row, and bytes or untyped nulls as text; any other array as it is."""
    if pa.types.is_null(array.type):
        return array.cast(pa.string())
    if pa.types.is_binary(array.type) or pa.types.is_large_binary(array.type):
        return from_texts(map(as_text, array.to_pylist()))
    if not pa.types.is_dictionary(array.type):
        return array
    values = array.dictionary
    return (values.cast(pa.string()) if is_text(values.type) else values).take(array.indices)


def encode(array: pa.Array) -> tuple[NDArray[Any], pa.Array]:
    """Each row's position among the distinct values, and those values. Nulls have the position after the last."""
    if pa.types.is_null(array.type) or pa.types.is_string_view(array.type):
        array = array.cast(pa.string())
    encoded = array.dictionary_encode()
    return to_numpy(encoded.indices.cast(pa.int32()), len(encoded.dictionary)), encoded.dictionary


def as_texts(array: pa.Array) -> pa.Array:
    """Times lose their empty parts, so that midnight is the day itself."""
    texts = array.cast(pa.large_string())
    return (
        pc.replace_substring_regex(texts, r" 00:00:00(\.0+)?$|\.0+$", "")
        if pa.types.is_timestamp(array.type)
        else texts
    )


def to_coded(array: pa.Array) -> Coded:
    codes, values = encode(array)
    if pa.types.is_temporal(values.type) or pa.types.is_float32(values.type):
        values = as_texts(values)
    return Coded(codes, values.to_pylist() + [None] * bool(array.null_count))


def feed(update: Callable[[Any], None], array: pa.Array) -> None:
    """Give a digest the array's values and nothing else: its buffers may hold other rows, and anything under a null."""
    if pa.types.is_string_view(array.type) or pa.types.is_decimal(array.type):
        array = array.cast(pa.large_string())
    if array.null_count:
        update(to_numpy(array.is_valid()))
        array = array.drop_null() if is_text(array.type) or pa.types.is_primitive(array.type) else array
    if pa.types.is_dictionary(array.type):
        feed(update, array.dictionary)
        feed(update, array.indices)
    elif is_text(array.type):
        array = array.cast(pa.large_string())
        ends = np.frombuffer(array.buffers()[1], np.int64, len(array) + 1, array.offset * 8)
        update(np.diff(ends).astype(np.uint16))
        update(memoryview(array.buffers()[2] or b"")[ends[0] : ends[-1]])
    elif pa.types.is_primitive(array.type) and len(array):
        update(to_numpy(array))
