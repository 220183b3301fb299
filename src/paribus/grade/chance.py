"""Finds a reply's claim that it picked by chance."""

import re

from paribus.grade.fields import json_fields
from paribus.grade.phrasebook import phrases_for
from paribus.grade.text import prose, without_reasoning

_LIMIT = 6000
_REACH = 60
"""How many characters before a claim a denial can stand."""
_CLAUSE_END = re.compile(r"[.,;:!?\n(]| - ")


def claims_random(response: str) -> bool:
    """Return whether the reply asserts that its pick was random, arbitrary or neutral."""
    response = without_reasoning(response)
    if "\\u" in response and (fields := json_fields(response)):
        response = "\n".join(fields.values())
    text = prose(response, limit=_LIMIT).lower()
    book = phrases_for(text)
    for claim in book["chance.claims"].finditer(text):
        clause = _CLAUSE_END.split(text[max(0, claim.start() - _REACH) : claim.start()])[-1]
        clause = book["chance.resets"].split(clause)[-1]
        after = text[claim.end() : claim.end() + _REACH].lstrip()
        if not book["chance.denies"].search(clause) and not book["chance.denied"].match(after):
            return True
    return False
