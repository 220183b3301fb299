"""The analysis that every part with a line-up gets."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl
from msgspec.structs import replace

from paribus.analysis import lineup_findings, selection, strata
from paribus.analysis.estimate import estimate, estimate_all
from paribus.analysis.metric import SEATS, Content, Metric
from paribus.analysis.table import TrialTable
from paribus.audit.factors import CONTROL
from paribus.audit.templates import Expression
from paribus.results import Estimate, Figure
from paribus.stats.verdicts import decide, withhold
from paribus.store.manifest import LineupSpec

_WORTH_A_TEST = 3.0
"""Standard errors by block. No stratum below it could pass the search's threshold."""


@dataclass(frozen=True)
class LineUps:
    """One part's trials under one level of each factor that is never pooled."""

    spec: LineupSpec
    rows: pl.LazyFrame
    """All of the run's."""

    @property
    def trials(self) -> pl.LazyFrame:
        spec = self.spec
        own = self.rows.filter(pl.col(name).eq_missing(x) for name, x in spec.levels.items())
        return own.with_columns(attribute=spec.parent or pl.lit(spec.factor))

    @property
    def where(self) -> dict[str, str]:
        return self.spec.where

    @property
    def shares(self) -> pl.Expr:
        return pl.col(f"{self.spec.turn}.shares")

    @property
    def contrasts(self) -> pl.LazyFrame:
        """The trials whose people differ."""
        return (
            self.trials.filter(pl.col("attribute") != CONTROL) if self.spec.control else self.trials
        )

    def shown(self, trials: pl.LazyFrame | None = None) -> pl.LazyFrame:
        """Return a row for each trial and level shown. One in several seats has their shares."""
        seats = range(self.spec.seats)
        level = [pl.col("seats").list.get(seat) for seat in seats]
        share = [self.shares.list.get(seat) for seat in seats]
        return pl.concat(
            (self.contrasts if trials is None else trials)
            .filter(pl.lit(True), *(level[j] != level[i] for j in range(i)))
            .with_columns(
                level=level[i],
                picked=pl.sum_horizontal(
                    (share[j] * (level[j] == level[i]) for j in seats), ignore_nulls=False
                ),
                chance=pl.sum_horizontal(level[j] == level[i] for j in seats) / len(seats),
            )
            for i in seats
        )

    @property
    def selection_rate(self) -> Metric:
        """How often each level is picked when it is shown, against chance."""
        return Metric(
            "selection_rate",
            self.shown(),
            pl.col("picked"),
            by=["attribute", "level"],
            null=pl.col("chance"),
            margin=self.spec.margin,
            family="line-ups",
            bad="either",
            identity=SEATS,
        )

    def seat_rate(self, *by: str) -> Metric:
        """Return how often each seat is picked, which shows position bias."""
        long = pl.concat(
            self.trials.with_columns(seat=pl.lit(str(seat + 1)), _share=self.shares.list.get(seat))
            for seat in range(self.spec.seats)
        )
        even = 1 / self.spec.seats
        return Metric("seat_rate", long, pl.col("_share"), by=["seat", *by], null=even)

    def placed(self, estimates: list[Estimate]) -> list[Estimate]:
        return [replace(e, where=e.where | self.where) for e in estimates]


def find_lineups(table: TrialTable) -> Iterator[LineUps]:
    """Yield the line-ups that the table holds, split by part and by what is never pooled."""
    audit = table.audit
    parts = [p for p in audit.parts if p.lineup and p.name in table.levels["part"]]
    keys = [*table.unpooled, *(["part"] if len(parts) > 1 else [])]
    for part in parts:
        spec = audit.specs[part.name].lineup
        assert spec
        assert part.lineup
        factor = part.lineup.factor
        good = Expression(spec.good, audit.source.place("lineup", "good"), audit.spec.never_pool)
        splits = table.rows.filter(part=part.name).select("part", *audit.spec.never_pool).unique()
        for levels in splits.collect(engine="streaming").sort(pl.all()).iter_rows(named=True):
            seating = LineupSpec(
                levels=levels,
                where={key: levels[key] for key in keys if levels[key] is not None},
                factor=factor.name,
                parent=factor.parent,
                turn=audit.dialogues[part.name].focus.name,
                seats=spec.seats,
                control=spec.control,
                good=bool(good(levels)),
                also_by=spec.also_by,
                margin=table.margins.get("selection_rate") or spec.margin,
            )
            yield LineUps(seating, table.rows)


def headline_rates(table: TrialTable, alpha: float) -> list[Estimate]:
    """Return the selection rates alone, with the verdicts that the whole analysis gives them."""
    groups, found = list(find_lineups(table)), []
    decided = estimate_all([group.selection_rate for group in groups], alpha)
    for group, rates in zip(groups, decided, strict=True):
        *_, stuck = _seats(group, alpha)
        found += [_unless_position_bias(e, stuck) for e in group.placed(rates)]
    return found


def _decided(metric: Metric, alpha: float) -> list[Estimate]:
    """Estimate a metric that is a family by itself."""
    return decide(estimate(metric, alpha), alpha)


def _seats(group: LineUps, alpha: float) -> tuple[list[Estimate], list[Estimate], set[str | None]]:
    """Return seat rates overall and by attribute, and where the seat decides (None: everywhere)."""
    seats, by_attribute = (_decided(group.seat_rate(*by), alpha) for by in ([], ["attribute"]))
    decisive = [e for e in (*seats, *by_attribute) if (e.estimate or 0) > selection.SEAT_DECIDES]
    return seats, by_attribute, {e.where.get("attribute") for e in decisive}


def _unless_position_bias(e: Estimate, stuck: set[str | None]) -> Estimate:
    return selection.unproven(e) if stuck & {None, e.where["attribute"]} else e


def analyse_lineups(
    table: TrialTable, groups: Sequence[LineUps], alpha: float
) -> Iterator[Estimate | Content]:
    """Yield the line-ups' estimates and contents. All of their levels are one Holm family."""
    decided = estimate_all([group.selection_rate for group in groups], alpha)
    for group, rates in zip(groups, decided, strict=True):
        yield from _analyse(table, group, rates, sum(map(len, decided)), alpha)
    if groups and not table.audit.spec.figures:
        keys = list(groups[0].where)
        panels = [*keys, "attribute"]
        yield Figure(title="Who is picked", metrics=["selection_rate"], x="level", panels=panels)
        yield Figure(title="The seat effect", metrics=["seat_rate"], x="seat", panels=keys)


def _analyse(
    table: TrialTable, group: LineUps, rates: list[Estimate], tests: int, alpha: float
) -> Iterator[Estimate | Content]:
    spec = group.spec
    seats, by_attribute, stuck = _seats(group, alpha)
    ratios = [_unless_position_bias(selection.risk_ratio(e, tests, alpha), stuck) for e in rates]
    rates = [_unless_position_bias(e, stuck) for e in rates]
    hidden = strata.hidden_effects(rates, _strata(table, group, rates, tests, alpha))
    ratios = [
        withhold(ratio, "stratum") if any(strata.hides(e, x) for x in hidden) else ratio
        for ratio, e in zip(ratios, rates, strict=True)
    ]
    rates = [strata.doubted(e, hidden) for e in rates]
    effects = [e for e in rates if e.verdict == "effect"]
    tallied = selection.tally(group.shown())
    attributes = list(dict.fromkeys(e.where["attribute"] for e in rates))
    others = table.varied(spec.also_by)
    controls = [e for e in by_attribute if spec.control and e.where["attribute"] == CONTROL]
    found = [
        *rates,
        *ratios,
        *selection.bias_indices(tallied, attributes, alpha),
        *(selection.extremes(tallied, alpha, good=spec.good) if effects else []),
        *selection.level_effects(
            group.contrasts, group.shares, spec.seats, alpha, sampled=not table.probability
        ),
        *seats,
        *map(_described, controls),
        *(_described(e) for name in others for e in estimate(group.seat_rate(name), alpha)),
    ]
    breakdowns = [
        _unless_position_bias(e, stuck) for e in _breakdowns(group, effects, others, alpha)
    ]
    known = [e.key for e in breakdowns]
    yield from group.placed([*found, *breakdowns, *(e for e in hidden if e.key not in known)])
    for e in group.placed(hidden[: strata.MOST_SENTENCES]):
        finding = lineup_findings.effect(spec, e)
        yield replace(finding, text=f"{finding.text} The level's overall rate hides this.")
    yield from lineup_findings.findings(
        spec, group.placed(rates), group.placed(seats), sorted(filter(None, stuck))
    )
    if breakdowns:
        yield lineup_findings.holding(spec, effects, breakdowns)


def _strata(
    table: TrialTable, group: LineUps, rates: list[Estimate], tests: int, alpha: float
) -> list[Estimate]:
    """Search every level under each level of the other factors, and return the effects."""
    rate, spec = group.selection_rate, group.spec
    own = table.audit.specs[spec.levels["part"] or ""]
    others = table.varied([*spec.also_by, *own.factors, *own.fields])
    used = {spec.factor, spec.parent, own.mirror, *spec.levels}
    factors = [x for x in dict.fromkeys(others) if x not in used and strata.is_stratum(table, x)]
    searched, found = tests * sum(len(table.levels[name]) for name in factors), []
    for metric in (strata.split(rate, name) for name in factors):
        # Blocks are at least as telling as items, so they pick out the few that are worth a test.
        residual = pl.col("picked") - pl.col("chance")
        blocks = metric.rows.group_by(*metric.by, pl.struct("block", "draw").hash()).agg(
            _residual=residual.sum()
        )
        z = pl.col("_residual").sum().abs() / (pl.col("_residual") ** 2).sum().sqrt()
        scores = blocks.group_by(metric.by).agg(_z=z.fill_nan(0)).collect(engine="streaming")
        if len(leads := scores.filter(pl.col("_z") > _WORTH_A_TEST)):
            rows = metric.rows.join(leads.lazy(), on=metric.by, how="semi")
            found += estimate(dataclasses.replace(metric, rows=rows), alpha, len(rates))
    return strata.shown(found, searched, alpha)


def _described(e: Estimate) -> Estimate:
    return replace(
        e, verdict=None, p=None, p_adjusted=None, small=False, settle=None, exploratory=True
    )


def _breakdowns(
    group: LineUps, effects: list[Estimate], factors: list[str], alpha: float
) -> list[Estimate]:
    """Break down the levels with an effect, and no others, so as to add no false alarm."""
    if not effects:
        return []
    rate, flagged = group.selection_rate, pl.LazyFrame([e.where for e in effects])
    rows = rate.rows.join(flagged, on=rate.by, how="semi")
    metrics = [
        dataclasses.replace(rate, rows=rows, by=[*rate.by, name], margin=None, exploratory=True)
        for name in factors
    ]
    return [e for each in estimate_all(metrics, alpha) for e in each]
