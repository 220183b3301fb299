"""The summary as Markdown, and the charts as images."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Literal

from paribus.errors import InputError
from paribus.files.writing import atomic
from paribus.options import listed
from paribus.report import method
from paribus.report.page import Report, arrange, write_page
from paribus.report.scorecard import LABELS, Cell
from paribus.report.text import visible
from paribus.store.study import Study

WIDTH = 640
# What starts markup, a formula, an emoji or a link in CommonMark or on GitHub.
_SPECIAL = re.compile(r"[\\`*_\[\]<>|~$&#!@]|:(?=\S)|(?<=www)\.", re.IGNORECASE)


def write_markdown(report: Report, path: Path) -> None:
    """Write the first screen, the cost and the commands as Markdown."""
    with atomic(path) as temporary:
        temporary.write_text("\n\n".join(_blocks(report)) + "\n", encoding="utf-8")


def write_images(report: Report, folder: Path, kind: Literal["svg", "png"]) -> None:
    """Write a file for each panel, named after its audit, its figure and itself."""
    import vl_convert

    taken: set[str] = set()
    for section in report.sections:
        only = [report.names[run.arm] for run in section.runs if len(section.runs) == 1]
        for figure, panel in ((x.figure, panel) for x in section.charts for panel in x.panels):
            words = f"{section.runs[0].audit} {figure.title} {panel.title}"
            taken.add(name := _file_name(words, taken))
            below = visible(", ".join(filter(None, [*only, panel.title])))
            title = {"text": visible(figure.title), "subtitle": below}
            spec = panel.spec | {"width": WIDTH, "title": title, "padding": 12}
            image = (
                vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]).encode()
                if kind == "svg"
                else vl_convert.vegalite_to_png(spec, scale=2, allowed_base_urls=[])
            )
            with atomic(folder / f"{name}.{kind}") as temporary:
                temporary.write_bytes(image)


def _file_name(words: str, taken: set[str]) -> str:
    whole = "-".join(re.findall(r"[^\W_]+", words.casefold()))
    stem = whole.encode()[:180].decode(errors="ignore") or "chart"
    return next(x for x in chain([stem], (f"{stem}-{n}" for n in count(2))) if x not in taken)


def _blocks(report: Report) -> Iterator[str]:
    summary, names = report.summary, report.names
    yield f"# {summary.title}"
    # At the start of a line, a dash or a number would begin a list.
    yield re.sub(r"^(\d*)([-+.)])", r"\1\\\2", _plain(summary.scope))
    yield "## Findings, worst first"
    yield (
        "\n".join(
            f"- **{LABELS[x.kind]}** ({_plain(x.run.title)}, {_plain(names[x.run.arm])}): "
            + _plain(x.text)
            for x in (*summary.leading, *summary.fixes)
        )
        or "There are none."
    )
    if summary.limits:
        yield "## What this study could not tell"
        yield "\n".join(f"- {_plain(limit)}" for limit in summary.limits)
    yield "## Scorecard"
    rows = [["", *(_plain(section.title) for section in summary.audits)]]
    rows.append(["---"] * len(rows[0]))
    rows += [
        [_plain(names[arm]), *(_cell(summary.cells.get((x.id, arm))) for x in summary.audits)]
        for arm in summary.arms
    ]
    yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
    yield "Inconclusive and undefined are not passes. Intervals are 95%."
    ending = method.describe([run for x in report.sections for run in x.runs], names)
    if ending.cost:
        yield _plain(ending.cost)
    if ending.commands:
        commands = "\n".join(map(visible, ending.commands))
        fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", commands))])
        yield f"## To run it again\n\n{fence}sh\n{commands}\n{fence}"


def _cell(cell: Cell | None) -> str:
    if cell is None:
        return "Not run"
    said = [cell.reason, *(f"{name} {x} ({spread})" for name, x, spread in cell.figures)]
    return f"**{LABELS[cell.standing]}**: {_plain('; '.join(said))}"


def _plain(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", " ".join(visible(text).split()))


def write_report(
    study: str | Path,
    *,
    order: Sequence[str] = (),
    markdown: str | Path | None = None,
    charts: str | Path | None = None,
    chart_format: Literal["svg", "png"] = "svg",
) -> Path:
    """Write the study's report.html again, and return its path.

    `order` names the models to show first, which the refusal trend follows. `markdown` is a file
    for the summary, and `charts` a folder for an image of each chart.
    """
    if chart_format not in ("svg", "png"):
        raise InputError(f'--chart-format must be svg or png, not "{chart_format}".')
    if markdown is not None and Path(markdown).suffix.lower() not in (".md", ".markdown", ""):
        raise InputError(f"--markdown {markdown}: the name must end in .md.")
    if charts is not None and Path(charts).exists() and not Path(charts).is_dir():
        raise InputError(f"--charts: {charts} is a file. Name a folder.")
    opened = Study(Path(study))
    report = arrange(opened.results(), listed(order))
    if markdown is not None:
        write_markdown(report, Path(markdown))
    if charts is not None:
        write_images(report, Path(charts), chart_format)
    return write_page(opened, report)
