"""Between Arrow and NumPy. `pa.array` and `.to_numpy()` import pandas, which adds 40% to a command on a small file."""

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
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def to_numpy(array: pa.Array, missing: Any = 0) -> NDArray[Any]:
    """Numbers and booleans, or the integers behind dates. Without nulls, numbers are not copied."""
    if pa.types.is_boolean(array.type):
        return to_numpy(array.cast(pa.uint8()), missing).view(bool)
    if pa.types.is_temporal(array.type):
        array = array.view(f"int{array.type.bit_width}")
    if array.null_count:
        array = array.fill_null(from_numpy(np.array([missing])).cast(array.type)[0])
    return np.from_dlpack(array)


def from_numpy(values: NDArray[Any]) -> pa.Array:
    packed = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(packed)])


def from_texts(texts: Iterable[str]) -> pa.Array:
    cells = [text.encode(errors="backslashreplace") for text in texts]
    ends = np.cumsum([0, *map(len, cells)], dtype=np.int64)
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(b"".join(cells))]
    return pa.Array.from_buffers(pa.large_string(), len(cells), buffers).cast(pa.string())


def without(array: pa.Array, blank: Flags) -> pa.Array:
    """The array, with nulls where `blank`."""
    return pc.if_else(from_numpy(blank), pa.nulls(len(array), array.type), array) if blank.any() else array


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
        update(to_numpy(pc.binary_length(array)).astype(np.uint16))
        update(pa.concat_arrays([array]).buffers()[2] or b"")
    elif pa.types.is_primitive(array.type) and len(array):
        update(to_numpy(array))
