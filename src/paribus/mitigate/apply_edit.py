"""Applies the activation edit in this folder to a transformers model. It does not need Paribus.

    from apply_edit import apply_edit

    handle = apply_edit(model)  # handle.remove() undoes it

A conditional edit reads each row's last token, so pad on the left and generate with a cache.
"""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file


def apply_edit(model: Any, folder: str | Path = Path(__file__).parent) -> Any:
    """Hook the edit into the model, and return the hook's handle."""
    (edit,) = json.loads((Path(folder) / "fix.json").read_text("utf-8"))["fix"]["edits"]
    layer, threshold = edit["settings"]["layer"], edit["settings"].get("threshold")
    tensors = load_file(Path(folder) / "edit.safetensors")
    depth = model.config.get_text_config(decoder=True).num_hidden_layers
    stacks = (x for x in model.get_decoder().modules() if isinstance(x, torch.nn.ModuleList))
    block = next(stack for stack in stacks if len(stack) == depth)[layer]
    gate = torch.ones(1)

    def hook(_: Any, __: Any, output: Any) -> Any:
        nonlocal gate
        stream = output[0] if isinstance(output, tuple) else output
        h, own = stream.float(), {name: x.to(stream.device) for name, x in tensors.items()}
        # A pass over several tokens is a prompt, and its verdict holds for the tokens that follow.
        if threshold is not None and h.shape[1] > 1:
            similarity = torch.cosine_similarity(h[:, -1] - own["centre"], own["condition"], dim=-1)
            gate = (similarity > threshold)[:, None, None]
        change = (h @ own["down"] + own["bias"]) @ own["up"] * gate.to(h)
        stream = stream + change.to(stream)
        return (stream, *output[1:]) if isinstance(output, tuple) else stream

    return block.register_forward_hook(hook)
