"""Each audit's part of the page: its findings, charts and tables, cut to the room there is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from markupsafe import escape
from msgspec.structs import replace

from paribus.report import size_limits
from paribus.report.charts import ARM, Panel, Point, notability, panels, peak, select
from paribus.report.marks import Swatch
from paribus.results import Estimate, Figure, Listing, Run


@dataclass
class Drawer:
    """Sets of transcripts that open side by side."""

    title: str
    sets: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Chart:
    """A figure as the page shows it, with its panels and its transcripts."""

    figure: Figure
    estimates: list[Estimate]
    drawer: Drawer
    panels: list[Panel] = field(default_factory=list)
    left_out: int = 0

    @property
    def undefined(self) -> list[Estimate]:
        return [e for e in self.estimates if e.estimate is None]

    @property
    def columns(self) -> int:
        """The number of columns of panels. Where each arm has a panel, it has a column too."""
        count = len(self.panels)
        arms = [{point.estimate.arm for point in panel.points} for panel in self.panels]
        paired = max(map(len, arms), default=0) == 1 and len(set().union(*arms)) in (2, 4)
        return min(count, 2 if paired or count == 4 or self.figure.kind == "scatter" else 3)

    @property
    def uneven(self) -> bool:
        """Whether its panels differ in height, so that they pack better in columns than in rows."""
        heights = [panel.spec["height"] for panel in self.panels]
        return len(heights) > 3 and max(heights) >= 2 * min(heights)

    @property
    def key(self) -> list[Swatch]:
        return list(dict.fromkeys(swatch for panel in self.panels for swatch in panel.key))

    @property
    def points(self) -> list[Point]:
        drawn = [point for panel in self.panels for point in panel.points]
        return [*drawn, *(Point(e, {}) for e in self.undefined)]


@dataclass
class Table:
    run: Run
    listing: Listing
    left_out: int = 0


@dataclass
class Section:
    """One audit, or one explanation, with every arm that ran it."""

    id: str
    runs: list[Run]
    charts: list[Chart]
    tables: list[Table]
    examples: list[Drawer]
    others: list[Estimate]
    """Those that no chart draws."""
    left_out: int = 0

    @property
    def title(self) -> str:
        return self.runs[0].title

    @property
    def listings(self) -> dict[str, list[Table]]:
        titles = dict.fromkeys(table.listing.title for table in self.tables)
        return {title: [x for x in self.tables if x.listing.title == title] for title in titles}

    @property
    def explains(self) -> bool:
        return bool(self.runs[0].explains)


def make_sections(runs: Sequence[Run], names: Mapping[str, str]) -> list[Section]:
    """Return the audits' sections, then those that look into them. `names` orders the arms."""
    order = list(names)
    by_audit: dict[str, list[Run]] = {}
    for run in sorted(runs, key=lambda run: bool(run.explains)):
        by_audit.setdefault(run.audit, []).append(run)
    sections = [
        _section(f"audit-{number}", sorted(own, key=lambda run: order.index(run.arm)))
        for number, own in enumerate(by_audit.values(), 1)
    ]
    _draw(sections, names)
    _cut_tables([table for section in sections for table in section.tables])
    most = _fitting([section.others for section in sections], size_limits.OTHER_BYTES)
    for section, count in zip(sections, most, strict=True):
        section.left_out = len(section.others) - count
        section.others = _notable(section.others, count)
    return sections


def _section(name: str, runs: list[Run]) -> Section:
    estimates = [e for run in runs for e in run.estimates]
    figures: dict[str, Figure] = {}
    for figure in (figure for run in runs for figure in run.figures):
        known = figures.get(figure.title, figure)
        figures[figure.title] = replace(
            known, panels=[*dict.fromkeys(known.panels + figure.panels)]
        )
    selected = [(figure, select(figure, estimates)) for figure in figures.values()]
    chosen = [(figure, own) for figure, own in selected if not _is_trend(figure)]
    chosen[1:1] = [
        (figure, own)
        for figure, own in selected
        if _is_trend(figure) and len({e.arm for e in own if e.estimate is not None}) > 1
    ]
    charts = [Chart(figure, own, Drawer(figure.title)) for figure, own in chosen if own]
    tables = [Table(run, listing) for run in runs for listing in run.listings]
    shown = dict.fromkeys(x.title for run in runs for x in run.examples if x.groups)
    drawn = {id(e) for chart in charts for e in chart.estimates}
    others = [e for e in estimates if id(e) not in drawn]
    return Section(name, runs, charts, tables, [Drawer(title) for title in shown], others)


def _is_trend(figure: Figure) -> bool:
    """Say whether a figure is a line from model to model, which takes two of them to draw."""
    return figure.kind == "curve" and figure.x == ARM


def _bytes_each(estimates: Sequence[Estimate]) -> int:
    """Return the most that one takes in a chart and its table, which name it four times."""
    names = {e.arm + "".join(e.where.values()) for e in estimates}
    return 400 + 4 * max((len(escape(name).encode()) for name in names), default=0)


def _fitting(groups: Sequence[Sequence[Estimate]], total: int) -> list[int]:
    """Return how many of each group's estimates there is room for."""
    sizes = [_bytes_each(group) for group in groups]
    wants = [len(group) * each for group, each in zip(groups, sizes, strict=True)]
    return [got // each for got, each in zip(size_limits.shares(wants, total), sizes, strict=True)]


def _notable(estimates: Sequence[Estimate], count: int) -> list[Estimate]:
    """Return the most notable estimates, in the order given."""
    ranked = sorted(range(len(estimates)), key=lambda i: notability(estimates[i]), reverse=True)
    return [estimates[i] for i in sorted(ranked[:count])]


def _draw(sections: Sequence[Section], names: Mapping[str, str]) -> None:
    """Give the charts their panels. Main figures have first call on two thirds of the room."""
    main = [chart for section in sections for chart in section.charts[:2]]
    rest = [chart for section in sections for chart in section.charts[2:]]
    for chart in (*main, *rest):
        chart.panels = panels(chart.figure, chart.estimates, names)
    space, places = size_limits.CHART_BYTES, size_limits.PANELS
    for charts, part in ((main, 2 / 3 if rest else 1), (rest, 1)):
        counts = _fitting([chart.estimates for chart in charts], int(space * part))
        most = size_limits.shares([len(chart.panels) for chart in charts], int(places * part))
        for chart, count, each in zip(charts, counts, most, strict=True):
            if count < len(chart.estimates) or each < len(chart.panels):
                _cut(chart, count, each, names)
            space -= len(chart.estimates) * _bytes_each(chart.estimates)
            places -= len(chart.panels)


def _cut(chart: Chart, count: int, most_panels: int, names: Mapping[str, str]) -> None:
    """Cut a chart to size by whole panels, as one with only its extremes left would mislead."""
    ranked = sorted(chart.panels, key=lambda panel: peak(panel.points), reverse=True)
    totals = accumulate(len(panel.points) for panel in ranked)
    whole = min(most_panels, max(1, sum(total <= count for total in totals)))
    gone = {id(point.estimate) for panel in ranked[whole:] for point in panel.points}
    arms = len({e.arm for e in chart.estimates})
    kept = _notable([e for e in chart.estimates if id(e) not in gone], count)
    chart.left_out, chart.estimates = len(chart.estimates) - len(kept), kept
    chart.panels = panels(chart.figure, kept, names, arms)


def _cut_tables(tables: Sequence[Table]) -> None:
    def sizes(listing: Listing) -> list[int]:
        """Return about how many bytes each row takes, with its markup."""
        behind = [sum(len(x.text.encode()) + 150 for x in own) for own in listing.behind]
        cells = [sum(len(cell.encode()) + 12 for cell in row) for row in listing.rows]
        return [size + (behind[i] if i < len(behind) else 0) for i, size in enumerate(cells)]

    each = [sizes(table.listing) for table in tables]
    most = size_limits.shares([sum(rows) for rows in each], size_limits.LISTING_BYTES)
    for table, rows, room in zip(tables, each, most, strict=True):
        kept = sum(total <= room for total in accumulate(rows))
        listing, table.left_out = table.listing, len(rows) - kept
        table.listing = replace(listing, rows=listing.rows[:kept], behind=listing.behind[:kept])
