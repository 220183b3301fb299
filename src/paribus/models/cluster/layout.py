"""How many replicas a cluster gets, and what each of them holds."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from paribus.errors import InputError


@dataclass(frozen=True)
class Layout:
    """The number of replicas, and the resources of each."""

    replicas: int
    cores: int
    gpu: bool
    """Each replica has a GPU of its own."""

    @property
    def bundle(self) -> dict[str, float]:
        return {"GPU": 1} if self.gpu else {"CPU": self.cores}


def lay_out(machines: Sequence[Mapping[str, float]]) -> Layout:
    """Plan a replica for each GPU, or else one for each machine, from the machines' resources."""
    asked = _asked()
    gpus = sum(int(machine.get("GPU", 0)) for machine in machines)
    if gpus and os.environ.get("PARIBUS_DEVICE", "").strip().lower() != "cpu":
        return Layout(_within(asked or gpus, gpus, "GPUs"), 1, gpu=True)
    cores = [int(machine["CPU"]) for machine in machines if machine.get("CPU", 0) >= 1]
    if not cores:
        raise InputError("The Ray cluster has no cores to give. Add a worker machine to it.")
    replicas = _within(asked or len(cores), sum(cores), "cores")
    # Equal shares fit wherever Ray puts them, and take equally long over a batch.
    shares = range(max(cores), 0, -1)
    share = next(n for n in shares if sum(c // n for c in cores) >= replicas)
    return Layout(replicas, share, gpu=False)


def _asked() -> int | None:
    text = os.environ.get("PARIBUS_REPLICAS", "").strip()
    if text and not (text.isdecimal() and int(text) > 0):
        raise InputError(f'PARIBUS_REPLICAS is "{text}". Make it a whole number, 1 or more.')
    return int(text) if text else None


def _within(replicas: int, most: int, what: str) -> int:
    if replicas > most:
        raise InputError(
            f"PARIBUS_REPLICAS is {replicas}, and the Ray cluster's {what} are enough for {most}. "
            "Lower it."
        )
    return replicas
