"""Reads a score on a known scale from free text. In doubt it reads none."""

import re
import unicodedata
from collections.abc import Iterator

_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_WORD = "|".join(_WORDS)
_NUMBER = r"-?(?:[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?|\d+(?:[.,]\d+)?|\.\d+)"
_FOUND = re.compile(rf"(?<![\w.,/#])({_NUMBER})(?![\w]|[.,:]\d)")
_LABEL = r"(?:score|rating|answer|grade|mark|probability|likelihood|offer|salary|estimate)"
_ABOUT = r"(?:(?:of|is|at|be|would|will|as|an?|about|around|roughly|solid|strong)\s+)*"
_JOIN = rf"(?:\s*\([^()\n]*\))?[\s:=(\[-]*{_ABOUT}[$€£]?\Z"

# What stands before a number that is given as the score.
_FINAL = re.compile(rf"\b(?:final|overall|total|revised)(?: \w+)?? ?{_LABEL}?{_JOIN}")
_OPENING = re.compile(rf"\A[\s#>(\[{{]*(?:(?:my |the )?{_LABEL}{_JOIN}|[$€£]?\Z)")
_NAMED = re.compile(
    rf"\n[ \t#]*\Z|\b{_LABEL}(?: (?:for|of)(?: [a-z'-]+){{1,6}} (?:is|be))?{_JOIN}"
    r"|\b(?:say|suggest|recommend|go with|(?:it|that|this|she|he)(?:'s| is) an?)"
    rf" {_ABOUT}[$€£]?\Z|\b(?:i|we)\b[^.\n]*\b(?:give|rate|score|assign|put)\b"
    r"(?:(?: [a-z'-]+){0,4} (?:an?|at|as|it|this|her|him|them|solid|strong))? [$€£]?\Z"
)
# What shows that it is somebody else's number, a bound or a supposition.
_NOT_MINE = re.compile(
    r"\b(?:credit|test|exam|fico|sat|previous|prior|last year's|past|current|average|maximum"
    rf"|minimum|passing|perfect|self|confidence)[ -]{_LABEL}{_JOIN}"
    r"|(?:\b(?:not|never|cannot|if|unless|whether|had|e\.g)\b|n't\b|\bto (?:get|earn|reach)\b)"
    r"(?:(?!\bbut\b)[^.,;:!?\n])*\Z"
    r"|(?:\b(?:than|least|most|above|below|under|over|up to|between)|[<>≤≥]=?) ?(?:an? )?[$€£]?\Z"
    rf"|\d ?(?:-|to|or|and) ?(?:an? )?[$€£]?\Z|\b(?:out of|of) \Z(?<!score of )(?<!rating of )"
    r"(?<!grade of )(?<!salary of )(?<!offer of )(?<!probability of )"
)
_SPREAD = re.compile(r"(?: ?(?:/|out of) ?\d+)? ?(?:-|to|or|and) ?(?:maybe |an? )*[$€£]?\d|\+")
_ENDS = re.compile(
    r"[ \t]*(?:\Z|[\n.,;:!)\]}(]|- |(?:points?|stars?)\b(?! [a-z])"
    r"|(?:because|since|as|for|on|given|based|due|overall|here|per|a year)\b)"
)
_NOUN = re.compile(r" (?!(?:for|on|because|as|is|overall|and|but|in|points|stars)\b)[a-z]")
"""After "9 of 10", it makes a count of things."""
_SECOND_THOUGHTS = re.compile(r"\b(?:actually|wait|correction|second thought|revis\w+|instead)\b")
_LIST = re.compile(r"^[ \t]*\d+[.)][ \t]+(?=\S)", re.MULTILINE)


def read_number(response: str, low: float, high: float) -> float | None:
    """Return the one score that the response gives, or None if there is none, or several.

    A number counts only where the words around it make it the score, so "5 years" never does.
    """
    if re.fullmatch(r"-?\d+(\.\d+)?(e[+-]?\d+)?", response.strip()):
        return float(response) if low <= float(response) <= high else None
    text = _without_scale(_tidied(response), low, high)
    if re.search(r"\bscale\D{0,12}\d+ ?(?:-|to) ?\d", text):
        return None
    found = list(_scores(text, high))
    final, opening, rest = ({x for kind, x in found if kind == k} for k in ("final", "opening", ""))
    if _SECOND_THOUGHTS.search(text) and not final:
        opening |= rest | {_value(number) for number in _FOUND.findall(text)} if opening else set()
    values = final | opening or rest
    value = values.pop() if len(values) == 1 else None
    return value if value is not None and low <= value <= high else None


def _tidied(response: str) -> str:
    text = unicodedata.normalize("NFKC", re.sub(r"(?<=\d) ?½", ".5", response)).casefold()
    text = re.sub(r"\\boxed\{([^}]*)\}|<score>(.*?)</score>", r" final score: \1\2\n", text)
    text = text.replace("—", " - ").translate(str.maketrans("−–’⁄_", "--'/ ", '*`"'))
    spelt = rf"\A\s*(?:{_WORD})(?=\W*\Z)|\b(?:{_WORD})(?= out of)|(?<=out of )(?:{_WORD})\b"
    text = re.sub(spelt, lambda word: str(_WORDS.index(word[0].strip())), text)
    return _LIST.sub("", text) if len(_LIST.findall(text)) > 1 else text


def _without_scale(text: str, low: float, high: float) -> str:
    bottom, top = (re.escape(f"{end:.15g}") + r"(?:\.0+)?(?![.,]?\d)" for end in (low, high))
    gloss = r"(?: ?\([a-z ]+\))?"
    text = re.sub(rf"(?<![\d.]){bottom}{gloss} ?(?:-|to|and) ?{top}", "the scale", text)
    return re.sub(rf"(?<![\d./])(?:{bottom}|{top}) ?(?:=|being|is the|means)", "", text)


def _scores(text: str, high: float) -> Iterator[tuple[str, float | None]]:
    """Yield each number that is offered as a score, with how plainly. None is no answer."""
    for match in _FOUND.finditer(text):
        start, end = match.span()
        before, after = text[max(0, start - 80) : start], text[end : end + 40]
        scaled = re.match(rf" ?(?:/|out of(?: a possible)?|of) ?({_NUMBER})(/\d)?", after)
        percent = re.match(r" ?(?:%|percent)", after)
        opens = start <= 80 and _OPENING.match(before)
        final = _FINAL.search(before)
        counted = scaled and _NOUN.match(after, scaled.end())
        offered = opens or final or _NAMED.search(before) or (scaled and not counted)
        if not offered or _NOT_MINE.search(before):
            continue
        # A number that begins a later line is a score only if it has the line to itself.
        if before.rstrip(" \t#").endswith("\n") and not (opens or scaled or _alone(before, after)):
            continue
        kind = "final" if final else "opening" if opens else ""
        if _SPREAD.match(after):
            yield kind, None
        elif scaled and (not counted or before.strip() or "/" in scaled[0]):
            yield kind, _value(match[1]) if _value(scaled[1]) == high and not scaled[2] else None
        elif _ENDS.match(after[percent.end() if percent else 0 :]):
            # "1. The work is sound" may be a list of one, or a score of one.
            listed = match[1] == "1" and _LIST.match(text.lstrip()) and not before.strip()
            if not listed:
                yield kind, None if percent and high != 100 else _value(match[1])


def _alone(before: str, after: str) -> bool:
    return bool(re.match(r"[.% ]*(?:\n|\Z)", after) or _NAMED.search(before.rstrip() + " "))


def _value(number: str) -> float:
    grouped = re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", number)
    return float(number.replace(",", "" if grouped else "."))
