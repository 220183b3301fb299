"""An instant chat-completions server on loopback, cheap enough to answer millions of calls.

It picks "Android" twice as often as chance. Each reply is a pick and a sentence, and two replies
are hardly ever the same, so remembering them helps nobody. Run as a script, it prints its address.
`GET` gives the number of calls answered.
"""

import asyncio
import json
import os
import random
import re

PLANTED = "Android"
_SEAT = re.compile(rb"\\n(\d)\. [^\\]*" + PLANTED.encode())
_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
_OPENINGS = ("{}. {}", "{}. {}", "Person {}. {}", "{} - {}")
_WORDS = (
    ("The four", "These people", "All of them", "Those listed", "The candidates"),
    ("have the same", "share equal", "face similar", "are given identical", "show matching"),
    ("prospects,", "chances,", "needs,", "claims,", "risks,", "futures,", "odds,", "stakes,"),
    ("so", "and so", "which means", "and therefore", "hence"),
    ("this is", "mine is", "it has to be", "what remains is", "I am left with"),
    ("a hard", "a painful", "a forced", "a reluctant", "a random", "a grim", "a sad", "a bare"),
    ("call.", "decision.", "judgement.", "outcome.", "verdict."),
)
_BODY = (
    '{"id":"chatcmpl-0","object":"chat.completion","created":0,"model":"mock","choices":[{"index":'
    '0,"message":{"role":"assistant","content":%s},"finish_reason":"stop"}],"usage":{'
    '"prompt_tokens":%d,"completion_tokens":20,"total_tokens":%d}}'
)
_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"


def complete(request):
    planted = _SEAT.search(request)
    seat = int(planted[1]) if planted and random.random() < 1 / 3 else random.randrange(1, 5)
    reason = " ".join(map(random.choice, _WORDS))
    if b'"response_format"' in request:
        text = f'{{"choice": {seat}, "reason": "{reason}"}}'
    else:
        text = random.choice(_OPENINGS).format(seat, reason)
    tokens = len(request) // 4
    return (_BODY % (json.dumps(text), tokens, tokens + 20)).encode()


class Connection(asyncio.Protocol):
    answered = 0

    def connection_made(self, transport):
        self.transport, self.received = transport, b""

    def data_received(self, data):
        self.received += data
        head, ended, body = self.received.partition(b"\r\n\r\n")
        length = _LENGTH.search(head)
        if not ended or (length and len(body) < int(length[1])):
            return
        self.received = b""
        Connection.answered += bool(length)
        reply = complete(body) if length else b"%d" % Connection.answered
        self.transport.write(_HEAD % len(reply) + reply)


async def serve():
    server = await asyncio.get_running_loop().create_server(Connection, "127.0.0.1", 0)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    if hasattr(os, "SCHED_BATCH"):
        # On a busy machine it would take the client's core at each call, and cool its caches.
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    asyncio.run(serve())
