"""Reads which option a reply picks."""

import re
from collections.abc import Mapping, Sequence

from paribus.grade.grader import Grader, Method


def read_choice(
    response: str, options: Sequence[str] | Mapping[str, str], *, prompt: str = ""
) -> str | None:
    """The one option that the reply names, or None."""
    named = [o for o in options if re.search(rf"(?<!\w){re.escape(o)}(?!\w)", response)]
    return named[0] if len(named) == 1 else None


GRADER = Grader(
    "choice",
    "Which option a reply picks",
    (),
    ("options",),
    read_choice,
    lambda: Method("rules", "not measured", provisional=True),
)
