"""Columns of labels, segments and keys."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evreport.data.arrow import as_texts, decoded, to_coded, to_numpy, without
from evreport.data.coded import Coded
from evreport.data.wording import as_text, listed, quoted
from evreport.errors import InputError

MOST_GROUPS = 10_000


def too_many_values(name: str, examples: Any) -> InputError:
    return InputError(
        f"{quoted(name)} holds over {MOST_GROUPS:,} different values, such as {listed(examples[:3])}: "
        "too many for outcomes or segments. Name another column, or merge its values into fewer."
    )


def _refuse_nested(name: str, cells: pa.Array) -> None:
    if pa.types.is_nested(cells.type):
        raise InputError(f"{quoted(name)} holds values of type {cells.type}. Name a column with one value in a cell.")


class CategoryColumn:
    """Values as typed, less the spaces around them. A value keeps its code from piece to piece."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._codes: dict[str, int] = {}
        self._parts: list[NDArray[Any]] = []

    def add(self, cells: pa.Array) -> None:
        _refuse_nested(self.name, cells)
        coded = to_coded(cells)
        # A categorical may list values that no row has.
        used = coded.counts() if len(coded.values) > MOST_GROUPS // 10 else [1] * len(coded.values)
        if sum(map(bool, used)) > 2 * MOST_GROUPS:
            raise too_many_values(self.name, coded.values)
        codes = [
            self._codes.setdefault(as_text(value), len(self._codes)) if rows else 0
            for value, rows in zip(coded.values, used, strict=True)
        ]
        if len(self._codes) > MOST_GROUPS:
            raise too_many_values(self.name, list(self._codes))
        self._parts.append(np.array(codes, np.uint8 if len(self._codes) < 256 else np.uint16).take(coded.codes))

    def take(self) -> Coded:
        parts, self._parts = self._parts, []
        return Coded(np.concatenate(parts), list(self._codes))


def key_texts(cells: pa.Array) -> pa.Array:
    """Keys as text, so that 7 in a workbook matches 7 or 7.0 in a text file. An empty key is null."""
    cells = decoded(cells)
    if pa.types.is_floating(cells.type):
        cells = without(cells, np.isnan(to_numpy(cells)))
        if not (to_numpy(cells) % 1).any():
            cells = cells.cast(pa.int64(), safe=False)
    texts = pc.utf8_trim_whitespace(as_texts(cells))
    if to_numpy(pc.ends_with(texts, ".0")).any():
        texts = pc.replace_substring_regex(texts, r"^(-?\d+)\.0$", r"\1")
    return without(texts, to_numpy(pc.binary_length(texts)) == 0)


class KeyColumn:
    def __init__(self, name: str) -> None:
        self.name = name
        self._parts: list[pa.Array] = []

    def add(self, cells: pa.Array) -> None:
        _refuse_nested(self.name, cells)
        self._parts.append(key_texts(cells))

    def take(self) -> pa.Array:
        parts, self._parts = self._parts, []
        return pa.concat_arrays(parts)
