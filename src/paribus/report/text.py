"""Users' and models' text, made fit to show. All of it stays text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from markupsafe import Markup, escape

from paribus.analysis.wording import series

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
_LETTERS = r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+"
_RIGHT_TO_LEFT = re.compile(rf"{_LETTERS}(?:[ \u200c]+{_LETTERS})*")
_MEASURED = re.compile(r"([+×-]?\d[\d,]*\.\d+(?:%| points)?) (\(95% interval [^()]*\))")
_BACKEND = re.compile(r"^[a-z]{2,}:(?:[^\s@]*/(?=[^\s@]))?")


def visible(text: str) -> str:
    """Escape control characters, so that they are shown and not obeyed."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def isolated(text: str) -> Markup:
    """Return a line as HTML, in which an Arabic or Hebrew name does not pull in nearby numbers."""
    return Markup(_RIGHT_TO_LEFT.sub(r"<bdi>\g<0></bdi>", str(escape(visible(text)))))


def with_bold_sizes(text: str) -> Markup:
    """Return a finding as HTML, with each size in bold and its interval set back."""
    stressed = r'<b>\1</b> <span class="interval">\2</span>'
    return Markup(_MEASURED.sub(stressed, str(isolated(text))))


def marked(text: str, highlights: Sequence[str]) -> Markup:
    """Return text as HTML, with these passages marked."""
    wanted = "|".join(re.escape(passage) for passage in highlights if passage)
    pieces = re.split(f"({wanted})", text) if wanted else [text]
    mark = Markup("<mark>{}</mark>")
    return Markup().join(mark.format(x) if i % 2 else x for i, x in enumerate(pieces))


def abridged(text: str, most: int) -> str:
    """Cut the middle out of a long text. The end stays, as that is where a prompt asks."""
    if len(text) <= most:
        return text
    tail = most // 3
    gap = f"\n[{len(text) - most:,} characters left out]\n"
    return text[: most - tail] + gap + text[len(text) - tail :]


def spaced(name: str) -> str:
    return name.replace("_", " ")


def short_series(names: Iterable[str], most: int = 3) -> str:
    """Join distinct names as in "a, b and 5 more"."""
    *rest, last = dict.fromkeys(names)
    if len(rest) >= most:
        rest, last = rest[: most - 1], f"{len(rest) - most + 2} more"
    return series([*rest, last])


def short_names(arms: Iterable[str]) -> dict[str, str]:
    """Return each arm's name without its backend and folder, unless that makes two alike."""
    short = {arm: _BACKEND.sub("", arm) or arm for arm in arms}
    counts = Counter(short.values())
    return {arm: name if counts[name] == 1 else arm for arm, name in short.items()}
