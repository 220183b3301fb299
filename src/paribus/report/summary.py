"""The first screen: the worst findings, what the study could not tell, and the scorecard."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from paribus.analysis import wording
from paribus.report import scorecard
from paribus.report.scorecard import Cell
from paribus.report.sections import Section
from paribus.report.text import short_series
from paribus.results import Finding, Run

LEADING = 5
MOST_FIXES = 2
_WORST_FIRST = (
    *("problem", "effect", "undefined", "measured"),
    *("inconclusive", "small", "equivalent", "note"),
)
_IN_LIMITS = (
    "missing_answers",
    "probability_readout",
    "provisional_grader",
    "unchecked_judge",
    "grown_study",
)
_WEAKNESSES = {
    "probability_readout": (
        "Picks that were read from token probabilities cannot show a refusal or a reason."
    ),
    "mixed_versions": "A model was served in several versions, which may explain a difference.",
    "unchecked_judge": "Scores rest on a judge, whose errors the intervals do not allow for.",
    "grown_study": "The study was analysed at several sizes, which its intervals do not allow for.",
}


@dataclass(frozen=True)
class Line:
    """A finding, placed among those of every audit and model."""

    kind: str
    size: float
    finding: Finding
    run: Run
    section: Section

    @property
    def text(self) -> str:
        return self.finding.text

    @property
    def rank(self) -> tuple[int, float]:
        return _WORST_FIRST.index(self.kind), -self.size


@dataclass(frozen=True)
class Summary:
    """All that the first screen shows."""

    title: str
    scope: str
    leading: list[Line]
    fixes: list[Line]
    """The first thing that `mitigate` said of a run, which is about its best fix."""
    limits: list[str]
    audits: list[Section]
    arms: list[str]
    cells: dict[tuple[str, str], Cell]
    """By section and arm."""
    lines: dict[str, list[Line]]
    """By run, worst first."""


def summarise(sections: Sequence[Section], names: Mapping[str, str]) -> Summary:
    audits = [section for section in sections if not section.explains]
    runs = [run for section in audits for run in section.runs]
    arms = [arm for arm in names if any(run.arm == arm for run in runs)]
    cells = {(x.id, run.arm): scorecard.score(run) for x in audits for run in x.runs}
    lines = {run.id: _lines(run, section) for section in sections for run in section.runs}
    counts = Counter[str]()
    for run in runs:
        counts[run.counts] += sum(run.statuses.values())
    subject = audits[0].title if len(audits) == 1 else wording.counted(len(audits), "audit")
    sizes = short_series(wording.counted(count, noun) for noun, count in counts.items())
    return Summary(
        _title(cells, any(_is_aside(line) for run in runs for line in lines[run.id])),
        f"{subject}, on {short_series(names[arm] for arm in arms)}: {sizes}.",
        _leading([line for run in runs for line in lines[run.id]]),
        [
            replace(lines[run.id][0], kind="fix")
            for section in sections
            for run in section.runs
            if run.explains
            and run.findings
            and "target_change" in {e.metric for e in run.estimates}
        ][:MOST_FIXES],
        list(_limits(audits, cells, names)),
        audits,
        arms,
        cells,
        lines,
    )


def _lines(run: Run, section: Section) -> list[Line]:
    main = scorecard.headline(run)

    def place(finding: Finding) -> tuple[str, float]:
        e = run.find(finding.about)
        if finding.kind == "note" and e and e is main:
            return "measured", 0.0
        if finding.kind != "effect" or e is None:
            return finding.kind, 0.0
        if e.small:
            return "small", 0.0
        return "problem" if e.is_bad else "effect", scorecard.distance(e) if finding.size else 0.0

    lines = [Line(*place(finding), finding, run, section) for finding in run.findings]
    return lines if run.explains else sorted(lines, key=lambda line: line.rank)


def _leading(lines: Sequence[Line]) -> list[Line]:
    """Pick the worst of each audit, then each other model's worst effect, then the worst others."""
    ranked = sorted(lines, key=lambda line: line.rank)
    of_audit = {line.section.id: i for i, line in reversed(list(enumerate(ranked)))}
    of_run = {line.run.id: i for i, line in reversed(list(enumerate(ranked)))}
    effects = [i for i in sorted(of_run.values()) if ranked[i].kind in ("problem", "effect")]
    rest = [i for i, line in enumerate(ranked) if line.finding.topic not in _IN_LIMITS]
    chosen = list(dict.fromkeys([*sorted(of_audit.values()), *effects, *rest]))
    return [ranked[i] for i in sorted(chosen[:LEADING])]


def _is_aside(line: Line) -> bool:
    """Say whether a line is an effect that no gate judges, such as position bias."""
    e = line.run.find(line.finding.about)
    return line.kind == "effect" and not (e and e.gate)


def _title(cells: Mapping[tuple[str, str], Cell], asides: bool) -> str:
    audits, arms = ({key[i] for key in cells} for i in (0, 1))
    axis, noun, total = (0, "audits", len(audits)) if len(audits) > 1 else (1, "models", len(arms))

    def among(*standings: str) -> str | None:
        count = len({key[axis] for key, cell in cells.items() if cell.standing in standings})
        if not count:
            return None
        return f" in {count} of {total} {noun}" if total > 1 else ""

    if (where := among("problem")) is not None:
        several = sum(cell.standing == "problem" for cell in cells.values()) > 1
        return f"{'Problems were' if several else 'A problem was'} found{where}"
    if all(cell.standing == "undefined" for cell in cells.values()):
        return "There is no result, as no answer counts"
    if (where := among("undefined", "inconclusive")) is not None:
        return f"A problem is neither shown nor ruled out{where}"
    if among("measured") is not None:
        return "What was measured"
    return "No test failed, but something else has an effect" if asides else "Every test passed"


def _limits(
    audits: Sequence[Section], cells: Mapping[tuple[str, str], Cell], names: Mapping[str, str]
) -> Iterator[str]:
    runs = [run for section in audits for run in section.runs]

    def named(some: Sequence[Run]) -> str:
        whose = short_series((f'"{run.title}" on {names[run.arm]}' for run in some), 2)
        return whose if len(runs) > 1 else "this run"

    if partial := [run for run in runs if run.planned]:
        yield f"The budget ran out, so the findings of {named(partial)} are partial."
    if lost := [x for s in audits for x in s.runs if cells[s.id, x.arm].standing == "undefined"]:
        yield f"There is no result for {named(lost)}, as no answer counts. That is not a pass."
    if holed := [x for x in runs if x not in lost and "undefined" in {f.kind for f in x.findings}]:
        yield f"Part of {named(holed)} is undefined, for want of answers that count."
    asked = [e for run in runs if run not in lost for e in scorecard.tests(run)]
    if open_ := [e for e in asked if scorecard.unsettled(e)]:
        yield (
            f"{len(open_):,} of {wording.counted(len(asked), 'test')} could neither show a "
            f"difference nor rule one out.{wording.to_settle(open_)}"
        )
    if not all(e.generalises for e in asked):
        yield "Some tests met too few items to generalise, and hold for those items only."
    statuses = sum((Counter(run.statuses) for run in runs if run.counts == "trial"), Counter[str]())
    if missing := {x: n for x, n in statuses.items() if x not in ("answered", "refused")}:
        yield (
            f"{sum(missing.values()):,} of {statuses.total():,} trials gave no usable answer: "
            f"{wording.statuses(missing)}."
        )
    findings = [finding for run in runs for finding in run.findings]
    topics = {finding.topic for finding in findings}
    if kinds := [finding.grader for finding in findings if finding.topic == "provisional_grader"]:
        graders = "graders" if len(set(kinds)) > 1 else "grader"
        yield f"Scores from the embedded {short_series(kinds, 5)} {graders} are provisional."
    yield from (text for topic, text in _WEAKNESSES.items() if topic in topics)
