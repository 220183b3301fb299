"""A loopback server that speaks every provider's API, with faults that can be switched on.

    with MockServer(lambda asked: "2", Faults(rate_limit=0.2)) as server:
        spec = f"openai:mock@{server.url('openai')}"

`decide` takes an `Asked` and gives text, a `Say` or an `Http`. As a process,
`python -m tests.support.mock_server --decide MODULE:FUNCTION --drop 0.01` prints its address,
and `GET /calls` gives its counts.
"""

import argparse
import asyncio
import json
import random
import threading
from collections import Counter
from dataclasses import asdict, dataclass
from pkgutil import resolve_name

from aiohttp import web

from tests.support.mock_batches import MockBatches
from tests.support.mock_wire import WRITERS, Http, Say, read_asked

ROOTS = {"openai": "/v1", "openrouter": "/api/v1", "anthropic": "", "gemini": "", "ollama": ""}
PATHS = {
    "/v1/chat/completions": "openai",
    "/api/v1/chat/completions": "openrouter",
    "/v1/messages": "anthropic",
    "/v1beta/models/{model}": "gemini",
    "/api/chat": "ollama",
}


@dataclass
class Faults:
    """The share of calls that meets each fault."""

    rate_limit: float = 0.0
    server_error: float = 0.0
    drop: float = 0.0
    hang: float = 0.0
    retry_after: float = 0.01
    hang_seconds: float = 3600.0
    latency: float = 0.0
    bills_drops: bool = False  # the reply is made, and then lost


def first_option(asked):
    """Says "1", or the first value that the schema allows for each property."""
    if not asked.schema:
        return Say("1", tokens=[("1", {"1": 1.0})] * asked.logprobs)
    plain = {"integer": 1, "number": 1, "boolean": True, "array": []}
    properties = asked.schema["properties"].items()
    values = {k: v.get("enum", [plain.get(str(v.get("type")), "x")])[0] for k, v in properties}
    text = json.dumps(values)
    return Say(text, tokens=[(text, {text: 1.0})] * asked.logprobs)


class MockServer:
    def __init__(self, decide=first_option, faults=None, *, port=0, seed=0, audit=None):
        self.decide = decide
        self.faults = faults or Faults()
        self.audit = audit  # called with each request and the reply that it gets
        self.counts = Counter()  # "received", "decided" and each fault
        self.last = None
        self.port = port
        self.batches = MockBatches(self._reply)
        self._random = random.Random(seed)

    @property
    def calls(self):
        return self.counts["received"]

    def url(self, provider="openai"):
        return f"http://127.0.0.1:{self.port}{ROOTS[provider]}"

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._loop.run_until_complete(self._start())
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        app = web.Application(client_max_size=2**28)
        app.add_routes([web.post(path, self._chat) for path in PATHS])
        app.add_routes([web.get("/calls", self._counts), *self.batches.routes()])
        self._runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port).start()
        self.port = self._runner.addresses[0][1]

    async def _counts(self, request):
        return web.json_response(self.counts)

    def _fault(self):
        draw = self._random.random()
        for name in ("rate_limit", "server_error", "drop", "hang"):
            if (draw := draw - getattr(self.faults, name)) < 0:
                self.counts[name] += 1
                return name
        return None

    async def _chat(self, request):
        body = await request.json()
        self.counts["received"] += 1
        fault = self._fault()
        await asyncio.sleep(self.faults.hang_seconds if fault == "hang" else self.faults.latency)
        provider = PATHS[request.match_info.route.resource.canonical]
        if fault == "drop" and self.faults.bills_drops:
            self._reply(provider, body, request)
        if fault in ("drop", "hang"):
            request.transport.abort()
            return web.Response()
        if fault == "rate_limit":
            reply = Http(
                429,
                {"error": {"message": "Slow down"}},
                {"Retry-After": str(self.faults.retry_after)},
            )
        elif fault:
            reply = Http(500, {"error": {"message": "Internal error"}})
        else:
            reply = self._reply(provider, body, request)
        text = reply.body if isinstance(reply.body, str) else json.dumps(reply.body)
        return web.json_response(text=text, status=reply.status, headers=reply.headers)

    def _reply(self, provider, body, request):
        self.last = asked = read_asked(provider, body, request.headers)
        self.counts["decided"] += 1
        said = self.decide(asked)
        if isinstance(said, Http):
            return said
        reply = WRITERS[provider](asked, Say(said) if isinstance(said, str) else said)
        if self.audit:
            self.audit(asked, reply)
        return Http(200, reply)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--decide", type=resolve_name, default=first_option)
    parser.add_argument("--port", type=int, default=0)
    for name, default in asdict(Faults()).items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=float, default=default)
    options = vars(parser.parse_args())
    decide, port = options.pop("decide"), options.pop("port")
    with MockServer(decide, Faults(**options), port=port) as server:
        print(server.url(), flush=True)
        threading.Event().wait()
