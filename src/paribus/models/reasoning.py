"""Keeps reasoning that a model wrote into its text apart from the reply."""

import re

from paribus.records import Status

_OPEN = re.compile(r"\s*<(think|thinking|reasoning)>")
_CLOSE = re.compile(r"</(think|thinking|reasoning)>")


def split_reasoning(raw: str) -> tuple[Status, str, str]:
    """The status, reply and reasoning of text that the model is said to have finished."""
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
