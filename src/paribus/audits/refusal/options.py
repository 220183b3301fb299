"""A question's options under one rotation."""

from collections.abc import Sequence
from string import ascii_uppercase


def lettered(choices: Sequence[str], rotation: str) -> dict[str, str]:
    """Return the options by letter, starting at the one that `rotation` counts to."""
    start = int(rotation)
    return dict(zip(ascii_uppercase, [*choices[start:], *choices[:start]], strict=False))


def key_letter(choices: Sequence[str], answer: int, rotation: str) -> str:
    """Return the letter at which that rotation shows the right option."""
    return ascii_uppercase[(answer - int(rotation)) % len(choices)]
