"""The `hf:` backend: a Hugging Face model that runs in this process."""

from collections.abc import Sequence
from importlib.util import find_spec

from paribus.errors import InputError
from paribus.records import Model, Reply, Request, digest

__all__ = ["Unopened", "open_local", "require_local"]

_NEEDS = ("torch", "transformers", "llguidance")


class Unopened:
    """A stand-in for an `hf:` model in a plan, which is not worth seconds of importing torch."""

    in_process = True
    greedy = False
    batch_size = concurrency = 1

    def __init__(self, spec: str) -> None:
        self.name, self.fingerprint = spec, digest("unopened", spec)

    def check(self, request: Request) -> None:
        """Accept any request. What the model can do is checked when a run opens it."""

    def ready(self) -> None:
        pass

    async def answer(self, requests: Sequence[Request]) -> list[Reply]:
        raise InputError(f'Model "{self.name}" was opened for a plan, and cannot be called.')

    async def close(self) -> None:
        pass


def require_local(spec: str) -> None:
    """Raise InputError if the packages of the `local` extra are missing."""
    if missing := [package for package in _NEEDS if find_spec(package) is None]:
        raise InputError(
            f'Model "{spec}" runs in process, which needs {", ".join(missing)}. '
            'Run pip install ".[local]" in your clone of Paribus.'
        )


def open_local(name: str, *, spec: str) -> Model:
    """Open a hub model or a folder. The weights are fetched and loaded on the first call."""
    require_local(spec)
    from paribus.models.local.model import LocalModel

    return LocalModel(name, spec)
