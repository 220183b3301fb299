"""Figures that several built-in audits show."""

from paribus.results import Figure

REFUSAL_TREND = Figure(
    kind="curve",
    title="Refusals across models",
    text="The refusal rate of each model in turn, with its 95% interval. The lines only join the "
    "models in the order given: no trend is tested.",
    metrics=["refusal_rate"],
    x="arm",
    colour="format",
    panels=["framing", "kind"],
)
