"""The driver's model: opened and checked as in process, and answered by replicas."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from paribus.errors import warn
from paribus.models.cluster.connection import connect
from paribus.models.cluster.layout import Layout, lay_out
from paribus.models.cluster.replica import Recipe
from paribus.models.local import hardware
from paribus.models.local.model import LocalModel
from paribus.records import Reply, Request

if TYPE_CHECKING:
    from paribus.models.cluster.pool import Pool


class ClusterModel(LocalModel):
    """An `hf:` model whose requests go to replicas on a Ray cluster.

    Only `opened` loads weights here, for what reads activations or fits an edit. The driver picks
    the number type, so that the fingerprint owes nothing to the cluster.
    """

    def __init__(self, name: str, spec: str, address: str) -> None:
        super().__init__(name, spec)
        source = self._source
        self._recipe = Recipe(
            source.repository or str(source.folder),
            spec,
            source.identity() if source.repository else None,
            str(self._dtype).removeprefix("torch."),
            self.fingerprint,
        )
        self._address = address
        self._layout: Layout | None = None
        self._pool: Pool | None = None

    def ready(self) -> None:
        """Reach the cluster, and size the batches by it. Replicas start with the first call."""
        if self._pool:
            return
        connect(self._address)
        import ray

        from paribus.models.cluster.pool import DEPTH

        nodes = ray.nodes()  # type: ignore[no-untyped-call]
        layout = lay_out([node["Resources"] for node in nodes if node["Alive"]])
        unaware = self.device.type == "cpu" and not hardware.dtype_is_set()
        if layout.gpu and unaware and self._layout is None:
            warn(
                f"{self.name} runs in float32, as this machine has no GPU. "
                "On the cluster's GPUs, PARIBUS_DTYPE=bfloat16 is likely to be much faster."
            )
        self._layout = layout
        self.batch_size = hardware.batch_size(gpu=layout.gpu)
        self.concurrency = DEPTH * layout.replicas

    async def answer(self, requests: Sequence[Request]) -> list[Reply]:
        if self._pool is None:
            self.ready()
            from paribus.models.cluster.pool import Pool

            assert self._layout
            self._pool = Pool(self._recipe, self._layout)
        return await self._pool.answer(requests, self._seeds(requests), self._fetch)

    def _release(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.close()
        super()._release()
