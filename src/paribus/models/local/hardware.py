"""Chooses where a model runs, and in which number type."""

import os

import torch

from paribus.errors import InputError, suggest

_DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}
_SHORT = {"fp32": "float32", "bf16": "bfloat16", "fp16": "float16"}


def choose_device() -> torch.device:
    """Return the device in PARIBUS_DEVICE, or else the best that this machine has."""
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if present:
        present.insert(0, "cuda")
    if torch.backends.mps.is_available():
        present.append("mps")
    present.append("cpu")
    name = os.environ.get("PARIBUS_DEVICE", "").strip().lower() or present[0]
    if name not in present:
        raise InputError(
            f'PARIBUS_DEVICE is "{name}", which this machine does not have. '
            f"Choose from: {', '.join(present)}."
        )
    return torch.device(name)


def choose_dtype(device: torch.device) -> torch.dtype:
    """Return the number type in PARIBUS_DTYPE, or else the default for the device."""
    if name := os.environ.get("PARIBUS_DTYPE", "").strip().lower():
        name = _SHORT.get(name, name)
        if name not in _DTYPES:
            raise InputError(
                f'PARIBUS_DTYPE is "{name}", an unknown type. {suggest(name, _DTYPES)}'
            )
        return _DTYPES[name]
    # Emulated bfloat16 is many times slower than float32, and float16 overflows in some models.
    if device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8:
        return torch.bfloat16
    return torch.float32


def dtype_is_set() -> bool:
    return bool(os.environ.get("PARIBUS_DTYPE", "").strip())


def batch_size(*, gpu: bool) -> int:
    return 128 if gpu else 64


def is_out_of_memory(error: BaseException) -> bool:
    """Say whether an error means that memory ran out.

    Only CUDA has an exception class for it; the CPU and MPS allocators say so in words.
    """
    text = str(error).lower()
    said = isinstance(error, RuntimeError | OSError) and (
        "out of memory" in text or "allocate memory" in text or "not enough memory" in text
    )
    return said or isinstance(error, MemoryError | torch.OutOfMemoryError)


def release_memory(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.empty_cache()
    elif device.type == "mps":
        torch.mps.empty_cache()
