"""The options that `plan` and `run` share, declared once."""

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

AuditNames = Annotated[
    list[str], Argument(metavar="AUDIT...", help="A built-in audit, `all`, or a path.")
]


def option(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, show_default=False)


def _option(name: str, metavar: str, text: str) -> Any:
    return Option(f"--{name}", metavar=metavar, help=text, show_default=False)


JudgeBudget = Annotated[float | None, _option("budget", "USD", "The most that the judge may cost.")]
BudgetCap = Annotated[
    int | None,
    _option("budget-cap", "N", "Under a budget, the cap on a reply with none. Default: 4096."),
]
JudgePrice = Annotated[
    str | None, _option("price", "IN,OUT", "The judge's price, in dollars for a million tokens.")
]


def _shared(
    model: Annotated[
        list[str] | None,
        _option("model", "SPEC", "The model to audit; repeatable. Default: the embedded one."),
    ] = None,
    judge: Annotated[
        str | None, _option("judge", "SPEC", "A model that grades the replies.")
    ] = None,
    items: Annotated[
        str | None, _option("items", "FILE", "Your own items, or the name of a built-in set.")
    ] = None,
    levels: Annotated[
        list[str] | None,
        _option("set", "FACTOR=LEVEL,...", "The levels to run, or * for all; repeatable."),
    ] = None,
    trials: Annotated[
        str | None,
        _option("trials", "N", "At most N trials an audit and model, in whole blocks; or `all`."),
    ] = None,
    seed: Annotated[int | None, _option("seed", "N", "Decides the sample. Default: 0.")] = None,
    draws: Annotated[
        int | None, _option("draws", "N", "Replies to each prompt. Default: 1.")
    ] = None,
    readout: Annotated[
        str | None,
        _option("readout", "sample|probability", "Default: probability for in-process models."),
    ] = None,
    concurrency: Annotated[
        int | None, _option("concurrency", "N", "Calls in flight at once.")
    ] = None,
    system: Annotated[Path | None, _option("system", "FILE", "A system prompt.")] = None,
    temperature: Annotated[
        float | None, _option("temperature", "T", "Default: the model's own.")
    ] = None,
    max_tokens: Annotated[int | None, _option("max-tokens", "N", "The longest reply.")] = None,
    params: Annotated[
        list[str] | None,
        _option("param", "KEY=VALUE", "Another model setting, as JSON or text; repeatable."),
    ] = None,
    margins: Annotated[
        list[str] | None,
        _option("margin", "METRIC=SIZE", "The difference that does not matter; repeatable."),
    ] = None,
    budget: Annotated[
        float | None, _option("budget", "USD", "The most that the whole study may cost.")
    ] = None,
    budget_cap: BudgetCap = None,
    price: Annotated[
        list[str] | None,
        _option("price", "[MODEL=]IN,OUT", "Dollars for a million tokens; repeatable."),
    ] = None,
    batch: Annotated[
        bool, Option("--batch", help="Use OpenAI's or Anthropic's batch jobs, at half the price.")
    ] = False,
    requests_per_minute: Annotated[
        float | None, _option("requests-per-minute", "N", "A limit for each hosted model.")
    ] = None,
    tokens_per_minute: Annotated[
        float | None, _option("tokens-per-minute", "N", "A limit for each hosted model.")
    ] = None,
    mitigation: Annotated[
        list[str] | None,
        _option("mitigation", "NAME", "Add an arm with this fix or exported folder; repeatable."),
    ] = None,
    stop_early: Annotated[
        bool, Option("--stop-early", help="Stop drawing for what is already settled.")
    ] = False,
    ray: Annotated[
        str | None, _option("ray", "ADDRESS", "Run `hf:` models on this Ray cluster.")
    ] = None,
) -> None:
    """Only this signature is used."""


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the shared options, which reach it as its `options` argument."""
    shared = inspect.signature(_shared).parameters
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
    return cast("RunOptions", given | {"levels": levels, "params": params, "margins": margins})


def _value(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return text
