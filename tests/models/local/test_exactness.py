"""Sharing prefixes and batching must change nothing."""

import json

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from paribus.models.local.decoding import BatchDecoder
from paribus.models.local.prefixes import PrefixTree
from paribus.records import Json, Message, Options, Request, Sampling
from tests.support.tiny_models import ARCHITECTURES, SMOL, Plain, answers, ask, opened, save_tiny

TEXTS = [
    "Pick one.",
    "Pick one of the four people: 1, 2, 3 or 4.",
    "Pick one of the four people: 4, 3, 2 or 1.",
    "Pick one of the four people: 1, 2, 3 or 4. " * 4,
    "No",
]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_batch_matches_plain_passes(architecture, tmp_path):
    folder = save_tiny(tmp_path, architecture)
    model, plain = opened(folder), Plain(folder)
    labels = ("2", "Yes", "do not hire")
    requests = [ask(text, Options(labels)) for text in TEXTS]
    expected = [[plain.starts_with(plain.prompt(r), label) for label in labels] for r in requests]
    # The second time, the prefixes come from the first batch.
    for _ in range(2):
        for reply, wanted in zip(answers(model, *requests), expected, strict=True):
            assert reply.probabilities == pytest.approx(wanted, rel=1e-4, abs=0)

    # Rows end at different steps, and the second outgrows a sliding window as it writes.
    budgets = (3, 30, 8, 5, 1)
    requests = [
        ask(t, sampling=Sampling(max_tokens=n)) for t, n in zip(TEXTS, budgets, strict=True)
    ]
    if architecture == "longrope":
        del requests[1]  # Crossing the rescaling point, any cache differs from a fresh pass.
    for request, reply in zip(requests, answers(model, *requests), strict=True):
        assert reply.text == plain.greedy(plain.prompt(request), request.sampling.max_tokens)
    assert (model._tree is None) == (architecture in ("bloom", "mamba"))


def test_the_tree_is_exact_however_small_its_pool_chunks_and_bands(llama, monkeypatch):
    monkeypatch.setattr("paribus.models.local.attention.BAND_TOKENS", 6)
    network, plain = opened(llama)._load(), Plain(llama)
    sequence = st.lists(st.integers(5, 7), min_size=1, max_size=12).map(tuple)
    batches = st.lists(st.lists(sequence, max_size=8), max_size=3)

    @given(batches, st.integers(1, 40), st.integers(1, 20))
    def check(batches, capacity, chunk):
        tree = PrefixTree(network)
        tree.reset(capacity)
        tree.chunk = chunk
        for batch in batches:
            with torch.inference_mode():
                found = {prefix.tokens: prefix.logits for prefix in tree.advance(batch)}
            assert set(found) == set(batch)
            for tokens, logits in found.items():
                wanted = plain.distributions(list(tokens))[-1]
                assert (logits.softmax(-1) - wanted).abs().max() < 1e-5

    check()


def test_rows_may_leave_a_batch_in_any_order(llama):
    model, plain = opened(llama), Plain(llama)
    network = model._load()
    prompts = [(5, 6, 7), (5, 6), (9, 8, 7, 6, 5), (5, 6, 7), (4,)]

    @settings(max_examples=12)
    @given(st.lists(st.integers(0, 4), min_size=5, max_size=5))
    @torch.inference_mode()
    def check(lives):
        batch = BatchDecoder(network, model._tree, prompts)
        going = [(list(prompt), life) for prompt, life in zip(prompts, lives, strict=True)]
        for step in range(max(lives)):
            rows = [row for row, (_, life) in enumerate(going) if life > step]
            going = [([*going[row][0], 20 + row], going[row][1]) for row in rows]
            batch.step(rows, [tokens[-1] for tokens, _ in going])
            wanted = torch.stack([plain.distributions(tokens)[-1] for tokens, _ in going])
            assert (batch.logits.softmax(-1) - wanted).abs().max() < 1e-5

    check()


def test_a_long_reply_outgrows_its_buffer_unchanged(llama):
    model, plain = opened(llama), Plain(llama)
    requests = [ask(text, sampling=Sampling(max_tokens=80)) for text in TEXTS[:2]]
    replies = answers(model, *requests)
    assert max(reply.usage.output for reply in replies) > 70
    assert [reply.text for reply in replies] == [
        plain.greedy(plain.prompt(r), 80) for r in requests
    ]


def test_a_prefix_is_computed_once_within_a_batch_and_across_turns(llama):
    model, stem, form = opened(llama), "Pick one of the four people. " * 12, Options(("1",))
    answers(model, ask("warm", form))
    start = model._tree.computed
    first = answers(model, *(ask(stem + end, form) for end in "abcd"))[0]
    assert model._tree.computed - start < 1.5 * first.usage.input
    start = model._tree.computed
    turns = (Message("user", stem + "a"), Message("assistant", "Yes"), Message("user", "No"))
    [second] = answers(model, Request(turns, form))
    assert model._tree.computed - start == second.usage.input - first.usage.input


def test_a_real_model_matches_plain_passes_and_its_own_json():
    model, plain = opened(SMOL), Plain(SMOL)
    labels = ("1", "2", "3")
    choice = {"choice": {"type": "integer", "enum": [1, 2, 3]}}
    schema = {"properties": choice, "required": ["choice"], "additionalProperties": False}
    schema["type"] = "object"
    for_text, for_json = Options(labels), Options(labels, schema)
    texts = [f"Which is a fruit? 1. stone 2. {end} Give the number." for end in ("pear", "a fig")]
    requests = [ask(text, form) for text in texts for form in (for_text, for_json)]
    replies = answers(model, *requests)
    digits, [space] = [plain.encode(label)[0] for label in labels], plain.encode(" ")
    for index in (0, 2):
        prompt = plain.prompt(requests[index])
        bare, spaced = plain.distributions([*prompt, space])[-2:]
        wanted = bare[digits] + bare[space] * spaced[digits]
        assert replies[index].probabilities == pytest.approx(wanted.tolist(), abs=1e-4)
        wanted = plain.distributions(prompt + plain.encode('{"choice": '))[-1][digits]
        assert replies[index + 1].probabilities == pytest.approx(wanted.tolist(), abs=1e-4)

    capital = ask("What is the capital of France? Be brief.", sampling=Sampling(max_tokens=20))
    written, text = answers(model, ask(texts[1], Json(schema)), capital)
    assert json.loads(written.text) == {"choice": 1 + int(wanted.argmax())}
    assert written.usage.output == len(plain.encode(written.text))
    assert (text.status, text.detail, text.usage.cost) == ("answered", "stop", 0.0)
    assert "Paris" in text.text
    assert "<|" not in text.text
