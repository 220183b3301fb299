"""One metric against another, as a mitigation's target is against each guard."""

from collections.abc import Sequence

from paribus.report.marks import INK, VERDICTS, AxisScale, Spec, Swatch, frame, hollow

_OUTCOMES = {
    "helps": VERDICTS["equivalent"],
    "unclear": VERDICTS["inconclusive"],
    "harmful": VERDICTS["effect"],
}
_OTHER = INK, "triangle"
_WIDTH, _HEIGHT, _LETTER, _LINE = 280, 280, 7, 15
"""In pixels. The width is that on a phone, where labels are likeliest to meet."""


def key(data: Sequence[Spec]) -> list[Swatch]:
    met = dict.fromkeys(datum["series"] for datum in data if datum["series"])
    return [Swatch(name, *_OUTCOMES.get(name, _OTHER)) for name in met]


def draw(data: list[Spec], across: AxisScale, up: AxisScale, titles: Sequence[str]) -> Spec:
    """Return a panel's spec.

    Each datum also has `up`, `up low` and `up high`. A dashed line marks its `from`.
    """
    x, y = across.axis("value"), up.axis("up")
    for axis, title in zip((x, y), titles, strict=True):
        axis["axis"]["title"] = title
    looks = key(data) or [Swatch("", *_OTHER)]
    names = [look.label for look in looks]
    colour = {"field": "series", "scale": {"domain": names, "range": [k.colour for k in looks]}}
    shape = {"field": "series", "scale": {"domain": names, "range": [k.shape for k in looks]}}
    shared = {"x": x, "y": y, "color": colour, "tooltip": {"field": "tip"}}
    spread = {"type": "rule", "opacity": 0.55, "strokeWidth": 1.5}
    limits = [{"value": limit} for limit in {datum["from"] for datum in data} - {None}]

    def line(values: list[Spec], encoding: Spec, **mark: object) -> Spec:
        rule = {"type": "rule", "color": INK, **mark}
        return {"data": {"values": values}, "mark": rule, "encoding": encoding}

    def words(right: bool) -> Spec:
        side = {"align": "right", "dx": -8} if right else {"align": "left", "dx": 8}
        text = {
            "type": "text",
            "color": INK,
            "baseline": "top",
            "dy": {"expr": "datum.drop"},
            "limit": 170,
        }
        labels = [label for label in _labels(data, across, up) if label["right"] == right]
        encoding = {"x": x, "y": y, "text": {"field": "name"}}
        return {"data": {"values": labels}, "mark": text | side, "encoding": encoding}

    layers = [
        line([{"value": 0}], {"x": x}),
        line([{"up": 0}], {"y": y}),
        line(limits, {"x": x}, strokeDash=[5, 4]),
        {"mark": spread, "encoding": shared | {"x": x | {"field": "low"}, "x2": {"field": "high"}}},
        {
            "mark": spread,
            "encoding": shared | {"y": y | {"field": "up low"}, "y2": {"field": "up high"}},
        },
        {
            "mark": {"type": "point", "filled": True, "size": 90, "opacity": 1},
            "encoding": shared | {"shape": shape},
        },
        hollow("series", "unclear", 90) | {"encoding": {"x": x, "y": y}},
        words(right=False),
        words(right=True),
    ]
    drawn = [layer for layer in layers if layer.get("data", {"values": data})["values"]]
    return frame(data) | {"height": _HEIGHT, "layer": drawn}


def _labels(data: Sequence[Spec], across: AxisScale, up: AxisScale) -> list[Spec]:
    """Place each name beside its point, on the roomier side, and down until it covers no other."""
    labels: list[Spec] = []
    boxes: list[tuple[float, float, float]] = []
    for datum in sorted(data, key=lambda datum: -datum["up"]):
        x = _WIDTH * (datum["value"] - across.low) / (across.high - across.low)
        y = top = _HEIGHT * (up.high - datum["up"]) / (up.high - up.low)
        right, length = x > _WIDTH / 2, _LETTER * len(datum["x"])
        start, end = (x - length, x) if right else (x, x + length)
        for other, first, last in sorted(boxes):
            if first < end and start < last and abs(other - top) < _LINE:
                top = other + _LINE
        boxes.append((top, start, end))
        place = {"value": datum["value"], "up": datum["up"], "right": right}
        labels.append(place | {"name": datum["x"], "drop": round(top - y) + 4})
    return labels
