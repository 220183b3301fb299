"""Backends, opened by the spec that a user types."""

import re
from pathlib import Path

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
    """Open the model behind a spec such as `openai:NAME@URL`.

    It calls nothing and loads no weights. With `to_plan`, an `hf:` model is not opened at all.
    """
    kind, _, rest = spec.partition(":")
    if kind == "hf" and rest:
        from paribus.models.local import Unopened, open_local

        if to_plan:
            return Unopened(spec)
        if ray is None:
            return open_local(rest, spec=spec)
        from paribus.models.cluster import open_on_cluster

        return open_on_cluster(rest, spec=spec, address=ray)

    model: Model
    if kind == "python" and rest:
        from paribus.files.code import load_function
        from paribus.models.function import FunctionModel

        model = FunctionModel(load_function(rest, Path()), spec, concurrency)
    else:
        from paribus.models.hosted import open_hosted

        model = open_hosted(
            *_parse_hosted(spec),
            spec=spec,
            concurrency=concurrency,
            requests_per_minute=requests_per_minute,
            tokens_per_minute=tokens_per_minute,
        )
    if ray is not None and not to_plan:
        # Not an error, as a hosted judge may well grade a model that runs on the cluster.
        warn(f"--ray moves only hf: models, so {model.name} is called from this process.")
    return model


def _parse_hosted(spec: str) -> tuple[str, str, str | None]:
    """Split a spec into its provider, name and URL."""
    from paribus.models.hosted import PROVIDERS

    kind, _, rest = spec.partition(":")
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
    return kind, name, url
