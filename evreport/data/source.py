"""Any source behind one face: its name, its rows in batches, and its digest."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from evreport.data.arrow import feed
from evreport.data.engines import database_url, is_engine
from evreport.data.evidence import Origin
from evreport.data.sources.batch import Batch, Request
from evreport.data.sources.files import Files
from evreport.data.sources.frames import frame_name, read_frame
from evreport.data.sources.progress import read_ahead
from evreport.errors import InputError
from evreport.naming import setting


def source_name(source: Any) -> str:
    """Safe to print: a file's name without its folders, a database's without its host or user, or a kind of frame."""
    if url := database_url(source):
        from evreport.data.engines.databases import database_name

        return database_name(url)
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else Path(source).name or Path(source).resolve().name
    return frame_name(source)


class Source:
    """Open until `cleanup` closes."""

    def __init__(self, source: Any, request: Request, cleanup: ExitStack) -> None:
        if source is None:
            raise InputError("No source is named. Give a file, a database URL or a frame.")
        self.name, self.request = source_name(source), request
        self._given, self._cleanup, self._digest = source, cleanup, hashlib.sha256()
        if request.query and not database_url(source):
            raise InputError(f"{setting('query')} needs a database, which {self.name} is not. Filter the rows first.")
        self.engine = self._files = None
        if is_engine(source):
            from evreport.data.engines.engine import Engine

            self.engine = Engine(source, self.name, request, cleanup)
            self.name = self.engine.name
        elif isinstance(source, str | os.PathLike):
            self._files = Files(source, self.name, cleanup)

    @property
    def is_in_memory(self) -> bool:
        return self._files is None

    @property
    def assumed_encoding(self) -> str | None:
        """For the rows that have been read so far."""
        files = self._files.files if self._files else []
        return next((file.assumed_encoding for file in files if file.assumed_encoding), None)

    def batches(self) -> Iterator[Batch]:
        if self._files:
            batches = self._files.batches(self.request)
        else:
            batches = self.engine.batches() if self.engine else self._hashed(read_frame(self._given, self.request))
        ahead = read_ahead(batches, self.name)
        self._cleanup.callback(ahead.close)
        return ahead

    def _hashed(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        self._digest = hashlib.sha256()
        for batch in batches:
            for name in (name for name in batch.columns if name in self.request.wanted.names):
                feed(self._digest.update, batch.columns[name])
            yield batch

    def origin(self) -> Origin:
        """Once the rows have been read."""
        if self._files:
            return Origin(self.name, self._files.sha256(), self.assumed_encoding)
        return Origin(self.name, None if self.engine else self._digest.hexdigest())
