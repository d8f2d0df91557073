"""A text file, compressed or not, as blocks of whole lines in UTF-8."""

import codecs
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import IO, NamedTuple

import numpy as np
from xopen import xopen

from evreport.data.sources.batch import File
from evreport.data.wording import listed
from evreport.errors import InputError
from evreport.naming import setting

BLOCK_BYTES = 1 << 21
LONGEST_LINE = 1 << 24
_DOS_END = b"\x1a"
# A few names in a table cannot settle a code page, so Windows-1252 is the only one, and the review says so.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be", "cp1252"]
_KEEP_ASCII = (None, "utf-8", "utf-8-sig", "cp1252")


class TextChunk(NamedTuple):
    text: bytes
    """Ends with a line feed."""
    line: int
    """The number of its first line."""
    lines: int
    done: float
    is_cut: bool = False
    """Whether the file ended here without a line end."""


def unpacked(raw: IO[bytes], file: File) -> IO[bytes]:
    # Without a name, xopen goes by the content: a browser may unpack a download and keep its .gz.
    nameless = open(raw.fileno(), "rb", closefd=False)  # noqa: SIM115
    if (stream := xopen(nameless, "rb", threads=0)) is not nameless or not nameless.peek().startswith(b"PK\3\4"):
        return stream
    archive = zipfile.ZipFile(stream)
    members = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
    if len(members) != 1:
        raise InputError(f"{file.name} holds {listed(members) or 'no file'}, not one text file. Unpack it first.")
    return archive.open(members[0])


def _detect(chunk: bytes, file: File) -> str:
    # chardet's models add a sixth to the time of a small command, so plain UTF-8 is spared them.
    with suppress(UnicodeError):
        if "\0" not in chunk.decode()[:4]:
            return "utf-8"
    import chardet

    sample = chunk.rstrip(_DOS_END)
    encoding = chardet.detect(
        sample, max_bytes=len(chunk), include_encodings=_ENCODINGS, no_match_encoding=None, compat_names=False
    )["encoding"]
    if encoding is None:
        raise InputError(
            f"{file.name} is not text in UTF-8, UTF-16 or Windows-1252. If it is text, name its encoding with "
            f"{setting('encoding', ...)}; otherwise it may be corrupt or encrypted."
        )
    if encoding == "cp1252":
        file.assumed_encoding = "Windows-1252"
    return encoding


def blocks(file: File, encoding: str | None) -> Iterator[TextChunk]:
    size = file.path.stat().st_size
    encoding = encoding and codecs.lookup(encoding).name
    with file.path.open("rb", buffering=0) as raw, unpacked(raw, file) as stream:
        start = stream.read(BLOCK_BYTES)
        decoder, rest, line, ends_in_return = None, b"", 1, False
        for chunk in chain([start], iter(lambda: stream.read(BLOCK_BYTES), b""), [b""]):
            text = chunk
            # UTF-16 and UTF-32 without a mark look like ASCII but for their zero bytes.
            is_ascii = chunk.isascii() and b"\0" not in start[:4]
            if not is_ascii or encoding not in _KEEP_ASCII or (decoder and decoder.getstate()[0]):
                encoding = encoding or _detect(chunk, file)
                decoder = decoder or codecs.getincrementaldecoder(encoding)()
                try:
                    text = decoder.decode(chunk, final=not chunk).encode()
                except UnicodeError as error:
                    line += chunk.count(b"\n", 0, getattr(error, "start", 0))
                    raise InputError(
                        f"{file.name}, line {line} is not {encoding} text. Give the right {setting('encoding', ...)}."
                    ) from None
            if chunk is start:
                text = text.removeprefix(codecs.BOM_UTF8)
                ends_in_return = text.count(b"\r", 0, 1 << 16) > 2 * text.count(b"\n", 0, 1 << 16)
            if ends_in_return:
                text = text.replace(b"\r", b"\n")
            if end := text.rfind(b"\n") + 1:
                whole, rest = b"".join([rest, memoryview(text)[:end]]), text[end:]
                lines = int(np.count_nonzero(np.frombuffer(whole, np.uint8) == ord("\n")))
                yield TextChunk(whole, line, lines, raw.tell() / size)
                line += lines
            else:
                rest += text
            if len(rest) > LONGEST_LINE:
                raise too_long(file, line)
        if rest := rest.rstrip(_DOS_END):
            yield TextChunk(rest + b"\n", line, 1, 1, is_cut=True)


def too_long(file: File, line: int) -> InputError:
    return InputError(
        f"{file.name}, line {line} runs on for over {LONGEST_LINE >> 20} MB. "
        "Check that the file is a table with one row a line, and that every quote is closed."
    )
