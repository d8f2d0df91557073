"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Iterator
from itertools import islice

from evreport.data.sources.batch import Batch, File, Request, from_cells, in_batches, reader_library
from evreport.data.sources.layout import MOST_TITLE_LINES
from evreport.errors import InputError
from evreport.naming import setting

MOST_UNPACKED_BYTES = 1 << 30
OLD_CONTAINER = b"\xd0\xcf\x11\xe0"


def read_workbook(file: File, request: Request) -> Iterator[Batch]:
    calamine = reader_library("python_calamine", "excel", file.name)
    if zipfile.is_zipfile(file.path):
        with zipfile.ZipFile(file.path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise InputError(f"{file.name} unpacks to over {MOST_UNPACKED_BYTES >> 30} GB. Save the sheet as CSV.")
    wanted, option = request.wanted, setting(request.chosen_by or "sheet")
    with file.path.open("rb") as raw:
        # Excel keeps an encrypted xlsx in the container of the old format, in a stream of this name.
        if raw.peek(4).startswith(OLD_CONTAINER) and "EncryptedPackage".encode("utf-16-le") in file.path.read_bytes():
            raise InputError(f"{file.name} is encrypted. Save a copy without a password.")
        book = calamine.load_workbook(raw)
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    if named := request.sheet or request.table:
        names = [wanted.choose(dict.fromkeys(names, ()), named, file.name, option)]
    headers, below = {}, {}
    for name in names:
        try:
            # The library refuses a sheet whose values span over 100 million cells, before it makes their grid.
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        except calamine.CalamineError as error:
            raise InputError(
                f"{file.name}, sheet {name!r} cannot be read: {error}. "
                "Delete any stray values far from the table, or save the sheet as CSV."
            ) from None
        if top := sheet.to_python(nrows=MOST_TITLE_LINES):
            row, (above, left) = wanted.header_among(top), sheet.start
            headers[name] = [""] * left + top[row]
            if wanted.fits(top[row]):
                below[name] = left, islice(enumerate(sheet.iter_rows(), 1), above + row + 1, None)
        # Or two grids would be in memory at once.
        del sheet
    name = wanted.choose(headers, None, file.name, option)
    positions = wanted.locate(headers[name], f"{file.name}, sheet {name!r}")
    left, lines = below[name]
    rows = {
        number: cells for number, cells in lines if any(not isinstance(cell, str) or cell.strip() for cell in cells)
    }
    columns = {
        name: from_cells([cells[position - left] for cells in rows.values()], name in wanted.numeric)
        for name, position in positions.items()
    }
    yield from in_batches(columns, "row", list(rows))
