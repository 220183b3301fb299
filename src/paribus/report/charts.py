"""Vega-Lite charts of estimates. Names from users' files are only ever data, never field names."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from paribus.analysis import wording
from paribus.results import Estimate, Figure

Spec = dict[str, Any]

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
_SERIES = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#999999"]
_VERDICTS = {"effect": "#D55E00", "equivalent": "#009E73", "inconclusive": "#6B7280"}
_UNTESTED = "not tested"
_SHAPES = ["diamond", "square", "circle", "triangle"]
_FORMATS = {"rate": ".1~%", "points": "+.1~%", "ratio": ".2~f", "number": ".3~f"}
_CONFIG = {
    "font": "system-ui, sans-serif",
    "view": {"stroke": None},
    "axis": {"labelFontSize": 12, "gridColor": "#ECEEF1", "domain": False, "ticks": False},
    "legend": {
        "layout": {"bottom": {"direction": "vertical", "margin": 4}},
        "orient": "bottom",
        "labelFontSize": 12,
        "title": None,
        "labelLimit": 320,
        "symbolOpacity": 1,
    },
}


@dataclass(frozen=True)
class Panel:
    title: str
    spec: Spec
    wide: bool


def select(figure: Figure, estimates: Sequence[Estimate]) -> list[Estimate]:
    """Those broken down by the figure's keys and no others. A key may be absent from a run."""
    keys = {figure.x, figure.y, figure.colour, *figure.panels, *figure.where}
    fitting = [
        e
        for e in estimates
        if e.metric in figure.metrics
        and e.where.keys() <= keys
        and all(e.where.get(name, level) == level for name, level in figure.where.items())
        and all(axis in (None, "metric", *e.where) for axis in (figure.x, figure.y))
    ]
    most: dict[tuple[str, str], int] = {}
    for e in fitting:
        most[e.arm, e.metric] = max(most.get((e.arm, e.metric), 0), len(e.where))
    return [e for e in fitting if len(e.where) == most[e.arm, e.metric]]


def panels(figure: Figure, estimates: Sequence[Estimate]) -> list[Panel]:
    """One chart for each combination of the figure's panel keys, on one scale."""
    defined = [e for e in estimates if e.estimate is not None]
    arms = len({e.arm for e in estimates}) > 1
    # A map or a stack has no colour to spare for the arm.
    split_arms = arms and figure.kind in ("map", "bars")
    groups: dict[str, list[Spec]] = {}
    for e in defined:
        names = [e.arm] * split_arms + [e.where[key] for key in figure.panels if key in e.where]
        title = ", ".join(names).replace("_", " ")
        groups.setdefault(title, []).append(_datum(figure, e, arms and not split_arms))
    if not groups:
        return []
    if any(e.verdict for e in defined):
        for datum in (datum for data in groups.values() for datum in data):
            datum["verdict"] = datum["verdict"] or _UNTESTED
    ends = [x for e in defined for x in (e.estimate, e.low, e.high, e.null, *(e.margin or ()))]
    known = [x for x in ends if x is not None]
    axis = {"format": _FORMATS[defined[0].unit], "tickCount": 5, "title": None}
    value = {
        "type": "quantitative",
        "axis": axis,
        "scale": {"domain": [min(0, *known), max(known)], "nice": True},
    }
    draw = {"intervals": _intervals, "curve": _curve, "bars": _bars, "map": _map}[figure.kind]
    base = {
        "width": "container",
        "config": _CONFIG,
        "autosize": {"type": "fit-x", "contains": "padding"},
    }
    # One set of colours for all of the panels, though a panel may lack a series.
    colours = _colours([datum for data in groups.values() for datum in data], figure.kind)
    wide = figure.kind == "map"
    return [
        Panel(title, base | {"data": {"values": data}} | draw(data, value, colours), wide)
        for title, data in groups.items()
    ]


def _datum(figure: Figure, e: Estimate, arms: bool) -> Spec:
    named = {**e.where, "metric": e.metric.replace("_", " ")}
    several = len(figure.metrics) > 1 and figure.x != "metric"
    series = [e.arm] * (arms and bool(figure.x)) + [named["metric"]] * several
    series += [named[figure.colour]] if figure.colour and figure.colour in named else []
    return {
        "x": named[figure.x] if figure.x else e.arm,
        "y": named[figure.y] if figure.y else "",
        "series": ", ".join(series),
        "value": e.estimate,
        "low": e.low,
        "high": e.high,
        "null": e.null,
        "from": e.margin and e.margin[0],
        "to": e.margin and e.margin[1],
        "verdict": e.verdict,
        "label": wording.number(e.estimate, e.unit),
        "tip": f"{wording.with_interval(e)}, n = {e.n:,}" + (f": {e.verdict}" if e.verdict else ""),
    }


def _category(field: str, **axis: object) -> Spec:
    axis = {"title": None, "labelLimit": 220, "labelPadding": 9, **axis}
    return {"field": field, "type": "nominal", "sort": None, "axis": axis}


def _verdicts(data: list[Spec]) -> list[str]:
    return [*_VERDICTS, *{datum["verdict"] for datum in data} & {_UNTESTED}]


def _colours(data: list[Spec], kind: str) -> Spec:
    if any(datum["series"] for datum in data):
        return {
            "color": {
                "field": "series",
                "scale": {"domain": [*dict.fromkeys(d["series"] for d in data)], "range": _SERIES},
                "legend": {"columns": 1 if max(len(d["series"]) for d in data) > 16 else 4},
            }
        }
    if kind != "curve" and any(datum["verdict"] for datum in data):
        scale = {"domain": _verdicts(data), "range": [*_VERDICTS.values(), _SERIES[0]]}
        return {"color": {"field": "verdict", "scale": scale}}
    return {"color": {"value": _SERIES[0]}}


def _reference(data: list[Spec], value: Spec, axis: str) -> list[Spec]:
    """The null as a line and the margin as a band, where all of the estimates share them."""
    shared = {(datum["null"], datum["from"], datum["to"]) for datum in data}
    if len(shared) > 1:
        return []
    once = {"data": {"values": data[:1]}}
    band = {axis: value | {"field": "from"}, f"{axis}2": {"field": "to"}}
    line = {axis: value | {"field": "null"}}
    layers = [
        once | {"mark": {"type": "rect", "color": "#009E73", "opacity": 0.1}, "encoding": band}
    ]
    lines = [once | {"mark": {"type": "rule", "color": "#374151"}, "encoding": line}]
    return layers * (data[0]["from"] is not None) + lines * (data[0]["null"] is not None)


def _intervals(data: list[Spec], value: Spec, colours: Spec) -> Spec:
    series = len({datum["series"] for datum in data})
    # One width for the labels lines the panels' scales up.
    shared = {"y": _category("x", minExtent=125), "tooltip": {"field": "tip"}, **colours}
    shared |= {"yOffset": {"field": "series", "sort": None}} if series > 1 else {}
    point = shared | {"x": value | {"field": "value"}}
    if any(datum["verdict"] for datum in data):
        point["shape"] = {
            "field": "verdict",
            "scale": {"domain": _verdicts(data), "range": _SHAPES},
        }
    bar = shared | {"x": value | {"field": "low"}, "x2": {"field": "high"}}
    return {
        "height": len({datum["x"] for datum in data}) * (10 + 12 * series),
        "layer": [
            *_reference(data, value, "x"),
            {"mark": {"type": "rule", "strokeWidth": 2}, "encoding": bar},
            {
                "mark": {"type": "point", "filled": True, "size": 70, "opacity": 1},
                "encoding": point,
            },
        ],
    }


def _curve(data: list[Spec], value: Spec, colours: Spec) -> Spec:
    crowded = len({datum["x"] for datum in data}) > 12
    x = _category("x", labelAngle=0, labelOverlap=crowded, labelSeparation=6)
    shared = {"x": x, "tooltip": {"field": "tip"}, **colours}
    band = shared | {"y": value | {"field": "low"}, "y2": {"field": "high"}}
    return {
        "height": 220,
        "layer": [
            *_reference(data, value, "y"),
            {"mark": {"type": "area", "opacity": 0.15}, "encoding": band},
            {
                "mark": {"type": "line", "point": {"size": 8} if crowded else True},
                "encoding": shared | {"y": value | {"field": "value"}},
            },
        ],
    }


def _bars(data: list[Spec], value: Spec, colours: Spec) -> Spec:
    """Shares that add up to one, stacked by series."""
    order = list(dict.fromkeys(datum["series"] for datum in data))
    return {
        "data": {"values": [datum | {"order": order.index(datum["series"])} for datum in data]},
        "height": len({datum["x"] for datum in data}) * 26,
        "mark": "bar",
        "encoding": {
            "y": _category("x"),
            "x": value | {"field": "value", "scale": {"domain": [0, 1]}},
            "order": {"field": "order"},
            "tooltip": {"field": "tip"},
            **colours,
        },
    }


def _map(data: list[Spec], value: Spec, colours: Spec) -> Spec:
    middle = data[0]["null"]
    reach = max(abs(datum["value"] - (middle or 0)) for datum in data) or 1
    scale = (
        {"scheme": "blues"}
        if middle is None
        else {"scheme": "blueorange", "domain": [middle - reach, middle + reach]}
    )
    place = {"x": _category("x", labelAngle=-40), "y": _category("y"), "tooltip": {"field": "tip"}}
    colour = {
        "field": "value",
        "type": "quantitative",
        "scale": scale,
        "legend": {"format": value["axis"]["format"]},
    }
    return {
        "height": len({datum["y"] for datum in data}) * 22,
        "layer": [
            {"mark": {"type": "rect", "stroke": "white"}, "encoding": place | {"color": colour}},
            {
                "transform": [{"filter": {"field": "verdict", "equal": "effect"}}],
                "mark": {"type": "point", "shape": "diamond", "fill": "white", "stroke": "black"},
                "encoding": place,
            },
        ],
    }
