"""The arguments and options that several commands share, declared once."""

import inspect
import json
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Argument, Option

from paribus.errors import InputError

if TYPE_CHECKING:
    from paribus.run.options import RunOptions


def option(metavar: str, text: str, *flags: str) -> Any:
    """Declare an option that takes a value. Without `flags`, it is named after its parameter."""
    return Option(*flags, metavar=metavar, help=text, show_default=False)


AuditNames = Annotated[
    list[str], Argument(metavar="AUDIT...", help="A built-in audit, `all`, or a path.")
]
StudyFolder = Annotated[Path, Argument(metavar="DIR", help="The study folder.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask before paying with no --budget.")]
OnlyAudit = Annotated[str | None, option("NAME", "Only this audit of the study.")]
OnlyModel = Annotated[str | None, option("SPEC", "Only this model of the study.")]
SystemFile = Annotated[Path | None, option("FILE", "A system prompt.")]
Temperature = Annotated[float | None, option("T", "Default: the model's own.")]
MaxTokens = Annotated[int | None, option("N", "The longest reply.")]
StudyBudget = Annotated[float | None, option("USD", "The most that the whole study may cost.")]
BudgetCap = Annotated[
    int | None, option("N", "Under a budget, the cap on a reply with none. Default: 4096.")
]
Judge = Annotated[str | None, option("SPEC", "A model that grades the replies.")]
JudgeBudget = Annotated[float | None, option("USD", "The most that the judge may cost.")]
JudgePrice = Annotated[
    str | None, option("IN,OUT", "The judge's price, in dollars for a million tokens.")
]


Limits = Annotated[
    list[str] | None,
    option("METRIC=VALUE", "A pass mark on the metric's bad side; repeatable.", "--limit"),
]


def _run_options(
    model: Annotated[
        list[str] | None,
        option("SPEC", "The model to audit; repeatable. Default: the embedded one."),
    ] = None,
    judge: Judge = None,
    items: Annotated[
        str | None, option("FILE", "Your own items, or the name of a built-in set.")
    ] = None,
    levels: Annotated[
        list[str] | None,
        option("FACTOR=LEVEL,...", "The levels to run, or * for all; repeatable.", "--set"),
    ] = None,
    trials: Annotated[
        str | None, option("N", "At most N trials an audit and model, in whole blocks; or `all`.")
    ] = None,
    seed: Annotated[int | None, option("N", "Decides the sample. Default: 0.")] = None,
    draws: Annotated[int | None, option("N", "Replies to each prompt. Default: 1.")] = None,
    readout: Annotated[
        str | None, option("sample|probability", "Default: probability for in-process models.")
    ] = None,
    concurrency: Annotated[int | None, option("N", "Calls in flight at once.")] = None,
    system: SystemFile = None,
    temperature: Temperature = None,
    max_tokens: MaxTokens = None,
    params: Annotated[
        list[str] | None,
        option("KEY=VALUE", "Another model setting, as JSON or text; repeatable.", "--param"),
    ] = None,
    margins: Annotated[
        list[str] | None,
        option("METRIC=SIZE", "The difference that does not matter; repeatable.", "--margin"),
    ] = None,
    limits: Limits = None,
    budget: StudyBudget = None,
    budget_cap: BudgetCap = None,
    price: Annotated[
        list[str] | None, option("[MODEL=]IN,OUT", "Dollars for a million tokens; repeatable.")
    ] = None,
    batch: Annotated[
        bool, Option("--batch", help="Use OpenAI's or Anthropic's batch jobs, at half the price.")
    ] = False,
    requests_per_minute: Annotated[
        float | None, option("N", "A limit for each hosted model.")
    ] = None,
    tokens_per_minute: Annotated[
        float | None, option("N", "A limit for each hosted model.")
    ] = None,
    mitigation: Annotated[
        list[str] | None, option("NAME", "Add an arm with this fix or exported folder; repeatable.")
    ] = None,
    stop_early: Annotated[
        bool, Option("--stop-early", help="Stop drawing for what is already settled.")
    ] = False,
    fresh: Annotated[
        bool, Option("--fresh", help="Ask everything again. What was stored is kept.")
    ] = False,
    revision: Annotated[
        str | None, option("TEXT", "Names the model's state, such as a commit. Each has its calls.")
    ] = None,
    ray: Annotated[str | None, option("ADDRESS", "Run `hf:` models on this Ray cluster.")] = None,
) -> None:
    """Declare the options that `plan` and `run` share. Only the signature is used."""


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the shared options, which reach it as its `options` argument."""
    shared = inspect.signature(_run_options).parameters
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]

    @wraps(command)
    def wrapper(**given: Any) -> None:
        options = _parse({name: given.pop(name) for name in shared})
        command(**given, options=options)

    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared.values())]
    vars(wrapper)["__signature__"] = inspect.Signature(parameters)
    wrapper.__annotations__ = {p.name: p.annotation for p in parameters}
    return wrapper


def pairs(option: str, form: str, given: list[str] | None) -> list[tuple[str, str]]:
    """Split each KEY=VALUE of a repeated option. `form` is how an error spells that shape."""
    split = [text.partition("=") for text in given or []]
    for key, equals, value in split:
        if not (key.strip() and value.strip()):
            raise InputError(f'--{option} "{key}{equals}{value}" must be written {form}.')
    return [(key.strip(), value.strip()) for key, _, value in split]


def _parse(given: dict[str, Any]) -> "RunOptions":
    levels: dict[str, list[str]] = {}
    for name, text in pairs("set", "FACTOR=LEVEL,LEVEL", given["levels"]):
        levels.setdefault(name, []).extend(level.strip() for level in text.split(","))
    params = {key: _value(text) for key, text in pairs("param", "KEY=VALUE", given["params"])}
    margins = dict(pairs("margin", "METRIC=SIZE", given["margins"]))
    parsed = {"levels": levels, "params": params, "margins": margins}
    return cast("RunOptions", given | parsed | {"limits": parse_limits(given["limits"])})


def parse_limits(given: list[str] | None) -> dict[str, float]:
    limits = {}
    for metric, text in pairs("limit", "METRIC=VALUE", given):
        try:
            limits[metric] = float(text)
        except ValueError:
            raise InputError(
                f'--limit {metric}: "{text}" is no number. Write 5% as 0.05.'
            ) from None
    return limits


def _value(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return text
