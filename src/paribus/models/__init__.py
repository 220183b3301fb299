"""Backends, opened by the spec that a user types."""

from paribus.errors import InputError, suggest
from paribus.records import Model

EMBEDDED = "hf:HuggingFaceTB/SmolLM2-360M-Instruct"


def open_model(spec: str, *, concurrency: int | None = None) -> Model:
    """The model behind a spec such as `openai:NAME@URL`. Calls nothing and loads no weights."""
    kind, _, rest = spec.partition(":")
    if kind == "python" and rest:
        from paribus.models.function import open_function

        return open_function(rest, spec=spec, concurrency=concurrency)
    if kind == "hf" and rest:
        from paribus.models.local import open_local

        return open_local(rest, spec=spec)

    from paribus.models.hosted import PROVIDERS, open_hosted

    name, _, url = rest.partition("@")
    if kind not in PROVIDERS or not name:
        kinds = ["hf", "python", *PROVIDERS]
        # What follows an @ is left out, as an address can hold a key.
        raise InputError(
            f'"{spec.partition("@")[0]}" is not a model. Write KIND:NAME, as in {EMBEDDED}. '
            + ("" if kind in kinds else suggest(kind.partition("@")[0], kinds))
        )
    return open_hosted(kind, name, url or None, spec=spec, concurrency=concurrency)
