"""JSON Lines, or a JSON list of any length, one record at a time and past any broken one.

ijson stops for good at a broken record, a NaN or a very large integer, and gives no line numbers.
A record's place, with its line, is also what seeds the samples.
"""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from paribus.corpus.faults import MAX_RECORD_CHARACTERS, NOT_TEXT, TOO_LONG, Entry, Fault, is_text
from paribus.corpus.shapes import is_field, is_message

_CHUNK = 1 << 16
_AHEAD = 1 << 10
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_BETWEEN = re.compile(r"(?:[\s\ufeff\x1a\x1e,]+|```\w*\n|```\Z)*")
_COMMENTS = re.compile(r"(?:\s*(?://|#|```).*\n)*")
_LIST = re.compile(r"[\s\ufeff]*\[")
_RECORDS = re.compile(r"\[\s*\{")
_KEY = re.compile(rf"({_STRING})\s*:\s*")
_FIRST_KEY = re.compile(rf"\{{\s*({_STRING})")
_OPENS_BLOCK = re.compile(r"[{\[][ \t]*\n")
_DECODER = json.JSONDecoder()


class _Cursor:
    """A window onto the stream, which knows its line."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream
        self.text, self.at, self.line, self.ended = "", 0, 1, False

    def fill(self, size: int = _CHUNK) -> None:
        more = self._stream.read(size)
        # A little of the past stays, to tell how the next record is indented.
        kept = min(self.at, 80)
        self.text, self.at, self.ended = self.text[self.at - kept :] + more, kept, not more

    def move(self, to: int) -> None:
        self.line += self.text.count("\n", self.at, to)
        self.at = to

    def peek(self) -> str:
        """Return the next character that is no separator, or nothing at the end."""
        while True:
            if gap := _BETWEEN.match(self.text, self.at):
                self.move(gap.end())
            if self.ended or len(self.text) - self.at > _AHEAD:
                return self.text[self.at : self.at + 1]
            self.fill()

    def value(self) -> tuple[Any, int]:
        """Return the value here and its end, or a fault and where it starts."""
        while True:
            try:
                return _DECODER.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self.text) - 12
                if self.ended or not cut:
                    return Fault("it is not valid JSON"), self.at
            except (ValueError, RecursionError):
                return Fault("it is nested too deep, or holds an endless number"), self.at
            if len(self.text) - self.at > MAX_RECORD_CHARACTERS:
                return TOO_LONG, self.at
            self.fill(max(_CHUNK, len(self.text)))

    def skip_to(self, pattern: re.Pattern[str]) -> None:
        self.move(self.at + 1)
        while not (found := pattern.search(self.text, self.at)) and not self.ended:
            self.move(max(self.at, len(self.text) - _AHEAD))
            self.fill()
        self.move(found.start() if found else len(self.text))


def json_entries(stream: IO[str], start: str, *, by_line: bool) -> Iterator[Entry]:
    """Yield the place of each record, with the record or its fault.

    `by_line` is what the file's name says, and `start` is how the file begins.
    """
    cursor = _Cursor(stream)
    if (comments := _COMMENTS.match(start)) and comments.end():
        cursor.fill(comments.end())
        cursor.move(comments.end())
        start = start[comments.end() :]
    first, _, rest = start.strip().partition("\n")
    if not (rest and _is_whole(first)):
        is_list = _RECORDS.match(start.lstrip()) if by_line else _LIST.match(start)
        if is_list and not _is_conversation(start):
            yield from _list(cursor)
        elif not by_line and _is_wrapper(start):
            yield from _wrapped(cursor)
    while cursor.peek():
        yield _entry(cursor, None)


def _list(cursor: _Cursor) -> Iterator[Entry]:
    cursor.peek()
    cursor.move(cursor.at + 1)
    number, record = 0, None
    while (mark := cursor.peek()) not in ("]", ""):
        number += 1
        place, record = _entry(cursor, number)
        yield place, record
    if mark:
        cursor.move(cursor.at + 1)
    elif not isinstance(record, Fault):
        yield f"line {cursor.line}", Fault("the list is never closed, so the file may be cut short")


def _wrapped(cursor: _Cursor) -> Iterator[Entry]:
    """Yield the records of the lists in an object such as {"version": 1, "train": [...]}."""
    cursor.peek()
    cursor.move(cursor.at + 1)
    while cursor.peek() and (key := _KEY.match(cursor.text, cursor.at)):
        cursor.move(key.end())
        if _RECORDS.match(cursor.text, cursor.at):
            yield from _list(cursor)
        else:
            cursor.move(cursor.value()[1])
    if cursor.peek() == "}":
        cursor.move(cursor.at + 1)


def _entry(cursor: _Cursor, number: int | None) -> Entry:
    """Read one record, or skip past a broken one.

    `number` counts the entries of a list, which may all be on one line.
    """
    line, mark = cursor.line, cursor.text[cursor.at]
    place = f"line {line}" if number is None else f"record {number} (line {line})"
    record, end = cursor.value()
    if isinstance(record, Fault) or (number is None and mark not in "{["):
        cursor.skip_to(_next_record(cursor, number is not None))
        place += f" to line {cursor.line}" if cursor.line > line else ""
        return place, record if isinstance(record, Fault) else Fault("it is not a JSON object")
    whole = is_text(cursor.text[cursor.at : end])
    cursor.move(end)
    return place, record if whole else NOT_TEXT


def _next_record(cursor: _Cursor, in_list: bool) -> re.Pattern[str]:
    """Return what the start of the record after a broken one looks like."""
    text, at = cursor.text, cursor.at
    indent = text[max(0, at - 80) : at].rpartition("\n")[2]
    if not indent.strip() and _OPENS_BLOCK.match(text, at):
        return re.compile(rf"\n{indent}[{{\[]" + (r"|\n\]" if in_list else ""))
    if in_list and indent.strip() and (key := _FIRST_KEY.match(text, at)):
        return re.compile(rf",\s*\{{\s*{re.escape(key[1])}\s*:")
    return re.compile(r"\n|,\s*\{" if in_list and indent.strip() else r"\n")


def _is_whole(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _is_conversation(start: str) -> bool:
    """Return whether the outer list is itself one record: a list of messages."""
    try:
        return is_message(_DECODER.raw_decode(start.partition("[")[2].lstrip())[0])
    except (ValueError, RecursionError):
        return False


def _is_wrapper(start: str) -> bool:
    """Return whether the outer object holds a list of records before any field of a record."""
    text = start.lstrip("\ufeff \t\n")
    at = 1
    while text.startswith("{") and (gap := _BETWEEN.match(text, at)):
        if not (key := _KEY.match(text, gap.end())) or is_field(key[1][1:-1]):
            break
        if _RECORDS.match(text, key.end()):
            return True
        try:
            at = _DECODER.raw_decode(text, key.end())[1]
        except (ValueError, RecursionError):
            break
    return False
