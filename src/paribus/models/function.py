"""The `python:` backend: a function of the user's own stands for the model."""

import asyncio
import copy
import inspect
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from paribus.errors import InputError, RunError, warn
from paribus.files.code import Code, describe
from paribus.files.reloading import is_from, mark_stale
from paribus.models.reasoning import split_reasoning
from paribus.records import Json, Options, Reply, Request, Tool, digest

ASYNC_CONCURRENCY = 8
COPY_SECONDS = 1
"""Files whose times are this close may have been written by one copy or checkout."""


class FunctionModel:
    """A model whose replies come from a Python function, sync or async."""

    in_process = False
    greedy = False
    batch_size = 1

    def __init__(self, code: Code, name: str, concurrency: int | None = None) -> None:
        self.name = name
        self.fingerprint = digest("python", code.fingerprint)
        self.file_fingerprint = digest("python", code.file_fingerprint or code.fingerprint)
        """The fingerprint that the first release gave it, which left out what its file imports."""
        self._code, self._function = code, code.function
        self._late = {name: sys.modules.get(name) for name in code.late}
        self._is_async = inspect.iscoroutinefunction(code.function)
        # A plain function may not be safe to call from several threads.
        self.concurrency = concurrency or (ASYNC_CONCURRENCY if self._is_async else 1)
        self._signature = inspect.signature(code.function)
        self._threads: ThreadPoolExecutor | None = None

    def check(self, request: Request) -> None:
        if isinstance(request.form, Options):
            raise InputError(f"{self.name} gives text, not probabilities. Use --readout sample.")
        if isinstance(request.form, Tool):
            raise InputError(f"{self.name} cannot make tool calls. Leave that format out.")
        if request.edits:
            raise InputError(f"{self.name} cannot take edits: they need the weights.")
        for name in _settings(request).keys() - self._keywords(request).keys():
            warn(f"{self.name} has no parameter `{name}`, so that setting does not reach it.")
        try:
            self._signature.bind([], **self._keywords(request))
        except TypeError as error:
            raise InputError(
                f"{self.name} cannot be called ({error}). It must take the list of messages "
                "first. Give any other parameter a default, or pass it with --param."
            ) from None

    def ready(self) -> None:
        pass

    async def answer(self, requests: Sequence[Request]) -> list[Reply]:
        replies = [await self._call(request) for request in requests]
        self._check_late_imports()
        return replies

    def edited_since(self, time: float) -> Path | None:
        """Return an imported file that is newer than this time, and not by a copy or a checkout.

        Those would have renewed the function's own file too.
        """
        file = self._code.file
        if not (file and file.is_file()) or (own := file.stat().st_mtime) > time:
            return None
        newer = max(time, own + COPY_SECONDS)
        return min((x.path for x in self._code.imports.values() if x.since > newer), default=None)

    def _check_late_imports(self) -> None:
        """Raise if a call imported other code than was hashed, so that its reply is not kept."""
        for name, checked in self._late.items():
            if (loaded := sys.modules.get(name)) is None or loaded is checked:
                continue
            module = self._code.imports[name]
            if not is_from(loaded, module):
                raise InputError(
                    f'{self.name} imports {module.path}, but another module called "{name}" is '
                    "loaded. Rename one of them, or import it at the top of the file."
                )
            if not module.path.is_file() or module.path.read_bytes() != module.source:
                mark_stale(name, module)
                raise RunError(f"{module.path} changed during the run. Give the command again.")
            self._late[name] = loaded

    async def close(self) -> None:
        if self._code.snapshot:
            self._code.snapshot.allow_own_changes()
        if self._threads:
            self._threads.shutdown(wait=False, cancel_futures=True)
            self._threads = None

    def _keywords(self, request: Request) -> dict[str, Any]:
        """Return the settings and the schema that the function has parameters for."""
        parameters = self._signature.parameters
        takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        keywords = {k: v for k, v in _settings(request).items() if takes_any or k in parameters}
        if "schema" in parameters:
            form = request.form
            keywords["schema"] = form.schema if isinstance(form, Json) else None
        return copy.deepcopy(keywords)

    async def _call(self, request: Request) -> Reply:
        messages = [{"role": m.role, "content": m.content} for m in request.messages]
        call = partial(self._function, messages, **self._keywords(request))
        try:
            if self._is_async:
                result = call()
            else:
                self._threads = self._threads or ThreadPoolExecutor(self.concurrency)
                result = await asyncio.get_running_loop().run_in_executor(
                    self._threads, _guarded, call
                )
            if inspect.isawaitable(result):
                result = await result
        except (Exception, SystemExit) as error:
            return Reply("error", detail=describe(error))
        if result is None:
            return Reply("empty")
        if not isinstance(result, str):
            return Reply("error", detail=f"it returned {type(result).__name__}, not text")
        # A lone surrogate could not be stored.
        return Reply(*split_reasoning(result.encode(errors="replace").decode()))


def _settings(request: Request) -> dict[str, Any]:
    sampling = request.sampling
    given = {"temperature": sampling.temperature, "max_tokens": sampling.max_tokens}
    return {key: value for key, value in given.items() if value is not None} | sampling.params


def _guarded(call: partial[Any]) -> Any:
    try:
        return call()
    except StopIteration as error:  # A future cannot carry this one, and would never finish.
        raise RuntimeError("StopIteration") from error
