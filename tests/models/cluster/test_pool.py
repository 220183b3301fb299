"""The dealing of batches, to stand-ins for actors. Ray is not started."""

import asyncio
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from ray.exceptions import RayActorError

from paribus.errors import RunError
from paribus.models.cluster import pool
from paribus.models.cluster.layout import Layout
from paribus.records import Message, Reply, Request


class Actor:
    def __init__(self, name):
        self.name, self.alive = name, True
        self.answer = SimpleNamespace(remote=self._answer)
        self.__ray_ready__ = SimpleNamespace(remote=lambda: self._answer([], [], {}))

    async def _answer(self, requests, seeds, artifacts):
        await asyncio.sleep(0)
        self.alive &= not any(request.messages[0].content == "poison" for request in requests)
        if not self.alive:
            raise RayActorError
        return [Reply("answered", self.name) for _ in requests]


@pytest.fixture
def five(monkeypatch):
    """A pool of five replicas, and every actor that it has started."""
    actors = []

    def start(self, group, failed_starts=0):
        actors.append(Actor(str(len(actors))))
        return pool._Handle(group, actors[-1], None, failed_starts)

    monkeypatch.setattr(pool, "ray", Mock())
    monkeypatch.setattr(pool, "_placements", {})
    monkeypatch.setattr(pool.Pool, "_start", start)
    return pool.Pool(SimpleNamespace(spec="hf:tiny"), Layout(5, 1, False)), actors


def who_answers(replicas, *conversations):
    async def all_at_once():
        roles = ("user", "assistant", "user")
        batches = ([Request(tuple(map(Message, roles, turns)))] for turns in conversations)
        return await asyncio.gather(*(replicas.answer(batch, [b""], None) for batch in batches))

    return "".join(reply.text for [reply] in asyncio.run(all_at_once()))


def test_batches_are_spread_and_later_turns_go_back(five):
    replicas, _ = five
    assert who_answers(replicas, *"abcdefghij") == "0123401234"
    assert who_answers(replicas, "dxy", "bxy", "z") == "310"


def test_replicas_that_died_together_are_not_held_against_a_batch(five):
    replicas, actors = five
    assert who_answers(replicas, *"aaaaaaaaaa") == "0011223344"
    for actor in actors[:4]:
        actor.alive = False
    assert who_answers(replicas, "a") == "4"
    assert len(actors) == 9


def test_a_batch_that_kills_every_replica_stops_the_run(five):
    replicas, actors = five
    with pytest.raises(RunError, match="3 Ray workers of hf:tiny died over the same batch"):
        who_answers(replicas, ["poison"])
    assert sum(not actor.alive for actor in actors) == 3
