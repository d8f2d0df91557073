"""A review's tables, from its JSON: as rows, and as an Excel workbook."""

import io
from collections.abc import Mapping
from typing import Any

Row = dict[str, Any]
_LONGEST_TEXT = 32_767


def _flat(data: Any, prefix: str = "") -> Row:
    """Nested keys joined with dots; an estimate's value goes under the estimate's own name."""
    if isinstance(data, Mapping):
        named = {prefix if prefix and key == "value" else f"{prefix}.{key}".lstrip("."): v for key, v in data.items()}
        return {k: v for name, value in named.items() if name != "profile" for k, v in _flat(value, name).items()}
    if isinstance(data, list) and any(isinstance(each, Mapping | list) for each in data):
        return _flat(dict(enumerate(data, start=1)), prefix)
    return {prefix: ", ".join(map(str, data)) if isinstance(data, list) else data}


def _pairs(data: Any) -> list[Row]:
    return [{"item": key, "value": value} for key, value in _flat(data or {}).items()]


def _by_model(parts: list[Row]) -> list[Row]:
    """A part's verdict and drift are the champion's, so they stand on its row only."""
    return [
        _flat(
            {key: value for key, value in part.items() if key not in ("models", "verdict", "drift")}
            | {"model": model["name"], "verdict": None if position else part["verdict"]}
            | {key: value for key, value in model.items() if key != "name"}
            | ({"drift": part["drift"]} if part["drift"] and not position else {})
        )
        for part in parts
        for position, model in enumerate(part["models"])
    ]


def _points(columns: Mapping[str, list[Any]] | None) -> list[Row]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)] if columns else []


def review_tables(document: Mapping[str, Any]) -> dict[str, list[Row]]:
    """Each table that has rows, by name."""
    models, decision = document["models"], dict(document["decision"] or {})
    calibrated = [model for model in models if model["calibration"]]
    apart = {
        "findings": [_flat(finding) for finding in document["findings"]],
        "models": [
            _flat({key: value for key, value in model.items() if key not in ("depths", "calibration")})
            | _flat(model["calibration"]["brier_parts"] if model["calibration"] else {}, "brier")
            for model in models
        ],
        "depths": [{"model": model["name"], **depth} for model in models for depth in model["depths"]],
        "policies": [{"policy": name, **policy} for name, policy in decision.pop("policies", {}).items()],
        "decision": _pairs(decision),
        "curves": _points(document["curves"]),
        "decision_curve": _points(document["decision_curve"]),
        "calibration": [
            _flat({"model": model["name"], "bin": position, **each})
            for model in calibrated
            for position, each in (
                *enumerate(model["calibration"]["bins"], 1),
                ("all", model["calibration"]["overall"]),
            )
        ],
        "comparisons": [_flat(comparison) for comparison in document["comparisons"]],
        "segments": _by_model(document["segments"]),
        "periods": _by_model(document["periods"]),
        "table": document["table"],
        "parity": _pairs(document["parity"]),
        "provenance": _pairs(document["provenance"]),
    }
    summary = _pairs({key: value for key, value in document.items() if key not in apart})
    return {name: rows for name, rows in {"summary": summary, **apart}.items() if rows}


class _Exact(float):
    """XlsxWriter keeps 16 digits, and a double can need 17."""

    def __format__(self, spec: str) -> str:
        return float.__repr__(self)


def workbook_bytes(document: Mapping[str, Any], accent: str) -> bytes:
    from xlsxwriter import Workbook

    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as workbook:
        fill = "#" + "".join(digit * 2 for digit in accent[1:]) if len(accent) == 4 else accent
        heading = workbook.add_format({"bold": True, "font_color": "white", "bg_color": fill})
        for name, rows in review_tables(document).items():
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
