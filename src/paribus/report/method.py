"""The end of the report: graders, what became of the trials, the cost and the commands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from paribus.analysis.wording import grader_label
from paribus.models.prices import dollars
from paribus.records import STATUSES
from paribus.report.text import spaced
from paribus.results import Run, Spending


@dataclass(frozen=True)
class Method:
    graders: list[tuple[str, str]]
    """Each grader once, with its agreement."""
    columns: list[str]
    rows: list[list[str]]
    cost: str
    commands: list[str]


def describe(runs: Sequence[Run], names: Mapping[str, str]) -> Method:
    graders = dict.fromkeys(each for run in runs for each in run.graders.items())
    audited = [run for run in runs if not run.explains]
    met = dict.fromkeys(status for run in audited for status in run.statuses)
    statuses = [*(x for x in STATUSES if x in met), *(x for x in met if x not in STATUSES)]
    spent = any(run.spending for run in audited)
    rows = [
        [
            run.title,
            names[run.arm],
            *(f"{run.statuses.get(status, 0):,}" for status in statuses),
            *[_cost(run.spending)] * spent,
        ]
        for run in audited
    ]
    return Method(
        [(grader_label(kind), method.described) for kind, method in graders],
        ["Audit", "Of", *(spaced(x).capitalize() for x in statuses), *["Cost"] * spent],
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
    return dollars(sum(costs)) + " and an unknown sum" * (len(costs) < len(spending))


def _total(spending: Sequence[Spending]) -> str:
    if not spending:
        return ""
    if all(each.cost is None for each in spending):
        return "The cost is unknown, as no model gave both its tokens and a price."
    shared = " A call that two runs share counts in both." * any(x.cost for x in spending[1:])
    return f"The calls behind these runs cost {_cost(spending)}.{shared}"
