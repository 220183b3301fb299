"""Lists a Hugging Face dataset's data files and streams them. A dataset's code is never run."""

import io
import os
import re
from collections import Counter
from functools import partial
from typing import IO, Any

from paribus.corpus.sources import Source, data_format
from paribus.errors import InputError, ParibusError, RunError, warn
from paribus.files.cells import some

_BLOCK = 16 << 20
_TRAINING = re.compile(r"(?<![a-z])train(?:ing)?(?![a-z])", re.IGNORECASE)


def dataset_sources(spec: str, stage: str | None) -> list[Source]:
    """Return the training files of a dataset.

    `spec` is OWNER/NAME, then perhaps /FOLDER or /FILE, then perhaps @REVISION.
    """
    from huggingface_hub import HfApi, HfFileSystem

    whole, _, revision = spec.removeprefix("//datasets/").partition("@")
    parts = whole.strip("/").split("/")
    name, inner = "/".join(parts[:2]), "/".join(parts[2:])
    endpoint = os.environ.get("HF_ENDPOINT")
    api = HfApi(endpoint=endpoint)
    try:
        # One commit for every file, so that a push midway cannot mix two versions.
        commit = str(api.dataset_info(name, revision=revision or None).sha)
        entries = api.list_repo_tree(name, repo_type="dataset", revision=commit, recursive=True)
        sizes = {entry.path: entry.size for entry in entries if hasattr(entry, "size")}
    except Exception as error:
        raise _hub_error(error, name) from error
    files = HfFileSystem(endpoint=endpoint, skip_instance_cache=True)
    return [
        Source(
            f"{name}/{path}",
            whole,
            sizes[path],
            commit,
            partial(_open, files, f"datasets/{name}@{commit}/{path}", name),
            stage,
        )
        for path in _training_files(sorted(sizes), name, inner)
    ]


def _training_files(paths: list[str], name: str, inner: str) -> list[str]:
    """Return the paths under `inner`, without test splits and copies in a second format."""
    data = [path for path in paths if f"{path}/".startswith(f"{inner}/" if inner else "")]
    data = [path for path in data if data_format(path)]
    if not data:
        raise InputError(
            f"The dataset {name} has no JSON, JSON Lines, CSV, Parquet or text file"
            f"{f' under {inner}' if inner else ''}. Check the name, or export its rows to a file."
        )
    chosen = [path for path in data if _TRAINING.search(path.removeprefix(inner))] or data
    formats = Counter(map(data_format, chosen))
    commonest = max(formats, key=lambda kind: (kind != "txt", formats[kind], kind == "parquet"))
    chosen = [path for path in chosen if data_format(path) == commonest]
    if others := sorted(set(data) - set(chosen)):
        warn(f"{name}: left out {some(others)}. To read one, name it as hf:{name}/{others[0]}.")
    return chosen


class _Remote(io.RawIOBase):
    """A file on the hub, whose failures are not mistaken for damage in its content."""

    def __init__(self, file: Any, name: str) -> None:
        self._file, self._name = file, name

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return int(self._file.readinto(buffer))
        except Exception as error:
            raise _hub_error(error, self._name) from error

    def close(self) -> None:
        self._file.close()
        super().close()


def _open(files: Any, path: str, name: str) -> IO[bytes]:
    try:
        return io.BufferedReader(_Remote(files.open(path, "rb", block_size=_BLOCK), name))
    except Exception as error:
        raise _hub_error(error, name) from error


def _hub_error(error: Exception, name: str) -> ParibusError:
    from huggingface_hub import errors

    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, errors.GatedRepoError):
        return InputError(f"The dataset {name} is gated. Accept its terms and set HF_TOKEN.")
    if isinstance(error, errors.RevisionNotFoundError):
        return InputError(f"The dataset {name} has no such revision. Check what follows the @.")
    if isinstance(error, errors.HFValidationError) or status in (401, 403, 404):
        return InputError(
            f"{name} is neither a file nor a dataset that the Hugging Face hub offers you. Check "
            "the name; for a private dataset, set HF_TOKEN."
        )
    return RunError(
        f"The dataset {name} could not be read from the Hugging Face hub "
        f"({type(error).__name__}). Check the connection, then run the same command again."
    )
