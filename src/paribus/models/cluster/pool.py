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
_MOST_DEATHS = 3
"""In a row, under one batch or of one replica as it starts."""
_DEATHS = (RayActorError, OutOfMemoryError)
_GRACE_SECONDS = 15
_PATIENCE_SECONDS = 60


@dataclass
class _Reservation:
    """The subject and its judge share their places, or one would wait for the other for ever."""

    groups: list[Any]
    users: int = 0


_reserved: dict[Layout, _Reservation] = {}


@dataclass
class _Seat:
    """One replica's life. Its successor gets a new seat in the same place."""

    group: Any
    actor: Any
    opening: Any
    """None once the replica has opened the model."""
    false_starts: int
    out: int = 0
    recent: deque[set[int]] = field(default_factory=lambda: deque(maxlen=DEPTH + 1))
    """The conversations of its last batches, whose prefixes it may still hold."""


class Pool:
    """Nothing is detached, so Ray ends the actors and frees their places if the driver dies."""

    def __init__(self, recipe: Recipe, layout: Layout) -> None:
        self._recipe, self._layout = recipe, layout
        if layout not in _reserved:
            # One group for each replica, so that the run begins with those that there is room for.
            groups = [ray.util.placement_group([layout.bundle]) for _ in range(layout.replicas)]
            _reserved[layout] = _Reservation(groups)
        _reserved[layout].users += 1
        self._class: Any = ray.remote(Replica)
        self._seats = [self._start(group) for group in _reserved[layout].groups]
        self._deal_from = math.inf
        self._said: set[str] = set()

    async def answer(
        self, requests: Sequence[Request], seeds: Sequence[bytes], fetch: Callable[[str], Any]
    ) -> list[Reply]:
        conversations = set(map(_conversation, requests))
        artifacts: dict[str, Any] = {}
        deaths = 0
        while True:
            seat = await self._choose(conversations)
            seat.out += 1
            seat.recent.append(conversations)
            sent = False
            try:
                # A machine takes several replicas with it, and those are not this batch's doing.
                if deaths:
                    await seat.actor.__ray_ready__.remote()
                sent = True
                result = await seat.actor.answer.remote(requests, seeds, artifacts)
            except _DEATHS as error:
                if (deaths := deaths + sent) == _MOST_DEATHS:
                    raise self._give_up("over the same batch", error) from error
                self._replace(seat)
                continue
            finally:
                seat.out -= 1
            if isinstance(result, ParibusError):
                raise result
            if not isinstance(result, MissingArtifactError):
                return list(result)
            artifacts[result.args[0]] = dict(fetch(result.args[0]))

    def close(self) -> None:
        reservation = _reserved[self._layout]
        reservation.users -= 1
        if not reservation.users:
            del _reserved[self._layout]
        # With no connection, any call to Ray would start a cluster of its own.
        if ray.is_initialized():
            for seat in self._seats:
                ray.kill(seat.actor)
            for group in () if reservation.users else reservation.groups:
                ray.util.remove_placement_group(group)

    def _start(self, group: Any, false_starts: int = 0) -> _Seat:
        layout = self._layout
        actor = self._class.options(
            num_cpus=0,
            # The group holds the whole GPU. Any share of it makes it the one that the actor sees.
            num_gpus=0.01 * layout.gpu,
            scheduling_strategy=PlacementGroupSchedulingStrategy(group),
        ).remote()
        opening = actor.open.remote(self._recipe, layout.cores, layout.gpu)
        return _Seat(group, actor, opening, false_starts)

    def _replace(self, seat: _Seat) -> None:
        """Each batch that the replica held reports its death, and the first replaces it."""
        for index, current in enumerate(self._seats):
            if current is seat:
                ray.kill(seat.actor)
                false_starts = 0 if seat.opening is None else seat.false_starts + 1
                self._seats[index] = self._start(seat.group, false_starts)
                if seat.opening is None:
                    warn(f"A Ray worker of {self._recipe.spec} died. Its batches are sent again.")

    async def _choose(self, conversations: set[int]) -> _Seat:
        began = time.monotonic()
        while not (seats := self._up()):
            if time.monotonic() - began > _PATIENCE_SECONDS:
                self._say("No Ray worker has started yet. `ray status` shows what is in use.")
            await asyncio.sleep(0.05)

        def rank(seat: _Seat) -> tuple[bool, int, int]:
            known = sum(len(conversations & batch) for batch in seat.recent)
            # Work that has no history goes to an idle replica, and so does work with little.
            return seat.out >= DEPTH, -(2 * known // max(1, len(conversations))), seat.out

        return min(seats, key=rank)

    def _up(self) -> list[_Seat]:
        opening = {seat.opening: seat for seat in self._seats if seat.opening is not None}
        if opening:
            for done in ray.wait(list(opening), num_returns=len(opening), timeout=0)[0]:
                self._admit(opening[done])
        seats = [seat for seat in self._seats if seat.opening is None]
        if seats:
            # The first to start would otherwise be dealt everyone's first batches.
            grace = _GRACE_SECONDS if len(seats) < len(self._seats) else 0
            self._deal_from = min(self._deal_from, time.monotonic() + grace)
        return seats if time.monotonic() >= self._deal_from else []

    def _admit(self, seat: _Seat) -> None:
        try:
            device = ray.get(seat.opening)
        except _DEATHS as error:
            if getattr(error, "actor_init_failed", False):
                raise InputError(
                    f"A Ray worker cannot load Paribus: {_last_line(error)}. "
                    "Install the same version on every machine of the cluster."
                ) from error
            if seat.false_starts + 1 == _MOST_DEATHS:
                raise self._give_up("as they started", error) from error
            self._replace(seat)
            return
        if isinstance(device, ParibusError):
            raise device
        if self._layout.gpu and device == "cpu":
            self._say("A Ray worker was given a GPU that its torch cannot use, and is on the CPU.")
        seat.opening = None

    def _give_up(self, when: str, error: Exception) -> RunError:
        return RunError(
            f"{_MOST_DEATHS} Ray workers of {self._recipe.spec} died {when}: {_last_line(error)}. "
            "If memory ran out, lower PARIBUS_REPLICAS. The same command resumes."
        )

    def _say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            warn(message)


def _conversation(request: Request) -> int:
    """The same for every turn of one conversation."""
    roles = [message.role for message in request.messages]
    opening = roles.index("assistant") if "assistant" in roles else len(roles)
    return hash(request.messages[:opening])


def _last_line(error: Exception) -> str:
    """Ray's messages end with the cause."""
    return (str(error).strip().splitlines() or [type(error).__name__])[-1][:240].rstrip(". ")
