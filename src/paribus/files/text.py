"""Bytes and text from a user's file, however it was saved."""

import codecs
import re
from difflib import get_close_matches
from io import BufferedReader, BytesIO, RawIOBase
from pathlib import Path

from paribus.errors import InputError
from paribus.files.compression import Decompressed

MAX_TEXT_BYTES = 100_000_000
MAX_TABLE_BYTES = 1_000_000_000
MAX_FIELD_CHARACTERS = 5_000_000

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
# UTF-8's common letters, signs and emoji. Read as Windows-1252, they would turn into mojibake.
_UTF8_CHARACTER = re.compile(
    rb"[\xc2-\xc5\xd0\xd1][\x80-\xbf]|(?:[\xe2-\xe9]|\xf0\x9f)[\x80-\xbf]{2}"
)
# Western words never hold five accented letters in a row; Cyrillic, Greek or CJK code pages do.
_OTHER_SCRIPT = re.compile(rb"(?!(.)\1\1)[\x80-\xff]{5}")


def read_text(path: Path, *, limit: int = MAX_TEXT_BYTES) -> str:
    """Return the text of a file, compressed or not, with every line end turned into a line feed."""
    text, _ = decode(read_bytes(path, limit=limit), path.name)
    return unify_line_ends(text)


def read_bytes(path: Path, *, limit: int) -> bytes:
    """Return the decompressed content of a file. The limit holds for both of its sizes."""
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file in it.")
        if path.stat().st_size > limit:
            raise too_large(path.name, limit)
        with path.open("rb") as file:
            data = _read_at_most(file, limit, path.name)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{path}: there is no such file. {suggest_path(path)}") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    content = Decompressed(BytesIO(data))
    if content.compressed:
        data = _read_at_most(content, limit, path.name)
    if content.damaged:
        raise InputError(
            f"{path.name}: the compressed data is damaged or cut short. Copy or compress it again."
        )
    return data


def _read_at_most(stream: BufferedReader | RawIOBase, limit: int, name: str) -> bytes:
    """Read all of a stream whose size is not known beforehand, or not to be trusted."""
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
    """Return the text, and a note if its encoding had to be assumed."""
    encoding = find_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
        raise InputError(
            f"{name}, line {line}: the text is damaged, mixes encodings, or is in one other than "
            "UTF-8, UTF-16 and Windows-1252. Save it as UTF-8."
        ) from None
    if is_binary(text):
        raise InputError(f"{name} is not a text file. Save it as UTF-8 text.")
    # DOS tools end a file with Ctrl-Z.
    return text.lstrip("\ufeff").removesuffix("\x1a"), encoding_notes(encoding, name)


def find_encoding(data: bytes, *, whole: bool = True) -> str:
    """Return the encoding to read a file in, from all its bytes or, if not `whole`, its first.

    Mixed encodings and other code pages get UTF-8, so that decoding fails where they show.
    """
    # charset-normalizer is no substitute, even held to these encodings: it takes some valid UTF-8,
    # some mixed files and most files with a few Cyrillic words for Windows-1252.
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    even, odd = data[:400:2].count(0), data[1:400:2].count(0)
    if max(even, odd) > max(len(data[:400]) / 8, 4 * min(even, odd)):
        return "utf-16-be" if even > odd else "utf-16-le"
    if _decodes(data, "utf-8", whole) or _UTF8_CHARACTER.search(data) or _OTHER_SCRIPT.search(data):
        return "utf-8"
    return "cp1252" if _decodes(data, "cp1252", whole) else "utf-8"


def _decodes(data: bytes, encoding: str, whole: bool) -> bool:
    try:
        codecs.getincrementaldecoder(encoding)().decode(data, final=whole)
    except UnicodeDecodeError:
        return False
    return True


def encoding_notes(encoding: str, name: str) -> list[str]:
    return [f"{name} is not UTF-8, so it was read as Windows-1252."] if encoding == "cp1252" else []


def is_binary(text: str) -> bool:
    return "\0" in text[:1024].partition("\n")[0]


def unify_line_ends(text: str) -> str:
    # CR CR LF is what a CRLF writer leaves in a file opened in text mode on Windows.
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def suggest_path(path: Path) -> str:
    """Return a sentence that points from a missing file to the nearest name in its folder."""
    try:
        names = {other.name.casefold(): other.name for other in path.parent.iterdir()}
    except OSError:
        names = {}
    close = get_close_matches(path.name.casefold(), names, n=1)
    return f'Did you mean "{names[close[0]]}"?' if close else "Check the path."
