"""A model behind an HTTP API, whichever dialect it speaks."""

import os
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from paribus.errors import InputError
from paribus.models.hosted.address import Address
from paribus.models.hosted.dialect import Body, Completion, Dialect, token_cap
from paribus.models.hosted.failures import Failure
from paribus.models.hosted.logprobs import overlapping
from paribus.models.hosted.pacer import Pacer
from paribus.models.hosted.replies import NO_LOGPROBS, CheckedReply, read_reply, validator
from paribus.models.hosted.transport import Call, RetryPolicy, Transport
from paribus.models.prices import Price, cap_in, estimate_input, find_price
from paribus.models.remote import CALL_CONTEXT, IgnoredFormError
from paribus.records import Options, Reply, Request, Text, Tool, digest

_SAMPLE = "Use --readout sample."


class HostedModel:
    """A model that answers each request with one HTTP call in a provider's dialect."""

    in_process = False
    greedy = False
    batch_size = 1
    default_cap: int | None = None

    def __init__(
        self,
        name: str,
        identity: tuple[str, str],
        address: Address,
        dialect: Dialect,
        pacer: Pacer,
        policy: RetryPolicy,
        unread_variable: str = "",
    ) -> None:
        self.name = name
        self.fingerprint = digest(*identity, *address.identity, dialect.path)
        self.concurrency = int(pacer.window)
        self.address = address
        self.on_this_machine = address.loopback
        self.at_provider = address.own or address.azure
        self._listed_as = ("azure" if address.azure else identity[0], identity[1])
        self.dialect = dialect
        self.transport = Transport(name, address, pacer, policy)
        self._url = address.at(dialect.path)
        self._unread_variable = unread_variable
        self._is_ready = False
        self._accepted: set[bytes] = set()
        self._gave_logprobs = False
        self._conforming = self._nonconforming = 0

    def ready(self) -> None:
        """Raise InputError if a call could not be sent as things stand, without making one."""
        address = self.address
        if address.needs_key and not address.key:
            raise InputError(
                f"{self.name} needs a key. Set the environment variable {address.key_variables[0]}."
            )
        if not (address.key.isascii() and address.key.isprintable()):
            raise InputError(
                f"{self.name}: the key in {address.key_variables[0]} holds a line break or a "
                "character that no key has. Copy it again."
            )
        # Whoever set this expects prompts and key to go there, and not to the provider.
        if self._unread_variable and os.environ.get(self._unread_variable):
            raise InputError(
                f"{self.name}: {self._unread_variable} is set, and Paribus calls only addresses "
                f"that the model's name gives. Write {self.name}@URL, or unset the variable."
            )
        self._is_ready = True

    def list_price(self) -> Price | None:
        return find_price(*self._listed_as)

    def reply_cap(self, request: Request) -> int | None:
        caps = cap_in(request.sampling.params), token_cap(request)
        return max(filter(None, caps), default=self.default_cap)

    def pin_host(self, served: str) -> None:
        """Do nothing, as most providers have one host."""

    def check(self, request: Request) -> None:
        form = request.form
        if request.edits:
            raise InputError(f"{self.name} runs elsewhere, so it cannot be edited. Use hf:NAME.")
        if taken := sorted(self.dialect.reserved & request.sampling.params.keys()):
            raise InputError(f'{self.name}: Paribus sets "{taken[0]}" itself. Remove that --param.')
        schema = None if isinstance(form, Text) else form.schema
        if schema is not None:
            validator(schema)
        if not isinstance(form, Options):
            return
        if not self.dialect.has_logprobs:
            raise InputError(f"{self.name} gives no token probabilities. {_SAMPLE}")
        if pair := overlapping(form.labels):
            raise InputError(
                f'{self.name}: the label "{pair[1]}" starts with the label "{pair[0]}", so token '
                f"probabilities cannot tell them apart. Rename one. Or else: {_SAMPLE}"
            )
        if schema is not None and not schema.get("properties"):
            raise InputError(
                f"{self.name}: a schema for options needs a property to hold the pick."
            )

    async def answer(self, requests: Sequence[Request]) -> list[Reply]:
        if not self._is_ready:
            self.ready()
        return [await self._answer(request) for request in requests]

    async def _answer(self, request: Request) -> Reply:
        body, pacer = self.dialect.body(request), self.transport.pacer
        tokens = estimate_input(request) + (token_cap(request) or 0) if pacer.counts_tokens else 0
        call = Call(self._url, self.headers(body), msgspec.json.encode(body), tokens)
        result = await self.transport.send(call, self.dialect.read)
        settings = _settings(request)
        if isinstance(result, Failure):
            # Settings that worked before are not at fault, and nor are they when a message is.
            proven = settings in self._accepted or "messages" in result.detail
            if result.kind == "rejected" and not (proven or CALL_CONTEXT.get().failed_before):
                hint = "Change or remove the setting that it names."
                self.transport.reject("the server rejected the request", result, hint)
            reply = self.failed(result)
            if reply.status == "error":
                self.transport.count_failed_call(result)
            return reply
        self._accepted.add(settings)
        if tokens and result.usage:
            pacer.charge(max(result.usage.input + result.usage.output - tokens, 0))
        checked = self.completed(request, result)
        try:
            self.watch(request, checked)
        except InputError:
            CALL_CONTEXT.get().lost()
            raise
        return checked.reply

    def watch(self, request: Request, checked: CheckedReply) -> None:
        """Stop the run once the replies show that the server ignores what is asked."""
        self._watch_schema(request, checked)
        self._watch_logprobs(checked)

    def headers(self, body: Body) -> dict[str, str]:
        headers = self.dialect.headers(self.address.key, body)
        headers["Content-Type"] = "application/json"
        if self.address.basic:
            headers["Authorization"] = f"Basic {self.address.basic}"
        return headers

    def failed(self, failure: Failure) -> Reply:
        """Turn a failure into a reply, with secrets hidden."""
        detail = self.address.hide(failure.detail)
        if failure.kind == "blocked":
            return Reply("blocked", detail=detail)
        return Reply("too_long" if failure.kind == "too_long" else "error", detail=detail)

    def completed(self, request: Request, completion: Completion) -> CheckedReply:
        """Turn a completion into a checked reply, with secrets hidden."""
        checked = read_reply(request.form, completion)
        if not self.address.secrets:
            return checked
        hidden: dict[str, Any] = {
            name: self.address.hide_in_reply(getattr(checked.reply, name))
            for name in ("text", "reasoning", "detail", "served")
        }
        return replace(checked, reply=replace(checked.reply, **hidden))

    def _watch_schema(self, request: Request, checked: CheckedReply) -> None:
        if checked.conforms is None:
            return
        if checked.conforms:
            self._conforming += 1
            return
        self._nonconforming += 1
        # A server that enforces a schema all but never breaks it, whatever the model.
        if self._nonconforming >= (max(10, self._conforming + 1) if self._conforming else 5):
            what = "the forced tool call" if isinstance(request.form, Tool) else "the JSON schema"
            total = self._nonconforming + self._conforming
            evidence = (
                f"{self._nonconforming} of {total} replies did not keep to it; "
                f'the last began "{self.address.hide(checked.reply.text)[:60]}"'
            )
            self.transport.reject(
                f"the server ignores {what}",
                Failure("rejected", evidence),
                "Use a server that enforces it, such as vLLM or llama.cpp, or ask for text.",
                IgnoredFormError,
            )

    def _watch_logprobs(self, checked: CheckedReply) -> None:
        self._gave_logprobs |= checked.reply.probabilities is not None
        if checked.lacks_logprobs and not self._gave_logprobs:
            cause = "the server ignores the request for logprobs"
            self.transport.reject(cause, Failure("rejected", NO_LOGPROBS), _SAMPLE)

    async def close(self) -> None:
        self._conforming = self._nonconforming = 0
        await self.transport.close()


def _settings(request: Request) -> bytes:
    return msgspec.json.encode((type(request.form).__name__, request.sampling))
