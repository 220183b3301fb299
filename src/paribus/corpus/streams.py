"""A file of any size as a stream of bytes or text, however it was packed and saved."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

from paribus.errors import InputError, warn
from paribus.files.text import declared_encoding, decode

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

HEAD_BYTES = 1 << 18
MOST_CHARACTERS = 20_000_000
"""Of one record."""

_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": zstd.open,
}
_UNDECODED = re.compile("[\udc80-\udcff]")


class Fault(NamedTuple):
    """Stands for a record that could not be read."""

    cause: str


NOT_TEXT = Fault("it holds bytes that are not UTF-8")
TOO_LONG = Fault(f"it is longer than {MOST_CHARACTERS:,} characters")

Entry = tuple[str, Any]
"""A place in a file, and the record or the fault there."""


class _Counted(io.RawIOBase):
    def __init__(self, file: Any, advance: Callable[[int], None]) -> None:
        self._file, self._advance = file, advance

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := int(self._file.readinto(buffer)):
            self._advance(count)
        return count


class Unpacked(io.RawIOBase):
    """The content of a file. Damaged compression ends it early, keeping what came before."""

    def __init__(self, file: Any, advance: Callable[[int], None]) -> None:
        self._inner: Any = io.BufferedReader(_Counted(file, advance))
        start = self._inner.peek(10)
        unpack = next((u for magic, u in _UNPACKERS.items() if re.match(magic, start)), None)
        self.packed, self.damaged = unpack is not None, False
        self._inner = unpack(self._inner) if unpack else self._inner
        self.head = b""
        while len(self.head) < HEAD_BYTES and (more := self._take(HEAD_BYTES)):
            self.head += more
        self._unread = io.BytesIO(self.head)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._unread.read(len(buffer)) or self._take(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _take(self, size: int) -> bytes:
        try:
            return b"" if self.damaged else bytes(self._inner.read1(size))
        except (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError):
            if not self.packed:
                raise
            self.damaged = True
            return b""


def as_text(content: Unpacked, name: str) -> tuple[io.TextIOWrapper, str]:
    """The stream, and a copy of its start. Bytes that do not decode stay in it, for `is_text`."""
    encoding = declared_encoding(content.head) or _guess(content.head, name)
    errors = "surrogateescape" if encoding in ("utf-8", "cp1252") else "replace"
    encoding = encoding.replace("utf-8", "utf-8-sig")
    start = io.TextIOWrapper(io.BytesIO(content.head), encoding, "replace").read()
    return io.TextIOWrapper(io.BufferedReader(content, 1 << 16), encoding, errors), start


def is_text(text: str) -> bool:
    return text.isascii() or not _UNDECODED.search(text)


def _guess(head: bytes, name: str) -> str:
    try:
        whole_lines = head if len(head) < HEAD_BYTES else head[: head.rfind(b"\n") + 1]
        _, notes = decode(whole_lines, name)
    except InputError:
        return "utf-8"
    for note in notes:
        warn(note)
    return "cp1252" if notes else "utf-8"
