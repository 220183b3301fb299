"""A forecast of calls and cost in words, for `plan` and for approval before a paid run."""

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from paribus.cli.output import fail, say

if TYPE_CHECKING:
    from paribus.run.cost import Forecast


def total(forecasts: "Sequence[Forecast]", field: str = "cost") -> float | None:
    """Return the sum of one field of the forecasts, or None if any part is unknown."""
    parts = [getattr(each, field) for each in forecasts]
    return None if None in parts else sum(parts, 0.0)


def _roughly(count: float | None) -> str:
    return f"{float(f'{count:.2g}'):,.0f}"


def describe(forecasts: "Sequence[Forecast]", budget: float | None = None) -> Iterator[str]:
    """Yield a sentence on each model's calls and cost, then the total and any caveats."""
    from paribus.models.prices import dollars
    from paribus.run.cost import LONG_REPLY, SHORT_REPLY

    for role, model in dict.fromkeys((each.role, each.model) for each in forecasts):
        own = [each for each in forecasts if (each.role, each.model) == (role, model)]
        cost, at_cap = total(own), total(own, "cost_at_cap")
        name = f"{model} as judge" if role == "judge" else model
        line = (
            f"{name}: about {total(own, 'calls'):,.0f} calls, "
            f"with {_roughly(total(own, 'input_tokens'))} tokens in and "
            f"{_roughly(total(own, 'output_tokens'))} out. "
        )
        if cost is None:
            yield f"{line}The cost is unknown, as it has no known price; --price gives it one."
        elif not cost:
            yield f"{line}It costs nothing."
        else:
            capped = f", or {dollars(at_cap)} if every reply runs to its cap" if at_cap else ""
            yield f"{line}The cost is about {dollars(cost)}{capped}, at {own[0].priced_at}."
    cost = total(forecasts)
    if cost and len({(each.role, each.model) for each in forecasts}) > 1:
        yield f"In all, about {dollars(cost)}."
    if cost and budget is not None and cost > budget:
        yield f"That is more than the budget of {dollars(budget)}, which may end the run early."
    if cost != 0:
        yield (
            f"This takes a pick or a verdict to be {SHORT_REPLY} tokens and another reply "
            f"{LONG_REPLY}. A model that reasons can use many times more."
        )


def approve(costs: "list[Forecast]", *, ask: bool, resumed: bool) -> None:
    """Print the forecast and, in a terminal, ask whether to go on. A "no" exits with status 1."""
    for line in describe(costs):
        say(line, sys.stderr)
    if resumed:
        say("Calls that the study already holds are not paid for again.", sys.stderr)
    if not (ask and sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return
    print("There is no --budget. Go on? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        fail("Stopped before any call was made.", 1)
