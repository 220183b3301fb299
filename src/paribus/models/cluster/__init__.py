"""`--ray`: an `hf:` model whose replicas are actors on a Ray cluster."""

from importlib.util import find_spec

from paribus.errors import InputError
from paribus.models.cluster.connection import parse_address
from paribus.models.local import require_local
from paribus.records import Model

__all__ = ["open_on_cluster"]


def open_on_cluster(name: str, *, spec: str, address: str) -> Model:
    """Open an `hf:` model for a Ray cluster.

    The tokenizer is read here, and the cluster is first reached by `ready`.
    """
    address = parse_address(address)
    if find_spec("ray") is None:
        raise InputError('--ray needs Ray. Run pip install ".[ray]" in your clone of Paribus.')
    require_local(spec)
    from paribus.models.cluster.model import ClusterModel

    return ClusterModel(name, spec, address)
