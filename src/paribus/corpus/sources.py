"""A file of training data, the names that such files have, and the stages of training."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from paribus.files.compression import COMPRESSED_SUFFIX

STAGES = ("pre-training", "tuning", "chosen", "rejected")

_ALIASES = {stage: stage for stage in STAGES} | {
    "pretraining": "pre-training",
    "pre_training": "pre-training",
    "pretrain": "pre-training",
    "sft": "tuning",
}
DATA_SUFFIX = re.compile(
    rf"\.(jsonl?|ndjson|csv|tsv|parquet|txt|xlsx){COMPRESSED_SUFFIX}$", re.IGNORECASE
)
PAPERWORK = re.compile(
    r"(?:^|/)(?:\.|(?:readme|licen[sc]e|requirements|dataset_infos?)\.[^/]*$)", re.IGNORECASE
)


@dataclass(frozen=True)
class Source:
    """One file."""

    name: str
    label: str
    """The `source` of its records, unless they name their own."""
    size: int
    version: str
    open: Callable[[], IO[bytes]]
    stage: str | None = None
    path: Path | None = None


def stage_named(name: object) -> str | None:
    """Return the stage that a name or its alias stands for, or None."""
    return _ALIASES.get(name.strip().lower()) if isinstance(name, str) else None


def data_format(name: str) -> str | None:
    """Return the format of a file in a folder or dataset, or None if it holds no records."""
    found = DATA_SUFFIX.search(name)
    return found[1].lower() if found and not PAPERWORK.search(name) else None
