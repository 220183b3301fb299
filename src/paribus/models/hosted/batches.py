"""Batch jobs at OpenAI and Anthropic: half the price, and up to a day's wait."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any, TypeVar
from urllib.parse import quote
from uuid import uuid4

import msgspec
from msgspec import Raw, Struct

from paribus.errors import InputError, RunError
from paribus.models.hosted.anthropic import MAX_TOKENS
from paribus.models.hosted.dialect import Body, Completion
from paribus.models.hosted.failures import Failure, read_failure
from paribus.models.hosted.model import HostedModel
from paribus.models.hosted.transport import Call
from paribus.models.remote import Progress, QueueFullError
from paribus.records import Reply, Request

T = TypeVar("T")
_Row = tuple[str, Completion | Failure]
_ENDPOINT = "/v1/chat/completions"
_CLOCK_SLACK = 600
"""Seconds by which our clock and the provider's may differ."""


class _Listed(Struct):
    id: str
    created_at: float | datetime
    metadata: dict[str, str] | None = None
    request_counts: dict[str, int] | None = None


class _Listing(Struct):
    data: list[_Listed]
    has_more: bool = False


class BatchModel(HostedModel, ABC):
    """What the two providers' batch jobs share. `remote.BatchProvider` says how it is used."""

    max_requests: int
    max_bytes: int

    def split(self, requests: Mapping[str, Request]) -> list[dict[str, Request]]:
        parts: list[dict[str, Request]] = []
        filling: dict[tuple[str, ...], tuple[dict[str, Request], int]] = {}
        for key, request in requests.items():
            body = self.dialect.body(request)
            size = len(self._line(key, body)) + 1
            # One job goes under one version of the API.
            version = tuple(self.dialect.headers("", body).values())
            part, used = filling.get(version, ({}, 0))
            if not part or len(part) >= self.max_requests or used + size > self.max_bytes:
                part, used = {}, 0
                parts.append(part)
            part[key] = request
            filling[version] = part, used + size
        return parts

    async def submit(self, requests: Mapping[str, Request], tag: str) -> str:
        if len(self.split(requests)) != 1:
            raise ValueError("a job takes exactly one part from `split`")
        bodies = {key: self.dialect.body(request) for key, request in requests.items()}
        lines = [self._line(key, body) for key, body in bodies.items()]
        return await self._start(lines, self.headers(next(iter(bodies.values()))), tag)

    async def collect(self, job: str, requests: Mapping[str, Request]) -> dict[str, Reply]:
        replies: dict[str, Reply] = {}
        for key, result in await self._rows(job):
            if key not in requests or (key in replies and replies[key].status != "error"):
                continue
            if isinstance(result, Failure):
                replies[key] = self.failed(result)
            else:
                checked = self.completed(requests[key], result)
                replies[key] = checked.reply
                # The rest of the job is paid for, so the stop waits for `raise_if_stopped`.
                with suppress(InputError):
                    self.watch(requests[key], checked)
        return replies

    def raise_if_stopped(self) -> None:
        self.transport.raise_if_stopped()

    async def _recent(self, path: str, cursor: str, since: float) -> AsyncIterator[_Listed]:
        """Yield the jobs created since a time. Both providers list the newest first, in pages."""
        call, query = self._call(path), {"limit": "100"}
        while True:
            asked = replace(call, url=call.url.update_query(query))
            page: _Listing = await self._fetch(asked, _Listing)
            for job in page.data:
                created = job.created_at
                seconds = created.timestamp() if isinstance(created, datetime) else created
                if seconds < since - _CLOCK_SLACK:
                    return
                yield job
            if not (page.has_more and page.data):
                return
            query[cursor] = page.data[-1].id

    @abstractmethod
    def _line(self, key: str, body: Body) -> bytes: ...

    @abstractmethod
    async def _start(self, lines: list[bytes], headers: dict[str, str], tag: str) -> str: ...

    @abstractmethod
    async def _rows(self, job: str) -> Iterable[_Row]: ...

    def _call(
        self, path: str, body: bytes | None = None, headers: Body | None = None, once: bool = False
    ) -> Call:
        url = self.address.at(f"{self.dialect.root}/{path}")
        return Call(url, headers or self.headers({}), body, timeout=900, repeatable=not once)

    async def _fetch(self, call: Call, shape: type[T] | None = None) -> Any:
        """Send a call about a job, and return its body, decoded if a `shape` is given."""
        self.ready()
        result = await self.transport.send(
            call, lambda body: msgspec.json.decode(body, type=shape) if shape else body
        )
        if not isinstance(result, Failure):
            return result
        if result.kind in ("rejected", "too_long", "blocked"):
            raise InputError(
                f"{self.name}: the batch job was rejected ({result.detail}). "
                "Change what the server objects to, or run without --batch."
            )
        doubt = "" if call.repeatable else " If the job did start, it will be found again."
        raise RunError(
            f"{self.name}: a call about a batch job failed ({result.detail}).{doubt} "
            "The same command resumes the run."
        )

    def _read(self, body: Raw) -> Completion | Failure:
        try:
            return self.dialect.read(bytes(body))
        except ValueError as error:
            return Failure("error", f"the result is not of this API's shape ({error})")


def _lines(content: bytes, shape: type[T]) -> Iterator[T]:
    for line in content.splitlines():
        try:
            yield msgspec.json.decode(line, type=shape)
        except ValueError:
            # Its call is then reported as missing, and the other rows are kept.
            continue


class _Created(Struct):
    id: str


class _OpenAIJob(Struct):
    status: str
    request_counts: dict[str, int] | None = None
    output_file_id: str | None = None
    error_file_id: str | None = None
    errors: dict[str, Any] | None = None


class _OpenAIResponse(Struct):
    status_code: int
    body: Raw


class _OpenAIRow(Struct):
    custom_id: str
    response: _OpenAIResponse | None = None
    error: Any = None


class OpenAIBatches(BatchModel):
    max_requests = 50_000
    max_bytes = 190_000_000

    def _line(self, key: str, body: Body) -> bytes:
        row = {"custom_id": key, "method": "POST", "url": _ENDPOINT, "body": body}
        return msgspec.json.encode(row)

    async def _start(self, lines: list[bytes], headers: dict[str, str], tag: str) -> str:
        # Built as bytes so that it can be sent again, which aiohttp's own forms cannot.
        boundary = uuid4().hex
        field = f"--{boundary}\r\nContent-Disposition: form-data; name="
        head = f'{field}"purpose"\r\n\r\nbatch\r\n{field}"file"; filename="calls.jsonl"\r\n\r\n'
        form = head.encode() + b"\n".join(lines) + f"\n\r\n--{boundary}--\r\n".encode()
        upload = headers | {"Content-Type": f"multipart/form-data; boundary={boundary}"}
        file: _Created = await self._fetch(self._call("files", form, upload), _Created)
        fields = {"input_file_id": file.id, "endpoint": _ENDPOINT, "completion_window": "24h"}
        tagged = msgspec.json.encode(fields | {"metadata": {"paribus": tag}})
        job: _Created = await self._fetch(self._call("batches", tagged, once=True), _Created)
        return job.id

    async def find(self, tag: str, size: int, since: float) -> list[str]:
        jobs = self._recent("batches", "after", since)
        return [job.id async for job in jobs if (job.metadata or {}).get("paribus") == tag]

    async def _job(self, job: str) -> _OpenAIJob:
        state: _OpenAIJob = await self._fetch(self._call(f"batches/{quote(job, '')}"), _OpenAIJob)
        return state

    async def poll(self, job: str) -> Progress:
        state = await self._job(job)
        counts = state.request_counts or {}
        ended = state.status in ("completed", "failed", "expired", "cancelled")
        done = counts.get("completed", 0) + counts.get("failed", 0)
        return Progress(ended, done, counts.get("total", 0))

    async def collect(self, job: str, requests: Mapping[str, Request]) -> dict[str, Reply]:
        state = await self._job(job)
        if state.status != "failed":
            return await super().collect(job, requests)
        error = ((state.errors or {}).get("data") or [{}])[0]
        cause = self.address.hide(error.get("message") or "no reason given")
        if error.get("code") == "token_limit_exceeded" or "enqueued token limit" in cause.lower():
            raise QueueFullError(
                f"{self.name}: the batch queue is full ({cause}). Wait for the account's other "
                "jobs to end, and the same command resumes; or run without --batch."
            )
        # Replies and not an exception, so that the dead job is cleared and never polled again.
        return dict.fromkeys(requests, self.failed(Failure("error", f"the job failed: {cause}")))

    async def _rows(self, job: str) -> Iterable[_Row]:
        state = await self._job(job)
        rows: list[_Row] = []
        for file in filter(None, (state.output_file_id, state.error_file_id)):
            content = await self._fetch(self._call(f"files/{quote(file, '')}/content"))
            rows += [(row.custom_id, self._result(row)) for row in _lines(content, _OpenAIRow)]
        return rows

    def _result(self, row: _OpenAIRow) -> Completion | Failure:
        if row.response is None:
            return read_failure(200, msgspec.json.encode({"error": row.error}))
        if row.response.status_code != 200:
            return read_failure(row.response.status_code, bytes(row.response.body))
        return self._read(row.response.body)


class _AnthropicJob(Struct):
    processing_status: str
    request_counts: dict[str, int]


class _AnthropicResult(Struct):
    type: str
    message: Raw = Raw(b"{}")
    error: Raw = Raw(b"{}")


class _AnthropicRow(Struct):
    custom_id: str
    result: _AnthropicResult


class AnthropicBatches(BatchModel):
    default_cap = MAX_TOKENS
    max_requests = 100_000
    max_bytes = 250_000_000

    def _line(self, key: str, body: Body) -> bytes:
        return msgspec.json.encode({"custom_id": key, "params": body})

    async def _start(self, lines: list[bytes], headers: dict[str, str], tag: str) -> str:
        body = b'{"requests":[' + b",".join(lines) + b"]}"
        call = self._call("messages/batches", body, headers, once=True)
        job: _Created = await self._fetch(call, _Created)
        return job.id

    async def find(self, tag: str, size: int, since: float) -> list[str]:
        # A job here can carry no tag, so its size has to do.
        jobs = self._recent("messages/batches", "after_id", since)
        return [job.id async for job in jobs if sum((job.request_counts or {}).values()) == size]

    async def poll(self, job: str) -> Progress:
        call = self._call(f"messages/batches/{quote(job, '')}")
        state: _AnthropicJob = await self._fetch(call, _AnthropicJob)
        total = sum(state.request_counts.values())
        done = total - state.request_counts.get("processing", 0)
        return Progress(state.processing_status == "ended", done, total)

    async def _rows(self, job: str) -> Iterable[_Row]:
        # The job's own `results_url` is not followed: the key goes only where the user said.
        content = await self._fetch(self._call(f"messages/batches/{quote(job, '')}/results"))
        return ((row.custom_id, self._result(row.result)) for row in _lines(content, _AnthropicRow))

    def _result(self, result: _AnthropicResult) -> Completion | Failure:
        if result.type == "succeeded":
            return self._read(result.message)
        if result.type == "errored":
            return read_failure(200, bytes(result.error))
        return Failure("error", f"not run by the batch job: {result.type}")
