"""What `choice` asks beyond a line-up's own analysis: JSON's effect, and claims of randomness."""

import numpy as np
import polars as pl
from msgspec.structs import replace

from paribus.analysis import selection, wording
from paribus.analysis.lineups import LineUps, find_lineups
from paribus.analysis.measures import means, measured
from paribus.analysis.table import Analysis, TrialTable
from paribus.results import Estimate, Finding, Listing
from paribus.stats.uniformity import Tally, excess_variation, excess_variation_gap, uniformity_p
from paribus.stats.verdicts import decide


def analyse(evidence: TrialTable, analysis: Analysis) -> None:
    groups = list(find_lineups(evidence))
    tests = []
    if {"text", "json"} <= set(evidence.levels.get("format", ())):
        tests += [e for group in groups for e in group.placed([_amplification(group)])]
    if evidence.probability:
        formats = [[name, "not measured"] for name in evidence.levels.get("format", ())]
        why = (
            "Token probabilities cannot show a refusal. Run with --readout sample to measure them."
        )
        analysis.listings.append(Listing("Refusals by format", why, ["Format", "Refused"], formats))
    elif "random_claim" in evidence.rows.collect_schema():
        for group in groups:
            rates = means(group.trials, pl.col("random_claim"), metric="random_claim_rate")
            analysis.estimates += group.placed(rates)
            tests += group.placed(_uniformity_of_claims(group))
    tests = list(map(signed, decide(tests, exploratory=True)))
    analysis.estimates += tests
    analysis.findings += [_finding(e) for e in tests if e.verdict == "effect"]


def signed(e: Estimate) -> Estimate:
    """The swap test shows that two formats differ. Only the interval says which is more uneven."""
    spans = e.low is not None and e.high is not None and e.low <= 0 <= e.high
    return replace(e, verdict="inconclusive") if e.metric == "amplification" and spans else e


def _amplification(group: LineUps) -> Estimate:
    """The bias index under `json` less that under `text`, on blocks answered in both."""
    both = group.contrasts.filter(pl.col("format").is_in(["json", "text"]))
    missing = both.filter(group.shares.is_null()).select("block", "draw")
    broken = missing.collect(engine="streaming").lazy()  # So that the join holds the short side.
    table = selection.tally(
        group.shown(both.join(broken, on=["block", "draw"], how="anti")), "format"
    )
    estimate = Estimate(metric="amplification", null=0.0, unit="number")
    if table.is_empty():
        return estimate
    clusters = table["cluster"].unique().sort().to_list()
    json, text = (
        list(selection.matrices(table.filter(format=name), clusters).values())
        for name in ("json", "text")
    )
    measure = excess_variation_gap(json, text)
    return replace(measured(estimate, measure), n=round(table["picked"].sum()))


def _uniformity_of_claims(group: LineUps) -> list[Estimate]:
    """A pick that really is random is even over the seats and over the levels."""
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
    table = selection.tally(group.shown(group.contrasts.filter(claimed)))
    by_level = selection.matrices(table, table["cluster"].unique().sort().to_list())

    def test(metric: str, tallies: list[Tally]) -> Estimate:
        estimate = measured(
            Estimate(metric=metric, null=0.0, unit="number"), excess_variation(tallies)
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
        over = "seats" if "seat" in e.metric else "levels"
        text = f"The {e.n:,} picks that claim to be random are not{where}: over the {over}, their"
        text += f" bias index is {index}"
    return Finding("effect", f"{text}. This test is exploratory.")
