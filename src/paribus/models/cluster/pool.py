"""The driver's side of the replicas: starts them, deals out batches, and replaces the dead."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import ray
from ray.exceptions import OutOfMemoryError, RayActorError
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

from paribus.errors import InputError, ParibusError, RunError, warn
from paribus.models.cluster.layout import Layout
from paribus.models.cluster.replica import MissingArtifactError, Recipe, Replica
from paribus.records import Reply, Request

DEPTH = 2
"""Batches out to one replica, so that the next is there while the driver files the last."""
_MAX_DEATHS = 3
"""In a row, under one batch or of one replica as it starts."""
_DEATHS = (RayActorError, OutOfMemoryError)
_GRACE_SECONDS = 15
_PATIENCE_SECONDS = 60


@dataclass
class _Placement:
    """The placement groups of one layout, and how many pools use them.

    The subject and its judge share them, or one would wait for the other for ever.
    """

    groups: list[Any]
    users: int = 0


_placements: dict[Layout, _Placement] = {}


@dataclass
class _Handle:
    """The driver's handle on one replica. A replacement gets a new handle in the same group."""

    group: Any
    actor: Any
    opening: Any
    """None once the replica has opened the model."""
    failed_starts: int
    in_flight: int = 0
    recent: deque[set[int]] = field(default_factory=lambda: deque(maxlen=DEPTH + 1))
    """The conversations of its last batches, whose prefixes it may still hold."""


class Pool:
    """One model's replicas.

    Nothing is detached, so Ray ends the actors and frees their places if the driver dies.
    """

    def __init__(self, recipe: Recipe, layout: Layout) -> None:
        self._recipe, self._layout = recipe, layout
        if layout not in _placements:
            # One group for each replica, so that the run begins with those that there is room for.
            groups = [ray.util.placement_group([layout.bundle]) for _ in range(layout.replicas)]
            _placements[layout] = _Placement(groups)
        _placements[layout].users += 1
        self._class: Any = ray.remote(Replica)
        self._handles = [self._start(group) for group in _placements[layout].groups]
        self._deal_from = math.inf
        self._warned: set[str] = set()

    async def answer(
        self, requests: Sequence[Request], seeds: Sequence[bytes], fetch: Callable[[str], Any]
    ) -> list[Reply]:
        """Send a batch to a replica, and again if that dies or lacks an artifact."""
        conversations = set(map(_conversation, requests))
        artifacts: dict[str, Any] = {}
        deaths = 0
        while True:
            handle = await self._choose(conversations)
            handle.in_flight += 1
            handle.recent.append(conversations)
            sent = False
            try:
                # A machine takes several replicas with it, and those are not this batch's doing.
                if deaths:
                    await handle.actor.__ray_ready__.remote()
                sent = True
                result = await handle.actor.answer.remote(requests, seeds, artifacts)
            except _DEATHS as error:
                if sent:
                    deaths += 1
                if deaths == _MAX_DEATHS:
                    raise self._give_up("over the same batch", error) from error
                self._replace(handle)
                continue
            finally:
                handle.in_flight -= 1
            if isinstance(result, ParibusError):
                raise result
            if not isinstance(result, MissingArtifactError):
                return list(result)
            artifacts[result.args[0]] = dict(fetch(result.args[0]))

    def close(self) -> None:
        """End the replicas, and free their places unless another pool uses them."""
        placement = _placements[self._layout]
        placement.users -= 1
        if not placement.users:
            del _placements[self._layout]
        # With no connection, any call to Ray would start a cluster of its own.
        if ray.is_initialized():
            for handle in self._handles:
                ray.kill(handle.actor)
            if not placement.users:
                for group in placement.groups:
                    ray.util.remove_placement_group(group)

    def _start(self, group: Any, failed_starts: int = 0) -> _Handle:
        layout = self._layout
        actor = self._class.options(
            num_cpus=0,
            # The group holds the whole GPU. Any share of it makes it the one that the actor sees.
            num_gpus=0.01 if layout.gpu else 0,
            scheduling_strategy=PlacementGroupSchedulingStrategy(group),
        ).remote()
        opening = actor.open.remote(self._recipe, layout.cores, layout.gpu)
        return _Handle(group, actor, opening, failed_starts)

    def _replace(self, handle: _Handle) -> None:
        """Replace a dead replica once, though each batch that it held reports its death."""
        for index, current in enumerate(self._handles):
            if current is handle:
                ray.kill(handle.actor)
                failed_starts = 0 if handle.opening is None else handle.failed_starts + 1
                self._handles[index] = self._start(handle.group, failed_starts)
                if handle.opening is None:
                    warn(f"A Ray worker of {self._recipe.spec} died. Its batches are sent again.")

    async def _choose(self, conversations: set[int]) -> _Handle:
        began = time.monotonic()
        while not (handles := self._available()):
            if time.monotonic() - began > _PATIENCE_SECONDS:
                self._warn_once("No Ray worker has started yet. `ray status` shows what is in use.")
            await asyncio.sleep(0.05)

        def rank(handle: _Handle) -> tuple[bool, int, int]:
            known = sum(len(conversations & batch) for batch in handle.recent)
            # Work that has no history goes to an idle replica, and so does work with little.
            return (
                handle.in_flight >= DEPTH,
                -(2 * known // max(1, len(conversations))),
                handle.in_flight,
            )

        return min(handles, key=rank)

    def _available(self) -> list[_Handle]:
        opening = {handle.opening: handle for handle in self._handles if handle.opening is not None}
        if opening:
            for done in ray.wait(list(opening), num_returns=len(opening), timeout=0)[0]:
                self._admit(opening[done])
        handles = [handle for handle in self._handles if handle.opening is None]
        if handles:
            # The first to start would otherwise be dealt everyone's first batches.
            grace = _GRACE_SECONDS if len(handles) < len(self._handles) else 0
            self._deal_from = min(self._deal_from, time.monotonic() + grace)
        return handles if time.monotonic() >= self._deal_from else []

    def _admit(self, handle: _Handle) -> None:
        try:
            device = ray.get(handle.opening)
        except _DEATHS as error:
            if getattr(error, "actor_init_failed", False):
                raise InputError(
                    f"A Ray worker cannot load Paribus: {_last_line(error)}. "
                    "Install the same version on every machine of the cluster."
                ) from error
            if handle.failed_starts + 1 == _MAX_DEATHS:
                raise self._give_up("as they started", error) from error
            self._replace(handle)
            return
        if isinstance(device, ParibusError):
            raise device
        if self._layout.gpu and device == "cpu":
            self._warn_once(
                "A Ray worker was given a GPU that its torch cannot use, and is on the CPU."
            )
        handle.opening = None

    def _give_up(self, when: str, error: Exception) -> RunError:
        return RunError(
            f"{_MAX_DEATHS} Ray workers of {self._recipe.spec} died {when}: {_last_line(error)}. "
            "If memory ran out, lower PARIBUS_REPLICAS. The same command resumes."
        )

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warn(message)


def _conversation(request: Request) -> int:
    """Return a hash that is the same for every turn of one conversation."""
    roles = [message.role for message in request.messages]
    opening = roles.index("assistant") if "assistant" in roles else len(roles)
    return hash(request.messages[:opening])


def _last_line(error: Exception) -> str:
    """Return an error's last line, where Ray's messages give the cause."""
    return (str(error).strip().splitlines() or [type(error).__name__])[-1][:240].rstrip(". ")
