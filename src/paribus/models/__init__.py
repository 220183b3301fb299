"""Backends, opened by the spec that a user types."""

import re

from paribus.errors import InputError, suggest, warn
from paribus.records import Model

EMBEDDED = "hf:HuggingFaceTB/SmolLM2-360M-Instruct"
_URL = re.compile(r"@(?=https?://)", re.IGNORECASE)
_MEANT_AS_URL = re.compile(r"@(?=.*[:?#]|localhost|[\w-]+(\.[\w-]+)+(/|$)|$)")


def open_model(
    spec: str,
    *,
    concurrency: int | None = None,
    requests_per_minute: float | None = None,
    tokens_per_minute: float | None = None,
    ray: str | None = None,
    to_plan: bool = False,
) -> Model:
    """The model behind a spec such as `openai:NAME@URL`. Calls nothing and loads no weights."""
    kind, _, rest = spec.partition(":")
    if ray is not None and not to_plan:
        if kind == "hf" and rest:
            from paribus.models.cluster import open_on_cluster

            return open_on_cluster(rest, spec=spec, address=ray)
        # Not an error, as a hosted judge may well grade a model that runs on the cluster.
        model = open_model(
            spec,
            concurrency=concurrency,
            requests_per_minute=requests_per_minute,
            tokens_per_minute=tokens_per_minute,
        )
        warn(f"--ray moves only hf: models, so {model.name} is called from this process.")
        return model
    if kind == "python" and rest:
        from paribus.models.function import open_function

        return open_function(rest, spec=spec, concurrency=concurrency)
    if kind == "hf" and rest:
        from paribus.models.local import Unopened, open_local

        return Unopened(spec) if to_plan else open_local(rest, spec=spec)

    from paribus.models.hosted import PROVIDERS, open_hosted

    # A name may hold an @ of its own, as in `@cf/meta/llama` or `claude@20260101`.
    at = _URL.search(rest) or _MEANT_AS_URL.search(rest)
    name, url = (rest[: at.start()], rest[at.end() :]) if at else (rest, None)
    if kind not in PROVIDERS or not name:
        kinds = ["hf", "python", *PROVIDERS]
        # Nothing that could be part of an address is quoted, as an address can hold a key.
        shown = re.split(r"@|//|[?#]", spec)[0]
        raise InputError(
            f'"{shown}" is not a model. Write KIND:NAME, as in {EMBEDDED}. '
            + ("" if kind in kinds else suggest(shown.partition(":")[0], kinds))
        )
    return open_hosted(
        kind,
        name,
        url,
        spec=spec,
        concurrency=concurrency,
        requests_per_minute=requests_per_minute,
        tokens_per_minute=tokens_per_minute,
    )
