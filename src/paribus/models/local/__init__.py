"""The `hf:` backend: a Hugging Face model that runs in this process."""

from importlib.util import find_spec

from paribus.errors import InputError
from paribus.records import Model

__all__ = ["open_local"]

_NEEDS = ("torch", "transformers", "llguidance")


def open_local(name: str, *, spec: str) -> Model:
    """Open a hub model or a folder. The weights are fetched and loaded on the first call."""
    if missing := [package for package in _NEEDS if find_spec(package) is None]:
        raise InputError(
            f'Model "{spec}" runs in process, which needs {", ".join(missing)}. '
            'Run pip install ".[local]" in your clone of Paribus.'
        )
    from paribus.models.local.model import LocalModel

    return LocalModel(name, spec)
