"""Every model that is reached over the network."""

from collections.abc import Callable
from dataclasses import dataclass
from math import isfinite

from paribus.errors import InputError
from paribus.models.hosted.address import Address, Service, locate
from paribus.models.hosted.anthropic import Anthropic
from paribus.models.hosted.batches import AnthropicBatches, OpenAIBatches
from paribus.models.hosted.dialect import Dialect
from paribus.models.hosted.gemini import Gemini
from paribus.models.hosted.model import HostedModel
from paribus.models.hosted.ollama import Ollama
from paribus.models.hosted.openai import OpenAI
from paribus.models.hosted.openrouter import OpenRouter, PinnedModel
from paribus.models.hosted.pacer import Pacer
from paribus.models.hosted.transport import policy_from_environment

__all__ = ["PROVIDERS", "open_hosted"]


@dataclass(frozen=True)
class _Provider:
    service: Service
    dialect: Callable[[str, Address], Dialect]
    concurrency: int = 16
    model: type[HostedModel] = HostedModel


_PROVIDERS = {
    "openai": _Provider(
        Service("https://api.openai.com/v1", ("OPENAI_API_KEY",), "OPENAI_BASE_URL"),
        OpenAI,
        model=OpenAIBatches,
    ),
    "openrouter": _Provider(
        Service("https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",)),
        OpenRouter,
        model=PinnedModel,
    ),
    "anthropic": _Provider(
        Service("https://api.anthropic.com", ("ANTHROPIC_API_KEY",), "ANTHROPIC_BASE_URL"),
        Anthropic,
        model=AnthropicBatches,
    ),
    "gemini": _Provider(
        Service(
            "https://generativelanguage.googleapis.com",
            ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
            "GOOGLE_GEMINI_BASE_URL",
        ),
        Gemini,
    ),
    # Ollama answers one call at a time by default, so more would only wait in its queue.
    "ollama": _Provider(Service("http://127.0.0.1:11434", ("OLLAMA_API_KEY",)), Ollama, 4),
}
PROVIDERS = tuple(_PROVIDERS)


def open_hosted(
    provider: str,
    name: str,
    url: str | None,
    *,
    spec: str,
    concurrency: int | None,
    requests_per_minute: float | None = None,
    tokens_per_minute: float | None = None,
) -> HostedModel:
    """Open the model `name` at a provider, or at `url` in its dialect. This needs no key yet."""
    if not name.strip() or "://" in name:
        raise InputError(f"The {provider}: model needs a name. Write {provider}:NAME[@URL].")
    limits = {
        "concurrency": concurrency,
        "limit on requests a minute": requests_per_minute,
        "limit on tokens a minute": tokens_per_minute,
    }
    for what, limit in limits.items():
        if limit is not None and not (isfinite(limit) and limit > 0):
            raise InputError(f"The {what} is {limit}. Give a number above zero, or leave it out.")
    chosen = _PROVIDERS[provider]
    address = locate(provider, chosen.service, url)
    return chosen.model(
        spec if url is None else f"{provider}:{name}@{address.shown}",
        (provider, name),
        address,
        chosen.dialect(name, address),
        Pacer(concurrency or chosen.concurrency, requests_per_minute, tokens_per_minute),
        policy_from_environment(),
        unread_variable=chosen.service.url_variable if url is None else "",
    )
