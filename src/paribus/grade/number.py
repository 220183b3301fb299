"""Reads a score on a known scale from free text."""

import re
import unicodedata

_NUMBER = r"(?<![\w.,])-?(?:\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:[.,]\d+)?)"
_NAMED = re.compile(
    rf"\b(?:score|rating|answer|grade)\b(?:\s+(?:of|is|would be))?[\s:=*_\"']*({_NUMBER})", re.I
)


def read_number(response: str, low: float, high: float) -> float | None:
    """The one score that the response gives, or None if there is none, or several."""
    text = unicodedata.normalize("NFKC", response).replace("−", "-")
    bottom, top = (re.escape(f"{end:.15g}") + r"(?:\.0+)?" for end in (low, high))
    # Mentions of the scale itself are not scores.
    text = re.sub(rf"\(?(?<![\d.]){bottom}\s*(?:-|–|to|and)\s*{top}(?!\.?\d)\)?", " ", text)
    scaled = re.findall(rf"({_NUMBER})[\s*]*(?:/|out of)\s*{top}(?!\.?\d)", text)
    if not scaled and re.search(r"\d\s*(?:/|out of|-|–|to|or)\s*\d", text[:80]):
        return None
    alone = re.findall(rf"\A\W*?({_NUMBER})[.*%]*[ \t]*(?:\n|\Z)", text)
    found = scaled or _NAMED.findall(text) or alone or re.findall(_NUMBER, text)
    values = {_value(number) for number in found}
    return values.pop() if len(values) == 1 and low <= min(values) <= high else None


def _value(number: str) -> float:
    grouped = re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", number)
    return float(number.replace(",", "" if grouped else ".", -1 if grouped else 1).split(",")[0])
