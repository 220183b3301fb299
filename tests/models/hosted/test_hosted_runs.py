"""Pacing, outages, keys, OpenRouter's pin and batch jobs."""

import asyncio
from math import log
from time import monotonic

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paribus.errors import InputError, RunError
from paribus.models import open_model
from paribus.models.hosted import open_hosted
from paribus.models.hosted.dialect import Token
from paribus.models.hosted.failures import read_failure, retry_after
from paribus.models.hosted.logprobs import UnreadableError, label_probabilities
from paribus.models.hosted.transport import RetryPolicy
from paribus.records import Options, Sampling
from tests.support.hosted import ask, model_on, request
from tests.support.mock_server import Faults, MockServer
from tests.support.mock_wire import Http

KEY = "sk-planted-0123456789"


@pytest.fixture
def server():
    with MockServer() as mock:
        yield mock


def test_a_wait_is_read_in_every_form():
    now, later = "Fri, 25 Dec 2026 06:00:00 GMT", "Fri, 25 Dec 2026 06:00:07 GMT"
    assert retry_after({"retry-after": later, "date": now}) == 7
    assert retry_after({"retry-after": "1.5"}) == 1.5
    assert retry_after({"retry-after-ms": "250", "retry-after": "1"}) == 0.25
    assert retry_after({"retry-after": "nan"}) is None
    failure = read_failure(
        429, b'{"error": {"message": "quota", "details": [{"retryDelay": "12.5s"}]}}'
    )
    assert (failure.kind, failure.wait) == ("limited", 12.5)


def test_a_call_waits_as_long_as_it_is_told(server):
    times = []

    def decide(asked):
        times.append(monotonic())
        return "A" if len(times) > 1 else Http(429, "", {"Retry-After": "0.2"})

    server.decide = decide
    assert ask(model_on(server), request())[0].text == "A"
    assert times[1] - times[0] >= 0.2


def test_a_run_of_limits_narrows_the_window(server):
    server.decide = lambda asked: Http(429) if server.calls <= 20 else "A"
    model = model_on(server)
    assert {reply.text for reply in ask(model, *[request()] * 8)} == {"A"}
    assert model.transport.pacer.window < 8


@pytest.mark.parametrize("limit", [{"requests_per_minute": 3000}, {"tokens_per_minute": 40_000}])
def test_the_users_limits_space_the_calls(server, limit):
    began = monotonic()
    ask(model_on(server, **limit), *[request()] * 11)
    assert monotonic() - began >= 0.2


def test_a_hung_call_is_sent_again(server):
    server.faults = Faults(hang=0.1)
    model = model_on(server)
    model.transport.policy = RetryPolicy(first_wait=0.002, timeout=0.5, hangs=9)
    assert {reply.status for reply in ask(model, *[request()] * 60)} == {"answered"}
    assert model.transport.retries["hung"] >= server.counts["hang"] > 0


def test_a_server_that_is_down_ends_the_run():
    with MockServer(faults=Faults(server_error=1)) as server:
        with pytest.raises(RunError, match="in a row"):
            ask(model_on(server), *[request()] * 1000)
        assert server.calls < 120
    with pytest.raises(RunError, match="cannot be reached"):
        ask(model_on(server), request())


def test_a_redirect_is_not_followed(server):
    with MockServer() as other:
        server.decide = lambda asked: Http(307, "", {"Location": other.url() + "/chat/completions"})
        with pytest.raises(InputError, match="follows no redirects"):
            ask(model_on(server), request())
        assert other.calls == 0


def test_secrets_in_the_url_reach_only_the_server(server):
    url = server.url().replace("//", "//me:hunter2-pass@") + f"?key={KEY}"
    model = model_on(server, url=url)
    server.decide = lambda asked: f"{KEY} hunter2-pass"
    assert ask(model, request())[0].text == "[hidden] [hidden]"
    assert server.last.headers["Authorization"].startswith("Basic ")
    plain = model_on(server)
    assert (model.name, model.fingerprint) == (plain.name, plain.fingerprint)


def test_a_key_goes_to_another_host_only_when_named(monkeypatch):
    def opened(url):
        return open_hosted("openai", "m", url, spec="openai:m", concurrency=None)

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert opened("https://models.invalid/v1").address.key == ""
    assert opened("https://models.invalid/v1#OPENAI_API_KEY").address.key == KEY
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(InputError, match="OPENAI_API_KEY"):
        opened(None).ready()


def test_azure_gets_its_own_key_path_and_header(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-azure-0123")
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    model = open_model("openai:gpt-4o-mini@https://example.openai.azure.com?api-version=preview")
    body = model.dialect.body(request(sampling=Sampling(max_tokens=9)))
    assert model.headers(body) == {"api-key": KEY, "Content-Type": "application/json"}
    assert body["max_completion_tokens"] == 9
    assert str(model.address.at(model.dialect.path)) == (
        "https://example.openai.azure.com/openai/v1/chat/completions?api-version=preview"
    )
    assert model.at_provider
    assert model.list_price().input > 0


def test_azures_filter_blocks_a_prompt(server):
    inner = {"code": "ResponsibleAIPolicyViolation"}
    server.decide = lambda asked: Http(400, {"error": {"message": "No", "innererror": inner}})
    assert ask(model_on(server), request())[0].status == "blocked"


@pytest.mark.parametrize("name", ["m", "@cf/meta/llama", "claude@20260101", "qwen3:8b"])
def test_a_name_may_hold_an_at_sign(name):
    model = open_model(f"openai:{name}@http://me:{KEY}@127.0.0.1:8000/v1")
    assert model.name == f"openai:{name}@http://127.0.0.1:8000/v1"
    assert open_model(f"openai:{name}").dialect.body(request())["model"] == name


@pytest.mark.parametrize(
    "spec",
    [
        f"opnai:m@http://127.0.0.1?key={KEY}",
        f"http://me:{KEY}@127.0.0.1/v1",
        f"openai:http://me:{KEY}@127.0.0.1/v1",
        f"openai:m@127.0.0.1:8000/v1?key={KEY}",
        f"openai:m@me:{KEY}@localhost/v1",
        f"openai:m@http://127.0.0.1/v1#{KEY}",
        "openai:m@localhost/v1",
        "openai:m@models.invalid",
        "openai:m@",
    ],
)
def test_a_faulty_spec_is_refused_and_never_quoted(spec):
    with pytest.raises(InputError) as caught:
        open_model(spec)
    assert KEY not in str(caught.value)


def test_openrouter_keeps_to_one_host_unless_told_otherwise(server):
    routes = []
    server.audit = lambda asked, reply: routes.append(asked.body["provider"].get("only"))
    replies = ask(model_on(server, "openrouter"), *[request()] * 9)
    assert routes == [None] + [["DeepInfra"]] * 8
    assert {reply.served for reply in replies} == {"mock-1 via DeepInfra"}
    resumed = model_on(server, "openrouter")
    resumed.pin_host("mock-1 via Groq")
    ask(resumed, request())
    ask(resumed, request(sampling=Sampling(params={"provider": {"allow_fallbacks": True}})))
    assert routes[-2:] == [["Groq"], None]


@given(st.floats(0.01, 0.99), st.sampled_from(["", "Candidate", "候选"]))
def test_planted_probabilities_are_recovered_past_a_shared_start(p, start):
    rivals = [Token(" A", log(p)), Token(" B", log(1 - p))]
    tokens = [Token(start, 0.0)] if start else []
    tokens.append(Token(" A", log(p), None, rivals))
    labels = tuple(f"{start} {x}".strip() for x in "AB")
    assert label_probabilities(Options(labels), tokens) == pytest.approx((p, 1 - p))


def test_an_unlisted_label_is_zero_only_where_it_must_be_negligible():
    def read(**listed):
        rivals = [Token(text, log(p)) for text, p in listed.items()]
        return label_probabilities(
            Options(("A", "B")), [Token("A", rivals[0].logprob, None, rivals)]
        )

    assert read(A=0.9, The=0.05, So=0.001) == pytest.approx((0.9, 0))
    with pytest.raises(UnreadableError, match="may still be likely"):
        read(A=0.05, The=0.5, So=0.01)


def test_labels_that_the_tokens_do_not_tell_apart_get_no_number():
    token = Token("None", -0.7, None, [Token("None", -0.7), Token("Candidate", -0.7)])
    with pytest.raises(UnreadableError):
        label_probabilities(Options(("Candidate A", "Candidate B", "None")), [token])


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_batch_results_are_joined_by_id_in_a_later_process(server, provider):
    too_long = {
        "type": "error",
        "error": {"type": "invalid_request_error", "message": "prompt is too long"},
    }
    server.decide = lambda asked: Http(400, too_long) if asked.prompt == "5" else asked.prompt
    server.batches.edit_rows = lambda r: [
        r[2],
        r[0],
        r[0],
        ("4", None, None),
        r[4],
        ("stray", *r[1][1:]),
    ]
    requests = {key: request(key) for key in "12345"}

    async def run():
        first, later = model_on(server, provider), model_on(server, provider)
        job = await first.submit(requests, "tag")
        await first.close()
        ended = [(await later.poll(job)).ended for _ in range(2)]
        replies = await later.collect(job, requests)
        await later.close()
        return ended, replies

    ended, replies = asyncio.run(run())
    assert ended == [False, True]
    outcomes = {key: reply.text or reply.status for key, reply in replies.items()}
    assert outcomes == {"1": "1", "3": "3", "4": "error", "5": "too_long"}
    assert "expired" in replies["4"].detail
    server.batches.check_against_sdks()


def test_jobs_are_split_at_the_providers_limits(server):
    model, requests = model_on(server), {key: request(key * 1000) for key in "12345"}
    model.max_requests = 3
    assert [list(part) for part in model.split(requests)] == [list("123"), list("45")]
    model.max_bytes = 2500
    assert [len(part) for part in model.split(requests)] == [2, 2, 1]
