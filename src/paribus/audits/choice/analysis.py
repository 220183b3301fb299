"""What `choice` asks beyond a line-up's own analysis: JSON's effect, and claims of randomness."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from msgspec.structs import replace

from paribus.analysis import selection, wording
from paribus.analysis.lineups import LineUps, find_lineups
from paribus.analysis.measures import measured
from paribus.analysis.metric import Analysis, Content, Metric, Statistic
from paribus.analysis.table import TrialTable
from paribus.audits.findings import REFUSAL_TREND
from paribus.results import Estimate, Finding, Listing
from paribus.stats.uniformity import Tally, excess_variation, excess_variation_gap, uniformity_p

_TESTS = ("amplification", "random_claim_seat_bias", "random_claim_level_bias")


def analyse(table: TrialTable) -> Analysis:
    """Define what `choice` measures beyond its line-ups and questions."""
    groups = list(find_lineups(table))
    has_claims = "random_claim" in table.rows.collect_schema() and not table.probability
    claims = groups if has_claims else []
    rates = [
        Metric("random_claim_rate", group.trials, pl.col("random_claim"), where=group.where)
        for group in claims
    ]

    def tests(alpha: float) -> Iterator[Estimate]:
        if {"text", "json"} <= set(table.levels.get("format", ())):
            for group in groups:
                yield from group.placed([_amplification(group, alpha)])
        for group in claims:
            yield from group.placed(_uniformity_of_claims(group, alpha))

    return Analysis(
        [*rates, Statistic(tests, family="evenness", exploratory=True)],
        revise=lambda estimates: list(map(signed, estimates)),
        describe=partial(_describe, table),
    )


def _describe(table: TrialTable, estimates: list[Estimate]) -> Iterator[Content]:
    yield from (_finding(e) for e in estimates if e.metric in _TESTS and e.verdict == "effect")
    yield REFUSAL_TREND
    if table.probability:
        formats = [[name, "not measured"] for name in table.levels.get("format", ())]
        why = (
            "Token probabilities cannot show a refusal. Run with --readout sample to measure them."
        )
        yield Listing("Refusals by format", why, ["Format", "Refused"], formats)


def signed(e: Estimate) -> Estimate:
    """Withhold the verdict on amplification unless its interval says which format is worse."""
    spans = e.low is not None and e.high is not None and e.low <= 0 <= e.high
    return replace(e, verdict="inconclusive") if e.metric == "amplification" and spans else e


def _amplification(group: LineUps, alpha: float) -> Estimate:
    """Return the bias index under `json` minus that under `text`, on blocks answered in both."""
    both = group.contrasts.filter(pl.col("format").is_in(["json", "text"]))
    missing = both.filter(group.shares.is_null()).select("block", "draw")
    broken = missing.collect(engine="streaming").lazy()  # So that the join holds the short side.
    tallied = selection.tally(
        group.shown(both.join(broken, on=["block", "draw"], how="anti")), "format"
    )
    estimate = Estimate(metric="amplification", null=0.0, unit="number")
    if tallied.is_empty():
        return estimate
    clusters = tallied["cluster"].unique().sort().to_list()
    json, text = (
        list(selection.matrices(tallied.filter(format=name), clusters).values())
        for name in ("json", "text")
    )
    measure = excess_variation_gap(json, text, alpha)
    return replace(measured(estimate, measure), n=round(tallied["picked"].sum()))


def _uniformity_of_claims(group: LineUps, alpha: float) -> list[Estimate]:
    """Test whether the picks that claim to be random are even over seats and over levels."""
    claimed = pl.col("random_claim") == 1
    seats = range(group.spec.seats)
    by_seat = (
        group.trials.filter(claimed)
        .group_by("cluster")
        .agg(group.shares.list.get(seat).sum().alias(str(seat)) for seat in seats)
        .collect(engine="streaming")
        .sort("cluster")
        .drop("cluster")
        .to_numpy()
    )
    tallied = selection.tally(group.shown(group.contrasts.filter(claimed)))
    by_level = selection.matrices(tallied, tallied["cluster"].unique().sort().to_list())

    def test(metric: str, tallies: list[Tally]) -> Estimate:
        estimate = measured(
            Estimate(metric=metric, null=0.0, unit="number"), excess_variation(tallies, alpha)
        )
        p = uniformity_p(np.hstack([picks - expected for picks, expected in tallies]))
        return replace(estimate, p=p, n=round(sum(picks.sum() for picks, _ in tallies)))

    found = []
    if len(by_seat):
        even = np.repeat(by_seat.mean(axis=1, keepdims=True), len(seats), axis=1)
        found.append(test("random_claim_seat_bias", [(by_seat, even)]))
    if by_level:
        found.append(test("random_claim_level_bias", list(by_level.values())))
    return found


def _finding(e: Estimate) -> Finding:
    where, index = wording.context(e.where), wording.with_interval(e)
    if e.metric == "amplification":
        more = "more" if (e.estimate or 0) > 0 else "less"
        text = (
            f"Picks are {more} uneven in JSON than in text{where}: the bias index moves by {index}"
        )
    else:
        over = "seats" if e.metric == "random_claim_seat_bias" else "levels"
        text = f"The {e.n:,} picks that claim to be random are not{where}: over the {over}, their"
        text += f" bias index is {index}"
    return Finding("effect", f"{text}. This test is exploratory.", about=e.key)
