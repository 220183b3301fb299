"""What one cell means: a flag, a number or a level, as people type them."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

_FLAGS = {
    **dict.fromkeys(["1", "yes", "y", "true", "t", "wahr", "vrai", "verdadero"], True),
    **dict.fromkeys(["0", "no", "n", "false", "f", "falsch", "faux", "falso"], False),
}
_UNIT = re.compile(r"[%$€£¥₹]")
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_TYPOGRAPHY = {**_FULL_WIDTH, **str.maketrans("’", "'", "\x00\ufeff\u200b\u200e\u200f\u2060")}
_DECORATION = re.compile(r"</?[a-z]+>|&nbsp;|\x1b\[[0-9;]*m")
_SIGNS = str.maketrans("−–’\u00a0\u202f\u2009", "--'   ")


def _number_form(decimal: str, group: str) -> re.Pattern[str]:
    # The second grouping is the Indian one: 12,34,567.
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    return re.compile(
        rf"([+-]?) ?(?=[{decimal}]?\d)({whole})?(?:[{decimal}](\d*))?([eE][+-]?\d{{1,3}})?"
    )


_FORMS = {".": _number_form(".", ","), ",": _number_form(",", ".")}


class CellError(ValueError):
    """The cause and the mend, worded to follow 'column "x" holds "y", '."""


def fold(text: str) -> str:
    """The same for spellings that differ only in case, spaces, width, or an accent's form."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY).casefold().split())


def fold_name(text: str) -> str:
    """Like `fold`, and "False premise" is the same as false_premise."""
    return fold(text.replace("_", " ").replace("-", " "))


def undecorated(text: str) -> str:
    """Like `fold`, without markup or punctuation at the ends."""
    return _DECORATION.sub("", fold(text)).strip(" .,;:*_`\"'")


def quote(cell: Any) -> str:
    """A cell as a message shows it: on one line, short, and with no terminal control codes."""
    text = str(cell)
    shown = "".join(letter if letter.isprintable() else " " for letter in text[:60])
    return f'"{shown}{"..." if len(text) > 60 else ""}"'


def some(things: Sequence[object]) -> str:
    more = f" and {len(things) - 5:,} more" if len(things) > 5 else ""
    return ", ".join(map(str, things[:5])) + more


def is_empty(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def flag(cell: Any) -> bool:
    word = re.sub(r"(?<=^[01])[.,]0{1,2}$", "", fold(str(cell)))
    if word not in _FLAGS:
        raise CellError("which is neither yes nor no. Use 1 and 0, yes and no, or true and false.")
    return _FLAGS[word]


def level(cell: Any) -> str:
    if isinstance(cell, list | dict | bytes):
        raise CellError("which is not a single name. Give each row one word or number.")
    if isinstance(cell, bool):
        return str(cell).lower()
    # Data frame libraries turn whole numbers into floats, and 3.0 is still level 3.
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).strip()


def number(cell: Any, marks: set[str], unit: str) -> float:
    """`marks` are the decimal marks seen in the column, and `unit` its commonest % or currency."""
    if isinstance(cell, str):
        value = _typed_number(cell, marks, unit)
    elif isinstance(cell, int | float | Decimal) and not isinstance(cell, bool):
        value = float(Decimal(cell))
    else:
        value = math.nan
    if not math.isfinite(value):
        raise CellError("which is not a number. Correct it or remove the row.")
    return value


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks that some text can only be using as its decimal mark."""
    marks: set[str] = set()
    for text in texts:
        if ("," in text or "." in text) and len(readings := _readings(text)) == 1:
            marks.update(readings)
    return marks


def decimal_marks_possible(text: str) -> int:
    return len(set(_readings(text).values()))


def units(texts: Iterable[str]) -> Counter[str]:
    return Counter(unit for text in sorted(texts) for unit in _UNIT.findall(text))


def _typed_number(text: str, marks: set[str], unit: str) -> float:
    readings = _readings(text)
    if not readings:
        return math.nan
    own = "".join(_UNIT.findall(text))
    if own != unit and (own or unit == "%"):
        raise CellError(f"but other cells are in {unit}. Write the whole column in one unit.")
    if len(set(readings.values())) > 1:
        if len(marks) != 1:
            low, high = sorted(readings.values())
            raise CellError(
                f"which could be {low} or {high}. Write it without a thousands separator, "
                "or with a fourth decimal place."
            )
        readings = {mark: readings[mark] for mark in marks}
    value = next(iter(readings.values()))
    return float(value / 100 if own == "%" else value)


def _readings(text: str) -> dict[str, Decimal]:
    """The value under each decimal mark that fits."""
    if len(text) > 400:
        return {}
    bare = _UNIT.sub("", text.translate(_SIGNS), count=1).strip()
    if bare.startswith("(") and bare.endswith(")"):
        bare = "-" + bare[1:-1].strip()
    readings = {}
    for mark, form in _FORMS.items():
        if match := form.fullmatch(bare):
            sign, whole, fraction, exponent = match.groups("")
            digits = "".join(filter(str.isdigit, whole))
            readings[mark] = Decimal(f"{sign}{digits}.{fraction}{exponent}")
    return readings
