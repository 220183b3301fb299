"""Fills each figure's drawer of transcripts, in turn, until the page has no more room."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from paribus.analysis import wording
from paribus.report import size_limits
from paribus.report.charts import Point, notability, peak
from paribus.report.matched_trials import TrialMatcher, rows_of
from paribus.report.recorded import RecordedRun
from paribus.report.sections import Chart, Drawer, Section
from paribus.report.text import abridged, spaced
from paribus.results import Examples, Run
from paribus.store.calls import CallLog
from paribus.store.transcripts import Transcript, transcript_of

_FIRST = "These came first in the run's seeded order. They were not picked for what they show."
_CHOSEN = "These are the first in the run's seeded order that lean the way the estimate does."
_UNEDITED = "These are trials of the audit itself, with nothing changed in the model."
_MOST_MISSES = 8

Draw = Callable[[Transcript, Sequence[str]], str]


@dataclass
class TranscriptPicker:
    """The picker of each drawer's transcripts, which draws each as a card once."""

    log: CallLog
    recorded: Mapping[str, RecordedRun]
    names: Mapping[str, str]
    draw: Draw
    cards: list[str] = field(default_factory=list)
    """Each transcript once, as HTML. A drawer refers to it by its place here."""
    _places: dict[tuple[object, ...], int] = field(default_factory=dict)
    _matchers: dict[str, TrialMatcher] = field(default_factory=dict)
    _bytes: int = 0

    def fill(self, sections: Sequence[Section]) -> None:
        """Fill the drawers. Each gets a set before any gets a second, as does each model in one."""
        queues = [
            _in_turn([self._matched(chart, *own, section) for own in _by_run(chart, section)])
            for section in sections
            for chart in section.charts
        ]
        queues += [
            _in_turn([self._examples(drawer, run, section) for run in section.runs])
            for section in sections
            for drawer in section.examples
        ]
        for done, _ in enumerate(_in_turn(queues), 1):
            if done >= size_limits.MATCHED_SETS or self._bytes >= size_limits.TRANSCRIPT_BYTES:
                break
        for section in sections:
            for drawer in (*(chart.drawer for chart in section.charts), *section.examples):
                drawer.sets.sort(key=lambda each: each["rank"])

    def _source(self, run: Run) -> RecordedRun | None:
        return self.recorded.get(run.id) or self.recorded.get(run.explains)

    def _matched(
        self, chart: Chart, run: Run, own: list[Point], section: Section
    ) -> Iterator[None]:
        if not (source := self._source(run)):
            return
        if source.run.id not in self._matchers:
            self._matchers[source.run.id] = TrialMatcher(source)
        matcher, misses = self._matchers[source.run.id], 0
        for points in _alike(own, run, matcher):
            e = points[0].estimate
            if not (match := matcher.match(chart.figure, e)):
                if (misses := misses + 1) >= _MOST_MISSES and chart.drawer.sets:
                    return
                continue
            key = len(chart.drawer.sets)
            rows = [matcher.table.row(i, named=True) for i in match.rows]
            metric = spaced(e.metric) if len(chart.figure.metrics) > 1 and not run.explains else ""
            # Where the rows lack one of its levels, these trials may not count towards it.
            exact = not run.explains and (match.chosen or match.where == e.where)
            subject = wording.sentence(spaced(e.metric)) + wording.context(e.where, match.where)
            chart.drawer.sets.append(
                {
                    "key": key,
                    "rank": (section.runs.index(run), key),
                    "label": self._label(run, section, metric, wording.context(match.where)[2:-1]),
                    "estimate": f"{subject}: {points[0].said}." if exact else "",
                    "effect": exact and e.verdict == "effect",
                    "note": _UNEDITED if run.explains else _CHOSEN if match.chosen else _FIRST,
                    "cards": [self._card(source, row, ()) for row in rows],
                    "labels": match.labels,
                }
            )
            for point in points:
                point.datum["set"] = key
            yield

    def _examples(self, drawer: Drawer, run: Run, section: Section) -> Iterator[None]:
        own: list[Examples] = [x for x in run.examples if x.title == drawer.title and x.groups]
        if not own or not (source := self._source(run)):
            return
        groups = [(examples, group) for examples in own for group in examples.groups]
        rows = rows_of(source, [trial for _, group in groups for trial in group])
        for number, (examples, group) in enumerate(groups, 1):
            if not (trials := [trial for trial in group if trial in rows]):
                continue
            statuses = ", ".join(dict.fromkeys(spaced(rows[x]["status"]) for x in trials))
            marks = examples.highlights
            drawer.sets.append(
                {
                    "key": len(drawer.sets),
                    "rank": (section.runs.index(run), number),
                    "label": self._label(run, section, f"example {number} ({statuses})"),
                    "estimate": "",
                    "note": examples.text,
                    "cards": [self._card(source, rows[x], marks.get(x, ())) for x in trials],
                    "labels": [],
                }
            )
            yield

    def _label(self, run: Run, section: Section, *words: str) -> str:
        said = ", ".join(filter(None, words)) or "any trial"
        return f"{self.names[run.arm]}: {said}" if len(section.runs) > 1 else said

    def _card(self, source: RecordedRun, row: dict[str, Any], marks: Sequence[str]) -> int:
        key = (source.run.id, row["trial"], *marks)
        if key not in self._places:
            whole = transcript_of(
                self.log, source.run, row, source.manifest.factors, source.manifest.outcomes
            )
            most = size_limits.shares(
                [len(x.text) for x in whole.said], size_limits.TRANSCRIPT_CHARACTERS
            )
            said = [
                replace(x, text=abridged(x.text, n)) for x, n in zip(whole.said, most, strict=True)
            ]
            self._places[key] = len(self.cards)
            self.cards.append(self.draw(replace(whole, said=said), marks))
            self._bytes += len(self.cards[-1].encode())
        return self._places[key]


def _by_run(chart: Chart, section: Section) -> list[tuple[Run, list[Point]]]:
    """Return each run's points, the largest effect first, in case there is no room for them all."""
    points = chart.points
    found = [(run, [x for x in points if x.estimate.arm == run.arm]) for run in section.runs]
    return sorted((own for own in found if own[1]), key=lambda own: peak(own[1]), reverse=True)


def _alike(own: Sequence[Point], run: Run, matcher: TrialMatcher) -> Iterator[list[Point]]:
    """Return the run's points, most notable first, grouped by the trials behind them."""
    groups: dict[object, list[Point]] = {}
    for point in sorted(own, key=lambda point: notability(point.estimate), reverse=True):
        e = point.estimate
        levels = tuple(matcher.levels(e).items())
        groups.setdefault(levels if run.explains else (e.metric, levels), []).append(point)
    return iter(groups.values())


def _in_turn(queues: Sequence[Iterator[None]]) -> Iterator[None]:
    """Take one step of each queue, again and again, and each only when it is asked for."""
    while queues:
        going = []
        for queue in queues:
            if next(queue, queue) is None:
                going.append(queue)
                yield
        queues = going
