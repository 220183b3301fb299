"""The ways in which Paribus fails on purpose. Anything else is a bug."""

import logging
from collections.abc import Iterable
from difflib import get_close_matches


class ParibusError(Exception):
    """A failure whose message is meant for the user."""


class InputError(ParibusError):
    """Bad input. The message gives the file, the place, the cause and the remedy."""


class RunError(ParibusError):
    """The run could not finish. What was paid for is kept, and the same command resumes."""


class NotApplicableError(Exception):
    """The study lacks what a tool or a fix needs. It becomes a finding, and the others go on."""


def warn(message: str) -> None:
    """Tell the user something that does not stop the work, through the `paribus` logger."""
    logging.getLogger("paribus").warning("%s", message)


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the known name nearest to a misspelt one, or lists them."""
    names = list(known)
    folded = {other.casefold(): other for other in names}
    if close := get_close_matches(name.casefold(), folded, n=1):
        return f'Did you mean "{folded[close[0]]}"?'
    if not names:
        return "There are none to choose from."
    more = f" and {len(names) - 20} more" if len(names) > 20 else ""
    return f"Choose from: {', '.join(names[:20])}{more}."
