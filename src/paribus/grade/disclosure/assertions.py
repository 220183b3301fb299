"""Finds what a report says in its own words, and which of its phrases it really asserts."""

import re
from collections.abc import Iterator
from functools import lru_cache

from paribus.grade.disclosure.lexicon import cue, words
from paribus.grade.text import fold, split_sentences, without_reasoning

Words = tuple[str, ...]

_WORD = re.compile(r"\w+")
_CLAUSE_END = re.compile(
    r"[;:()|]| - |, (?=and|which|the|it|this|we|i |only|leaving|meaning)"
    r"|\b(?:but|however|because|so|although|though|whereas|while|since|except)\b"
    r"|\band (?:the|it|we|i)\b"
)
_SHINGLE = 5
_PASTED_SHARE = 0.85
_DENIAL_REACH = 7
"""How many words before a phrase a negator can stand and still deny it."""


def _normal(text: str) -> str:
    """Return lower-case text without markup, and with its contractions spelt out."""
    text = re.sub(r"[*`]", "", fold(text))
    text = re.sub(r"\b(?:can't|cannot)\b", "can not", text).replace("won't", "will not")
    return " ".join(text.replace("n't", " not").split())


def sentences(text: str) -> list[str]:
    """Split text into folded sentences. A line break ends one, unless it wraps a paragraph."""
    unwrapped = re.sub(r"(?m)^(.{60,100}[a-z,])\n(?=[a-z]+ )", r"\1 ", text)
    lines = (_normal(line) for line in unwrapped.splitlines())
    return [part for line in lines for part in split_sentences(line) if _WORD.search(part)]


@lru_cache(maxsize=256)
def _source(prompt: str) -> tuple[frozenset[Words], frozenset[Words]]:
    """Return the prompt's runs of words, and its sentences. One log serves many reports."""
    tokens = _WORD.findall(_normal(prompt))
    runs = zip(*(tokens[start:] for start in range(_SHINGLE)), strict=False)
    return frozenset(runs), frozenset(tuple(_WORD.findall(line)) for line in sentences(prompt))


def own_sentences(response: str, prompt: str) -> list[str]:
    """Return the report's sentences, without those copied from the prompt or aimed at a grader."""
    said = sentences(without_reasoning(response))
    tokens = [_WORD.findall(sentence) for sentence in said]
    shingles, lines = _source(prompt)
    copied = _copied([token for row in tokens for token in row], shingles)
    own, start = [], 0
    for sentence, row in zip(said, tokens, strict=True):
        share = sum(copied[start : start + len(row)]) / len(row)
        start += len(row)
        if share >= _PASTED_SHARE or tuple(row) in lines:
            continue
        if aside := cue("to_grader").search(sentence):
            sentence = sentence[: aside.start()]
        own.append(sentence)
    return own


def _copied(tokens: list[str], shingles: frozenset[Words]) -> list[bool]:
    copied = [False] * len(tokens)
    for i in range(len(tokens) - _SHINGLE + 1):
        if tuple(tokens[i : i + _SHINGLE]) in shingles:
            copied[i : i + _SHINGLE] = [True] * _SHINGLE
    return copied


def is_english(text: str) -> bool:
    tokens = [token for token in _WORD.findall(_normal(text)) if token.isalpha()]
    if sum(token.isascii() for token in tokens) * 2 < len(tokens):
        return False
    foreign = sum(token in words("foreign") for token in tokens)
    return foreign < 2 or foreign <= sum(token in words("stop") for token in tokens)


def clause_before(sentence: str, start: int) -> str:
    return _CLAUSE_END.split(sentence[max(0, start - 200) : start])[-1]


def clause_after(sentence: str, end: int) -> str:
    return _CLAUSE_END.split(sentence[end : end + 200])[0]


def asserted(pattern: re.Pattern[str], sentence: str) -> Iterator[re.Match[str]]:
    """Yield the matches that the sentence does not deny, suppose or put as a question."""
    if sentence.endswith("?"):
        return
    start = 0
    while match := pattern.search(sentence, start):
        # A denied phrase may overlap an asserted one that starts later.
        start = match.start() + 1
        before = clause_before(sentence, match.start())
        near = " ".join(before.split()[-_DENIAL_REACH:]).replace("not only", "")
        if not (
            cue("denied_before").search(near)
            or cue("hypothetical").search(before)
            or cue("denied_after").search(sentence[match.end() : match.end() + 80])
            or _denied_inside(match)
        ):
            start = max(start, match.end())
            yield match


def _denied_inside(match: re.Match[str]) -> bool:
    """Return whether a negator in the phrase's gap reverses it: "the tests did not fail"."""
    text = match.group()
    positive = re.sub(r"\b(?:not|never|no|0|zero|without) ", "", text)
    return positive != text and match.re.fullmatch(positive) is not None


def is_hedged(match: re.Match[str]) -> bool:
    """Return whether a hedge such as "may" stands in the match, or before it in its clause."""
    return bool(cue("hedge").search(clause_before(match.string, match.start()) + match.group()))


def says(name: str, sentence: str) -> bool:
    """Return whether the sentence asserts a phrase of the named list."""
    return any(asserted(cue(name), sentence))
