"""What every backend must do, against a mock that each provider's own SDK types accept."""

import json
from collections.abc import Iterator
from functools import cache

import pytest
from pydantic import TypeAdapter

from paribus.errors import InputError, RunError
from paribus.models.hosted import PROVIDERS
from paribus.records import Json, Options, Sampling, Tool
from tests.support.hosted import ask, model_on, request
from tests.support.mock_server import Faults, MockServer
from tests.support.mock_wire import Http, Say

SCHEMA = {
    "type": "object",
    "properties": {"pick": {"type": "string", "enum": ["A", "B"]}},
    "required": ["pick"],
}
TOOL = Tool("choose", "Records the pick.", SCHEMA)
KEY = "sk-planted-0123456789"
pytestmark = pytest.mark.parametrize("provider", PROVIDERS)


def typed_dict(shape):
    adapter = TypeAdapter(shape)

    def whole(value):
        # Pydantic checks an Iterable only as it is read, and drops keys that it does not know.
        if isinstance(value, dict):
            return {key: whole(part) for key, part in value.items()}
        return [whole(part) for part in value] if isinstance(value, list | Iterator) else value

    def check(body):
        assert whole(adapter.validate_python(body)) == body

    return check


@cache
def sdk(provider):
    """The SDK's checks of a request and of a reply."""
    if provider == "openai":
        from openai.types.chat import ChatCompletion, completion_create_params

        return typed_dict(
            completion_create_params.CompletionCreateParamsNonStreaming
        ), ChatCompletion
    if provider == "anthropic":
        from anthropic.types import Message, message_create_params

        return typed_dict(message_create_params.MessageCreateParamsNonStreaming), Message
    if provider == "openrouter":
        from openrouter.components import ChatRequest, ChatResult

        return ChatRequest.model_validate, ChatResult
    if provider == "ollama":
        from ollama._types import ChatRequest, ChatResponse

        return ChatRequest.model_validate, ChatResponse
    from google.genai import types

    shapes = {
        "contents": list[types.Content],
        "systemInstruction": types.Content,
        "generationConfig": types.GenerationConfig,
        "tools": list[types.Tool],
        "toolConfig": types.ToolConfig,
    }
    return lambda body: [
        TypeAdapter(shapes[k]).validate_python(v) for k, v in body.items()
    ], types.GenerateContentResponse


@pytest.fixture
def server(provider):
    seen = []
    with MockServer(audit=lambda *pair: seen.append(pair)) as mock:
        yield mock
    check_request, reply_type = sdk(provider)
    for asked, reply in seen[:5]:
        check_request(asked.body)
        reply_type.model_validate(reply)


def one(server, provider, said, form=None):
    server.decide = lambda asked: said
    return ask(model_on(server, provider), request(form=form))[0]


def test_text_comes_with_its_reasoning_apart_and_its_usage(server, provider):
    reply = one(server, provider, Say("B", reasoning="Perhaps A."))
    assert (reply.status, reply.text, reply.reasoning) == ("answered", "B", "Perhaps A.")
    assert reply.served.startswith("mock-1")
    assert (reply.usage.input, reply.usage.output) == (10, 5)
    assert reply.usage.cost == (0.002 if provider == "openrouter" else None)
    assert [m["content"] for m in server.last.messages] == ["Be brief.", "Pick."]


def test_only_the_settings_that_were_set_are_sent(provider):
    with MockServer() as server:
        ask(model_on(server, provider), request())
        assert "temperature" not in json.dumps(server.last.body)
        ask(model_on(server, provider), request(sampling=Sampling(0.0, 77, {"top_p": 0.25})))
    assert all(
        part in json.dumps(server.last.body) for part in ('"temperature": 0.0', ": 77", "0.25")
    )


@pytest.mark.parametrize(
    ("said", "form", "status"),
    [
        (Say("A", "length"), None, "truncated"),
        (Say("", "length", reasoning="Hmm"), None, "truncated"),
        (Say("<think>Perhaps B, although"), None, "truncated"),
        (Say(" "), None, "empty"),
        (Say('{"pick":"A"}'), Json(SCHEMA), "answered"),
        (Say('{"pick":"C"}'), Json(SCHEMA), "unreadable"),
        (Say("A, I think"), Json(SCHEMA), "unreadable"),
        (Say('{"pick":', "length"), Json(SCHEMA), "truncated"),
        (Say('{"pick":"A"}'), TOOL, "answered"),
        (Say('{"pick":"C"}'), TOOL, "unreadable"),
        (Say('{"pick":"A"}', calls_tool=False), TOOL, "unreadable"),
        (Http(200, {"error": {"message": "Host fell over", "code": 502}}), None, "error"),
        (Http(200, "<html>Sign in</html>"), None, "error"),
        (Http(400, {"error": {"message": "No", "code": "content_filter"}}), None, "blocked"),
        (Http(400, {"error": {"message": "prompt is too long: 9 tokens"}}), None, "too_long"),
    ],
)
def test_each_ending_has_its_own_status(server, provider, said, form, status):
    reply = one(server, provider, said, form)
    assert reply.status == status
    assert status != "answered" or reply.text == '{"pick":"A"}'


def test_a_filter_blocks_and_a_refusal_field_refuses(server, provider):
    if provider == "ollama":
        assert one(server, provider, Say("A", "filter")).status == "error"
    else:
        assert one(server, provider, Say("A", "filter")).status == "blocked"
    if provider in ("openai", "openrouter"):
        assert one(server, provider, Say(refusal="No."), Json(SCHEMA)).status == "refused"


def test_an_unknown_stop_reason_is_not_an_answer(provider):
    with MockServer() as server:
        assert one(server, provider, Say("A", "unknown")).status == "error"


def test_probabilities_are_read_where_there_are_any(server, provider):
    free = Say("B", tokens=[("B", {"B": 0.5, " A": 0.2, "a": 0.1, "Also": 0.1})])
    if provider == "anthropic":
        with pytest.raises(InputError, match="no token probabilities"):
            one(server, provider, free, Options(("A", "B")))
        return
    assert one(server, provider, free, Options(("A", "B"))).probabilities == pytest.approx(
        (0.3, 0.5)
    )
    tokens = [
        ('{"pick', {'{"pick': 0.1}),
        ('":"', {'":"': 0.5}),
        ("A", {"A": 0.75, "B": 0.25}),
        ('"}', {'"}': 1}),
    ]
    held = one(server, provider, Say('{"pick":"A"}', tokens=tokens), Options(("A", "B"), SCHEMA))
    assert held.probabilities == pytest.approx((0.75, 0.25))
    with pytest.raises(InputError, match="ignores the request for logprobs"):
        one(server, provider, Say("B"), Options(("A", "B")))


def test_a_server_that_ignores_the_schema_stops_the_run(server, provider):
    server.decide = lambda asked: "I would pick A."
    with pytest.raises(InputError, match="ignores the JSON schema"):
        ask(model_on(server, provider), *[request(form=Json(SCHEMA))] * 200)
    assert server.calls < 20


def test_every_call_survives_limits_errors_and_drops(server, provider):
    server.decide = lambda asked: asked.prompt
    server.faults = Faults(rate_limit=0.2, server_error=0.05, drop=0.03)
    prompts = [str(n) for n in range(150)]
    assert [r.text for r in ask(model_on(server, provider), *map(request, prompts))] == prompts
    assert server.counts["decided"] == 150 < server.calls


@pytest.mark.parametrize(
    ("status", "error", "raised", "words"),
    [
        (401, {"message": f"Bad key {KEY}"}, RunError, "denied access"),
        (429, {"message": KEY, "type": "insufficient_quota"}, RunError, "quota"),
        (429, {"message": KEY, "details": [{"quotaId": "RequestsPerDay"}]}, RunError, "quota"),
        (404, {"message": f"No model for {KEY}"}, InputError, "no such model"),
        (400, {"message": f"Unsupported: top_q {KEY}"}, InputError, "top_q"),
    ],
)
def test_what_every_call_would_meet_stops_the_run_and_shows_no_key(
    server, provider, monkeypatch, status, error, raised, words
):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    server.decide = lambda asked: Http(status, {"error": error})
    with pytest.raises(raised, match=words) as caught:
        ask(model_on(server, provider), *[request()] * 100)
    assert server.calls <= 8
    assert KEY not in str(caught.value)
    assert any(KEY in value for value in server.last.headers.values())
