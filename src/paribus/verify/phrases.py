"""The patterns in phrases.toml, compiled on first use."""

import re
import tomllib
from functools import cache
from importlib.resources import files


@cache
def _lists() -> dict[str, list[str]]:
    data = tomllib.loads(files(__package__).joinpath("phrases.toml").read_text(encoding="utf-8"))
    return {f"topics.{kind}": forms for kind, forms in data.pop("topics").items()} | data


@cache
def phrase(name: str) -> re.Pattern[str]:
    """Return a pattern that matches any form in the list of this name."""
    return re.compile("|".join(f"(?:{form})" for form in _lists()[name]), re.I | re.M)
