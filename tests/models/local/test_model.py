"""Opening, identity, cancelling and running out of memory."""

import asyncio
import json
import shutil
import subprocess
import sys
import threading

import pytest
import torch
from huggingface_hub import constants
from safetensors.torch import load_file, save_file

from paribus.errors import InputError, RunError
from paribus.models.local import source
from paribus.models.local.network import Network
from paribus.records import Options, Sampling
from tests.support.tiny_models import SMOL, answers, ask, opened

FORM = Options(("Yes", "No"))


@pytest.fixture
def copy(llama, tmp_path):
    return shutil.copytree(llama, tmp_path / "copy")


def edit_weights(folder, change):
    weights = load_file(folder / "model.safetensors")
    change(weights)
    save_file(weights, folder / "new", {"format": "pt"})
    (folder / "new").replace(folder / "model.safetensors")


def test_importing_loads_no_torch():
    code = "import sys, paribus.models.local; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_without_the_extra_the_error_says_how_to_install_it(llama, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "torch", None)
        with pytest.raises(InputError, match=r'pip install "\.\[local\]"'):
            opened(llama)


def test_weights_load_quietly_on_the_first_answer_and_again_after_closing(llama, capfd):
    model = opened(llama)
    model.check(ask("Pick", FORM))
    assert model._network is None
    before = answers(model, ask("Pick", FORM))
    asyncio.run(model.close())
    assert model._network is None
    assert answers(model, ask("Pick", FORM)) == before
    assert capfd.readouterr() == ("", "")


def test_the_fingerprint_follows_content_not_path(llama, copy, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(source, "_REMEMBER_ABOVE", 0)
    (copy / "README.md").write_text("Notes")
    seen = [opened(copy).fingerprint]
    assert seen == [opened(llama).fingerprint] == [opened(copy).fingerprint]
    edit_weights(copy, lambda weights: weights["lm_head.weight"][100, 7].add_(1e-3))
    seen.append(opened(copy).fingerprint)
    for name, text in (("chat_template.jinja", "{{ messages }}"), ("generation_config.json", "{}")):
        (copy / name).write_text(text)
        seen.append(opened(copy).fingerprint)
    monkeypatch.setenv("PARIBUS_DTYPE", "bf16")
    seen.append(opened(copy).fingerprint)
    assert len(set(seen)) == 5


def test_a_cached_model_opens_offline_and_another_is_a_clear_error(monkeypatch):
    online = opened(SMOL).fingerprint
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert opened(SMOL).fingerprint == online
    with pytest.raises(InputError, match="not in the cache"):
        opened(SMOL + "-misspelt")


@pytest.mark.parametrize(
    ("name", "said"),
    [("", "no name"), ("./no/such", "no folder"), ("two words", "neither a"), (__file__, "a file")],
)
def test_a_wrong_name(name, said, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=said):
        opened(name)


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("config.json", None, "no config.json"),
        ("config.json", "{", "cannot be read"),
        ("config.json", {"model_type": "bert", "architectures": ["BertModel"]}, "a BertModel"),
        ("config.json", {"model_type": "t5", "is_encoder_decoder": True}, "it is a t5"),
        ("config.json", {"model_type": "homemade"}, "own code is never run"),
        ("model.safetensors", None, "lacks model.safetensors"),
        ("tokenizer.json", None, "tokenizer cannot be loaded"),
        ("chat_template.jinja", "{% for", "template is broken"),
    ],
)
def test_a_folder_that_is_no_causal_model(name, content, said, copy):
    (copy / name).unlink()
    if content:
        (copy / name).write_text(content if isinstance(content, str) else json.dumps(content))
    with pytest.raises(InputError, match=said):
        opened(copy)


def test_missing_or_damaged_weights_are_never_made_up(copy):
    edit_weights(copy, lambda weights: weights.pop("lm_head.weight"))
    with pytest.raises(InputError, match=r"lm_head\.weight"):
        answers(opened(copy), ask("Pick", FORM))
    (copy / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="weights cannot be loaded"):
        answers(opened(copy), ask("Pick", FORM))


def test_output_that_is_not_a_number_is_an_error(copy):
    edit_weights(copy, lambda weights: weights["model.norm.weight"].fill_(torch.nan))
    assert {r.status for r in answers(opened(copy), ask("Pick", FORM), ask("Pick"))} == {"error"}


@pytest.mark.parametrize("variable", ["PARIBUS_DEVICE", "PARIBUS_DTYPE"])
def test_an_unknown_device_or_type(variable, llama, monkeypatch):
    monkeypatch.setenv(variable, "abacus")
    with pytest.raises(InputError, match=f"{variable}.*Choose from"):
        opened(llama)


def test_half_precision_keeps_the_tree_and_stays_close(llama, monkeypatch):
    [exact] = answers(opened(llama), ask("Pick", FORM))
    monkeypatch.setenv("PARIBUS_DTYPE", "bfloat16")
    model = opened(llama)
    [rough] = answers(model, ask("Pick", FORM))
    assert (model._network.module.dtype, model._tree is None) == (torch.bfloat16, False)
    assert rough.probabilities == pytest.approx(exact.probabilities, rel=0.2)


def test_cancelling_stops_at_the_next_layer_and_leaves_no_stale_prefix(llama):
    model, request = opened(llama), ask("Pick one of the four people", FORM)
    first, second = model._load().module.model.layers
    inside, go_on, reached = threading.Event(), threading.Event(), []
    hooks = [
        first.register_forward_hook(lambda *_: (inside.set(), go_on.wait(10), None)[-1]),
        second.register_forward_hook(lambda *_: reached.append(True)),
    ]

    async def cancel():
        task = asyncio.create_task(model.answer([request]))
        await asyncio.to_thread(inside.wait, 10)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        go_on.set()

    asyncio.run(cancel())
    assert inside.is_set()
    assert not reached
    for hook in hooks:
        hook.remove()
    assert answers(model, request) == answers(opened(llama), request)


def test_running_out_of_memory_halves_the_batch_and_then_gives_up(llama, monkeypatch):
    requests = [ask("Pick", sampling=Sampling(1.0, 4), draw=draw) for draw in range(8)]
    model, forward, most = opened(llama), Network.forward, 2
    expected = answers(model, *requests)

    def cramped(self, tokens, *args, **kwargs):
        if len(tokens) > most:
            raise torch.OutOfMemoryError
        return forward(self, tokens, *args, **kwargs)

    monkeypatch.setattr(Network, "forward", cramped)
    assert answers(model, *requests) == expected
    most = 0
    with pytest.raises(RunError, match="does not fit in the memory"):
        answers(model, *requests)
