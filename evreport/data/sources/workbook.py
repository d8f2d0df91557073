"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator
from typing import IO, Any

from evreport.data.sources.batch import Batch, File, Request, from_cells, in_batches, reader_library
from evreport.data.sources.layout import MOST_TITLE_LINES
from evreport.errors import InputError
from evreport.naming import setting

MOST_UNPACKED_BYTES = 1 << 30
MOST_CELLS = 50_000_000
OLD_CONTAINER = b"\xd0\xcf\x11\xe0"


def read_workbook(file: File, request: Request) -> Iterator[Batch]:
    calamine = reader_library("python_calamine", "excel", file.name)
    if zipfile.is_zipfile(file.path):
        _check_size(file)
    wanted, option = request.wanted, setting(request.chosen_by or "sheet")
    with file.path.open("rb") as raw:
        # Excel keeps an encrypted xlsx in the container of the old format, in a stream of this name.
        if raw.peek(4).startswith(OLD_CONTAINER) and "EncryptedPackage".encode("utf-16-le") in file.path.read_bytes():
            raise InputError(f"{file.name} is encrypted. Save a copy without a password.")
        book = calamine.load_workbook(raw)
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    if named := request.sheet or request.table:
        names = [wanted.choose(dict.fromkeys(names, ()), named, file.name, option)]
    sheets: dict[str, tuple[Any, int]] = {}
    headers = {}
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if top := sheet.to_python(skip_empty_area=False, nrows=MOST_TITLE_LINES):
            row = wanted.header_among(top)
            headers[name] = top[row]
            sheets[name] = (sheet if wanted.fits(top[row]) else None, row)
    name = wanted.choose(headers, None, file.name, option)
    positions = wanted.locate(headers[name], f"{file.name}, sheet {name!r}")
    sheet, header_row = sheets[name]
    numbers, rows = [], []
    for number, cells in enumerate(sheet.to_python(skip_empty_area=False), 1):
        if number > header_row + 1 and any(not isinstance(cell, str) or cell.strip() for cell in cells):
            numbers.append(number)
            rows.append(cells)
    columns = {name: from_cells([row[at] for row in rows], name in wanted.numeric) for name, at in positions.items()}
    yield from in_batches(columns, "row", numbers)


def _check_size(file: File) -> None:
    """A sheet is unpacked whole, into a grid that reaches its furthest cell."""
    with zipfile.ZipFile(file.path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise InputError(f"{file.name} unpacks to over {MOST_UNPACKED_BYTES >> 30} GB. Save the sheet as CSV.")
        for name in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                continue
            with archive.open(name) as sheet:
                letters, rows = _furthest_cell(sheet)
            if rows * sum((ord(letter) - 64) * 26**place for place, letter in enumerate(letters[::-1])) > MOST_CELLS:
                raise InputError(
                    f"{file.name} has a sheet that reaches cell {letters}{rows}, which makes over {MOST_CELLS:,} "
                    "cells. Delete any stray values, or save the sheet as CSV."
                )


def _furthest_cell(sheet: IO[bytes]) -> tuple[str, int]:
    """The last column (at least Z) and the last row that hold a value. A sheet's stated size counts formatting too."""
    columns, row = {b"Z"}, 0
    while xml := sheet.read(1 << 22):
        columns.update(re.findall(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>', xml))
        last = xml.rfind(b'<c r="', 0, max(xml.rfind(b"</c>"), 0))
        if last >= 0 and (number := re.search(rb"\d+", xml[last : last + 20])):
            row = max(row, int(number[0]))
    return max(columns, key=lambda letters: (len(letters), letters)).decode(), row
