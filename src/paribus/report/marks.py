"""The Vega-Lite spec of one panel, for each kind of figure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any, NamedTuple

from paribus.report.text import spaced, visible
from paribus.results import Figure, Unit

Spec = dict[str, Any]

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
SERIES = ["#0072B2", "#E69F00", "#CC79A7", "#009E73", "#56B4E9", "#D55E00", "#000000", "#999999"]
_DASHES = [[1, 0], [7, 3], [2, 2], [9, 3, 2, 3], [4, 4]]
_INHERITED = re.compile(
    r"constructor|to(Locale)?String|valueOf|hasOwnProperty|isPrototypeOf|propertyIsEnumerable"
    r"|__\w+__"
)
_UNTESTED = "not tested"
VERDICTS = {
    "effect": ("#D55E00", "diamond"),
    "equivalent": ("#0072B2", "square"),
    "inconclusive": ("#6B7280", "circle"),
    _UNTESTED: ("#374151", "triangle"),
}
_FORMATS: dict[str, Spec] = {
    "rate": {"format": ".2~%"},
    "points": {"labelExpr": "datum.value ? format(100 * datum.value, '+.2~f') + ' pts' : '0'"},
    "ratio": {"format": ".2~f"},
    "number": {"format": ",.3~f"},
}
INK, _QUIET = "#374151", "#59616E"
_CONFIG = {
    "font": "system-ui, sans-serif",
    "view": {"stroke": None},
    "aria": False,
    "axis": {
        "labelFontSize": 12,
        "labelColor": INK,
        "gridColor": "#ECEEF1",
        "domain": False,
        "ticks": False,
        "title": None,
        "titleColor": _QUIET,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
    },
    "legend": {
        "layout": {"bottom": {"direction": "vertical", "margin": 6}},
        "orient": "bottom",
        "columns": 3,
        "labelFontSize": 12,
        "labelLimit": 180,
        "symbolOpacity": 1,
        "title": None,
    },
    "title": {"anchor": "start", "fontSize": 15, "subtitleFontSize": 13, "offset": 12},
}


class Swatch(NamedTuple):
    """An entry of the key that the page prints once above a figure's panels."""

    label: str
    colour: str
    shape: str


@dataclass(frozen=True)
class AxisScale:
    """The range and number format of an axis of values."""

    format: Spec
    low: float
    high: float
    reach: float
    """The furthest that a value lies from its null."""

    @classmethod
    def of(cls, unit: Unit, data: Sequence[Spec]) -> "AxisScale":
        names = ("value", "low", "high", "null", "from", "to")
        ends = [datum[name] for datum in data for name in names if datum[name] is not None]
        low, high = min(0, *ends), max(0, *ends)
        reach = max(abs(datum["value"] - (datum["null"] or 0)) for datum in data)
        return cls(_FORMATS[unit], low, high if high > low else 1, reach or 1)

    def axis(self, field: str) -> Spec:
        return {
            "field": field,
            "type": "quantitative",
            "axis": self.format | {"tickCount": 4, "labelColor": _QUIET},
            "scale": {"domain": [self.low, self.high], "nice": True},
        }


@dataclass(frozen=True)
class Style:
    """What all of a figure's panels share, though a panel may lack a series or a verdict."""

    series: dict[str, str]
    verdicts: list[str]
    key: list[Swatch]
    order: dict[str, list[str]]
    """The categories of "x" and of "y", with those whose estimates are undefined."""
    titles: dict[str, str]

    @classmethod
    def of(cls, figure: Figure, every: Sequence[Spec], known: Sequence[str]) -> "Style":
        """Return a figure's style. The `known` series keep their colours in every figure."""
        kind, data = figure.kind, [datum for datum in every if datum["value"] is not None]
        order = {x: list(dict.fromkeys(datum[x] for datum in every)) for x in ("x", "y")}
        titles = {"x": visible(spaced(figure.x or "")), "y": visible(spaced(figure.y or ""))}
        series = list(dict.fromkeys(datum["series"] for datum in data))
        among = known if set(series) <= set(known) and len(known) <= len(SERIES) else series
        palette = dict(zip(among, cycle(SERIES)))
        colours = {name: palette[name] for name in series if any(series) and kind != "map"}
        met = {datum["verdict"] or _UNTESTED for datum in data}
        tested = kind == "intervals" and met != {_UNTESTED}
        verdicts = [x for x in VERDICTS if x in met] if tested else []
        key = [Swatch(name, colour, "bar") for name, colour in colours.items()]
        key += [Swatch(x, INK if colours else VERDICTS[x][0], VERDICTS[x][1]) for x in verdicts]
        if kind == "map" and "effect" in met:
            key.append(Swatch("effect", INK, "diamond"))
        return cls(colours, verdicts, key, order, titles)

    def colour(self) -> Spec:
        if self.series:
            scale = {"domain": list(self.series), "range": list(self.series.values())}
            return {"field": "series", "scale": scale}
        return self.by_verdict(0) if self.verdicts else {"value": SERIES[0]}

    def by_verdict(self, part: int) -> Spec:
        scale = {"domain": self.verdicts, "range": [VERDICTS[x][part] for x in self.verdicts]}
        return {"field": "verdict", "scale": scale}


def draw(kind: str, data: list[Spec], scale: AxisScale, style: Style) -> Spec:
    """Return the spec of one panel."""
    if style.verdicts:
        for datum in data:
            datum["verdict"] = datum["verdict"] or _UNTESTED
    layers = {"intervals": _intervals, "curve": _curve, "bars": _bars, "map": _map}[kind]
    return frame(data) | layers(data, scale, style)


def frame(data: list[Spec]) -> Spec:
    """Return what every spec holds. Its width is left to whoever shows it."""
    fit = {"type": "fit-x", "contains": "padding"}
    return {"config": _CONFIG, "autosize": fit, "data": {"values": data}}


def category(name: str) -> str:
    """Return a name as a category of Vega's.

    Vega keys plain objects by name, so it mistakes some for what every object inherits.
    """
    return f"{name}\N{WORD JOINER}" if _INHERITED.fullmatch(name) else visible(name)


def hollow(field: str, value: str, size: int) -> Spec:
    """Return a layer of white centres, so that what is unsettled looks less firm than the rest."""
    mark = {"type": "point", "filled": True, "size": size / 3.5, "opacity": 1, "color": "white"}
    return {"transform": [{"filter": {"field": field, "equal": value}}], "mark": mark}


def _nominal(field: str, **axis: object) -> Spec:
    axis = {"labelLimit": 150, "labelPadding": 8, **axis}
    return {"field": field, "type": "nominal", "sort": None, "axis": axis}


def _fixed(field: str, labels: list[str], style: Style, room: int | None = None) -> Spec:
    """Return an axis in the figure's own order. Names slant if they pass `room` characters."""
    axis: Spec = {"labelAngle": 0}
    if all(re.fullmatch(r"[+-]?[0-9]+(\.[0-9]+)?", label) for label in labels):
        labels = sorted(labels, key=float)
        axis |= {"labelOverlap": True, "labelSeparation": 6, "title": style.titles[field]}
    elif room and len(labels) * max(map(len, labels)) > room:
        axis["labelAngle"] = -35 if len(labels) <= 8 else -90
    return _nominal(field, **axis) | {"scale": {"domain": labels}}


def _reference(data: list[Spec], scale: AxisScale, axis: str) -> list[Spec]:
    """Return the null as a line and the margin as a band, where all the estimates share them."""
    tested = [datum for datum in data if datum["null"] is not None]
    if len({datum["null"] for datum in tested}) != 1:
        return []
    once = {"data": {"values": [{name: tested[0][name] for name in ("null", "from", "to")}]}}
    band = {axis: scale.axis("from"), f"{axis}2": {"field": "to"}}
    shade = once | {"mark": {"type": "rect", "color": _QUIET, "opacity": 0.12}, "encoding": band}
    line = once | {"mark": {"type": "rule", "color": INK}, "encoding": {axis: scale.axis("null")}}
    margins = {(datum["from"], datum["to"]) for datum in tested}
    return [shade, line] if len(margins) == 1 and tested[0]["from"] is not None else [line]


def _intervals(data: list[Spec], scale: AxisScale, style: Style) -> Spec:
    series = len(style.series) or 1
    # One width for the labels lines the panels' scales up.
    shared: Spec = {"y": _nominal("x", minExtent=110), "tooltip": {"field": "tip"}}
    if series > 1:
        offsets = {"domain": list(style.series)}
        shared["yOffset"] = {"field": "series", "scale": offsets}
        shared["y"]["scale"] = {"paddingInner": 0.3, "paddingOuter": 0.15}
    shared["color"] = style.colour()
    point = shared | {"x": scale.axis("value")}
    size = 75 if series == 1 else 55
    if style.verdicts:
        effect = {"test": {"field": "verdict", "equal": "effect"}, "value": 2 * size}
        point |= {"shape": style.by_verdict(1), "size": {"condition": effect, "value": size}}
    bar = shared | {"x": scale.axis("low"), "x2": {"field": "high"}}
    dot = {"type": "point", "filled": True, "size": size, "opacity": 1}
    place = {x: point[x] for x in ("x", "y", "yOffset", "tooltip") if x in point}
    holes = hollow("verdict", "inconclusive", size) | {"encoding": place}
    return {
        "height": len({datum["x"] for datum in data}) * (14 + 8 * series),
        "layer": [
            *_reference(data, scale, "x"),
            {"mark": {"type": "rule", "strokeWidth": 2}, "encoding": bar},
            {"mark": dot, "encoding": point},
            *([holes] if "inconclusive" in style.verdicts else []),
        ],
    }


def _curve(data: list[Spec], scale: AxisScale, style: Style) -> Spec:
    crowded = len(style.order["x"]) > 12
    shared = {
        "x": _fixed("x", style.order["x"], style, 46),
        "tooltip": {"field": "tip"},
        "color": style.colour(),
    }
    band = shared | {"y": scale.axis("low"), "y2": {"field": "high"}}
    point = shared | {"y": scale.axis("value")}
    dashes = {"domain": list(style.series), "range": _DASHES}
    dashed = {"strokeDash": {"field": "series", "scale": dashes}}
    spread = {"type": "area", "opacity": 0.14} if crowded else {"type": "rule", "opacity": 0.6}
    dot = {"type": "point", "filled": True, "size": 14 if crowded else 50, "opacity": 1}
    return {
        "height": 210,
        "layer": [
            *_reference(data, scale, "y"),
            {"mark": spread, "encoding": band},
            {"mark": "line", "encoding": point | (dashed if style.series else {})},
            {"mark": dot, "encoding": point},
        ],
    }


def _bars(data: list[Spec], scale: AxisScale, style: Style) -> Spec:
    """Draw shares that add up to one, stacked by series."""
    for datum in data:
        datum["order"] = [*style.series, ""].index(datum["series"])
    whole: Spec = scale.axis("value") | {"scale": {"domain": [0, max(1, scale.high)]}}
    whole["axis"]["tickCount"] = 2
    return {
        "height": len({datum["x"] for datum in data}) * 24,
        "mark": {"type": "bar", "stroke": "white"},
        "encoding": {
            "y": _nominal("x", minExtent=110),
            "x": whole,
            "order": {"field": "order"},
            "tooltip": {"field": "tip"},
            "color": style.colour(),
        },
    }


def _map(data: list[Spec], scale: AxisScale, style: Style) -> Spec:
    middle = data[0]["null"] if data[0]["null"] is not None or scale.low >= 0 else 0
    shades = (
        {"scheme": "blues", "domain": [scale.low, scale.reach]}
        if middle is None
        else {"scheme": "blueorange", "domain": [middle - scale.reach, middle + scale.reach]}
    )
    own = {datum["y"] for datum in data}
    rows = [name for name in style.order["y"] if name in own]
    place = {"x": _fixed("x", style.order["x"], style, 24), "y": _fixed("y", rows, style)}
    place["tooltip"] = {"field": "tip"}
    legend = scale.format | {"gradientLength": 160, "gradientThickness": 8}
    colour = {"field": "value", "type": "quantitative", "scale": shades, "legend": legend}
    return {
        "usermeta": {"gradient": True},
        "height": len(rows) * 20,
        "layer": [
            {"mark": {"type": "rect", "stroke": "white"}, "encoding": place | {"color": colour}},
            {
                "transform": [{"filter": {"field": "verdict", "equal": "effect"}}],
                "mark": {"type": "point", "shape": "diamond", "fill": INK, "stroke": "white"},
                "encoding": place | {"size": {"value": 70}, "opacity": {"value": 1}},
            },
        ],
    }
