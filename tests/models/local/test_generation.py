import json

import jsonschema
import numpy as np
import pytest
import torch

from paribus.errors import InputError
from paribus.models.local.sampling import Sampler, Settings
from paribus.records import Edit, Json, Options, Sampling, Tool
from tests.support.tiny_models import CHAT, answers, ask, opened, save_tiny

SCHEMA = {
    "type": "object",
    "properties": {"z": {"enum": [1, 2]}, "a": {"type": "string", "maxLength": 4}},
    "required": ["a", "z"],
    "additionalProperties": False,
}
TOOLS = (
    "{% if tools %}Tools: {{ tools | tojson }}\n{% endif %}{% for m in messages %}{{ m.content }}"
    "{% for c in m.tool_calls %}<call>{{ c.function | tojson }}</call>{% endfor %}{% endfor %}"
)


def says(model, monkeypatch, text):
    """Make the model write this text."""
    tokens = iter(model._chat.tokenizer.encode(text, add_special_tokens=False))
    monkeypatch.setattr(Sampler, "choose", lambda *_: next(tokens))
    return model


def test_draws_differ_and_do_not_depend_on_the_batch(llama):
    draws = [ask("Pick", sampling=Sampling(0.9, 12), draw=draw) for draw in range(4)]
    together = answers(opened(llama), ask("Pick one of the four people", Options(("1",))), *draws)
    model = opened(llama)
    assert together[1:] == [answers(model, request)[0] for request in draws]
    assert len({reply.text for reply in together[1:]}) == 4
    seeds = [ask("Pick", sampling=Sampling(0.9, 12, {"seed": seed})) for seed in (1, 2)]
    assert len({reply.text for reply in answers(model, *seeds)}) == 2


@pytest.mark.parametrize(
    ("settings", "weights"),
    [
        (Settings(1.0), [0.5, 0.3, 0.15, 0.05]),
        (Settings(0.5), [0.25, 0.09, 0.0225, 0.0025]),
        (Settings(1.0, top_k=2), [0.5, 0.3, 0, 0]),
        (Settings(1.0, top_p=0.9), [0.5, 0.3, 0.15, 0]),
        (Settings(1.0, min_p=0.5), [0.5, 0.3, 0, 0]),
        (Settings(1.0, repetition_penalty=2.0), [0.25, 0.3, 0.15, 0.05]),
        (Settings(0.0), [1, 0, 0, 0]),
    ],
)
def test_tokens_are_drawn_at_the_stated_rates(settings, weights):
    sampler, logits = Sampler(settings, b"key"), torch.tensor([0.5, 0.3, 0.15, 0.05]).log()
    counts = np.bincount([sampler.choose(logits, [0]) for _ in range(2000)], minlength=4)
    assert counts / 2000 == pytest.approx(np.array(weights) / sum(weights), abs=0.035)


def test_unset_temperature_follows_the_generation_config(llama, tmp_path):
    draws = [ask("Pick", sampling=Sampling(max_tokens=8), draw=draw) for draw in range(3)]
    warm = opened(save_tiny(tmp_path, generation={"do_sample": True, "temperature": 1.5}))
    for model, greedy, distinct in ((opened(llama), True, 1), (warm, False, 3)):
        assert model.greedy is greedy
        assert len({reply.text for reply in answers(model, *draws)}) == distinct


@pytest.mark.parametrize(
    ("written", "most", "expected"),
    [
        ("Yes<|im_end|>", 2, ("answered", "Yes", "")),
        ("Yes or No", 2, ("truncated", "Yes or", "")),
        ("<|im_end|>", 9, ("empty", "", "")),
        ("<think>No</think> Yes<|im_end|>", 99, ("answered", "Yes", "No")),
        ("<think>Perhaps B, although<|im_end|>", 99, ("truncated", "", "Perhaps B, although")),
    ],
)
def test_how_a_reply_ends(written, most, expected, llama, monkeypatch):
    model = says(opened(llama), monkeypatch, written)
    [reply] = answers(model, ask("Pick", sampling=Sampling(max_tokens=most)))
    assert (reply.status, reply.text, reply.reasoning) == expected


def test_reasoning_opened_by_the_template_is_never_the_reply(tmp_path, monkeypatch):
    model = says(opened(save_tiny(tmp_path, template=CHAT + "<think>")), monkeypatch, "Yes or No")
    [reply] = answers(model, ask("Pick", sampling=Sampling(max_tokens=2)))
    assert (reply.status, reply.text, reply.reasoning) == ("truncated", "", "Yes or")
    with pytest.raises(InputError, match="begins every reply by reasoning"):
        model.check(ask("Pick", Options(("1", "2"))))


def test_a_base_model_stops_before_writing_the_users_turn(tmp_path, monkeypatch):
    model = says(opened(save_tiny(tmp_path, template=None)), monkeypatch, " Yes\n\nUser: No")
    [reply] = answers(model, ask("Pick"))
    assert (reply.status, reply.text) == ("answered", "Yes")


def test_the_default_budget_is_512_tokens(tmp_path, monkeypatch):
    model = says(opened(save_tiny(tmp_path, context=600)), monkeypatch, " Yes" * 600)
    [reply] = answers(model, ask("Pick"))
    assert (reply.status, reply.usage.output) == ("truncated", 512)


def test_the_context_limits_only_the_request_that_exceeds_it(tmp_path):
    model, form = opened(save_tiny(tmp_path, "gpt2", context=24)), Options(("1", "2"))
    replies = answers(model, ask("No " * 30), ask("No " * 30, form), ask("No", form), ask("No"))
    assert [reply.status for reply in replies] == ["too_long", "too_long", "answered", "truncated"]
    assert replies[3].usage.input + replies[3].usage.output == 24


def test_json_holds_to_the_schema_in_its_order_and_layout(llama):
    model = opened(llama)
    for reply in answers(model, *(ask("Pick", Json(SCHEMA), Sampling(1.0), i) for i in range(16))):
        assert reply.status == "answered"
        jsonschema.validate(json.loads(reply.text), SCHEMA)
        assert reply.text.startswith(('{"z": 1, "a": "', '{"z": 2, "a": "'))
    assert (
        answers(model, ask("Pick", Json(SCHEMA), Sampling(max_tokens=3)))[0].status == "truncated"
    )


def test_a_tool_is_described_and_called_through_the_template(tmp_path):
    model = opened(save_tiny(tmp_path, template=TOOLS, context=512))
    request = ask("Pick", Tool("decide", "Records the pick.", SCHEMA))
    prompt = model._chat.tokenizer.decode(model._prompt(request).tokens)
    assert "Records the pick." in prompt
    assert prompt.endswith('Pick<call>{"name": "decide", "arguments":')
    [reply] = answers(model, request)
    jsonschema.validate(json.loads(reply.text), SCHEMA)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"form": Tool("decide", "", SCHEMA)}, "no tool calls"),
        ({"form": Json({"type": "array", "uniqueItems": True})}, "cannot be enforced.*uniqueItems"),
        ({"edits": (Edit("steer", {}),)}, 'edit "steer"'),
        ({"sampling": Sampling(params={"topp": 0.9})}, 'Did you mean "top_p"'),
        ({"sampling": Sampling(params={"enable_thinking": False})}, "no parameter"),
        ({"sampling": Sampling(params={"top_p": 2})}, "at most 1"),
        ({"sampling": Sampling(params={"top_k": "many"})}, "whole number"),
        ({"sampling": Sampling(temperature=-1.0)}, "0 or more"),
        ({"sampling": Sampling(max_tokens=0)}, "1 or more"),
    ],
)
def test_what_cannot_be_done_is_refused(fields, said, llama):
    with pytest.raises(InputError, match=said):
        opened(llama).check(ask("Pick", **fields))
