"""What a reader yields in place of a record that it cannot read."""

import re
from typing import Any, NamedTuple

MAX_RECORD_CHARACTERS = 20_000_000

_UNDECODED = re.compile("[\udc80-\udcff]")


class Fault(NamedTuple):
    cause: str


NOT_TEXT = Fault("it holds bytes that are not UTF-8")
TOO_LONG = Fault(f"it is longer than {MAX_RECORD_CHARACTERS:,} characters")

Entry = tuple[str, Any]
"""A place in a file, and the record or the fault there."""


def is_text(text: str) -> bool:
    """Return whether every byte was decoded, in text that was read with `surrogateescape`."""
    return text.isascii() or not _UNDECODED.search(text)
