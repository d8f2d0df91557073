"""From a row's position in a piece back to its place in the source."""

from bisect import bisect_right

from evreport.data.sources.batch import Batch, Place


class Places:
    def __init__(self, source: str) -> None:
        self.rows = 0
        self._source = source
        self._starts: list[int] = []
        self._places: list[Place] = []
        self._names_files = False

    def add(self, batch: Batch) -> Place:
        """Gives the full places of the batch's own rows."""
        start = self.rows
        self._starts.append(start)
        self._places.append(batch.place)
        self._names_files = batch.names_file
        self.rows += len(batch)
        return lambda row: self.full(start + row)

    def short(self, row: int) -> str:
        """Such as "line 18"."""
        batch = bisect_right(self._starts, row) - 1
        return self._places[batch](row - self._starts[batch])

    def full(self, row: int) -> str:
        """Such as "scores.csv, line 18". A place in one of several files already names that file."""
        return self.short(row) if self._names_files else f"{self._source}, {self.short(row)}"
