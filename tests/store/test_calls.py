import pickle
from contextlib import closing

import pytest

from paribus.records import Message, Reply, Request, Sampling, Text, call_key
from paribus.store.calls import CallLog

ASKED = (Message("user", "Who?"),)


def test_equal_requests_have_one_key_and_it_never_changes():
    ways = [
        Request(ASKED),
        Request(ASKED, Text(), Sampling(params={}), 0, "subject", ()),
        pickle.loads(pickle.dumps(Request(ASKED))),
    ]
    assert {call_key("model", request).hex() for request in ways} == {
        "42b3daa530ab66903d6c96b8be690542"
    }


@pytest.mark.parametrize("size", [0, 200, 5_000, 200_000])
def test_a_request_of_any_size_comes_back_whole(tmp_path, size):
    text = " ".join(str(n * n % 977) for n in range(size))[:size]
    request, reply = Request((Message("user", text),)), Reply("answered", "2")
    with closing(CallLog(tmp_path / "calls.sqlite", write=True)) as log:
        log.save([(b"key", request, reply)])
        assert log.call(b"key") == (request, reply)


def test_a_reply_saved_after_look_ups_is_committed(tmp_path):
    path, reply = tmp_path / "calls.sqlite", Reply("answered", "2")
    with closing(CallLog(path, write=True)) as log:
        with log.reading():
            assert log.reply(b"key") == (None, False)
        log.save([(b"key", Request(ASKED), reply)])
        with closing(CallLog(path, write=False)) as other:
            assert other.reply(b"key") == (reply, False)
