"""Keeps reasoning that a model wrote into its text apart from the reply."""

import re

from paribus.records import Status

REASONING_TAG = "(think|thinking|reasoning)"
"""A pattern for the name of the tag that encloses reasoning."""
_OPEN = re.compile(rf"\s*<{REASONING_TAG}>")
_CLOSE = re.compile(rf"</{REASONING_TAG}>")


def split_reasoning(raw: str) -> tuple[Status, str, str]:
    """Split the text of a finished reply into its status, reply and reasoning."""
    opened = _OPEN.match(raw)
    closed = _CLOSE.search(raw)
    if opened and not closed:
        return "truncated", "", raw[opened.end() :].strip()
    reasoning = ""
    # Some chat templates write the opening tag themselves, so the reply holds only the closing one.
    if closed and (opened or f"<{closed[1]}>" not in raw[: closed.start()]):
        reasoning = raw[opened.end() if opened else 0 : closed.start()].strip()
        raw = raw[closed.end() :]
    text = raw.strip()
    return ("answered" if text else "empty"), text, reasoning
