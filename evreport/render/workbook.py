"""Tables as an Excel workbook."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

_LONGEST_TEXT = 32_767


class _Exact(float):
    """XlsxWriter keeps 16 digits, and a double can need 17."""

    def __format__(self, spec: str) -> str:
        return float.__repr__(self)


def workbook_bytes(tables: Mapping[str, Sequence[Mapping[str, Any]]], accent: str) -> bytes:
    from xlsxwriter import Workbook

    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as workbook:
        fill = "#" + "".join(digit * 2 for digit in accent[1:]) if len(accent) == 4 else accent
        heading = workbook.add_format({"bold": True, "font_color": "white", "bg_color": fill})
        for name, rows in tables.items():
            sheet = workbook.add_worksheet(name.replace("_", " ").capitalize())
            sheet.freeze_panes(1, 0)
            for column, key in enumerate(dict.fromkeys(key for row in rows for key in row)):
                cells = [row.get(key) for row in rows]
                sheet.write_string(0, column, key, heading)
                for line, cell in enumerate(cells, start=1):
                    # Text is written as text, so that a segment named =1+1 is never a formula.
                    if isinstance(cell, str):
                        sheet.write_string(line, column, cell[:_LONGEST_TEXT])
                    elif cell is not None:
                        sheet.write(line, column, _Exact(cell) if isinstance(cell, float) else cell)
                widest = max(len(cell) if isinstance(cell, str) else 12 for cell in (key, *cells))
                sheet.set_column(column, column, min(widest + 2, 80))
    return file.getvalue()
