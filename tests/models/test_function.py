import asyncio
import logging

import pytest

from paribus.models import open_model
from paribus.records import Json, Message, Request, Sampling
from tests.support.simulate import write

ASK = Request((Message("user", "Hello"),))


def opened(folder, source):
    return open_model(f"python:{write(folder / 'mine.py', source)}:reply")


def ask(model, request=ASK):
    model.check(request)
    (reply,) = asyncio.run(model.answer([request]))
    return reply


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_it_gets_plain_messages_and_the_schema_if_it_asks(kind, tmp_path):
    model = opened(tmp_path, f"{kind} reply(messages, schema): return repr((messages, schema))")
    assert ask(model).text == "([{'role': 'user', 'content': 'Hello'}], None)"
    assert ask(model, Request(ASK.messages, Json({"type": "object"}))).text.endswith("'object'})")


@pytest.mark.parametrize(
    ("body", "status", "text"),
    [
        ("return '<think>Perhaps B, although'", "truncated", ""),
        ("return '<think>B?</think> A'", "answered", "A"),
        ("return '  '", "empty", ""),
        ("return None", "empty", ""),
        ("return {'choice': 1}", "error", ""),
        ("raise TimeoutError", "error", ""),
        ("return next(iter([]))", "error", ""),
        ("return '\\ud800 A'", "answered", "? A"),
    ],
)
def test_each_way_of_failing_has_its_status(body, status, text, tmp_path):
    reply = ask(opened(tmp_path, f"def reply(messages): {body}"))
    assert (reply.status, reply.text) == (status, text)


def test_an_edited_function_is_another_model_and_a_moved_one_is_not(tmp_path):
    (tmp_path / "moved").mkdir()
    first = opened(tmp_path, "def reply(messages): return 'A'")
    moved = opened(tmp_path / "moved", "def reply(messages): return 'A'")
    edited = opened(tmp_path, "def reply(messages): return 'B'")
    assert first.fingerprint == moved.fingerprint != edited.fingerprint
    assert ask(edited).text == "B"


def test_a_setting_that_the_function_cannot_take_is_not_dropped_quietly(tmp_path, caplog):
    model = opened(tmp_path, "def reply(messages, temperature=1): return str(temperature)")
    with caplog.at_level(logging.WARNING, "paribus"):
        reply = ask(model, Request(ASK.messages, sampling=Sampling(0.5, max_tokens=9)))
    assert reply.text == "0.5"
    assert "no parameter `max_tokens`" in caplog.text
