"""Where a delimited file's header is, and what separates its fields. The names of the columns settle both."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec, module_from_spec
from itertools import islice
from statistics import mode
from typing import Any

from evreport.data.columns import Wanted
from evreport.data.sources.batch import File
from evreport.data.sources.text import LONGEST_LINE
from evreport.errors import InputError
from evreport.naming import setting

SEPARATORS = ",;\t| "
MOST_TITLE_LINES = 200
_SAMPLE_ROWS = 50

# The limit on a field's size belongs to the module, so a copy of our own leaves the host's limit alone.
_spec: Any = find_spec("_csv")
csv = module_from_spec(_spec)
_spec.loader.exec_module(csv)
csv.field_size_limit(LONGEST_LINE)


@dataclass(frozen=True)
class Layout:
    separator: str
    last_header_line: int
    positions: dict[str, int]
    fields: int
    """In a row, with its name if R wrote one."""
    width: int
    """What most rows have: more where they end in separators, fewer where empty cells at the end are left off."""
    is_padded: bool
    """Whether spaces come between a separator and a quote, which Arrow would read as part of the cell."""
    has_escapes: bool
    """Whether a quote inside quotes has a backslash before it, as from R's write.table."""


def records(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each record, after the number of the line on which it ends."""
    ends = "\r " if separator == " " else "\r"
    reader = csv.reader(
        (f"{line.rstrip(ends)}\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=strict
    )
    return ((reader.line_num, cells) for cells in reader)


def _cells(lines: list[str], number: int, separator: str) -> list[str]:
    """The record that starts on this line. A heading may hold a line break, and a title a stray quote."""
    try:
        return next(records(lines[number : number + _SAMPLE_ROWS], separator, strict=True))[1]
    except csv.Error:
        return next(records([lines[number].replace("\r", " ")], separator))[1]


def find_layout(text: bytes, wanted: Wanted, file: File) -> Layout:
    lines = [line.decode() for line in text.split(b"\n", MOST_TITLE_LINES + _SAMPLE_ROWS)[:-1]]
    if not text.strip():
        raise InputError(f"{file.name} is empty. It needs a header, then one row for each case.")
    if any("\0" in line for line in lines):
        raise InputError(f"{file.name} is not a text table: it may be corrupt, or need {setting('encoding', ...)}.")
    start, separator = _header_line(lines, wanted)
    (end, header), *below = islice(records(lines[start:], separator), _SAMPLE_ROWS)
    rows = [cells for _, cells in below if any(cells)]
    body = lines[start + end : start + _SAMPLE_ROWS]
    named_rows = _has_row_names(header, rows, body, separator)
    positions = {name: position + named_rows for name, position in wanted.locate(header, file.name).items()}
    fields = len(header) + named_rows
    width = max(mode(map(len, rows)), max(positions.values(), default=0) + 1) if rows and separator != " " else fields
    is_padded = separator != " " and any(f'{separator} "' in line for line in body)
    return Layout(separator, start + end, positions, fields, width, is_padded, named_rows or separator == " ")


def _header_line(lines: list[str], wanted: Wanted) -> tuple[int, str]:
    def splits_alike(number: int, separator: str) -> bool:
        """Whether the next lines have as many fields, so that this is no title that mentions the columns."""
        fields = len(_cells(lines, number, separator))
        following = range(number + 1, min(number + 8, len(lines)))
        below = [len(cells) for each in following if any(cells := _cells(lines, each, separator))]
        return fields > 1 and (not below or any(abs(each - fields) <= 1 and each > 1 for each in below))

    candidates = [
        (number, separator) for number in range(min(len(lines), MOST_TITLE_LINES)) for separator in SEPARATORS
    ]
    if wanted.names:
        fitting = (candidate for candidate in candidates if wanted.fits(_cells(lines, *candidate)))
        if first := next(fitting, None):
            if splits_alike(*first) and first[1] != " ":
                return first
            others = [first, *fitting]
            return min(others, key=lambda candidate: (not splits_alike(*candidate), candidate[1] == " "))
    likely = [candidate for candidate in candidates[: 30 * len(SEPARATORS)] if splits_alike(*candidate)]
    likely = [candidate for candidate in likely if candidate[1] != " "] or likely
    likely = likely or [(next((number for number, line in enumerate(lines) if line.strip()), 0), ",")]
    return likely[wanted.header_among([_cells(lines, *candidate) for candidate in likely])]


def _has_row_names(header: list[str], rows: list[list[str]], lines: list[str], separator: str) -> bool:
    """R's write.table gives row names no heading. Unquoted decimal commas also add a field, and must not pass."""
    longer = [cells for cells in rows if len(cells) == len(header) + 1]
    return (
        2 * len(longer) > len(rows)
        and any(cells[-1] for cells in longer)
        and len({cells[0] for cells in longer}) == len(longer)
        and (separator != "," or lines[0].startswith('"'))
        and (lines[0].startswith('"') or all(cells[0].isdigit() for cells in longer))
    )
