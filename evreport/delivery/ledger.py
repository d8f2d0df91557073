"""What was sent to whom, in SQLite. Every change is one transaction, so a killed run leaves it whole."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from evreport.errors import InputError, OutsideError

FORMAT = 1
State = Literal["waiting", "cut off", "sent", "outbox", "failed", "withdrawn"]
"""`cut off` is written before a message is handed over, and stays if the server's answer never came."""

_NOW = "strftime('%Y-%m-%dT%H:%M:%SZ')"
_OPEN = "state IN ('waiting', 'cut off')"
_SCHEMA = f"""
BEGIN;
CREATE TABLE messages (
    message_id TEXT PRIMARY KEY,
    period TEXT NOT NULL,
    revision INTEGER,  -- NULL for a notice to the owner
    notice TEXT,
    audience TEXT NOT NULL  -- 'all' follows the settings until the message is out; 'named' does not grow
);
CREATE TABLE deliveries (
    message_id TEXT NOT NULL REFERENCES messages,
    recipient TEXT NOT NULL COLLATE NOCASE,
    state TEXT NOT NULL DEFAULT 'waiting',
    attempts INTEGER NOT NULL DEFAULT 0,
    repeated INTEGER NOT NULL DEFAULT 0,  -- tried again after a cut-off, so it may have arrived twice
    detail TEXT NOT NULL DEFAULT '',
    updated TEXT NOT NULL DEFAULT ({_NOW}),
    PRIMARY KEY (message_id, recipient)
);
CREATE TABLE failures (period TEXT PRIMARY KEY, cause TEXT NOT NULL, message_id TEXT NOT NULL REFERENCES messages);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


@dataclass(frozen=True)
class Message:
    id: str
    period: str
    revision: int | None = None
    notice: str | None = None
    audience: Literal["all", "named"] = "all"


@dataclass(frozen=True)
class Delivery:
    recipient: str
    state: State
    attempts: int
    repeated: bool
    detail: str
    updated: str

    @property
    def is_open(self) -> bool:
        return self.state in ("waiting", "cut off")


class DamagedLedger(OutsideError):
    def __init__(self, path: Path | None, fault: object) -> None:
        super().__init__(
            f"The ledger {path} is damaged ({fault}), so evreport cannot tell what was sent. Restore it from a "
            "backup, or start a new one with `evreport history FILE --rebuild-ledger`, which sends nothing again."
        )


@contextmanager
def open_ledger(path: Path | None, must_exist: bool = False) -> Iterator["Ledger"]:
    """With no path, one that lasts as long as the block."""
    if path and must_exist and not path.exists():
        raise DamagedLedger(path, "it is missing, though the archive holds reviews")
    try:
        with closing(sqlite3.connect(path or ":memory:", timeout=30)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise InputError(f"{path} has format {version}, from a newer evreport. Upgrade evreport.")
            if version < FORMAT and must_exist:
                raise DamagedLedger(path, "it is empty")
            if version < FORMAT:
                database.executescript(_SCHEMA)
            if database.execute("PRAGMA integrity_check").fetchone() != ("ok",):
                raise DamagedLedger(path, "it fails SQLite's integrity check")
            yield Ledger(database)
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            raise DamagedLedger(path, error) from error
        raise OutsideError(
            f"Cannot use the ledger {path}: {error}. Check that its folder can be written and has room."
        ) from error


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def messages(self, only_open: bool = False) -> list[Message]:
        """Oldest first."""
        where = f"WHERE message_id IN (SELECT message_id FROM deliveries WHERE {_OPEN})" if only_open else ""
        return [Message(*row) for row in self._database.execute(f"SELECT * FROM messages {where} ORDER BY rowid")]

    def deliveries(self, message: Message) -> list[Delivery]:
        rows = self._database.execute("SELECT * FROM deliveries WHERE message_id = ? ORDER BY rowid", [message.id])
        return [Delivery(*row[1:]) for row in rows]

    def failures(self) -> dict[str, tuple[str, str]]:
        """By period: why it could not be reviewed, and the id of the notice that said so."""
        return {row[0]: row[1:] for row in self._database.execute("SELECT * FROM failures ORDER BY period")}

    def add(self, message: Message, recipients: Iterable[str], causes: Mapping[str, str] | None = None) -> None:
        """A notice comes with the `causes` that it reports, by period."""
        with self._database:
            self._database.execute("INSERT INTO messages VALUES (?, ?, ?, ?, ?)", list(vars(message).values()))
            self._database.executemany(
                "INSERT INTO failures VALUES (?, ?, ?)", [(*pair, message.id) for pair in (causes or {}).items()]
            )
            self._address(message, recipients)

    def readdress(self, message: Message, recipients: Collection[str]) -> None:
        """Whoever has left the settings no longer gets a message that is still waiting, and whoever joined does."""
        wanted = {recipient.lower() for recipient in recipients}
        if message.audience == "all":
            with self._database:
                self._address(message, recipients)
        gone = [each for each in self.open_recipients(message) if each.lower() not in wanted]
        self.record(message, gone, "withdrawn", "no longer among the recipients")

    def _address(self, message: Message, recipients: Iterable[str]) -> None:
        self._database.executemany(
            "INSERT OR IGNORE INTO deliveries (message_id, recipient) VALUES (?, ?)",
            [(message.id, recipient) for recipient in recipients],
        )

    def open_recipients(self, message: Message) -> list[str]:
        return [delivery.recipient for delivery in self.deliveries(message) if delivery.is_open]

    def begin_attempt(self, message: Message) -> None:
        with self._database:
            self._database.execute(
                "UPDATE deliveries SET attempts = attempts + 1, repeated = repeated OR state = 'cut off' "
                f"WHERE message_id = ? AND {_OPEN}",
                [message.id],
            )

    def record(self, message: Message, recipients: Iterable[str], state: State | None, detail: str) -> None:
        """With no state, only the detail changes."""
        with self._database:
            self._database.executemany(
                f"UPDATE deliveries SET state = coalesce(?, state), detail = ?, updated = {_NOW} "
                "WHERE message_id = ? AND recipient = ?",
                [(state, detail, message.id, recipient) for recipient in recipients],
            )
