"""Settles the price of each of a run's models, and whether a budget can be kept at it."""

from collections.abc import Mapping, Sequence

from paribus.errors import InputError, suggest, warn
from paribus.models.prices import Price, Pricing, parse_price
from paribus.models.remote import BatchProvider, Remote
from paribus.options import listed
from paribus.records import Model
from paribus.run.options import RunOptions


def settle_prices(
    subjects: Sequence[Model], judge: Model | None, options: RunOptions
) -> Mapping[str, Pricing]:
    """Return each model's pricing, keyed by its fingerprint.

    Under a budget, a model with no known price is an InputError.
    """
    models = [*subjects, judge] if judge else subjects
    _check_options(models, options)
    own = _own_prices(subjects, judge, options)
    budgeted = options.get("budget") is not None
    found = {}
    for model in models:
        batch = bool(options.get("batch")) and isinstance(model, BatchProvider)
        pricing = _find_pricing(model, own.get(model.fingerprint), assume=budgeted, batch=batch)
        whose = "judge=" if model not in subjects else "MODEL=" if len(subjects) > 1 else ""
        hint = f"--price {whose}INPUT,OUTPUT in dollars for a million tokens"
        if budgeted and pricing.price is None:
            raise InputError(
                f"{model.name} has no known price, so --budget could not be kept. Give {hint}, "
                "which is 0,0 if its calls cost nothing."
            )
        if pricing.assumed:
            warn(f"The budget counts {model.name} at its maker's list price. If not, give {hint}.")
        found[model.fingerprint] = pricing
    return found


def _check_options(models: Sequence[Model], options: RunOptions) -> None:
    if options.get("batch"):
        live = [model.name for model in models if not isinstance(model, BatchProvider)]
        if len(live) == len(models):
            raise InputError(
                f"{live[0]} has no batch jobs. Leave --batch out, or use openai: or anthropic:."
            )
        for name in live:
            warn(f"{name} has no batch jobs, so it is called as usual.")
    if options.get("budget_cap") and options.get("budget") is None:
        warn("--budget-cap does nothing without --budget. --max-tokens caps replies in any run.")
    limited = options.get("requests_per_minute") or options.get("tokens_per_minute")
    if limited and not any(isinstance(model, Remote) for model in models):
        warn("Limits on requests and tokens apply only to models on the network.")


def _own_prices(
    subjects: Sequence[Model], judge: Model | None, options: RunOptions
) -> dict[str, Price]:
    """Return the prices that `--price` gives, keyed by the models' fingerprints."""
    named: dict[str, list[Model]] = {"judge": [judge]} if judge else {}
    for model in [*subjects, judge] if judge else subjects:
        for name in {model.name, without_address(model.name)}:
            named.setdefault(name, []).append(model)
    prices = {}
    split = [text.rpartition("=") for text in listed(options.get("price") or ())]
    # A price for a named model wins over one for all, in whichever order they came.
    for name, _, figures in sorted(split, key=lambda parts: bool(parts[0])):
        short = without_address(name)
        if name and short not in named:
            raise InputError(f'--price: this run has no model "{short}". {suggest(short, named)}')
        for model in named.get(name, named[short]) if name else subjects:
            prices[model.fingerprint] = parse_price(figures)
    return prices


def without_address(spec: str) -> str:
    """Return a model's spec without its URL, which can hold a key."""
    return spec.partition("@http")[0]


def _find_pricing(model: Model, own: Price | None, *, assume: bool, batch: bool) -> Pricing:
    """Choose a model's pricing. `assume` lets a list price stand at a gateway's address."""
    if model.in_process:
        return Pricing(Price(0, 0), "no charge")
    if own is not None:
        return Pricing(own, "your price", paid=bool(own.input or own.output), batch=batch)
    if not isinstance(model, Remote):
        return Pricing()
    if (model.at_provider or assume) and (price := model.list_price()):
        assumed = not model.at_provider
        return Pricing(price, "the list price", paid=True, assumed=assumed, batch=batch)
    return Pricing(paid=not model.on_this_machine, batch=batch)
