"""What runs on a worker: one copy of the model, with no state that a run depends on."""

import os
import socket
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from paribus.errors import InputError, ParibusError
from paribus.models.local import require_local
from paribus.records import Reply, Request


@dataclass(frozen=True)
class Recipe:
    """All that a worker needs to open the very model that the driver opened."""

    name: str
    spec: str
    commit: str | None
    dtype: str
    fingerprint: str


class MissingArtifactError(Exception):
    """A replica lacks the artifact whose id is the one argument.

    A worker cannot see the study, so the driver sends the tensors.
    """


class Replica:
    """The Ray actor that holds one copy of the model.

    Failures that are meant for the user are returned, as Ray would wrap them in a traceback.
    """

    def __init__(self) -> None:
        self._artifacts: dict[str, Any] = {}
        self._for_life = ExitStack()

    def open(self, recipe: Recipe, cores: int, gpu: bool) -> str | ParibusError:
        """Open the model, and return its kind of device. The first batch loads the weights."""
        os.environ.update(PARIBUS_DTYPE=recipe.dtype, PARIBUS_DEVICE="" if gpu else "cpu")
        try:
            require_local(recipe.spec)
            import torch

            from paribus.models.local.model import LocalModel

            if not gpu:
                torch.set_num_threads(cores)
            self._model = LocalModel(recipe.name, recipe.spec, recipe.commit)
            if self._model.fingerprint != recipe.fingerprint:
                raise InputError(
                    f'Model "{recipe.spec}" is not the same as on the driver. Give every machine '
                    "the same model files and the same version of Paribus."
                )
        except ParibusError as error:
            return _with_host(error)
        self._for_life.enter_context(self._model.supplying(self._artifact))
        return self._model.device.type

    def answer(
        self, requests: Sequence[Request], seeds: Sequence[bytes], artifacts: Mapping[str, Any]
    ) -> list[Reply] | ParibusError | MissingArtifactError:
        """Answer a batch, keeping the artifacts that come with it for later ones."""
        self._artifacts.update(artifacts)
        try:
            return self._model.answer_now(requests, seeds)
        except MissingArtifactError as missing:
            return missing
        except ParibusError as error:
            return _with_host(error)

    def _artifact(self, artifact: str, fingerprint: str) -> Any:
        if artifact not in self._artifacts:
            raise MissingArtifactError(artifact)
        return self._artifacts[artifact]


def _with_host(error: ParibusError) -> ParibusError:
    return type(error)(f"On the Ray worker at {socket.gethostname()}: {error}")
