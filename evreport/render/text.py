"""Blocks as plain text, for a terminal and for mail."""

import textwrap
from collections.abc import Iterator, Sequence

from evreport.document.blocks import Badge, Banner, Block, Facts, Heading, Table, Text, Tiles, flattened


def as_text(title: str, blocks: Sequence[Block], width: int = 100, hints: bool = True) -> str:
    """Charts are left out."""
    shown = (block for block in flattened(blocks) if hints or not (isinstance(block, Text) and block.style == "hint"))
    return "\n".join([title, *(line for block in shown for line in _lines(block, width))]).strip()


def _lines(block: Block, width: int) -> Iterator[str]:
    def hanging(text: str, first: str = "") -> list[str]:
        indent = " " * len(first)
        return textwrap.wrap(text, width, initial_indent=first, subsequent_indent=indent, break_on_hyphens=False)

    match block:
        case Heading(text):
            yield from ("", text, "-" * len(text))
        case Text(text, "code"):
            yield textwrap.indent(text, "  ")
        case Text(text, style):
            yield from hanging(text, "  - " if style == "bullet" else "")
        case Banner(_, word, text):
            yield from hanging(f"{word.upper()}: {text}")
        case Badge(level, text):
            yield from hanging(text, f"  {level:<5}  ")
        case Tiles(figures):
            yield from hanging(f"{'; '.join(f'{figure} {meaning}' for figure, meaning in figures)}.")
        case Facts(facts):
            indent = max(len(fact.label) for fact in facts) + 2
            for label, text, sha256 in facts:
                yield from hanging(text, f"{label}:".ljust(indent))
                yield from [f"{'':{indent}}SHA-256 {sha256}"] if sha256 else []
        case Table():
            yield from ["", f"{block.title}:"] if block.title else []
            cells = [block.headings, *([str(row[key] or "") for key in block.headings] for row in block.rows)]
            widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
            yield from ("  ".join(["", row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in cells)
            yield from hanging(block.note, "  ")
