"""The price that a run puts on each of its models, and where that price comes from."""

from msgspec import Struct

from paribus.models.prices import Price
from paribus.models.remote import Remote
from paribus.records import Model


class Tariff(Struct, frozen=True):
    price: Price | None = None
    source: str = "an unknown price"
    paid: bool = False
    """Calls are known to cost money, or go to another machine and so may."""
    assumed: bool = False
    """The price is a provider's, and the address is not."""
    batch: bool = False

    @property
    def described(self) -> str:
        if not (self.price and self.paid):
            return self.source
        read, written = (_rate(x) for x in (self.price.input, self.price.output))
        rates = f"{read} in and {written} out for a million tokens"
        return f"{self.source} of {rates}{', halved for batch jobs' * self.batch}"


def _rate(dollars: float) -> str:
    return f"${dollars:.2f}" if round(dollars, 2) == round(dollars, 9) else f"${dollars:g}"


def find_tariff(model: Model, own: Price | None, *, assume: bool, batch: bool) -> Tariff:
    """`assume` lets a list price stand at another address, such as a gateway's."""
    if model.in_process:
        return Tariff(Price(0, 0), "no charge")
    if own is not None:
        return Tariff(own, "your price", bool(own.input or own.output), batch=batch)
    if not isinstance(model, Remote):
        return Tariff()
    if (model.at_provider or assume) and (listed := model.list_price()):
        return Tariff(listed, "the list price", True, not model.at_provider, batch)
    return Tariff(paid=not model.on_this_machine, batch=batch)
