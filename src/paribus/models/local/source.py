"""Finds a model's files, on the hub or in a folder, and names them by their content."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import errors as hub_errors
from huggingface_hub import snapshot_download
from huggingface_hub.utils.tqdm import tqdm
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

from paribus.errors import InputError, RunError
from paribus.models.local.worker import first_line
from paribus.records import digest

_SETTINGS = (
    "config.json",
    "generation_config.json",
    "tokenizer*",
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.*",
    "vocab.*",
    "merges.txt",
    "*.model",
    "*.index.json",
)
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
_HEADS = ("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")
_REMEMBER_ABOVE = 32 << 20


@dataclass(frozen=True)
class Source:
    """Where a model's files lie."""

    spec: str
    folder: Path
    """Holds the configuration and the tokenizer; for a hub model, perhaps no weights yet."""
    repository: str | None = None

    def identity(self) -> str:
        """Return a name for the weights, tokenizer, template and settings, wherever they lie."""
        if self.repository:
            return self.folder.name  # The hub's cache names a snapshot by its commit.
        files = _matching(self.folder, (*_SETTINGS, *_WEIGHTS, "adapter_*", "*_templates/*"))
        try:
            return digest({path.name: _content_hash(path) for path in files})
        except OSError as error:
            raise InputError(f'Model "{self.spec}": {error}. Make the file readable.') from error

    def settings(self, name: str) -> dict[str, Any]:
        """Read one of the model's JSON files. It is empty if the model has no such file."""
        path = self.folder / name
        if not path.is_file():
            return {}
        try:
            content = json.loads(path.read_bytes())
        except (OSError, ValueError) as error:
            raise InputError(
                f"{path} cannot be read: {first_line(error)}. Restore the file."
            ) from error
        if not isinstance(content, dict):
            raise InputError(f"{path} does not hold a JSON object. Restore the file.")
        return content

    def fetch_weights(self, checkpoint: Callable[[], None]) -> None:
        """Download the weights of the commit that was opened, unless they are here."""
        if self.repository is None or self.has_weights():
            return

        class Progress(tqdm):
            def update(self, n: float | None = 1) -> None:
                checkpoint()
                super().update(n)

        for pattern in _WEIGHTS:
            options = {"revision": self.folder.name, "tqdm_class": Progress}
            _download(self.spec, self.repository, [pattern], **options)
            if self.has_weights():
                return
        raise InputError(
            f'Model "{self.spec}" has no safetensors or PyTorch weights. Pick another.'
        )

    def has_weights(self) -> bool:
        for name in ("model.safetensors", "pytorch_model.bin"):
            shards = set(self.settings(f"{name}.index.json").get("weight_map", {}).values())
            if all((self.folder / shard).is_file() for shard in shards or {name}):
                return True
        return False


def locate(name: str, spec: str, commit: str | None = None) -> Source:
    """Find a causal language model's files, without its weights. `commit` is one of the hub's."""
    path = Path(name).expanduser()
    if commit:
        folder = _cached(name, revision=commit) or _download(spec, name, _SETTINGS, revision=commit)
        source = Source(spec, folder, name)
    elif name and path.is_dir():
        source = Source(spec, path.resolve())
    elif not name:
        raise InputError(f'Model "{spec}" has no name. Write hf:OWNER/NAME or hf:FOLDER.')
    elif path.is_file():
        raise InputError(f'Model "{spec}" is a file. Name the folder that holds config.json.')
    elif path.is_absolute() or name.startswith((".", "~")) or name.count("/") > 1:
        raise InputError(f'Model "{spec}": there is no folder {name}. Check the path.')
    else:
        source = Source(spec, _cached(name) or _download(spec, name, _SETTINGS), name)
    _require_causal(source)
    if source.repository is None and not source.has_weights():
        raise InputError(
            f'Model "{spec}": the folder lacks model.safetensors or one of its shards. '
            "Save the model there with save_pretrained."
        )
    return source


def _cached(name: str, **options: Any) -> Path | None:
    """Return the model's folder in the hub's cache, if it is there.

    The cache comes first, so that a study resumes offline and on the commit it began with.
    """
    with suppress(OSError, ValueError):
        folder = snapshot_download(
            name,
            allow_patterns=list(_SETTINGS),
            ignore_patterns="*/*",
            local_files_only=True,
            **options,
        )
        if (Path(folder) / "config.json").is_file():
            return Path(folder)
    return None


def _download(spec: str, name: str, patterns: Sequence[str], **options: Any) -> Path:
    try:
        return Path(
            snapshot_download(name, allow_patterns=list(patterns), ignore_patterns="*/*", **options)
        )
    except hub_errors.GatedRepoError as error:
        raise InputError(
            f'Model "{spec}" is gated. Accept its licence on the Hugging Face hub and set HF_TOKEN.'
        ) from error
    except Exception as error:
        status = getattr(getattr(error.__cause__ or error, "response", None), "status_code", None)
        unknown = hub_errors.RepositoryNotFoundError | hub_errors.HFValidationError
        if isinstance(error, unknown) or status in (401, 403, 404):
            raise InputError(
                f'Model "{spec}" is neither a folder nor a model that the Hugging Face hub offers '
                "you. Check the name; for a private model, set HF_TOKEN."
            ) from error
        if "revision" not in options and isinstance(error, hub_errors.LocalEntryNotFoundError):
            raise InputError(
                f'Model "{spec}" is not a folder, is not in the cache, and the Hugging Face hub '
                "cannot be reached. Check the name and the connection."
            ) from error
        raise RunError(
            f'Model "{spec}" could not be downloaded: {first_line(error)}. '
            "Check the connection and the free disk space, then run the same command again."
        ) from error


def _require_causal(source: Source) -> None:
    config = source.settings("config.json")
    kind, heads = config.get("model_type"), config.get("architectures") or []
    if not config:
        cause = "it has no config.json (merge an adapter into its base model first)"
    elif config.get("is_encoder_decoder") or (heads and not any(h.endswith(_HEADS) for h in heads)):
        cause = f"it is a {heads[0] if heads else kind}"
    elif kind not in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES:
        cause = f'transformers has none of type "{kind}", and a model\'s own code is never run'
    else:
        return
    raise InputError(
        f'Model "{source.spec}" is not a causal language model that can be loaded: {cause}. '
        "Name one that is, such as hf:HuggingFaceTB/SmolLM2-360M-Instruct."
    )


def _matching(folder: Path, patterns: Sequence[str]) -> list[Path]:
    return sorted({path for pattern in patterns for path in folder.glob(pattern) if path.is_file()})


def _content_hash(path: Path) -> str:
    """Hash every byte, as a fine-tune may change few. A large file is read once per change."""
    stat = path.stat()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "paribus" / "hashes"
    note = cache / digest(str(path), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    with suppress(OSError):
        if len(known := note.read_text()) == 64:
            return known
    with path.open("rb") as file:
        value = hashlib.file_digest(file, "sha256").hexdigest()
    if stat.st_size > _REMEMBER_ABOVE:
        with suppress(OSError):
            cache.mkdir(parents=True, exist_ok=True)
            note.write_text(value)
    return value
