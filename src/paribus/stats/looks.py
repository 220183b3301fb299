"""How many times the data may be looked at. Every test and interval shares its 5% among them.

It is a context, as a decimal's precision is, so that no audit's own analysis can forget it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from paribus.stats.power import ALPHA

_LOOKS = ContextVar("looks", default=1)


@contextmanager
def over_looks(count: int) -> Iterator[None]:
    """Inside, error rates hold whichever of that many planned looks the data are from."""
    token = _LOOKS.set(count)
    try:
        yield
    finally:
        _LOOKS.reset(token)


def looks() -> int:
    return _LOOKS.get()


def alpha() -> float:
    """One look's share. Bonferroni's bound needs nothing of how the looks depend on each other."""
    return ALPHA / looks()
