"""The folder that keeps every review. A revision appears in one rename, and is never changed afterwards."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cache, cached_property
from pathlib import Path
from typing import Any, get_args

from filelock import FileLock, Timeout

from evreport.delivery.ledger import Ledger, open_ledger
from evreport.errors import InputError, OutsideError
from evreport.files import DRAFT_PATTERN, draft_in, write_atomically
from evreport.naming import setting
from evreport.periods import Every, Period
from evreport.settings import Settings, load_settings

FORMAT = 1
LOCK_SECONDS = 900
_MANIFEST_KEYS = {"created", "verdict", "headline", "rows", "figures", "source_sha256", "mail", "sha256"}


@cache
def period_named(label: str) -> Period | None:
    for every in get_args(Every):
        with suppress(InputError, OverflowError):
            return Period.parse(label, every)
    return None


def _stored(path: Path, keys: set[str], remedy: str) -> dict[str, Any]:
    """All that the file holds, which must include these keys."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise InputError(f"{path} has format {stored['format']}, from a newer evreport. Upgrade evreport.")
        return {**stored, **{key: stored[key] for key in keys}}
    except InputError:
        raise
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        raise OutsideError(f"{path} is missing or damaged. {remedy}") from None


def _json(stored: Mapping[str, Any]) -> bytes:
    return json.dumps({"format": FORMAT, **stored}, ensure_ascii=False, indent=1).encode() + b"\n"


@dataclass(frozen=True, order=True)
class Revision:
    period: Period
    number: int
    root: Path = field(compare=False)

    def __str__(self) -> str:
        return self.period.label + (f" (revision {self.number})" if self.number > 1 else "")

    @property
    def relative_path(self) -> str:
        """Within the archive."""
        return f"{self.period.label}/r{self.number}"

    @property
    def folder(self) -> Path:
        return self.root / self.relative_path

    @property
    def _remedy(self) -> str:
        return (
            f"Restore {self.folder} from a backup, or move that folder out of the archive and review the period "
            f"again with {setting('period', self.period.label)}."
        )

    @cached_property
    def manifest(self) -> dict[str, Any]:
        """The verdict, the main figures, the words of the mail, and each file's SHA-256."""
        return _stored(self.folder / "manifest.json", _MANIFEST_KEYS, self._remedy)

    @property
    def day(self) -> date:
        """That of the run that made it."""
        return date.fromisoformat(self.manifest.get("day") or self.manifest["created"][:10])

    def read(self, name: str) -> bytes:
        path = self.folder / name
        content = path.read_bytes() if path.is_file() else b""
        if hashlib.sha256(content).hexdigest() != self.manifest["sha256"][name]:
            raise OutsideError(f"{path} is missing, or has changed since it was archived. {self._remedy}")
        return content


def _flush(folder: Path) -> None:
    """So that a power cut cannot take back what the ledger is about to record. Not every system offers it."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def _root(file: Path, settings: Settings) -> Path:
    return Path(os.path.normpath(file.absolute().parent / settings.schedule.archive))


class Archive:
    """That of one settings file. Nothing is written until `locked`."""

    def __init__(self, file: Path, settings: Settings) -> None:
        self.file, self.root = file.absolute(), _root(file, settings)
        self.ledger, self.index, self.outbox = (self.root / name for name in ("ledger.sqlite", "index.html", "outbox"))
        self._marker = self.root / "archive.json"
        self._listed: list[Revision] | None = None
        with self.explained():
            self._read_marker()

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OutsideError(
                f"Cannot use {error.filename or self.root}: {error.strerror}. "
                "The archive must be a folder that can be written and has room."
            ) from error

    def _read_marker(self) -> dict[str, Any]:
        if not self._marker.exists():
            return {"settings": None, "first_day": None}
        remedy = "Restore it from a backup, or delete it: the next run writes it again."
        marker = _stored(self._marker, {"settings", "first_day"}, remedy)
        owner = Path(os.path.normpath(self.root / marker["settings"]))
        if owner.is_file() and not owner.samefile(self.file) and self._is_named_by(owner):
            raise InputError(
                f"{self.root} is the archive of {owner}. Give {self.file.name} its own with schedule.archive."
            )
        return marker

    def _is_named_by(self, file: Path) -> bool:
        try:
            return _root(file, load_settings(file)).resolve() == self.root.resolve()
        except InputError:
            return True

    @property
    def first_day(self) -> date | None:
        """From which periods are caught up. Until a scheduled run fixes it, that of the first review made."""
        if day := self._read_marker()["first_day"]:
            return date.fromisoformat(day)
        first = min(self.revisions(), key=lambda revision: revision.manifest["created"], default=None)
        return first.period.start if first else None

    def claim(self, first_day: date | None) -> None:
        """Record the format, whose archive this is and, once, the first day."""
        before = self._read_marker()
        same_drive = self.file.drive == self.root.drive
        owner = Path(os.path.relpath(self.file, self.root) if same_drive else self.file).as_posix()
        marker = {"settings": owner, "first_day": before["first_day"] or (first_day and first_day.isoformat())}
        if before | marker != before:
            write_atomically({self._marker: _json(before | marker)})

    def last_seen(self, period: Period) -> str | None:
        """The stamp of a period's source when it was last read."""
        seen: dict[str, str] = self._read_marker().get("seen", {})
        return seen.get(period.label)

    def note_seen(self, stamps: Mapping[Period, str | None]) -> None:
        """Only the periods that may still be looked at again are kept."""
        before, seen = self._read_marker(), {period.label: stamp for period, stamp in stamps.items() if stamp}
        if seen != before.get("seen", {}):
            write_atomically({self._marker: _json(before | {"seen": seen})})

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock of a process that dies."""
        with self.explained():
            self.root.mkdir(parents=True, exist_ok=True)
            try:
                lock = FileLock(self.root / ".lock").acquire(timeout=LOCK_SECONDS)
            except Timeout:
                raise OutsideError(
                    f"Another run has held {self.root} for over {LOCK_SECONDS // 60} minutes. If it hangs, end it."
                ) from None
            with lock:
                self._listed = None
                yield

    def open_ledger(self, create: bool = True) -> AbstractContextManager[Ledger]:
        """One that is absent beside archived reviews is lost, not new."""
        must_exist = bool(self.revisions())
        return open_ledger(self.ledger if create or must_exist or self.ledger.exists() else None, must_exist)

    def sweep(self) -> None:
        """Remove the drafts of a run that was killed. Call it under the lock."""
        for draft in (*self.root.glob(DRAFT_PATTERN), *self.outbox.glob(DRAFT_PATTERN)):
            shutil.rmtree(draft) if draft.is_dir() else draft.unlink()

    def publish(self, revision: Revision, files: Mapping[str, bytes], facts: Mapping[str, Any]) -> None:
        draft = draft_in(self.root)
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        contents = {**files, "manifest.json": _json({**facts, "sha256": digests})}
        try:
            write_atomically({draft / name: content for name, content in contents.items()})
            _flush(draft)
            revision.folder.parent.mkdir(exist_ok=True)
            draft.rename(revision.folder)
            _flush(revision.folder.parent)
            _flush(self.root)
        finally:
            self._listed = None
            shutil.rmtree(draft, ignore_errors=True)

    def revisions(self) -> list[Revision]:
        """Oldest period first."""
        self._listed = self._listed or sorted(
            Revision(period, int(folder.name[1:]), self.root)
            for folder in self.root.glob("*/r*")
            if re.fullmatch(r"r[1-9]\d*", folder.name) and (period := period_named(folder.parent.name))
        )
        return self._listed

    def current(self) -> dict[Period, Revision]:
        """Each period's latest revision."""
        return {revision.period: revision for revision in self.revisions()}
