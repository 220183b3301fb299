"""Directions, lenses and other tensors fitted to one model. Each is named by its content."""

import json
import re
from collections.abc import Callable, Mapping
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paribus.errors import InputError
from paribus.files.writing import atomic
from paribus.records import digest

Tensors = Mapping[str, NDArray[Any]]


class Artifacts:
    def __init__(self, study: Path) -> None:
        self._folder = study / "artifacts"

    def path(self, artifact: str) -> Path:
        if not re.fullmatch(r"[0-9a-f]{16}", artifact):
            raise InputError(f'"{artifact}" is not an artifact. Name a folder of {self._folder}.')
        return self._folder / artifact / "tensors.safetensors"

    def save(self, tensors: Tensors, fingerprint: str, about: Mapping[str, Any]) -> str:
        """Store tensors and return their id, which covers the model too. `about` is for readers."""
        from safetensors.numpy import save

        arrays = {name: np.ascontiguousarray(x, dtype=np.float32) for name, x in tensors.items()}
        artifact = _name(arrays, fingerprint)
        with atomic(self.path(artifact)) as temporary:
            metadata = {"fingerprint": fingerprint, "about": json.dumps(about)}
            temporary.write_bytes(save(arrays, metadata))
        return artifact

    def load(self, artifact: str, fingerprint: str) -> Tensors:
        return read_artifact(self.path(artifact), artifact, fingerprint)

    def kept(
        self, recipe: str, fingerprint: str, about: Mapping[str, Any], fit: Callable[[], Tensors]
    ) -> str:
        """Return the artifact that this recipe made before, or else a new one."""
        if (artifact := self.recall(recipe, fingerprint)) is None:
            artifact = self.save(fit(), fingerprint, about)
            self.remember(recipe, fingerprint, artifact)
        return artifact

    def checkpoint(self, recipe: str, fingerprint: str) -> Path:
        """Return where a training that has not ended keeps its state."""
        return self._folder / f"{digest(recipe, fingerprint)}.checkpoint"

    def recall(self, recipe: str, fingerprint: str) -> str | None:
        """Return the intact artifact that `remember` noted for this recipe, if any."""
        try:
            artifact = (self._folder / f"{digest(recipe, fingerprint)}.id").read_text("ascii")
            self.load(artifact, fingerprint)
        except (OSError, ValueError, InputError):
            return None
        return artifact

    def remember(self, recipe: str, fingerprint: str, artifact: str) -> None:
        """Note what a recipe made. A second fit can differ slightly, and orphan an arm's calls."""
        with atomic(self._folder / f"{digest(recipe, fingerprint)}.id") as temporary:
            temporary.write_text(artifact, "ascii")


def read_artifact(path: Path, artifact: str, fingerprint: str) -> Tensors:
    """Read an artifact, unless it was fitted to another model or has changed since it was saved."""
    from safetensors import SafetensorError, safe_open

    hint = "The command that made it makes it again."
    try:
        with safe_open(path, "numpy") as file:
            fitted_to = (file.metadata() or {}).get("fingerprint", "")
            names = file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
    except (OSError, SafetensorError, TypeError) as error:
        raise InputError(f"{path} cannot be read ({error}). {hint}") from None
    if _name(tensors, fitted_to) != artifact:
        raise InputError(f"{path} has changed since it was saved. {hint}")
    if fitted_to != fingerprint:
        raise InputError(
            f"{path} was fitted to the model with fingerprint {fitted_to}, and this model's "
            f"is {fingerprint}. Fit it again on this model."
        )
    return tensors


def _name(tensors: Tensors, fingerprint: str) -> str:
    contents = {name: (x.shape, blake2b(x.tobytes()).hexdigest()) for name, x in tensors.items()}
    return digest(fingerprint, contents)
