"""From a database URL to a lazy table. Passwords come from the environment and reach no message."""

import os
import sqlite3
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from evreport.data.sources.batch import Request, reader_library
from evreport.data.wording import listed, quoted
from evreport.errors import InputError, OutsideError, suggestion
from evreport.naming import setting
from evreport.settings.data import FILE_DATABASES, PASSWORD_VARIABLE

_CONNECT_SECONDS = 20
_MOST_TABLES_SEARCHED = 20
_LOST = ("OperationalError", "InterfaceError", "AdminShutdown")
# SQLite keeps dates as text, in whatever way they were written.
_SQLITE_TYPES = dict.fromkeys(["DATE", "DATETIME", "TIMESTAMP"], "string")


def database_name(url: str) -> str:
    scheme, _, rest = url.partition("://")
    if scheme in FILE_DATABASES:
        return Path(rest).name
    name = unquote(rest.partition("?")[0].rpartition("@")[2].partition("/")[2])
    return f"{scheme} database {name}".strip()


def cause(error: BaseException) -> str:
    """An engine's complaint, on one line and without secrets."""
    text = str(error)
    for secret in filter(None, (os.environ.get(PASSWORD_VARIABLE), os.environ.get("PGPASSWORD"))):
        text = text.replace(secret, "***")
    return next((line.strip().rstrip(".")[:300] for line in text.splitlines() if line.strip()), type(error).__name__)


def open_table(url: str, request: Request, cleanup: ExitStack) -> tuple[Any, str]:
    """The table and its name."""
    database = database_name(url)
    connection = _connect(url, database)
    cleanup.callback(_disconnect, connection)
    try:
        if request.query:
            return connection.sql(request.query.strip().rstrip(";")), f"query on {database}"
        name = request.table or _only_fitting(connection, request, database)
        return _table(connection, name, database), f"{name} in {database}"
    except InputError:
        raise
    except Exception as error:
        # Python's database drivers share these names for a fault of the server, not of the request.
        if type(error).__name__ in _LOST and not isinstance(error, sqlite3.Error):
            raise OutsideError(f"The connection to {database} was lost: {cause(error)}. Try again.") from None
        asked = "query" if request.query else "table"
        raise InputError(f"{database} cannot give that {asked}: {cause(error)}. Check the {asked}.") from None


def _connect(url: str, database: str) -> Any:
    scheme, _, rest = url.partition("://")
    backend = {"postgresql": "postgres"}.get(kind := scheme.partition("+")[0].lower(), kind)
    if backend in ("http", "https", "ftp", "s3", "gs", "abfss", "file"):
        raise InputError(f"evreport does not fetch {scheme}:// addresses. Give the path of a copy, or pipe it in as -.")
    library = reader_library("duckdb" if backend == "duckdb" else "ibis", "database", database)
    if backend != "duckdb" and backend not in {entry.name for entry in library.util.backend_entry_points()}:
        raise InputError(f"{quoted(scheme)} is no kind of database that Ibis knows. Write postgresql://user@host/name.")
    if backend in FILE_DATABASES and not (path := Path(rest.removeprefix("/"))).is_file():
        raise InputError(f"{path} does not exist. Check the path.")
    try:
        if backend == "duckdb":
            return _DuckDB(library.connect(path, read_only=True))
        if backend == "sqlite":
            opened = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, check_same_thread=False)
            return library.sqlite.from_connection(opened, type_map=_SQLITE_TYPES)
        options: dict[str, Any] = {"password": os.environ[PASSWORD_VARIABLE]} if PASSWORD_VARIABLE in os.environ else {}
        if backend == "postgres" and "connect_timeout" not in parse_qs(urlsplit(url).query):
            options["connect_timeout"] = _CONNECT_SECONDS
        return library.connect(f"{backend}://{rest}", **options)
    except ImportError:
        raise InputError(f"Reading {database} needs its driver. Install ibis-framework[{backend}].") from None
    except Exception as error:
        if backend in FILE_DATABASES and not _is_in_use(error, path):
            raise InputError(f"{database} is no readable {backend} database: {cause(error)}. Check the file.") from None
        way_out = (
            "Try again, or check the file"
            if backend in FILE_DATABASES
            else f"Check the address, and {PASSWORD_VARIABLE}"
        )
        raise OutsideError(f"Cannot connect to {database}: {cause(error)}. {way_out}.") from None


def _is_in_use(error: Exception, path: Path) -> bool:
    """DuckDB has one error for a locked file and for one that is no database, so the file's mark tells them apart."""
    if type(error).__name__ == "IOException":
        with suppress(OSError), path.open("rb") as file:
            return file.read(12).endswith(b"DUCK")
        return True
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))


class _DuckDB:
    """The few calls of an Ibis connection that are used here. Ibis 12 cannot list the tables of DuckDB 2."""

    def __init__(self, connection: Any) -> None:
        self._connection, self.disconnect = connection, connection.close
        self._tables = connection.execute("SELECT table_schema, table_name FROM information_schema.tables").fetchall()

    def list_tables(self) -> list[str]:
        return sorted(name for schema, name in self._tables if schema == "main")

    def table(self, name: str, database: str | None = None) -> Any:
        if (path := (database or "main", name)) not in self._tables:
            raise LookupError(name)
        return self._connection.table(".".join('"{}"'.format(part.replace('"', '""')) for part in path))

    def sql(self, query: str) -> Any:
        if [statement.type.name for statement in self._connection.extract_statements(query)] != ["SELECT"]:
            raise ValueError("it is not one SELECT statement")
        return self._connection.sql(query)


def _disconnect(connection: Any) -> None:
    with suppress(Exception):
        connection.disconnect()


def _only_fitting(connection: Any, request: Request, database: str) -> str:
    names, option = connection.list_tables(), setting(request.chosen_by or "table")
    if len(names) > _MOST_TABLES_SEARCHED:
        raise InputError(f"{database} holds {listed(names)}. Choose one with {option}.")
    return request.wanted.choose({name: connection.table(name).columns for name in names}, None, database, option)


def _table(connection: Any, name: str, database: str) -> Any:
    """A name is looked up as it stands, then as schema.table."""
    known = connection.list_tables()
    *schema, table = [name] if name in known else name.split(".")
    try:
        return connection.table(table, database=(tuple(schema) if len(schema) > 1 else schema[0]) if schema else None)
    except Exception as error:
        if type(error).__name__ not in ("TableNotFound", "LookupError"):
            raise
    raise InputError(
        f"{database} has no table {quoted(name)}.{suggestion(name, known)} It holds {listed(known, 40) or 'none'}."
    )
