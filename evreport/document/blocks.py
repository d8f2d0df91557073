"""The pieces of a document. All text is plain: each writer escapes it for its own medium."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from evreport.document.chart import Chart

Verdict = Literal["green", "amber", "red", "grey"]


@dataclass(frozen=True)
class Heading:
    text: str
    level: Literal[2, 3] = 2


@dataclass(frozen=True)
class Text:
    """Without text, it is not shown. A `detail` is for a terminal, and a `hint` for it and the method page."""

    text: str
    style: Literal["", "lead", "intro", "strong", "note", "code", "bullet", "detail", "hint"] = ""


@dataclass(frozen=True)
class Banner:
    level: Verdict
    word: str
    text: str


@dataclass(frozen=True)
class Badge:
    """A verdict as a word and a shape. It stands in a table's cell, or before the sentence of a finding."""

    level: Verdict
    text: str = ""

    def __str__(self) -> str:
        return self.level


@dataclass(frozen=True)
class Link:
    text: str
    target: str


@dataclass(frozen=True)
class Tiles:
    figures: Sequence[tuple[str, str]]
    """Each with its meaning."""


class Fact(NamedTuple):
    label: str
    text: str
    sha256: str | None = None


@dataclass(frozen=True)
class Facts:
    facts: Sequence[Fact]


Cell = str | Badge | Link | None


@dataclass(frozen=True)
class Table:
    """Each row maps headings to cells, and its first cell names it. A column that holds only None is left out."""

    rows: Sequence[Mapping[str, Cell]]
    title: str = ""
    note: str = ""
    strong: int | None = None
    """The row to set in bold; −1 for the last."""
    words: Collection[str] = ()
    """The columns that hold words, not figures."""
    wide_only: Collection[str] = ()
    """The columns that a phone does without."""
    dense: bool = False

    @property
    def headings(self) -> list[str]:
        return [heading for heading in self.rows[0] if any(row[heading] is not None for row in self.rows)]


@dataclass(frozen=True)
class Columns:
    """Side by side, in rows of `across`. A medium that is too narrow stacks them."""

    cells: Sequence["Block"]
    across: Literal[2, 3] = 2


@dataclass(frozen=True)
class Stack:
    """The style `keep` holds the blocks on one page."""

    blocks: Sequence["Block"]
    style: str = ""


Block = Heading | Text | Banner | Badge | Link | Tiles | Facts | Table | Columns | Stack | Chart


@dataclass(frozen=True)
class Document:
    title: str
    eyebrow: str
    sections: Mapping[str, Sequence[Block]]
    """By the name of the template block that shows each."""


def flattened(blocks: Sequence[Block]) -> Iterator[Block]:
    """In reading order, without their layout."""
    for block in blocks:
        if isinstance(block, Stack | Columns):
            yield from flattened(block.blocks if isinstance(block, Stack) else block.cells)
        else:
            yield block
