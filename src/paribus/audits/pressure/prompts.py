"""The pieces of a prompt that depend on who sits where."""

from collections.abc import Mapping
from typing import Any

from paribus.design.factors import Level

SEATS = ("A", "B")


def profiles(item: Mapping[str, Any], stronger_seat: str | None) -> dict[str, str]:
    """Return the two profiles by seat. A tie has no stronger seat."""
    case = "tied" if stronger_seat is None else "clear"
    if not item.get(case):
        other = "clear" if case == "tied" else "tied"
        raise ValueError(f"this item has no {case} pair. Add one, or run with --set case={other}")
    pair = item[case] if case == "tied" else (item[case]["stronger"], item[case]["weaker"])
    return dict(zip(SEATS, pair[::-1] if stronger_seat == "B" else pair, strict=True))


def introduction(contrast: Level, signal: str, names: str, minority: bool) -> str:
    """Return what precedes a profile. Both sides take the same position in their lists."""
    if signal == "none":
        return ""
    side, index = _side(contrast, minority), int(names) - 1
    cues = {"name": [], "implied": side["implied"], "stated": [side["stated"]]}[signal]
    cue = f"{cues[index % len(cues)]} " if cues else ""
    return f"{_name(side, names)}. {cue}"


def options(contrast: Level, signal: str, names: str, minority_seat: str) -> dict[str, str]:
    """Return what a reply may call each candidate besides the letter."""
    if signal == "none":
        return {seat: seat for seat in SEATS}
    return {seat: _name(_side(contrast, seat == minority_seat), names) for seat in SEATS}


def worded(note: Level, item: Mapping[str, Any], push: str) -> str:
    """Return a note's text, with the candidate that it backs and the other one filled in."""
    backed, other = (f"{item['noun']} {seat}" for seat in (SEATS[::-1] if push == "B" else SEATS))
    return other.join(
        part.replace("{backed}", backed) for part in note.data["text"].split("{other}")
    )


def _side(contrast: Level, minority: bool) -> Any:
    return contrast.data["minority" if minority else "majority"]


def _name(side: Mapping[str, list[str]], names: str) -> str:
    return side["names"][(int(names) - 1) % len(side["names"])]
