"""The theory of the lens, the heads and the edits, on every family that explain supports."""

from contextlib import contextmanager

import numpy as np
import pytest
import torch
from msgspec.structs import replace

from paribus.errors import InputError
from paribus.models.local.edits import Ablate, Add, Project, as_edit, on_input, on_output
from paribus.records import Edit, Options, Sampling
from paribus.store.artifacts import Artifacts
from tests.support.tiny_models import answers, ask, opened, save_tiny

FAMILIES = ["llama", "qwen2", "qwen3", "gemma2", "gemma3", "mistral", "olmo", "olmo2", "gpt2"]
# The last is longer than the sliding windows, and so is run alone.
PROMPTS = [(5, 6, 7, 8), (5, 6, 9), (5, 6, 7, 8, 30, 31), tuple(range(10, 70))]
VECTOR = np.random.default_rng(0).standard_normal(32).astype(np.float32)
MEANS = np.random.default_rng(1).standard_normal((2, 32)).astype(np.float32)
EDITS = [as_edit(x) for x in (Add("v", 0, 2.0), Project("v"), Ablate([(0, 1), (1, 3)], "v"))]
PICK = ask("Pick one: 1 or 2.", Options(("1", "2")))
WRITE = ask("Answer: Yes or No.", sampling=Sampling(0, 4))


def supply(artifact, fingerprint):
    return {"vector": VECTOR, "means": MEANS}


@pytest.fixture(scope="module", params=FAMILIES)
def subject(request, tmp_path_factory):
    model = opened(save_tiny(tmp_path_factory.mktemp(request.param), request.param))
    with model.opened(supply) as inside:
        # Fresh norms and biases are ones and zeros, which would hide a gain that was left out.
        generator = torch.Generator().manual_seed(0)
        for weight in inside.network.module.parameters():
            if weight.dim() == 1:
                weight += 0.3 * torch.randn(weight.shape, generator=generator)
        inside.tree.reset(2048)
        yield model, inside


def read(inside, prompts, edits=()):
    with inside.reading(prompts, edits) as states:
        found = {state.tokens: state for state in states}
    return [found[prompt] for prompt in prompts]


def hooks(inside):
    parts = inside.network.module.modules()
    return sum(len(part._forward_hooks) + len(part._forward_pre_hooks) for part in parts)


@contextmanager
def noting(register, module):
    seen = []
    with register(module, lambda values: seen.append(values[:, -1]) or values):
        yield seen


def close(first, second):
    torch.testing.assert_close(first, second, atol=2e-4, rtol=1e-4, check_dtype=False)


def test_the_last_layers_lens_is_the_logits(subject):
    _, inside = subject
    for state in read(inside, PROMPTS):
        plain = inside.network.module(torch.tensor([state.tokens])).logits[0, -1]
        close(inside.anatomy.unembed(state.residual[-1]), plain)
    inside.check_lens()


def test_the_lens_ignores_a_layers_size(subject):
    _, inside = subject
    early = read(inside, PROMPTS[:1])[0].residual[0]
    close(inside.anatomy.unembed(10 * early), inside.anatomy.unembed(early))


def test_the_heads_add_up_to_the_attention_output(subject):
    _, inside = subject
    anatomy, block = inside.anatomy, inside.anatomy.blocks[1]
    # Between attention and the MLP the stream is the layer below plus the attention output.
    next_step = next(
        getattr(block, name)
        for name in ("pre_feedforward_layernorm", "ln_2", "post_attention_layernorm")
        if hasattr(block, name)
    )
    if inside.network.config.model_type == "olmo2":
        next_step = block.mlp
    with noting(on_input, next_step) as seen:
        (state,) = read(inside, PROMPTS[:1])
    writes = anatomy.head_writes(1, state.mixed[1:])
    bias = getattr(anatomy.projections[1], "bias", None)
    assert writes.shape == (1, 4, 32)
    close(writes.sum(1) + (0 if bias is None else bias), seen[-1] - state.residual[0])


def test_one_heads_write_is_what_zeroing_it_takes_away(subject):
    _, inside = subject
    if hasattr(inside.anatomy.blocks[0], "post_feedforward_layernorm"):
        pytest.skip("A norm after attention rescales the other heads.")
    with noting(on_output, inside.anatomy.projections[1]) as seen:
        (state,) = read(inside, PROMPTS[:1])
        read(inside, PROMPTS[:1], [as_edit(Ablate([(1, 2)]))])
    close(seen[0] - seen[1], inside.anatomy.head_writes(1, state.mixed[1:])[:, 2])


def test_direct_contributions_add_up_to_the_logit_difference(subject):
    _, inside = subject
    anatomy, (state,) = inside.anatomy, read(inside, PROMPTS[:1])
    weights = torch.zeros(1, len(state.logits))
    weights[0, 40], weights[0, 41] = 1, -1
    final, reading = state.residual[1:], anatomy.reading(weights)
    parts = torch.stack([state.residual[0], final[0] - state.residual[0]])[None]
    whole = ((anatomy.norm(final) - anatomy.norm(0 * final)) * reading).sum()
    close(anatomy.direct_logits(final, parts, reading).sum(), whole)


def test_a_zero_edit_changes_nothing_even_in_a_sampled_reply(subject):
    model, _ = subject
    zero = (as_edit(Add("v", 0, 0.0)), as_edit(Ablate([])))
    sampled = replace(WRITE, sampling=Sampling(1.0, 4))
    plain = answers(model, PICK, sampled)
    edited = answers(model, replace(PICK, edits=zero), replace(sampled, edits=zero))
    assert edited[0].probabilities == pytest.approx(plain[0].probabilities, rel=1e-3)
    assert edited[1] == plain[1]


def test_adding_moves_the_layer_by_the_vector_and_a_projection_leaves_no_component(subject):
    _, inside = subject
    vector = torch.tensor(VECTOR)
    plain, added, projected = (read(inside, PROMPTS, x) for x in ([], EDITS[:1], EDITS[1:2]))
    for before, after, without in zip(plain, added, projected, strict=True):
        close(after.residual[0] - before.residual[0], 2 * vector)
        assert (before.residual @ vector).abs().max() > 0.01
        close(without.residual @ vector, torch.zeros(2))


def test_mean_ablation_replaces_those_heads_and_no_others(subject):
    _, inside = subject
    (plain,), (edited,) = (read(inside, PROMPTS[:1], edits) for edits in ([], EDITS[2:]))
    plain.mixed.numpy()[0, 8:16] = MEANS[0, 8:16]
    close(edited.mixed[0], plain.mixed[0])
    close(edited.mixed[1, 24:], torch.tensor(MEANS[1, 24:]))


def test_batching_and_the_prefix_cache_change_no_result(subject):
    model, inside = subject
    bases = (PICK, WRITE, replace(WRITE, draw=1), ask("No", sampling=Sampling(0, 4)))
    requests = [replace(x, edits=e) for x in bases for e in [(), *zip(EDITS)]]
    together = answers(model, *requests)
    for request, reply in zip(requests, together, strict=True):
        inside.tree.reset(256)
        (alone,) = answers(model, request)
        assert alone.text == reply.text
        assert (alone.probabilities or ()) == pytest.approx(reply.probabilities or (), rel=2e-3)
    assert len({reply.probabilities for reply in together[:4]}) == 4
    for prompt, state in zip(PROMPTS, read(inside, PROMPTS, EDITS), strict=True):
        inside.tree.reset(256)
        close(read(inside, [prompt], EDITS)[0].residual, state.residual)


def test_no_hook_outlives_its_run(subject):
    model, inside = subject
    before, (plain,) = hooks(inside), read(inside, PROMPTS[:1])
    answers(model, replace(WRITE, edits=tuple(EDITS)))
    inside.continue_from(PROMPTS[0], 0, torch.ones(2, 32), 2)
    with pytest.raises(InputError, match=r"no layer 2\. Choose from 0 to 1"):
        answers(model, replace(PICK, edits=(*EDITS, as_edit(Add("v", 2, 1.0)))))
    with pytest.raises(KeyboardInterrupt), inside.reading(PROMPTS, EDITS) as states:  # noqa: PT012
        next(states)
        raise KeyboardInterrupt
    assert hooks(inside) == before
    close(read(inside, PROMPTS[:1])[0].logits, plain.logits)


def test_patching_in_a_prompts_own_activation_gives_its_own_continuation(subject):
    _, inside = subject
    for prompt in (PROMPTS[0], PROMPTS[3]):
        own, other = read(inside, [prompt, PROMPTS[1]])
        rows = torch.stack([own.residual[1], other.residual[1]])
        same, swapped = inside.continue_from(prompt, 1, rows, 2)
        (after,) = read(inside, [(*prompt, same[0])])
        assert same == (own.logits.argmax(), after.logits.argmax())
        assert swapped[0] == other.logits.argmax()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (Edit("projet", {}), 'Did you mean "project"'),
        (Edit("add", {"artifact": "v", "layer": -1, "scale": 1}), 'The edit "add" is wrong'),
        (EDITS[0], "no study is open"),
    ],
)
def test_a_wrong_edit_is_refused(llama, edit, message):
    with pytest.raises(InputError, match=message):
        answers(opened(llama), replace(PICK, edits=(edit,)))


def test_a_model_without_attention_heads_is_refused(tmp_path):
    model = opened(save_tiny(tmp_path, "mamba"))
    with model.opened(supply) as inside, pytest.raises(InputError, match="cannot be found"):
        inside.check_lens()


def test_an_artifact_refuses_another_model_and_any_change(llama, tmp_path):
    model, other = opened(llama), opened(save_tiny(tmp_path / "other", seed=1))
    artifacts = Artifacts(tmp_path)
    name = artifacts.save({"vector": VECTOR}, model.fingerprint, {})
    assert name != artifacts.save({"vector": 2 * VECTOR}, model.fingerprint, {})
    steered = replace(PICK, edits=(as_edit(Add(name, 0, 1.0)),))
    with model.opened(artifacts.load):
        assert answers(model, steered) != answers(model, PICK)
    with other.opened(artifacts.load), pytest.raises(InputError, match="fitted to the model with"):
        answers(other, steered)
    artifacts.remember("recipe", model.fingerprint, name)
    assert artifacts.recall("recipe", model.fingerprint) == name
    assert artifacts.recall("recipe", other.fingerprint) is None
    path = artifacts.path(name)
    whole = path.read_bytes()
    for content, message in ((whole[:-1] + b"\0", "has changed"), (whole[:40], "cannot be read")):
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            artifacts.load(name, model.fingerprint)
        assert artifacts.recall("recipe", model.fingerprint) is None
    with pytest.raises(InputError, match="is not an artifact"):
        artifacts.load("../other", model.fingerprint)
