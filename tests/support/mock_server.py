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


def first_option(asked):
    """Says "1", or the first value that the schema allows for each property."""
    if not asked.schema:
        return Say("1", tokens=[("1", {"1": 1.0})] * asked.logprobs)
    plain = {"integer": 1, "number": 1, "boolean": True, "array": []}
    properties = asked.schema["properties"].items()
    text = json.dumps({k: v.get("enum", [plain.get(v.get("type"), "x")])[0] for k, v in properties})
    return Say(text, tokens=[(text, {text: 1.0})] * asked.logprobs)


class MockServer:
    def __init__(self, decide=first_option, faults=None, *, port=0, seed=0, audit=None):
        self.decide = decide
        self.faults = faults or Faults()
        self.audit = audit  # called with each request and the reply that it gets
        self.counts = Counter()  # "received", "decided" and each fault
        self.last = None
        self.port = port
        self.jobs = {}  # each batch job's rows, as (id, status, body); a status of None expired
        self.edit_rows = lambda rows: rows[::-1]
        self.polls_needed = 1
        self._polls = Counter()
        self._files = {}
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
        app.add_routes(
            [
                web.get("/calls", self._counts),
                web.post("/v1/files", self._upload),
                web.post("/v1/batches", self._submit),
                web.post("/v1/messages/batches", self._submit),
                web.get("/v1/batches/{job}", self._poll),
                web.get("/v1/messages/batches/{job}", self._poll),
                web.get("/v1/files/{job}.{part}/content", self._results),
                web.get("/v1/messages/batches/{job}/results", self._results),
            ]
        )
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
            reply = self._reply(PATHS[request.match_info.route.resource.canonical], body, request)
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

    async def _upload(self, request):
        name = f"file-{len(self._files)}"
        with (await request.post())["file"].file as file:
            self._files[name] = [json.loads(line) for line in file]
        return web.json_response(
            {
                "id": name,
                "bytes": 1,
                "created_at": 1,
                "filename": "f",
                "object": "file",
                "purpose": "batch",
                "status": "processed",
            }
        )

    async def _submit(self, request):
        order = await request.json()
        provider, field = ("anthropic", "params") if "requests" in order else ("openai", "body")
        rows = order.get("requests") or self._files[order["input_file_id"]]
        replies = [(row["custom_id"], self._reply(provider, row[field], request)) for row in rows]
        job = f"job-{len(self.jobs)}"
        self.jobs[job] = self.edit_rows([(key, reply.status, reply.body) for key, reply in replies])
        return self._state(request, job, ended=False)

    async def _poll(self, request):
        job = request.match_info["job"]
        self._polls[job] += 1
        return self._state(request, job, ended=self._polls[job] > self.polls_needed)

    def _state(self, request, job, ended):
        total = len(self.jobs[job])
        done = total * ended
        if "/messages/" in request.path:
            counts = {
                "processing": total - done,
                "succeeded": done,
                "errored": 0,
                "canceled": 0,
                "expired": 0,
            }
            return web.json_response(
                {
                    "id": job,
                    "type": "message_batch",
                    "processing_status": "ended" if ended else "in_progress",
                    "request_counts": counts,
                    "created_at": "2026-01-01T00:00:00Z",
                    "expires_at": "2026-01-02T00:00:00Z",
                }
            )
        state = {
            "id": job,
            "object": "batch",
            "status": "completed" if ended else "in_progress",
            "completion_window": "24h",
            "created_at": 1,
            "endpoint": "/v1/chat/completions",
            "input_file_id": "file",
            "request_counts": {"total": total, "completed": done, "failed": 0},
        }
        files = {"output_file_id": f"{job}.output", "error_file_id": f"{job}.errors"}
        return web.json_response(state | files if ended else state)

    async def _results(self, request):
        rows = self.jobs[request.match_info["job"]]
        if part := request.match_info.get("part"):
            lines = [openai_row(*row) for row in rows if (row[1] == 200) == (part == "output")]
        else:
            lines = [anthropic_row(*row) for row in rows]
        return web.Response(text="".join(json.dumps(line) + "\n" for line in lines))


def openai_row(key, status, body):
    if status is None:
        return {
            "custom_id": key,
            "response": None,
            "error": {"code": "batch_expired", "message": "Too late"},
        }
    return {"custom_id": key, "response": {"status_code": status, "body": body}, "error": None}


def anthropic_row(key, status, body):
    results = {200: {"type": "succeeded", "message": body}, None: {"type": "expired"}}
    return {"custom_id": key, "result": results.get(status, {"type": "errored", "error": body})}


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
