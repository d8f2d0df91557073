"""Rows that stay where they are: in Spark, DuckDB, a lazy Polars frame or a database. Only totals come back."""

from typing import Any

from evreport.data.sources.frames import library_of


def is_url(source: Any) -> bool:
    return isinstance(source, str) and "://" in source


def is_engine(source: Any) -> bool:
    library = library_of(source)
    is_lazy = library == "polars" and hasattr(source, "collect")
    return is_url(source) or is_lazy or library in ("duckdb", "_duckdb", "ibis", "pyspark")
