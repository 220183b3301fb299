"""A fix as a folder: prompt text, a PEFT adapter or an edit with its loader, beside `fix.json`."""

import re
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from paribus.audit.loader import Audit
from paribus.design.factors import Item
from paribus.errors import InputError
from paribus.files.text import read_text
from paribus.files.writing import atomic
from paribus.mitigate.methods import LORA_ALPHA, LORA_RANK, METHODS, Fix
from paribus.records import digest
from paribus.run.experiment import Experiment
from paribus.store.artifacts import Artifacts, Tensors, read_artifact

_TENSORS = {"lora": "adapter_model.safetensors", "affine": "edit.safetensors"}


class Export(Struct, frozen=True, kw_only=True):
    """The contents of `fix.json`."""

    format: Literal[1]
    fix: Fix
    model: str
    fingerprint: str
    seen: list[str] = []
    """The digests of the items that an edit was fitted or tuned on."""


def item_digests(audit: Audit, item: Item) -> set[str]:
    """Return what an item is known again by: its place in this audit, and its content in any."""
    return {digest(audit.name, item.cluster), digest(repr(item.data))}


def export(study: Path, experiment: Experiment, name: str, fix: Fix, seen: Iterable[str]) -> Path:
    """Write a fix's folder and return its path.

    `name` is the model's, and `seen` the clusters that were not held out.
    """
    audit, model, clusters = experiment.audit, experiment.arm.model, set(seen if fix.edits else ())
    stem = re.sub(r"[^\w.-]", "_", audit.name)
    folder = study / "fixes" / f"{stem}-{fix.name}"
    items = (item for part in audit.parts for item in part.items if item.cluster in clusters)
    known = sorted({x for item in items for x in item_digests(audit, item)})
    record = Export(format=1, fix=fix, model=name, fingerprint=model.fingerprint, seen=known)
    contents = {"prompt.txt": _prompt(fix).encode()} if fix.text else {}
    for edit in fix.edits:
        artifacts, artifact = Artifacts(study), edit.settings["artifact"]
        contents[_TENSORS[edit.kind]] = artifacts.path(artifact).read_bytes()
        if edit.kind == "lora":
            tensors = artifacts.load(artifact, model.fingerprint)
            contents["adapter_config.json"] = _json(_adapter_config(name, tensors))
        else:
            contents["apply_edit.py"] = files(__package__).joinpath("apply_edit.py").read_bytes()
    for file, content in (contents | {"fix.json": _json(record)}).items():
        with atomic(folder / file) as temporary:
            temporary.write_bytes(content)
    return folder


def _prompt(fix: Fix) -> str:
    return "\n\n".join(filter(None, (fix.text, fix.final))) + "\n"


def _adapter_config(model: str, tensors: Tensors) -> dict[str, Any]:
    modules = {re.sub(r"^base_model\.model\.|\.lora_[AB]\.weight$", "", name) for name in tensors}
    return {
        "peft_type": "LORA",
        "task_type": "CAUSAL_LM",
        "base_model_name_or_path": model.removeprefix("hf:"),
        "r": LORA_RANK,
        "lora_alpha": LORA_ALPHA,
        "target_modules": sorted(modules),
    }


def _json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n"


def _record(given: Path) -> Path:
    return given / "fix.json" if given.is_dir() else given


def read_export(given: Path) -> Export:
    """Read and check a `fix.json`, given the file or its folder."""
    file = _record(given)
    hint = "Name a folder that `paribus mitigate` wrote under fixes/."
    if not file.is_file():
        raise InputError(f"--mitigation: {given} holds no fix.json. {hint}")
    try:
        record = msgspec.json.decode(read_text(file), type=Export)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"--mitigation: {file} is not a fix: {error}. {hint}") from None
    fix = record.fix
    whole = all(e.kind in _TENSORS and type(e.settings.get("artifact")) is str for e in fix.edits)
    fitted = fix.method in METHODS and METHODS[fix.method].needs == "weights"
    if not (fix.method in METHODS and whole and (fix.edits if fitted else fix.text.strip())):
        raise InputError(f"--mitigation: {file} lacks a known method, or its text or edit. {hint}")
    return record


def read_tensors(given: Path, record: Export) -> dict[str, Tensors]:
    """Return the tensors of an exported fix, keyed by artifact."""
    names = {x.settings["artifact"]: _TENSORS[x.kind] for x in record.fix.edits}
    return {
        artifact: read_artifact(_record(given).with_name(file), artifact, record.fingerprint)
        for artifact, file in names.items()
    }
