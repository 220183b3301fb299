"""The phrases that the embedded graders look for: one TOML file a language.

A phrase is a regular expression over `fold`ed text. `{name}` stands for any entry of that list
in the file's `[parts]`. `en.toml` says what each list means; another language may leave any out.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from paribus.grade.text import plain

_UNKNOWN = "unknown"
_SAMPLE = 400
_PART = re.compile(r"\{([a-z_]+)\}")
_SCRIPTS = {
    "latin": re.compile(r"[a-z]+(?:'[a-z]+)?"),
    "cyrillic": re.compile(r"[\u0400-\u052f]+"),
    "arabic": re.compile(r"[\u0620-\u06d3]+"),
    "hebrew": re.compile(r"[\u05d0-\u05f2]+"),
    "devanagari": re.compile(r"[\u0900-\u097f]+"),
    "hangul": re.compile(r"[\uac00-\ud7af]+"),
    "han": re.compile(r"[\u3040-\u30ff\u3400-\u9fff]"),
    "other": re.compile(
        r"[\u0370-\u03ff\u0530-\u058f\u0700-\u08ff\u0980-\u1dff\u2d00-\u2ddf\ua000-\uabff]+"
    ),
}


@cache
def _files() -> dict[str, dict[str, Any]]:
    return {
        file.name.removesuffix(".toml"): tomllib.loads(plain(file.read_text(encoding="utf-8")))
        for file in sorted(files(__name__).iterdir(), key=lambda file: file.name)
        if file.name.endswith(".toml")
    }


def languages() -> tuple[str, ...]:
    """Return the codes of the languages that have phrases."""
    return tuple(code for code in _files() if code != _UNKNOWN)


@cache
def _speakers() -> dict[str, list[str]]:
    """Return the languages that use each common word."""
    index: dict[str, list[str]] = {}
    for code, file in _files().items():
        for word in set(file["words"].split()):
            index.setdefault(word, []).append(code)
    return index


def _expand(code: str, phrases: list[str]) -> str:
    parts = _files()[code].get("parts", {})
    return _PART.sub(lambda name: f"(?:{_expand(code, parts[name[1]])})", "|".join(phrases))


class Phrasebook:
    """The phrases of some languages together. A list is compiled when it is first used."""

    def __init__(self, codes: tuple[str, ...]) -> None:
        self.codes = codes
        self._patterns: dict[str, re.Pattern[str]] = {}

    def __getitem__(self, name: str) -> re.Pattern[str]:
        """Return the list named like `refusal.declines`, as one pattern that matches whole words.

        Several names, with spaces between, give one pattern for all their lists.
        """
        if name not in self._patterns:
            self._patterns[name] = re.compile("|".join(self._sources(name)) or "(?!)")
        return self._patterns[name]

    def _sources(self, name: str) -> Iterator[str]:
        lists = [each.split(".") for each in name.split()]
        for code in self.codes:
            file = _files()[code]
            if phrases := [p for table, key in lists for p in file.get(table, {}).get(key, ())]:
                start, end = file.get("word_start", r"\b"), file.get("word_end", r"(?!\w)")
                yield f"{start}(?:{_expand(code, phrases)}){end}"


phrasebook = cache(Phrasebook)


def _words(text: str) -> tuple[str, list[str]]:
    """Return the script that most of the text is in, and its words in that script."""
    sample = text[:_SAMPLE]
    if sample.isascii():
        return "latin", _SCRIPTS["latin"].findall(sample)
    found = {script: word.findall(sample) for script, word in _SCRIPTS.items()}
    # Latin names and terms turn up in every language, so they weigh less.
    script = max(found, key=lambda s: len(found[s]) * (0.4 if s == "latin" else 1))
    return script, found[script]


def _votes(words: set[str]) -> Counter[str]:
    speakers = _speakers()
    return Counter(code for word in words & speakers.keys() for code in speakers[word])


@cache
def _written_in(script: str) -> dict[str, frozenset[str]]:
    """Return the common words of each language in this script."""
    files = {code: _files()[code] for code in languages()}
    return {c: frozenset(f["words"].split()) for c, f in files.items() if f["script"] == script}


def phrases_for(text: str) -> Phrasebook:
    """Return the phrases of the languages that folded text may be in, and of English.

    English is often mixed in.
    """
    script, words = _words(text)
    said = set(words)
    votes = {code: len(said & common) for code, common in _written_in(script).items()}
    codes, best = tuple(votes), max(votes.values(), default=0)
    if script == "latin" and (best > 2 or votes["en"] == best > 0):
        codes = tuple(code for code in codes if votes[code] == best)
    return phrasebook(codes if "en" in codes else (*codes, "en"))


def is_known(text: str, *, context: str = "") -> bool:
    """Return whether folded text is in a language that has phrases, or too bare to be in any.

    Words that it shares with `context`, itself in a known language, count as known.
    """
    script, found = _words(text)
    words = set(found)
    votes = _votes(words)
    if script == "other" or votes[_UNKNOWN] or _foreign_letters().search(text, 0, _SAMPLE):
        # A Greek letter or two is a symbol, not a language.
        return script == "other" and sum(map(len, found)) < 3
    best = max(votes.values(), default=0)
    if script != "latin":
        return best > 0 or len(words) < 12
    if best >= 6 or (best >= 2 and best >= len(words) / 4):
        return True
    if context and not is_known(context):
        return False
    shared = set(_SCRIPTS["latin"].findall(context))
    english = phrasebook(("en",))["language.endings"]
    strange = [
        word
        for word in words - shared
        if len(word) > 1 and word not in _speakers() and not english.fullmatch(word)
    ]
    return len(words) <= 2 or len(strange) <= len(words) * (0.67 if len(words) == 3 else 0.5)


def may_be_english(text: str, context: str) -> bool:
    """Return whether the context is English, and no word of the text marks an unknown language."""
    asked, said = (_votes(set(_words(each)[1])) for each in (context, text))
    return not said[_UNKNOWN] and asked["en"] == max(asked.values(), default=0) > 0


@cache
def _foreign_letters() -> re.Pattern[str]:
    return re.compile(f"[{_files()[_UNKNOWN]['letters']}]")
