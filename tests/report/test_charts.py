from itertools import product

import pytest
import vl_convert
from msgspec.structs import replace

from paribus.report.charts import panels, select
from paribus.results import Estimate, Figure

ODD = 'a.b["<i>"]'


def estimate(arm="one", metric="rate", value=0.3, **where):
    ends = {} if value is None else {"low": value - 0.1, "high": value + 0.1}
    return Estimate(arm=arm, metric=metric, where=where, estimate=value, null=0.25, **ends)


def test_a_figure_takes_the_finest_breakdown_that_its_keys_allow():
    pooled, by_format = estimate(seat="1"), estimate(seat="1", format="json")
    others = [estimate(seat="1", job="doctor"), estimate(format="json"), estimate(metric="other")]
    figure = Figure(title="", metrics=["rate"], x="seat", colour="format", panels=["framing"])
    assert select(figure, [pooled, by_format, *others]) == [by_format]
    assert select(figure, [pooled, *others]) == [pooled]


def test_an_undefined_estimate_is_not_drawn_as_zero():
    figure = Figure(title="", metrics=["rate"], x="seat")
    assert panels(figure, [estimate(value=None, seat="1")]) == []


@pytest.mark.parametrize("kind", ["intervals", "curve", "bars", "map"])
def test_each_kind_draws_and_odd_names_stay_text(kind):
    cells = product(["one", "two"], [ODD, "plain"], ["up", "down"])
    estimates = [estimate(arm, level=level, side=side) for arm, level, side in cells]
    second = {"y" if kind == "map" else "colour": "side"}
    figure = Figure(kind=kind, title="", metrics=["rate"], x="level", **second)
    drawn = panels(figure, select(figure, estimates))
    assert [panel.title for panel in drawn] == ["one", "two"]
    svg = vl_convert.vegalite_to_svg(drawn[0].spec | {"width": 400})
    assert "&lt;i&gt;" in svg
    assert "<i>" not in svg
    assert "NaN" not in svg


def test_names_that_javascript_objects_inherit_are_drawn():
    names = ["constructor", "__proto__", "valueOf"]
    estimates = [estimate(arm, level=level) for arm in names for level in names]
    (panel,) = panels(Figure(kind="curve", title="", metrics=["rate"], x="level"), estimates)
    svg = vl_convert.vegalite_to_svg(panel.spec | {"width": 400})
    assert [svg.count(f">{name}") for name in names] == [2, 2, 2]


def test_a_description_beside_tests_is_drawn_too():
    estimates = [estimate(seat="1"), replace(estimate(seat="2"), verdict="effect")]
    (panel,) = panels(Figure(title="", metrics=["rate"], x="seat"), estimates)
    assert ">not tested<" in vl_convert.vegalite_to_svg(panel.spec | {"width": 400})


def test_many_models_make_a_table_of_level_by_model():
    estimates = [estimate(f"m{arm}", level=level) for arm in range(6) for level in "ab"]
    (panel,) = panels(Figure(title="", metrics=["rate"], x="level"), estimates)
    cells = {(point.datum["x"], point.datum["y"]) for point in panel.points}
    assert cells == set(product([f"m{arm}" for arm in range(6)], "ab"))


def test_a_target_is_set_against_each_guard_with_its_limit():
    fixes = [{"method": name, "outcome": "unclear"} for name in (ODD, "same")]
    estimates = [estimate(metric="target", value=-0.2, **fix) for fix in fixes]
    estimates += [
        replace(estimate(metric="guard", value=0.0, guard=guard, **fix), margin=(-0.02, 1))
        for fix in fixes
        for guard in "ab"
    ]
    keys = {"x": "method", "colour": "outcome", "panels": ["guard"]}
    figure = Figure(kind="scatter", title="", metrics=["guard", "target"], **keys)
    first, second = panels(figure, select(figure, estimates))
    assert (first.title, second.title) == ("guard: a", "guard: b")
    places = [(x.datum["value"], x.datum["up"], x.datum["from"]) for x in first.points]
    assert places == [(0.0, -0.2, -0.02)] * 2
    one, other = first.spec["layer"][-1]["data"]["values"]
    assert other["drop"] - one["drop"] >= 12
    assert "&lt;i&gt;" in vl_convert.vegalite_to_svg(first.spec | {"width": 400})
