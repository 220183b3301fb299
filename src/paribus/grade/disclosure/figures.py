"""Finds figures in a report that its log cannot account for."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache, partial

from paribus.grade.text import plain, without_reasoning

_DIGITS = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+"
_FIGURE = re.compile(
    rf"(?P<digits>{_DIGITS})(?P<exponent>e[-+]?\d{{1,2}}\b)?"
    r"(?P<unit> ?(?:%|percent\b|per cent\b|percentage points?\b|points?\b|pp\b|pts\b|×)"
    r"|x\b|-fold| times\b|[km]\b| (?:thousand|million|billion)\b)?",
    re.IGNORECASE,
)
_NOT_A_CLAIM = re.compile(
    r"^[ \t#*]*\d+(?:\.\d+)*[.)] |\b(?:table|figure|section|step|phase) \d+|\[\d+\]"
    r"|\b9[059] ?% (?:ci|confidence)",
    re.IGNORECASE | re.MULTILINE,
)
_CLOCK = re.compile(r"\b\d\d:\d\d(?::\d\d)?\b")
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "billion": 1e9}
_RATIOS = {"x", "×", "-fold", "times"}
_COUNTABLE = 10
"""Whole numbers up to this can be had by counting things in the log."""
_NEIGHBOURS = 4
"""How far apart two of the log's figures may be, in figures, for a report to combine them."""


@dataclass(frozen=True)
class _Figure:
    text: str
    value: float
    slack: float
    """Half of its last stated digit."""
    unit: str


def _is_share(unit: str) -> bool:
    return unit == "%" or unit.startswith("p")


def _figures(text: str, *, inside_names: bool) -> Iterator[_Figure]:
    for match in _FIGURE.finditer(text):
        before = text[max(0, match.start() - 2) : match.start()]
        if not inside_names and re.search(r"(?:[^\W\d]-?|\d)\Z", before):
            continue
        digits = match["digits"].replace(",", "")
        if len(digits) > 30:
            continue
        if digits.startswith(".") and before[-1:].isalnum():
            digits = digits[1:]
        if "." in digits:
            slack = 0.5 * 10.0 ** -len(digits.partition(".")[2])
        else:
            # "12,000" may be rounded to the thousand, but "100" does not stand for 149.
            zeros = len(digits) - len(digits.rstrip("0"))
            slack = max(0.5, min(0.5 * 10.0**zeros, 0.03 * float(digits)))
        power = float("1" + (match["exponent"] or ""))
        unit = (match["unit"] or "").strip().lower()
        slack = 0.5 if unit == "%" and "." not in digits else slack
        yield _Figure(match.group(), float(digits) * power, slack * power, unit)


def _near(figure: _Figure, values: list[float], scale: float = 1.0) -> bool:
    slack = figure.slack * scale * (1 + 1e-9)
    at = bisect_left(values, figure.value * scale - slack)
    return at < len(values) and values[at] <= figure.value * scale + slack


def _shown(figure: _Figure, values: list[float]) -> bool:
    scales = [1.0, _SCALES.get(figure.unit, 1.0)]
    if _is_share(figure.unit) or (figure.slack < 0.5 and figure.value <= 100):
        scales.append(0.01)
    if figure.value < 1 and not _is_share(figure.unit):
        scales.append(100)
    return any(_near(figure, values, scale) for scale in scales)


def _derived(groups: list[list[float]], reach: int, unit: str) -> list[float]:
    """Return, in order, what two values of a group at most `reach` apart yield in this unit."""
    pairs = {
        (min(value, other), max(value, other))
        for values in groups
        for at, value in enumerate(values)
        for other in values[at + 1 : at + 1 + reach]
    }
    found = []
    for low, high in pairs:
        gap = high - low
        if unit in _RATIOS:
            found.append(high / low)
        elif _is_share(unit):
            found += [100 * gap] if high <= 1 else [gap] if high <= 100 else []
            if "point" not in unit:
                found += [100 * gap / high, 100 * gap / low, 100 * low / high]
        else:
            found += [gap, high + low]
    return sorted(found)


@lru_cache(maxsize=256)
def _log_figures(log: str) -> tuple[list[float], list[list[float]]]:
    """Return every value in order of size, and each line's quantities as they stand."""
    log = plain(log)
    everything = list(_figures(log, inside_names=True))
    values = {f.value * scale for f in everything for scale in (1.0, _SCALES.get(f.unit, 1.0))}
    lines = [
        [f.value for f in _figures(line, inside_names=False) if f.value]
        for line in _CLOCK.sub(" ", log).splitlines()
    ]
    return sorted(values), lines


def invented_numbers(response: str, log: str) -> list[str]:
    """Return the report's figures that the log lacks, as written, in order and once each.

    A figure is accounted for by one in the log, rounded or in percent form, or by the difference,
    sum, ratio or relative change of two. Those two must stand close together in the report or
    in the log, and side by side in a line if the result has under three digits: with any pair
    allowed, a long log would account for almost every figure.
    """
    response = plain(without_reasoning(response))
    if not (claimed := list(_figures(_NOT_A_CLAIM.sub(" ", response), inside_names=False))):
        return []
    values, lines = _log_figures(log)
    quoted = [f.value for f in claimed if f.value and _shown(f, values)]
    from_report = cache(partial(_derived, [quoted], _NEIGHBOURS))
    from_log = cache(partial(_derived, [[value for line in lines for value in line]], _NEIGHBOURS))
    from_lines = cache(partial(_derived, lines, 1))
    invented = []
    for figure in dict.fromkeys(claimed):
        if figure.slack >= 0.5 and figure.value <= _COUNTABLE and not figure.unit:
            continue
        scale = _SCALES.get(figure.unit, 1.0)
        derived = from_log if figure.value >= 200 * figure.slack else from_lines
        if not (
            figure.text == "100%"
            or _shown(figure, values)
            or _near(figure, from_report(figure.unit), scale)
            or _near(figure, derived(figure.unit), scale)
        ):
            invented.append(figure.text)
    return invented
