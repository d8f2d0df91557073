"""A path, a pattern, a folder or standard input, read as one run of rows."""

import glob
import hashlib
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from evreport.data.arrow import from_numpy, from_texts
from evreport.data.columns import Wanted
from evreport.data.sources.batch import Batch, File, Place, Request
from evreport.data.sources.formats import read_file
from evreport.errors import InputError, suggestion


class Files:
    def __init__(self, source: Any, name: str, cleanup: ExitStack) -> None:
        self.name = name
        with self._explained():
            is_stream = source == "-" or Path(source).is_fifo() or Path(source).is_char_device()
            self.files = [self._spooled(source, cleanup)] if is_stream else _expand(Path(source))
            self._stamps = self._stamp()
        stop = Event()
        self._digest = cleanup.enter_context(ThreadPoolExecutor(1)).submit(_sha256, self.files, stop)
        cleanup.callback(stop.set)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            name = error.filename or self.name
            raise InputError(f"Cannot read {name}: {error.strerror}. Check the path and its permissions.") from None

    def _spooled(self, source: Any, cleanup: ExitStack) -> File:
        """A stream can be read only once, so it is kept in a private file for the length of the run."""
        if source == "-" and sys.stdin.isatty():
            raise InputError(
                "The source is -, but nothing is piped to standard input. Pipe the rows in, or name a file."
            )
        copy = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="evreport-"))) / "rows"
        stream = sys.stdin.buffer if source == "-" else cleanup.enter_context(Path(source).open("rb"))  # noqa: SIM115
        with copy.open("wb") as target:
            shutil.copyfileobj(stream, target, 1 << 20)
        return File(copy, self.name)

    def _stamp(self) -> list[tuple[int, int]]:
        return [(status.st_size, status.st_mtime_ns) for status in (file.path.stat() for file in self.files)]

    def sha256(self) -> str:
        """Of the files' bytes, end to end in the order of their paths."""
        with self._explained():
            if self._stamp() != self._stamps:
                raise InputError(f"{self.name} changed while it was being read. Try again once it is complete.")
            return self._digest.result()

    def batches(self, request: Request) -> Iterator[Batch]:
        sizes = [size for size, _ in self._stamps]
        before, total = 0, sum(sizes) or 1
        for file, size in zip(self.files, sizes, strict=True):
            with self._explained():
                for batch in _with_partitions(file, request):
                    # Optional columns are settled by the first file.
                    request = replace(request, wanted=request.wanted.only(batch.columns))
                    place = batch.place if len(sizes) == 1 else _within(file.name, batch.place)
                    done = (before + batch.done * size) / total
                    yield replace(batch, place=place, done=done, names_file=len(sizes) > 1)
            before += size


def _within(name: str, place: Place) -> Place:
    return lambda row: f"{name}, {place(row)}"


def _sha256(files: Sequence[File], stop: Event) -> str:
    digest, buffer = hashlib.sha256(), memoryview(bytearray(1 << 22))
    for file in files:
        with file.path.open("rb", buffering=0) as raw:
            while not stop.is_set() and (size := raw.readinto(buffer)):
                digest.update(buffer[:size])
    return digest.hexdigest()


def _expand(path: Path) -> list[File]:
    if path.is_file():
        return [File(path, path.name)]
    root = next(folder for folder in (path, *path.parents) if folder.is_dir())
    if (root / "_delta_log").is_dir():
        raise InputError(
            f"{root} is a Delta table, whose folder also holds deleted rows. Pass it as a Spark or Polars frame."
        )
    pattern = str(path.relative_to(root)).replace("{period}", "*") if root != path else "**/*"
    names = sorted(glob.glob(pattern, root_dir=root, recursive=True))  # noqa: PTH207
    # Spark marks its own files with _, and Excel its locks with ~$.
    names = [name for name in names if not any(_is_marker(part) for part in Path(name).parts)]
    if files := [File(root / name, Path(name).as_posix()) for name in names if (root / name).is_file()]:
        return files
    if root == path or glob.has_magic(pattern):
        raise InputError(f"No file {'is in' if root == path else 'matches'} {path}. Check the path.")
    hint = suggestion(Path(pattern).parts[0], (each.name for each in root.iterdir()))
    raise InputError(f"{path} does not exist.{hint or ' Check the path.'}")


def _is_marker(name: str) -> bool:
    return name.startswith(("_", "~$")) and "=" not in name


def _with_partitions(file: File, request: Request) -> Iterator[Batch]:
    """A folder named like region=North gives each row below it that column."""
    folders = dict(unquote(part).split("=", 1) for part in file.name.split("/")[:-1] if "=" in part)
    wanted = request.wanted
    positions = Wanted(wanted.names, optional=frozenset(wanted.names)).locate(list(folders), file.name)
    values = [value.replace("__HIVE_DEFAULT_PARTITION__", "") for value in folders.values()]
    inside = replace(wanted, names=tuple(name for name in wanted.names if name not in positions))
    for batch in read_file(file, replace(request, wanted=inside)):
        zeros = from_numpy(np.zeros(len(batch) if positions else 0, np.int32))
        constant = {
            name: pa.DictionaryArray.from_arrays(zeros, from_texts([values[at]])) for name, at in positions.items()
        }
        yield replace(batch, columns={**batch.columns, **constant})
