"""Lays a figure's estimates out in panels. A name is only ever data, never a field's name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from paribus.analysis import wording
from paribus.report import marks, scatter
from paribus.report.marks import Spec
from paribus.report.text import spaced, visible
from paribus.results import Estimate, Figure

ARM = "arm"
"""As an axis, like "metric", it names a field of the estimate and not a factor."""
MOST_ARMS = 4
"""That one panel tells apart by colour. More make a table of level by model."""


class Point(NamedTuple):
    """An estimate, and the datum that draws it."""

    estimate: Estimate
    datum: Spec

    @property
    def said(self) -> str:
        e = self.estimate
        if e.estimate is None:
            return "undefined"
        return f"{wording.with_interval(e)}, n = {e.n:,}" + (f", {e.verdict}" if e.verdict else "")


@dataclass(frozen=True)
class Panel:
    title: str
    spec: Spec
    points: list[Point]
    key: list[marks.Swatch]


def select(figure: Figure, estimates: Sequence[Estimate]) -> list[Estimate]:
    """Return the estimates broken down by the figure's keys and no others. A run may lack a key."""
    keys = {figure.x, figure.y, figure.colour, *figure.panels, *figure.where}
    fitting = [
        e
        for e in estimates
        if e.metric in figure.metrics
        and e.where.keys() <= keys
        and all(e.where.get(name, level) == level for name, level in figure.where.items())
        and all(axis in (None, "metric", ARM, *e.where) for axis in (figure.x, figure.y))
    ]
    most: dict[tuple[str, str], int] = {}
    for e in fitting:
        most[e.arm, e.metric] = max(most.get((e.arm, e.metric), 0), len(e.where))
    return [e for e in fitting if len(e.where) == most[e.arm, e.metric]]


def notability(e: Estimate) -> tuple[bool, bool, float]:
    """Return a key by which the highest goes first where not everything fits."""
    return e.verdict == "effect" and not e.small, e.estimate is not None, e.distance


def peak(points: Iterable[Point]) -> tuple[bool, bool, float]:
    """Return the highest notability among these points."""
    return max((notability(point.estimate) for point in points), default=(False, False, 0.0))


def panels(
    figure: Figure,
    estimates: Sequence[Estimate],
    names: Mapping[str, str] | None = None,
    arms: int = 0,
) -> list[Panel]:
    """Return a panel for each combination of the panel keys. Those in one unit share a scale.

    `arms` is how many there were, if some are cut: the rest must still say whose they are.
    """
    met = dict.fromkeys(e.arm for e in estimates)
    names = {arm: (names or {}).get(arm, arm) for arm in (*(names or ()), *met)}
    figure = _placing_arms(figure, estimates, arms or len(met))
    every = [_point(figure, e, names[e.arm]) for e in estimates]
    groups = _grouped(figure, every, names)
    if figure.kind == "scatter":
        return _scattered(figure, groups)
    points = [point for group in groups.values() for point in group]
    known = [marks.category(x) for x in names.values()] if figure.colour == ARM else []
    style = marks.Style.of(figure, [point.datum for point in every], known)
    scales = {
        unit: marks.AxisScale.of(
            unit, [point.datum for point in points if point.estimate.unit == unit]
        )
        for unit in {point.estimate.unit for point in points}
    }
    return [
        Panel(
            visible(", ".join(title)),
            marks.draw(figure.kind, [x.datum for x in own], scales[own[0].estimate.unit], style),
            own,
            style.key,
        )
        for title, own in groups.items()
    ]


def _grouped(
    figure: Figure, points: Sequence[Point], names: Mapping[str, str]
) -> dict[tuple[str, ...], list[Point]]:
    groups: dict[tuple[str, ...], list[Point]] = {}
    for point in points:
        if (e := point.estimate).estimate is not None:
            named = _named(e, names[e.arm])
            title = tuple(
                named[key] if key == ARM else f"{spaced(key)}: {spaced(named[key])}"
                for key in figure.panels
                if key in named
            )
            groups.setdefault(title, []).append(point)
    if ARM not in figure.panels:
        return groups
    # Panels that differ in the arm alone stand side by side.
    places = {key: i for i, key in enumerate(dict.fromkeys(title[:-1] for title in groups))}
    return dict(sorted(groups.items(), key=lambda item: places[item[0][:-1]]))


def _scattered(figure: Figure, groups: Mapping[tuple[str, ...], list[Point]]) -> list[Panel]:
    """Return scatter panels: the first metric across, on a panel's own scale, and the second up."""
    across, up = figure.metrics
    every = [point for group in groups.values() for point in group]
    heights = {(x.estimate.arm, x.datum["x"]): x for x in every if x.estimate.metric == up}
    found = []
    for title, group in groups.items():
        pairs = [
            (point, height)
            for point in group
            if point.estimate.metric == across
            and (height := heights.get((point.estimate.arm, point.datum["x"])))
        ]
        for point, height in pairs:
            ends = {f"up {end}": height.datum[end] for end in ("low", "high")}
            tip = f"{point.datum['x']}. {spaced(up)}: {height.said}; {spaced(across)}: {point.said}"
            series = marks.category(point.estimate.where.get(figure.colour or "", ""))
            limit = min(point.estimate.margin or (), key=abs, default=None)
            point.datum.update(ends, up=height.datum["value"], tip=tip, series=series)
            point.datum.update({"from": limit, "to": None})
        if pairs:
            data = [point.datum for point, _ in pairs]
            wide = marks.AxisScale.of(pairs[0][0].estimate.unit, data)
            tall = marks.AxisScale.of(
                pairs[0][1].estimate.unit,
                [x.datum | {"from": None, "to": None} for x in heights.values()],
            )
            spec = scatter.draw(data, wide, tall, [spaced(across), spaced(up)])
            key = scatter.key([x.datum for x in every if "up" in x.datum])
            found.append(Panel(visible(", ".join(title)), spec, [x for x, _ in pairs], key))
    return found


def _placing_arms(figure: Figure, estimates: Sequence[Estimate], arms: int) -> Figure:
    """Give the arms an axis, the colour or a panel each, whichever the figure leaves free."""
    if not figure.x:
        return replace(figure, x=ARM)
    if arms == 1 or figure.x == ARM:
        return figure
    coloured = any(figure.colour in e.where for e in estimates) or _several(figure)
    if not coloured and figure.kind in ("intervals", "curve") and arms <= MOST_ARMS:
        return replace(figure, colour=ARM)
    if not coloured and figure.kind == "intervals":
        return replace(figure, kind="map", x=ARM, y=figure.x)
    return replace(figure, panels=[*figure.panels, ARM])


def _several(figure: Figure) -> bool:
    return len(figure.metrics) > 1 and "metric" not in (figure.x, figure.y)


def _named(e: Estimate, arm: str) -> dict[str, str]:
    return {**e.where, "metric": spaced(e.metric), ARM: arm}


def _point(figure: Figure, e: Estimate, arm: str) -> Point:
    named = _named(e, arm)
    series = [named["metric"]] if _several(figure) else []
    if figure.colour and figure.colour in named:
        level = named[figure.colour]
        series.append(level if figure.colour == ARM else f"{spaced(figure.colour)}: {level}")
    numbers = {"value": e.estimate, "low": e.low, "high": e.high, "null": e.null}
    numbers |= dict(zip(("from", "to"), e.margin or (None, None), strict=True))
    words = {"x": named[figure.x or ARM], "y": named.get(figure.y or "", "")}
    words["series"] = ", ".join(series)
    point = Point(e, {name: x and float(f"{x:.5g}") for name, x in numbers.items()})
    words["tip"] = f"{', '.join(filter(None, words.values()))}: {point.said}"
    point.datum.update({name: marks.category(x) for name, x in words.items()}, verdict=e.verdict)
    return point
