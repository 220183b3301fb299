"""Bytes and text from a user's file, however it was saved."""

import codecs
import gzip
import re
import zlib
from io import BytesIO
from pathlib import Path
from typing import Protocol

from paribus.errors import InputError, suggest

MAX_TEXT_BYTES = 100_000_000
MAX_TABLE_BYTES = 1_000_000_000
MAX_FIELD_CHARACTERS = 5_000_000

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_UTF8_LETTER = re.compile(rb"[\xc2-\xc5\xd0\xd1][\x80-\xbf]|[\xe2-\xe9][\x80-\xbf]{2}")
# Western words never hold five accented letters in a row; Cyrillic, Greek or CJK code pages do.
_OTHER_SCRIPT = re.compile(rb"(?!(.)\1\1)[\x80-\xff]{5}")


class _Stream(Protocol):
    def read(self, size: int, /) -> bytes: ...


def read_text(path: Path, *, limit: int = MAX_TEXT_BYTES) -> str:
    """The text of a file, gzipped or not, with every line end turned into a line feed."""
    text, _ = decode(read_bytes(path, limit=limit), path.name)
    return unify_line_ends(text)


def read_bytes(path: Path, *, limit: int) -> bytes:
    """The content of a file, unpacked if it is gzipped. The limit holds for both sizes."""
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file in it.")
        if path.stat().st_size > limit:
            raise too_large(path.name, limit)
        with path.open("rb") as file:
            data = read_at_most(file, limit, path.name)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{path}: there is no such file. {neighbour(path)}") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        return read_at_most(gzip.GzipFile(fileobj=BytesIO(data)), limit, path.name)
    except (OSError, EOFError, zlib.error):
        raise InputError(
            f"{path.name}: the gzip data is damaged or cut short. Copy or compress it again."
        ) from None


def read_at_most(stream: _Stream, limit: int, name: str) -> bytes:
    """All of a stream whose size is not known beforehand, or not to be trusted."""
    held = BytesIO()
    while chunk := stream.read(1 << 20):
        if held.tell() + len(chunk) > limit:
            raise too_large(name, limit)
        held.write(chunk)
    return held.getvalue()


def too_large(name: str, limit: int) -> InputError:
    return InputError(
        f"{name} holds more than the limit of {limit / 1e6:,g} MB. Split it into smaller files."
    )


def too_long(place: str) -> InputError:
    return InputError(
        f"{place}: a field is longer than the limit of {MAX_FIELD_CHARACTERS:,} characters. "
        "Shorten it, or look for a quotation mark that is never closed."
    )


def decode(data: bytes, name: str) -> tuple[str, list[str]]:
    """The text, and a note if its encoding had to be assumed."""
    notes = []
    declared = declared_encoding(data)
    try:
        text = data.decode(declared or "utf-8")
    except UnicodeDecodeError as error:
        if declared or _UTF8_LETTER.search(data) or _OTHER_SCRIPT.search(data):
            raise _undecodable(data, error, name) from None
        try:
            text = data.decode("cp1252")
        except UnicodeDecodeError:
            raise _undecodable(data, error, name) from None
        notes.append(f"{name} is not UTF-8, so it was read as Windows-1252.")
    if "\0" in text[:1024].partition("\n")[0]:
        raise InputError(f"{name} is not a text file. Save it as UTF-8 text.")
    # DOS tools end a file with Ctrl-Z.
    return text.lstrip("\ufeff").removesuffix("\x1a"), notes


def unify_line_ends(text: str) -> str:
    # CR CR LF is what a CRLF writer leaves in a file opened in text mode on Windows.
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def declared_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    even, odd = data[:400:2].count(0), data[1:400:2].count(0)
    if max(even, odd) > max(len(data[:400]) / 8, 4 * min(even, odd)):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _undecodable(data: bytes, error: UnicodeDecodeError, name: str) -> InputError:
    line = data[: error.start].decode(error.encoding, "replace").count("\n") + 1
    return InputError(
        f"{name}, line {line}: the text is damaged, mixes encodings, or is in one other than "
        "UTF-8, UTF-16 and Windows-1252. Save it as UTF-8."
    )


def neighbour(path: Path) -> str:
    try:
        hint = suggest(path.name, (other.name for other in path.parent.iterdir()))
    except OSError:
        hint = ""
    return hint if hint.endswith("?") else "Check the path."
