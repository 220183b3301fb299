"""What calls cost, before and after they are made."""

from collections.abc import Mapping
from math import floor, isfinite, log10

import msgspec
from msgspec import Struct

from paribus.errors import InputError
from paribus.records import Request, Text, Usage

BATCH_SHARE = 0.5
_LISTED_AS = {
    "openai": "openai",
    "anthropic": "anthropic",
    "gemini": "google",
    "openrouter": "openrouter",
    "azure": "azure",
}
_CAPS = (
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "maxOutputTokens",
    "num_predict",
)


class Price(Struct, frozen=True):
    """US dollars for a million tokens."""

    input: float
    output: float
    cached: float | None = None
    """For input read from the provider's cache. None is the ordinary rate."""

    def __post_init__(self) -> None:
        for rate in (self.input, self.output, self.cached or 0):
            if not (isfinite(rate) and rate >= 0):
                raise InputError(f"{rate} is not a price. Give dollars for a million tokens.")


def parse_price(text: str) -> Price:
    """Parse a user's own price, written `INPUT,OUTPUT` or `INPUT,OUTPUT,CACHED`."""
    try:
        return Price(*map(float, text.split(",")))
    except (TypeError, ValueError):
        raise InputError(
            f'"{text}" is not a price. Give dollars for a million tokens of input and of output, '
            "as in 0.15,0.60."
        ) from None


def find_price(provider: str, name: str) -> Price | None:
    """Look up the provider's list price, offline, for prompts of ordinary length."""
    if provider not in _LISTED_AS:
        return None
    import genai_prices

    tokens = 1000
    try:
        rates = [
            float(
                genai_prices.calc_price(usage, name, provider_id=_LISTED_AS[provider]).total_price
            )
            * (1e6 / tokens)
            for usage in (
                genai_prices.Usage(input_tokens=tokens),
                genai_prices.Usage(output_tokens=tokens),
                genai_prices.Usage(input_tokens=tokens, cache_read_tokens=tokens),
            )
        ]
    except LookupError:
        return None
    # The list has entries with no figures, which it adds up to zero.
    return Price(*rates) if rates[0] or rates[1] else None


def cost(usage: Usage | None, price: Price | None, *, batch: bool = False) -> float | None:
    """Return what the provider said that a call cost, or else its tokens at the price."""
    if usage is not None and usage.cost is not None:
        return usage.cost
    if usage is None or price is None:
        return None
    cached = min(usage.cached, usage.input)
    cached_rate = price.input if price.cached is None else price.cached
    total = (
        (usage.input - cached) * price.input + cached * cached_rate + usage.output * price.output
    )
    return total / 1e6 * (BATCH_SHARE if batch else 1)


def cost_bound(request: Request, price: Price, cap: int, *, batch: bool = False) -> float:
    """Return the most that a call could cost, at a token for each byte and a reply of `cap`."""
    # Providers add their own instructions to a prompt that has a schema or a tool.
    added = 16 * len(request.messages) + (100 if isinstance(request.form, Text) else 1000)
    return cost(Usage(_size(request) + added, cap), price, batch=batch) or 0.0


def dollars(amount: float) -> str:
    """Format an amount in cents, or to two figures where that would read as next to nothing."""
    digits = 2 if amount <= 0 else max(2, 1 - floor(log10(amount)))
    return f"${amount:,.{digits}f}"


def cap_in(params: Mapping[str, object]) -> int | None:
    """Return the cap on the reply that a parameter sets, under any provider's name for it."""
    caps = (params.get(name) for name in _CAPS)
    return max((cap for cap in caps if isinstance(cap, int) and cap > 0), default=None)


def estimate_input(request: Request) -> int:
    """Estimate a prompt's tokens: one for four bytes of UTF-8, and a few for each turn."""
    return _size(request) // 4 + 4 * len(request.messages) + 3


def _size(request: Request) -> int:
    form = 0 if isinstance(request.form, Text) else len(msgspec.json.encode(request.form))
    return form + sum(len(message.content.encode()) for message in request.messages)


class Pricing(Struct, frozen=True):
    """A model's price in one run, and where that price comes from."""

    price: Price | None = None
    source: str = "an unknown price"
    paid: bool = False
    """Calls are known to cost money, or go to another machine and so may."""
    assumed: bool = False
    """The price is a provider's, and the address is not."""
    batch: bool = False

    @property
    def described(self) -> str:
        """The price and its source, as a phrase."""
        if not (self.price and self.paid):
            return self.source
        read, written = (_rate(x) for x in (self.price.input, self.price.output))
        rates = f"{read} in and {written} out for a million tokens"
        halved = ", halved for batch jobs" if self.batch else ""
        return f"{self.source} of {rates}{halved}"


def _rate(amount: float) -> str:
    return f"${amount:.2f}" if round(amount, 2) == round(amount, 9) else f"${amount:g}"
