"""Puts a study's results, charts and transcripts into one page."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from paribus.analysis import wording
from paribus.errors import InputError, suggest
from paribus.files.writing import atomic
from paribus.report import method, text
from paribus.report.calculator import calculators
from paribus.report.recorded import read_recorded
from paribus.report.runtime import vega_runtime
from paribus.report.scorecard import LABELS
from paribus.report.sections import Section, make_sections
from paribus.report.summary import Summary, summarise
from paribus.report.transcripts import TranscriptPicker
from paribus.results import Results
from paribus.store.study import Study

_TEMPLATES = Path(__file__).with_name("templates")
_SCRIPTS = ("profile.js", "calculator.js", "transcripts.js", "charts.js")


@dataclass(frozen=True)
class Report:
    """What the page, its Markdown and its images are all made from."""

    names: dict[str, str]
    """Each arm's short name, in the order in which the arms are shown."""
    sections: list[Section]
    summary: Summary


def arrange(results: Results, order: Sequence[str] = ()) -> Report:
    """Lay results out as a report. The arms in `order` come first, then the rest as they ran."""
    names = text.short_names(run.arm for run in results.runs)
    arms = {name: arm for arm, name in names.items()} | {arm: arm for arm in names}
    for name in order:
        if name not in arms:
            raise InputError(f'--order: the study has no model "{name}". {suggest(name, names)}')
    names = {arm: names[arm] for arm in (*(arms[name] for name in order), *names)}
    sections = make_sections(results.runs, names)
    return Report(names, sections, summarise(sections, names))


def write_page(study: Study, report: Report | None = None) -> Path:
    """Write the study's report.html, and return its path."""
    page = _page(report or arrange(study.results()), study)
    with atomic(study.report) as temporary:
        temporary.write_text(page, encoding="utf-8", newline="\n")
    return study.report


def render(results: Results) -> str:
    """Return the page of results that have no study folder, and so no transcripts."""
    return _page(arrange(results), None)


def _page(report: Report, study: Study | None) -> str:
    sections, names = report.sections, report.names
    runs = [run for section in sections for run in section.runs]
    recorded = {run.id: x for run in runs if study and (x := read_recorded(study, run))}
    cards: list[str] = []
    if study and recorded:
        parts: Any = _environment().get_template("parts.html").module
        with study.calls() as log:
            picker = TranscriptPicker(log, recorded, names, parts.transcript)
            picker.fill(sections)
        cards = picker.cards
    own = "\n".join((_TEMPLATES / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    scripts = [vega_runtime(), own]
    template = _environment().get_template("report.html")
    return template.render(
        summary=report.summary,
        sections=sections,
        names=names,
        cards=cards,
        calculators=calculators(list(recorded.values()), names),
        method=method.describe(runs, names),
        scripts=[Markup(script) for script in scripts],
        allowed=" ".join(map(_allowed, scripts)),
    )


def _allowed(script: str) -> str:
    """Return a script's hash for the page's security policy, which lets no other script run."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= {
        "words": text.isolated,
        "finding": text.with_bold_sizes,
        "marked": text.marked,
    }
    environment.filters["named"] = lambda arms, names: text.short_series(
        names.get(x, x) for x in arms
    )
    environment.globals |= {"wording": wording, "labels": LABELS, "method_lines": method.lines}
    return environment
