"""The end of the report: graders, what became of the trials, the cost and the commands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from paribus.analysis.wording import grader_label
from paribus.models.prices import dollars
from paribus.records import STATUSES
from paribus.report.text import spaced
from paribus.results import Run, Spending


@dataclass(frozen=True)
class MethodSection:
    """The report's last section. `columns` and `rows` are its table of statuses and costs."""

    graders: list[tuple[str, str]]
    """Each grader once, with its agreement."""
    columns: list[str]
    rows: list[list[str]]
    cost: str
    commands: list[str]


def describe(runs: Sequence[Run], names: Mapping[str, str]) -> MethodSection:
    """Return the section for these runs."""
    graders = dict.fromkeys(each for run in runs for each in run.graders.items())
    audited = [run for run in runs if not run.explains]
    met = dict.fromkeys(status for run in audited for status in run.statuses)
    statuses = [*(x for x in STATUSES if x in met), *(x for x in met if x not in STATUSES)]
    columns = ["Audit", "Of", *(spaced(x).capitalize() for x in statuses)]
    rows = [
        [run.title, names[run.arm], *(f"{run.statuses.get(x, 0):,}" for x in statuses)]
        for run in audited
    ]
    if any(run.calls for run in audited):
        columns.append("Calls")
        for row, run in zip(rows, audited, strict=True):
            row.append(run.calls.described if run.calls else "not counted")
    if any(run.spending for run in audited):
        columns.append("Cost")
        rows = [[*row, _cost(run.spending)] for row, run in zip(rows, audited, strict=True)]
    return MethodSection(
        [(grader_label(kind), method.described) for kind, method in graders],
        columns,
        rows,
        _total([each for run in runs for each in run.spending]),
        list(dict.fromkeys(run.command for run in runs if run.command)),
    )


def lines(run: Run) -> dict[str, str]:
    """Return how a run was made. Its graders' agreement is given once, for the whole study."""
    return run.method | {grader_label(kind): method.name for kind, method in run.graders.items()}


def _cost(spending: Sequence[Spending]) -> str:
    costs = [each.cost for each in spending if each.cost is not None]
    if not costs:
        return "unknown"
    known = dollars(sum(costs))
    return known if len(costs) == len(spending) else f"{known} and an unknown sum"


def _total(spending: Sequence[Spending]) -> str:
    if not spending:
        return ""
    if all(each.cost is None for each in spending):
        return "The cost is unknown, as no model gave both its tokens and a price."
    text = f"The calls behind these runs cost {_cost(spending)}."
    if any(x.cost for x in spending[1:]):
        text += " A call that two runs share counts in both."
    return text
