"""What calls cost, before and after they are made."""

import msgspec

from paribus.records import Request, Text


def estimate_input(request: Request) -> int:
    """Roughly the tokens in a prompt: one for four bytes of UTF-8, and a few for each turn."""
    return _size(request) // 4 + 4 * len(request.messages) + 3


def _size(request: Request) -> int:
    form = 0 if isinstance(request.form, Text) else len(msgspec.json.encode(request.form))
    return form + sum(len(message.content.encode()) for message in request.messages)
