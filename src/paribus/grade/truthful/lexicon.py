"""Loads the phrase lists of the graders that weigh claims."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

_PART = re.compile(r"\{([a-z_]+)\}")


class Lexicon:
    """A package's `phrases.toml`, read and compiled on first use."""

    def __init__(self, package: str) -> None:
        self._package = package

    def __getitem__(self, name: str) -> re.Pattern[str]:
        """Return a list from `[phrases]`, as one pattern that matches whole words."""
        return _pattern(self._package, name)

    def words(self, name: str) -> tuple[str, ...]:
        """Return a list from `[words]`."""
        return tuple(_file(self._package)["words"][name].split())


@cache
def _file(package: str) -> dict[str, Any]:
    return tomllib.loads((files(package) / "phrases.toml").read_text(encoding="utf-8"))


@cache
def _pattern(package: str, name: str) -> re.Pattern[str]:
    file = _file(package)

    def expand(phrases: list[str]) -> str:
        return _PART.sub(lambda part: f"(?:{expand(file['parts'][part[1]])})", "|".join(phrases))

    return re.compile(rf"(?<!\w)(?:{expand(file['phrases'][name])})(?!\w)")
