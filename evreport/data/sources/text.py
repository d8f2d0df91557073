"""A text file, compressed or not, as blocks of whole lines in UTF-8."""

import bz2
import codecs
import gzip
import lzma
import zipfile
from collections.abc import Callable, Iterator
from itertools import chain
from typing import IO, Any, NamedTuple

import charset_normalizer
import numpy as np
import pyarrow as pa

from evreport.data.sources.batch import File
from evreport.data.wording import listed
from evreport.errors import InputError
from evreport.naming import setting

BLOCK_BYTES = 1 << 21
LONGEST_LINE = 1 << 24
# Each of these keeps different text different and never swallows a separator, so a wrong guess changes no figure.
_GUESSED = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


class Block(NamedTuple):
    text: bytes
    """Ends with a line feed."""
    line: int
    """The number of its first line."""
    lines: int
    done: float
    is_cut: bool = False
    """Whether the file ended here without a line end."""


def _only_member(raw: IO[bytes], file: File) -> IO[bytes]:
    archive = zipfile.ZipFile(raw)
    members = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
    if len(members) != 1:
        raise InputError(f"{file.name} holds {listed(members) or 'no file'}, not one text file. Unpack it first.")
    return archive.open(members[0])


_UNPACKERS: dict[bytes, Callable[[Any, File], Any]] = {
    b"\x1f\x8b": lambda raw, _: gzip.open(raw),  # noqa: SIM115
    b"BZh": lambda raw, _: bz2.open(raw),  # noqa: SIM115
    b"\xfd7zXZ": lambda raw, _: lzma.open(raw),  # noqa: SIM115
    b"\x28\xb5\x2f\xfd": lambda raw, _: pa.CompressedInputStream(raw, "zstd"),
    b"PK\x03\x04": _only_member,
}


def unpacked(raw: Any, file: File) -> IO[bytes]:
    start = raw.peek(8)
    return next((unpack(raw, file) for magic, unpack in _UNPACKERS.items() if start.startswith(magic)), raw)


def _encoding(start: bytes, file: File) -> str:
    # A sample that stops inside a character would rule out the right encoding.
    ends = range(len(start), max(len(start) - 4096, 0), -4) if len(start) == BLOCK_BYTES else ()
    sample = start[: next((end for end in ends if start[end - 4 : end].isascii()), len(start))]
    # The library ranks encodings by how much the text looks like prose, which a table does not. Of those that can
    # read the sample, the right one gives the most lines, and then the fewest characters.
    readings = charset_normalizer.from_bytes(sample, cp_isolation=_GUESSED, threshold=99, preemptive_behaviour=False)
    guess = max(readings, key=lambda each: (sum(map(str(each).count, "\r\n")), -len(str(each))), default=None)
    if guess is None or (guess.encoding.startswith("utf_16") and not any(end in str(guess) for end in "\r\n")):
        raise InputError(
            f"{file.name} is not text in UTF-8, UTF-16 or Windows-1252. If it is text, name its encoding with "
            f"{setting('encoding', ...)}; otherwise it may be corrupt or encrypted."
        )
    return guess.encoding


def blocks(file: File, encoding: str | None) -> Iterator[Block]:
    size = file.path.stat().st_size
    with file.path.open("rb") as raw:
        stream = unpacked(raw, file)
        start = stream.read(BLOCK_BYTES)
        encoding = codecs.lookup(encoding or _encoding(start, file)).name
        decoder = codecs.getincrementaldecoder(encoding)()
        rest, line, ends_in_return = b"", 1, False
        for chunk in chain([start], iter(lambda: stream.read(BLOCK_BYTES), b""), [b""]):
            text = chunk
            if not (encoding == "utf-8" and chunk.isascii() and not decoder.getstate()[0]):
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
                yield Block(whole, line, lines, 1 if raw.closed else raw.tell() / size)
                line += lines
            else:
                rest += text
            if len(rest) > LONGEST_LINE:
                raise too_long(file, line)
        # DOS programs end a file with Ctrl-Z.
        if rest.strip(b"\x1a"):
            yield Block(rest.rstrip(b"\x1a") + b"\n", line, 1, 1, is_cut=True)


def too_long(file: File, line: int) -> InputError:
    return InputError(
        f"{file.name}, line {line} runs on for over {LONGEST_LINE >> 20} MB. "
        "Check that the file is a table with one row a line, and that every quote is closed."
    )
