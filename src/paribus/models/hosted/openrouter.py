"""OpenRouter, held to one of the hosts that serve a model, since they differ in precision."""

import asyncio
from collections.abc import Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from paribus.models.hosted.dialect import Body, Completion, bearer, merged
from paribus.models.hosted.failures import Failure
from paribus.models.hosted.model import HostedModel
from paribus.models.hosted.openai import OpenAI
from paribus.records import Reply, Request

_VIA = " via "
_OWN_ROUTING = ("only", "order", "allow_fallbacks")


class _Endpoint(Struct):
    provider: str = ""
    selected: bool = False


class _Endpoints(Struct):
    available: list[_Endpoint] = []


class _Metadata(Struct):
    endpoints: _Endpoints | None = None


class _Routing(Struct):
    provider: str | None = None
    openrouter_metadata: _Metadata | None = None


class OpenRouter(OpenAI):
    host = ""

    def headers(self, key: str, body: Body) -> dict[str, str]:
        return {"X-OpenRouter-Metadata": "enabled", **bearer(key)}

    def body(self, request: Request) -> Body:
        provider: Body = {"require_parameters": True, "data_collection": "deny"}
        if not _routes_itself(request):
            # Sorting turns load balancing off, so that a new run tends to find the same host.
            provider |= {"only": [self.host]} if self.host else {"sort": "price"}
            provider["allow_fallbacks"] = False
        plugins = [{"id": "context-compression", "enabled": False}]
        body = merged({"provider": provider, "plugins": plugins}, super().body(request))
        if "max_completion_tokens" in body.keys() - request.sampling.params.keys():
            # Hosts list the cap under its old name, and must list every parameter that is sent.
            body["max_tokens"] = body.pop("max_completion_tokens")
        return body

    def read(self, body: bytes) -> Completion | Failure:
        result = super().read(body)
        if isinstance(result, Failure):
            return result
        routing = msgspec.json.decode(body, type=_Routing)
        endpoints = (routing.openrouter_metadata or _Metadata()).endpoints or _Endpoints()
        host = next((e.provider for e in endpoints.available if e.selected), routing.provider)
        return replace(result, served=f"{result.served}{_VIA}{host}") if host else result


def _routes_itself(request: Request) -> bool:
    chosen = request.sampling.params.get("provider")
    return isinstance(chosen, dict) and not chosen.keys().isdisjoint(_OWN_ROUTING)


class PinnedModel(HostedModel):
    """A model that sends its first call alone, and every later one to the host that answered."""

    dialect: OpenRouter
    _first: asyncio.Lock | None = None
    _pinned = False

    def pin_host(self, served: str) -> None:
        if _VIA in served:
            self.dialect.host = served.rpartition(_VIA)[2]
            self._pinned = True

    async def answer(self, requests: Sequence[Request]) -> list[Reply]:
        if not self._pinned:
            self._first = self._first or asyncio.Lock()
            async with self._first:
                if not self._pinned:
                    replies = await super().answer(requests)
                    for reply in replies:
                        if reply.served:
                            self._pinned = True
                            self.pin_host(reply.served)
                    return replies
        return await super().answer(requests)

    async def close(self) -> None:
        self._first = None
        await super().close()
