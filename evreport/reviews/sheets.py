"""A review's tables, from its JSON: the workbook's sheets."""

from collections.abc import Iterable, Mapping
from typing import Any

from evreport.analyses.base import Analysis

Row = dict[str, Any]


def _flat(data: Any, prefix: str = "") -> Row:
    """Nested keys joined with dots; an estimate's value goes under the estimate's own name."""
    if isinstance(data, Mapping):
        named = {prefix if prefix and key == "value" else f"{prefix}.{key}".lstrip("."): v for key, v in data.items()}
        return {k: v for name, value in named.items() for k, v in _flat(value, name).items()}
    if isinstance(data, list) and any(isinstance(each, Mapping | list) for each in data):
        return _flat(dict(enumerate(data, start=1)), prefix)
    return {prefix: ", ".join(map(str, data)) if isinstance(data, list) else data}


def _rows(data: Any) -> list[Row]:
    if isinstance(data, list):
        return [_flat(each, "" if isinstance(each, Mapping) else "value") for each in data]
    if isinstance(data, Mapping) and all(isinstance(each, list) for each in data.values()):
        return [dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True)]
    return [] if data is None else [{"item": key or "value", "value": value} for key, value in _flat(data).items()]


def _without(record: Mapping[str, Any], *keys: str) -> Row:
    return {key: value for key, value in record.items() if key not in keys}


def _by_model(parts: list[Row]) -> list[Row]:
    """A part's verdict and drift are the champion's, so they stand on its row only."""
    return [
        _without(part, "models", "verdict", "drift", "volume")
        | {"scored_rows": part["volume"]["rows"]}
        | {"model": model["name"], "verdict": None if position else part["verdict"]}
        | _without(model, "name", "profile")
        | ({"drift": part["drift"]} if part["drift"] and not position else {})
        for part in parts
        for position, model in enumerate(part["models"])
    ]


def review_sheets(stored: Mapping[str, Any], analyses: Iterable[Analysis]) -> dict[str, list[Row]]:
    """Each table that has rows, by name."""
    own, summary = dict[str, Any](), dict(stored)
    for analysis in analyses:
        own |= analysis.sheets(stored)
        summary = _without(summary, *analysis.stored_types())
    added = own.pop("models", [{}] * len(stored["models"]))
    models = [_without(model, "profile", *own) | more for model, more in zip(stored["models"], added, strict=True)]
    sheets = {"findings": stored["findings"], "checks": stored["checks"], "models": models, **own}
    sheets |= {key: _by_model(stored[key]) for key in ("segments", "periods")} | {"provenance": stored["provenance"]}
    tables = {name: _rows(data) for name, data in {"summary": _without(summary, *sheets), **sheets}.items()}
    return {name: rows for name, rows in tables.items() if rows}
