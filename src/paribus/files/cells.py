"""What one cell means: a flag or a level, as people type them."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

_FLAGS = {
    **dict.fromkeys(["1", "yes", "y", "true", "t", "wahr", "vrai", "verdadero"], True),
    **dict.fromkeys(["0", "no", "n", "false", "f", "falsch", "faux", "falso"], False),
}
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_TYPOGRAPHY = {**_FULL_WIDTH, **str.maketrans("’", "'", "\x00\ufeff\u200b\u200e\u200f\u2060")}
_DECORATION = re.compile(r"</?[a-z]+>|&nbsp;|\x1b\[[0-9;]*m")


class CellError(ValueError):
    """A cell that cannot be read.

    The message is the cause and a hint, worded to follow 'column "x" holds "y", '.
    """


def fold(text: str) -> str:
    """Return one form for spellings that differ only in case, spaces, width or accent encoding."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY).casefold().split())


def fold_name(text: str) -> str:
    """Return `fold` of a name, with hyphens and underscores as spaces."""
    return fold(text.replace("_", " ").replace("-", " "))


def undecorated(text: str) -> str:
    """Return `fold` of a text, without markup or punctuation at its ends."""
    return _DECORATION.sub("", fold(text)).strip(" .,;:*_`\"'")


def quote(cell: Any) -> str:
    """Return a cell as a message shows it: on one line, short, and with no control codes."""
    text = str(cell)
    shown = "".join(letter if letter.isprintable() else " " for letter in text[:60])
    return f'"{shown}{"..." if len(text) > 60 else ""}"'


def some(things: Sequence[object]) -> str:
    """Return the first five things, with a count of the rest."""
    more = f" and {len(things) - 5:,} more" if len(things) > 5 else ""
    return ", ".join(map(str, things[:5])) + more


def name_rows(positions: Sequence[int]) -> str:
    """Return "row 3", or "rows 3, 8" and so on."""
    return f"{'rows' if len(positions) > 1 else 'row'} {some(positions)}"


def is_empty(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def flag(cell: Any) -> bool:
    """Return a cell as yes or no, or raise CellError."""
    word = re.sub(r"(?<=^[01])[.,]0{1,2}$", "", fold(str(cell)))
    if word not in _FLAGS:
        raise CellError("which is neither yes nor no. Use 1 and 0, yes and no, or true and false.")
    return _FLAGS[word]


def level(cell: Any) -> str:
    """Return a cell as the name of a level, or raise CellError."""
    if isinstance(cell, list | dict | bytes):
        raise CellError("which is not a single name. Give each row one word or number.")
    if isinstance(cell, bool):
        return str(cell).lower()
    # Data frame libraries turn whole numbers into floats, and 3.0 is still level 3.
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).strip()
