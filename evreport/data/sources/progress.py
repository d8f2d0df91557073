"""Reading ahead on a second thread, with a progress bar where that takes a while."""

import sys
import time
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import copy_context

from evreport.data.sources.batch import Batch

QUIET_SECONDS = 1.0


def read_ahead(batches: Iterator[Batch], name: str) -> Generator[Batch, None, None]:
    """The batches that hold rows. The bar is shown on a terminal only, and is gone when the reading ends."""
    started, bar = time.monotonic(), None
    with ExitStack() as cleanup:
        reader = cleanup.enter_context(ThreadPoolExecutor(1))
        coming = reader.submit(copy_context().run, lambda: next(batches, None))
        while (batch := coming.result()) is not None:
            coming = reader.submit(copy_context().run, lambda: next(batches, None))
            if bar is None and time.monotonic() - started >= QUIET_SECONDS and sys.stderr and sys.stderr.isatty():
                from rich.console import Console
                from rich.markup import escape
                from rich.progress import Progress

                bar = cleanup.enter_context(Progress(console=Console(stderr=True), transient=True))
                bar.add_task(f"Reading {escape(name)}", total=1)
            if bar is not None:
                bar.update(bar.task_ids[0], completed=batch.done)
            if batch.columns and len(batch):
                yield batch
