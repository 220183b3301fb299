"""Puts a study's results, charts and transcripts into one page."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from msgspec.structs import replace

from paribus.analysis import wording
from paribus.files.writing import atomic
from paribus.report.charts import Panel, panels, select
from paribus.report.runtime import vega_runtime
from paribus.results import Estimate, Figure, Results, Run
from paribus.store.study import Study
from paribus.store.transcripts import Transcript, read_transcripts

MOST_CHARACTERS = 12_000
"""Of one message. `paribus show --trial` prints it whole."""


@dataclass(frozen=True)
class Chart:
    figure: Figure
    panels: list[Panel]
    estimates: list[Estimate]


@dataclass(frozen=True)
class Section:
    """One audit, with every arm that ran it."""

    title: str
    runs: list[Run]
    charts: list[Chart]


def write_page(study: Study) -> Path:
    def transcripts(run: Run) -> dict[str, Transcript]:
        wanted = {
            trial for examples in run.examples for group in examples.groups for trial in group
        }
        return read_transcripts(study, run, wanted) if wanted else {}

    page = render(study.results(), transcripts)
    with atomic(study.report) as temporary:
        temporary.write_text(page, encoding="utf-8")
    return study.report


def render(results: Results, transcripts: Callable[[Run], dict[str, Transcript]]) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    audits = dict.fromkeys(run.audit for run in results.runs)
    return environment.get_template("report.html").render(
        sections=[_section([run for run in results.runs if run.audit == a]) for a in audits],
        transcripts={run.id: transcripts(run) for run in results.runs},
        wording=wording,
        passages=_passages,
        runtime=vega_runtime(),
    )


def _section(runs: list[Run]) -> Section:
    estimates = [e for run in runs for e in run.estimates]
    figures: dict[str, Figure] = {}
    for figure in (figure for run in runs for figure in run.figures):
        known = figures.get(figure.title, figure)
        figures[figure.title] = replace(
            known, panels=list(dict.fromkeys(known.panels + figure.panels))
        )
    chosen = [(figure, select(figure, estimates)) for figure in figures.values()]
    charts = [Chart(figure, panels(figure, own), own) for figure, own in chosen if own]
    return Section(runs[0].title, runs, charts)


def _passages(text: str, highlights: Sequence[str]) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether to mark it. The template escapes them."""
    if len(text) > MOST_CHARACTERS:
        text = f"{text[:MOST_CHARACTERS]}\n[{len(text) - MOST_CHARACTERS:,} more characters]"
    marked = "|".join(re.escape(passage) for passage in highlights if passage)
    pieces = re.split(f"({marked})", text) if marked else [text]
    return [(piece, i % 2 == 1) for i, piece in enumerate(pieces)]
