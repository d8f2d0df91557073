"""Rows that stay where they are: in Spark, DuckDB, a lazy Polars frame or a database. Only totals come back."""

import os
from pathlib import Path
from typing import Any

from evreport.data.sources.frames import library_of

DATABASE_FILES = {".duckdb": "duckdb", ".ddb": "duckdb", ".sqlite": "sqlite", ".sqlite3": "sqlite", ".db": "sqlite"}


def database_url(source: Any) -> str | None:
    """The source itself if it is a URL, or the URL of a database file."""
    if isinstance(source, str) and "://" in source:
        return source
    if isinstance(source, str | os.PathLike) and (kind := DATABASE_FILES.get(Path(source).suffix.lower())):
        return f"{kind}:///{Path(source).absolute()}"
    return None


def is_engine(source: Any) -> bool:
    library = library_of(source)
    is_lazy = library == "polars" and hasattr(source, "collect")
    return bool(database_url(source)) or is_lazy or library in ("duckdb", "_duckdb", "ibis", "pyspark")
