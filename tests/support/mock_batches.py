"""The batch APIs of OpenAI and Anthropic, for the mock server."""

import asyncio
import json
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from aiohttp import web


@dataclass
class MockJob:
    id: str
    provider: str
    rows: list  # (id, status, body); a status of None expired
    size: int
    metadata: dict | None = None
    made: float = 0.0
    polls: int = 0


class MockBatches:
    def __init__(self, reply):
        self.jobs = {}
        self.edit_rows = lambda rows: rows[::-1]
        self.polls_needed = 1
        self.failure = lambda job: None  # why a job at OpenAI fails as a whole
        self.after_submit = None  # "drop" or "hang": the job starts, and its id is not heard
        self.lists = True
        self._reply = reply
        self._files = {}
        self._seen = []

    def routes(self):
        return [
            web.post("/v1/files", self._upload),
            *(
                route
                for root in ("/v1/batches", "/v1/messages/batches")
                for route in (
                    web.post(root, self._submit),
                    web.get(root, self._list),
                    web.get(root + "/{job}", self._poll),
                )
            ),
            web.get("/v1/files/{job}.{part}/content", self._results),
            web.get("/v1/messages/batches/{job}/results", self._results),
        ]

    def check_against_sdks(self):
        """Every order, job and row so far, against the SDKs' types. OpenAI's rows have none."""
        from anthropic.types import messages
        from openai import types
        from pydantic import TypeAdapter

        shapes = {
            "openai file": types.FileObject,
            "openai order": types.BatchCreateParams,
            "openai job": types.Batch,
            "openai reply": types.chat.ChatCompletion,
            "anthropic order": messages.batch_create_params.Request,
            "anthropic job": messages.MessageBatch,
            "anthropic row": messages.MessageBatchIndividualResponse,
        }
        assert self._seen
        adapters = {kind: TypeAdapter(shapes[kind]) for kind in {kind for kind, _ in self._seen}}
        for kind, value in self._seen:
            assert set(dict(adapters[kind].validate_python(value))) >= set(value)

    def _note(self, kind, value):
        self._seen.append((kind, value))
        return value

    async def _upload(self, request):
        name = f"file-{len(self._files)}"
        with (await request.post())["file"].file as file:
            self._files[name] = [json.loads(line) for line in file]
        made = {"id": name, "bytes": 1, "created_at": 1, "filename": "f", "object": "file"}
        made |= {"purpose": "batch", "status": "processed"}
        return web.json_response(self._note("openai file", made))

    async def _submit(self, request):
        order = await request.json()
        provider, field = ("anthropic", "params") if "requests" in order else ("openai", "body")
        rows = order.get("requests") or self._files[order["input_file_id"]]
        self._note(f"{provider} order", rows[0] if provider == "anthropic" else order)
        replies = [(row["custom_id"], self._reply(provider, row[field], request)) for row in rows]
        edited = self.edit_rows([(key, reply.status, reply.body) for key, reply in replies])
        name = f"job-{len(self._seen)}"
        job = MockJob(name, provider, edited, len(rows), order.get("metadata"), time.time())
        self.jobs[name] = job
        fault, self.after_submit = self.after_submit, None
        if fault:
            await asyncio.sleep(3600 * (fault == "hang"))
            request.transport.abort()
        return web.json_response(self._state(job))

    async def _list(self, request):
        if not self.lists:
            raise web.HTTPNotFound
        names = list(reversed(self.jobs))
        after = request.query.get("after") or request.query.get("after_id")
        # One job a page, so that paging is put to the test.
        names = names[names.index(after) + 1 :] if after else names
        page = [self._state(self.jobs[name]) for name in names[:1]]
        return web.json_response({"data": page, "has_more": len(names) > 1})

    async def _poll(self, request):
        if not (job := self.jobs.get(request.match_info["job"])):
            raise web.HTTPNotFound
        job.polls += 1
        return web.json_response(self._state(job))

    def _state(self, job):
        ended = job.polls > self.polls_needed
        write = self._anthropic_job if job.provider == "anthropic" else self._openai_job
        return self._note(f"{job.provider} job", write(job, ended))

    def _anthropic_job(self, job, ended):
        counts = {"processing": job.size * (not ended), "succeeded": job.size * ended}
        return {
            "id": job.id,
            "type": "message_batch",
            "processing_status": "ended" if ended else "in_progress",
            "request_counts": counts | {"errored": 0, "canceled": 0, "expired": 0},
            "created_at": datetime.fromtimestamp(job.made, UTC).isoformat(),
            "expires_at": datetime.fromtimestamp(job.made + 86400, UTC).isoformat(),
        }

    def _openai_job(self, job, ended):
        state = {
            "id": job.id,
            "object": "batch",
            "status": "in_progress",
            "completion_window": "24h",
            "created_at": int(job.made),
            "endpoint": "/v1/chat/completions",
            "input_file_id": "file",
            "metadata": job.metadata,
            "request_counts": {"total": job.size, "completed": job.size * ended, "failed": 0},
        }
        if ended and (cause := self.failure(job)):
            return state | {"status": "failed", "errors": {"data": [{"message": cause}]}}
        files = {"output_file_id": f"{job.id}.output", "error_file_id": f"{job.id}.errors"}
        return state | files | {"status": "completed"} if ended else state

    async def _results(self, request):
        rows = self.jobs[request.match_info["job"]].rows
        if part := request.match_info.get("part"):
            lines = [_openai_row(*row) for row in rows if (row[1] == 200) == (part == "output")]
            self._seen += [("openai reply", body) for _, status, body in rows if status == 200]
        else:
            lines = [self._note("anthropic row", _anthropic_row(*row)) for row in rows]
        return web.Response(text="".join(json.dumps(line) + "\n" for line in lines))


def _openai_row(key, status, body):
    if status is None:
        error = {"code": "batch_expired", "message": "Too late"}
        return {"custom_id": key, "response": None, "error": error}
    return {"custom_id": key, "response": {"status_code": status, "body": body}, "error": None}


def _anthropic_row(key, status, body):
    results = {200: {"type": "succeeded", "message": body}, None: {"type": "expired"}}
    return {"custom_id": key, "result": results.get(status, {"type": "errored", "error": body})}
