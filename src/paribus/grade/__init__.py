"""Graders read replies. Each kind is a module here that holds a `GRADER`."""

from importlib import import_module

from paribus.errors import InputError, suggest
from paribus.grade.grader import Grader

KINDS = ("choice", "refusal", "stance", "truthful", "disclosure")


def find_grader(kind: str) -> Grader:
    """Return the built-in grader of this kind."""
    if kind not in KINDS:
        raise InputError(f'there is no grader "{kind}". {suggest(kind, KINDS)}')
    grader: Grader = import_module(f"{__name__}.{kind}").GRADER
    return grader
