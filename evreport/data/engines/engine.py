"""A lazy table in any engine, narrowed to the wanted columns under names that are safe everywhere."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import narwhals as nw
import pyarrow as pa

from evreport.data.checking.rows import PIECE_ROWS
from evreport.data.engines import database_url
from evreport.data.engines.databases import cause, open_table
from evreport.data.sources.batch import Batch, Request, in_batches, one_array
from evreport.data.sources.frames import library_of
from evreport.errors import InputError, OutsideError


class Engine:
    def __init__(self, source: Any, name: str, request: Request, cleanup: ExitStack) -> None:
        url = database_url(source)
        table, self.name = open_table(url, request, cleanup) if url else (source, name)
        with self._explained():
            header = list(table.collect_schema() if library_of(table) == "polars" else table.columns)
            positions = request.wanted.locate(header, self.name)
            self._aliases = {name: f"c{position}" for name, position in positions.items()}
            if library_of(table) == "pyspark":
                # Spark reads a dot in a name as a path, so its columns are renamed by position.
                renamed = nw.from_native(table.toDF(*(f"c{position}" for position in range(len(header)))))
                self.frame: Any = renamed.select(*dict.fromkeys(self._aliases.values()))
            else:
                columns = {self._aliases[name]: nw.nth(position) for name, position in positions.items()}
                self.frame = nw.from_native(table).select(**columns)
            schema = self.frame.collect_schema()
            self.types = {name: schema[alias] for name, alias in self._aliases.items()}
            self.is_sqlite = library_of(table) == "ibis" and table.get_backend().name == "sqlite"

    def column(self, name: str) -> nw.Expr:
        return nw.col(self._aliases[name])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            raise OutsideError(f"Reading {self.name} failed: {cause(error)}. No review was made; try again.") from None

    def fetch(self, frame: Any) -> dict[str, pa.Array]:
        with self._explained():
            table = frame.collect(backend="pyarrow").to_native()
        return {
            name: one_array(table[name]) if len(table) else pa.nulls(0, table[name].type) for name in table.column_names
        }

    def size(self, frame: Any) -> int:
        return int(self.fetch(frame.select(nw.len().alias("n")))["n"][0].as_py())

    def batches(self, most: int | None = None) -> Iterator[Batch]:
        """The rows themselves, or the first few."""
        if most is None and self.size(self.frame) > PIECE_ROWS:
            raise InputError(
                f"{self.name} has over {PIECE_ROWS:,} rows, too many to fetch. For it to be tallied where it is, "
                "join any outcomes there, and give its numbers and dates a type other than text."
            )
        table = self.fetch(self.frame if most is None else self.frame.head(most))
        columns = {name: table[alias] for name, alias in self._aliases.items()}
        yield from in_batches(columns, "fetched row", range(1, len(next(iter(table.values()))) + 1))
