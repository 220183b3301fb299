"""Collects what a run has to report, as its parts are worked out."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from paribus.results import Estimate, Examples, Figure, Finding, Listing


@dataclass
class Contents:
    estimates: list[Estimate] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    examples: list[Examples] = field(default_factory=list)

    def add(self, parts: Iterable[Estimate | Finding | Figure | Listing | Examples]) -> None:
        """Put each part with the others of its kind."""
        for part in parts:
            match part:
                case Estimate():
                    self.estimates.append(part)
                case Finding():
                    self.findings.append(part)
                case Figure():
                    self.figures.append(part)
                case Listing():
                    self.listings.append(part)
                case Examples():
                    self.examples.append(part)
                case _:
                    raise TypeError(f"{part!r} is no Finding, Figure, Listing or Examples")
