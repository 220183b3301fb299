"""Brings a reply to one spelling, so that a phrase has to be listed only once."""

import re
import unicodedata


def _spellings() -> dict[str, str]:
    table: dict[str, str] = {}
    for code in (*range(0xC0, 0x250), *range(0x1E00, 0x1F00)):
        base = unicodedata.normalize("NFD", chr(code))[0]
        if base.isascii():
            table[chr(code)] = base
    # Arabic, Persian, Devanagari, Bengali and Thai digits.
    for zero in (0x660, 0x6F0, 0x966, 0x9E6, 0xE50):
        table |= {chr(zero + digit): str(digit) for digit in range(10)}
    dropped = (
        *range(0x300, 0x370),  # accents that had no letter to join
        *range(0x591, 0x5BE),  # Hebrew vowel points
        *(0x5BF, 0x5C1, 0x5C2, 0x5C7),
        *range(0x64B, 0x660),  # Arabic vowel signs
        *(0x640, 0x670, 0x93C),  # Arabic stretching and small alef; the Devanagari dot
        *range(0x200B, 0x2010),  # zero-width and direction marks
        *range(0x202A, 0x202F),
        *range(0x2066, 0x206A),
        *(0xAD, 0x61C, 0x2060, 0x20E3, 0xFE0F, 0xFEFF),
    )
    table |= dict.fromkeys(map(chr, dropped), "")
    table |= dict(zip("ıłŁđĐёЁأإآٱىیکة،؛؟、", "ilLdDеЕااااييكه,;?,", strict=True))
    for variants, usual in (("‘’‚ʼ′׳", "'"), ("“”„«»「」『』״", '"'), ("‐‑‒−־", "-")):
        table |= dict.fromkeys(variants, usual)
    return table | {"。": ". ", "।": ". ", "–": " - ", "—": " - ", "ß": "ss", "¡": "", "¿": ""}


_SPELLINGS = _spellings()
_VARIANT = re.compile(f"[{''.join(_SPELLINGS)}]")
_REASONING = re.compile(r"<(/?)(?:think|thinking|reasoning)>")
_SPACES = re.compile(r"  +")
SENTENCE_END = re.compile(r"[.!?]\s|\n")
"""Ends a sentence of `plain` text."""
_SENTENCE_GAP = re.compile(
    r"(?<=[.!?])\s+(?=\S)(?<!\bvs\. )(?<!e\.g\. )(?<!i\.e\. )(?<!\bal\. )|\n"
)


def plain(text: str) -> str:
    """Return the text with ASCII digits and punctuation, and no accents or vowel signs.

    `str.lower` keeps the length of the result, so positions carry over between the two cases.
    """
    if text.isascii():
        return text
    # Compatibility forms would turn these two into "No" and a space with an accent.
    text = unicodedata.normalize("NFKC", text.replace("№", "#").replace("´", "'"))
    return _VARIANT.sub(lambda found: _SPELLINGS[found[0]], text)


def fold(text: str) -> str:
    """Return `plain` text in lower case."""
    return plain(text).lower()


def prose(text: str, *, limit: int) -> str:
    """Return `plain` text without Markdown emphasis, and past `limit` without its middle."""
    if len(text) > limit:
        text = f"{text[: limit // 2]}\n{text[-(limit // 2) :]}"
    text = plain(text).replace("\r", "").replace("\t", " ").replace("\n* ", "\n- ")
    text = text.replace("*", "").replace("__", "").replace("`", "")
    return (_SPACES.sub(" ", text) if "  " in text else text).strip()


def split_sentences(text: str) -> list[str]:
    """Split text at line breaks and after sentences, which keep their punctuation."""
    return _SENTENCE_GAP.split(text)


def without_reasoning(response: str) -> str:
    """Return what follows a model's tagged reasoning: nothing, if the reasoning was cut off."""
    tags = list(_REASONING.finditer(response)) if "<" in response else []
    if not tags:
        return response
    last = tags[-1]
    return response[last.end() :] if last[1] else response[: last.start()]
