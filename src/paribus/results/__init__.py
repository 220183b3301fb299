"""What a run found. The terminal, the report and the gate all read these records."""

from paribus.results.contents import (
    Examples,
    Figure,
    Finding,
    FindingKind,
    GraderMethod,
    Headline,
    Listing,
    Passage,
    Topic,
    worst_first,
)
from paribus.results.estimates import (
    Difference,
    Direction,
    Doubt,
    Estimate,
    EstimateKey,
    Limit,
    Unit,
    Verdict,
)
from paribus.results.runs import Calls, Comparison, FailOn, Results, Run, Spending

__all__ = [
    "Calls",
    "Comparison",
    "Difference",
    "Direction",
    "Doubt",
    "Estimate",
    "EstimateKey",
    "Examples",
    "FailOn",
    "Figure",
    "Finding",
    "FindingKind",
    "GraderMethod",
    "Headline",
    "Limit",
    "Listing",
    "Passage",
    "Results",
    "Run",
    "Spending",
    "Topic",
    "Unit",
    "Verdict",
    "worst_first",
]
