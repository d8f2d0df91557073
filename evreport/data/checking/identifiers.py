"""Columns that say who a row is about. Only whether two rows agree matters, so each cell becomes a 64-bit hash."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evreport.data.arrow import decoded, from_texts, to_numpy
from evreport.data.checking.categories import key_texts
from evreport.data.wording import MISSING

Hashes = NDArray[np.uint64]
"""0 stands for a blank, which is like no other."""

_ODD = np.uint64(0x9E3779B97F4A7C15)
_BYTES_KEPT = 128
_BLANKS = from_texts({way for text in MISSING for way in (text, text.upper(), text.capitalize())} | {"NaN", "None"})


def scattered(numbers: NDArray[Any]) -> Hashes:
    """Different numbers stay different and 0 stays 0, but neighbours land far apart."""
    mixed = numbers.astype(np.uint64) * _ODD
    mixed ^= mixed >> np.uint64(32)
    mixed *= _ODD
    return mixed


def _text_hashes(texts: pa.Array) -> Hashes:
    lengths = to_numpy(pc.binary_length(texts))
    width = -(-int(lengths.max(initial=1)) // 8) * 8
    if width > _BYTES_KEPT:
        texts, width = pc.binary_slice(texts.cast(pa.large_binary()), -_BYTES_KEPT), _BYTES_KEPT
        texts = texts.cast(pa.large_string(), safe=False)
    padded = pc.ascii_rpad(texts.fill_null(from_texts([""]).cast(texts.type)[0]), width=width, padding="\0")
    hashes = np.zeros(len(texts), np.uint64)
    # A word of padding adds nothing, so a cell's hash does not depend on the longest in its batch.
    for position, words in enumerate(
        np.frombuffer(padded.buffers()[2], np.uint64, len(texts) * width // 8).reshape(len(texts), -1).T
    ):
        hashes += scattered(scattered(words) * np.uint64(2 * position + 1))
    hashes[to_numpy(pc.is_in(texts, value_set=_BLANKS.cast(texts.type)))] = 0
    return hashes


class IdColumn:
    def __init__(self, name: str) -> None:
        self.name = name
        self._parts: list[Hashes] = []

    def add(self, cells: pa.Array) -> None:
        cells = decoded(cells)
        if pa.types.is_nested(cells.type):
            hashes = np.zeros(len(cells), np.uint64)
        elif pa.types.is_integer(cells.type):
            # The number 0 may be someone's, so it must not become a blank.
            hashes = scattered(to_numpy(cells).astype(np.uint64) ^ _ODD)
            hashes = hashes * to_numpy(cells.is_valid()) if cells.null_count else hashes
        else:
            hashes = _text_hashes(key_texts(cells))
        self._parts.append(hashes)

    def take(self) -> Hashes:
        parts, self._parts = self._parts, []
        return np.concatenate(parts)
