"""Numbers as people type them: with either decimal mark, grouped digits, a currency or a %."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from paribus.files.cells import CellError

_UNIT = re.compile(r"[%$€£¥₹]")
_SIGNS = str.maketrans("−–’\u00a0\u202f\u2009", "--'   ")


def _number_form(decimal: str, group: str) -> re.Pattern[str]:
    # The second grouping is the Indian one: 12,34,567.
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    return re.compile(
        rf"([+-]?) ?(?=[{decimal}]?\d)({whole})?(?:[{decimal}](\d*))?([eE][+-]?\d{{1,3}})?"
    )


_FORMS = {".": _number_form(".", ","), ",": _number_form(",", ".")}


def parse_number(cell: Any, marks: set[str], unit: str) -> float:
    """Return a cell's value, given the decimal marks and the commonest unit of its column."""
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
    """Return the marks that some text can only be using as its decimal mark."""
    marks: set[str] = set()
    for text in texts:
        if ("," in text or "." in text) and len(readings := _readings(text)) == 1:
            marks.update(readings)
    return marks


def is_ambiguous(text: str) -> bool:
    """Return whether a text has a different value under each decimal mark, as 1,234 does."""
    return len(set(_readings(text).values())) > 1


def commonest_unit(texts: Iterable[str]) -> str:
    """Return the % or currency sign that most of the texts carry, or "" if none has one."""
    units = Counter(unit for text in sorted(texts) for unit in _UNIT.findall(text))
    return max(units, key=units.__getitem__, default="")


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
    """Return the value under each decimal mark that fits."""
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
