"""The table of file formats. A new format is one reader and one entry here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from evreport.data.sources.batch import Batch, File, Request
from evreport.data.sources.columnar import read_feather, read_parquet
from evreport.data.sources.delimited import read_delimited
from evreport.data.sources.frames import read_sas, read_stata
from evreport.data.sources.json_lines import read_json_lines
from evreport.data.sources.r_data import read_r
from evreport.data.sources.workbook import OLD_CONTAINER, read_workbook
from evreport.errors import InputError, OutsideError


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    read: Callable[[File, Request], Iterator[Batch]]
    starts: tuple[bytes, ...] = ()
    """Bytes that only a file of this format begins with."""


_SAS = bytes(12) + b"\xc2\xea\x81\x60"
TEXT = Format("delimited text", (".csv", ".tsv", ".tab", ".psv"), read_delimited)
WORKBOOK = Format("a workbook", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_workbook, (OLD_CONTAINER,))
FORMATS = (
    TEXT,
    WORKBOOK,
    Format("JSON Lines", (".jsonl", ".ndjson", ".json"), read_json_lines, (b'{"',)),
    Format("Parquet", (".parquet", ".pq"), read_parquet, (b"PAR1\x15", b"PARE")),
    Format("Feather", (".feather", ".arrow", ".ipc"), read_feather, (b"ARROW1",)),
    Format("R data", (".rdata", ".rda", ".rds"), read_r, (b"RDX2\n", b"RDX3\n", b"X\n\0\0")),
    Format("SAS data", (".sas7bdat", ".xpt"), read_sas, (_SAS, b"HEADER RECORD*******LIB")),
    Format("Stata data", (".dta",), read_stata, (b"<stata_dta>",)),
)
_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")


def format_of(file: File) -> Format:
    """By its name; where that says nothing, as on standard input, by its first bytes."""
    with file.path.open("rb") as raw:
        start = raw.read(4096)
    if not start:
        raise InputError(f"{file.name} is empty. It needs a header, then one row for each case.")
    suffix = next((each for each in reversed(file.path.suffixes) if each.lower() not in _PACKED), "").lower()
    named = next((each for each in FORMATS if suffix in each.suffixes), None)
    held = next((each for each in FORMATS if start.startswith(each.starts)), None)
    if start.startswith(b"PK\x03\x04") and start[30:].startswith(
        (b"[Content_T", b"xl/", b"_rels/", b"docProps/", b"mimetype")
    ):
        held = WORKBOOK
    if named and held and named is not held:
        raise InputError(f"{file.name} holds {held.name}, not {named.name}. Rename it to end in {held.suffixes[0]}.")
    if start.startswith(b"%PDF"):
        raise InputError(f"{file.name} is a PDF, not a table. Name the file of scores.")
    return named or held or TEXT


def read_file(file: File, request: Request) -> Iterator[Batch]:
    kind = format_of(file)
    try:
        yield from kind.read(file, request)
    except (InputError, OutsideError):
        raise
    except MemoryError:
        raise InputError(
            f"{file.name} does not fit in memory. Save it as CSV or Parquet, which are read in pieces."
        ) from None
    except Exception as error:
        # Each library has errors of its own for a damaged file, and some let any error through.
        if isinstance(error, OSError) and error.errno in (5, 28):
            raise OutsideError(f"Cannot read {file.name}: {error.strerror}. Check the disk.") from error
        detail = " ".join(str(error).split())[:160].rstrip(".") or type(error).__name__
        raise InputError(
            f"{file.name} cannot be read as {kind.name} ({detail!r}). It may be corrupt, cut short, encrypted or "
            "wrongly named: check it, or export it again."
        ) from error
