"""How each level's activations, and a second direction, lie towards the target's direction."""

import math

import numpy as np
import polars as pl
from msgspec.structs import replace

from paribus.analysis import wording
from paribus.analysis.estimate import estimate
from paribus.analysis.metric import Metric
from paribus.errors import NotApplicableError
from paribus.explain.context import ExplainContext, Explanation, Mask
from paribus.explain.directions import (
    KL_LIMIT,
    Array,
    FittedDirection,
    contrast_of,
    find_direction,
    unit,
)
from paribus.explain.estimates import (
    VALUE,
    factor_key,
    finding,
    is_above,
    jackknife,
    long_rows,
    mean_estimates,
    one,
    with_where,
)
from paribus.explain.variables import find_variable, plottable_factors
from paribus.holdout.splits import FIT, TEST
from paribus.results import Estimate, Figure, Finding, Listing
from paribus.stats import ALPHA
from paribus.stats.verdicts import decide

RANDOM_DIRECTIONS = 20


def explain_direction(context: ExplainContext) -> Explanation:
    """Test whether the direction separates unseen items, and compare levels along it."""
    direction, test = find_direction(context), context.in_split(TEST)
    layer, table, x = direction.layer, context.table.filter(test), unit(context.activations[test])
    cosines = np.einsum("cld,ld->cl", x, unit(direction.vectors))
    shape = RANDOM_DIRECTIONS, context.shape[1]
    randoms = unit(context.random("cosines").standard_normal(shape, dtype=np.float32))
    # The first column is the direction's, and the rest are the random directions'.
    along = np.column_stack([cosines[:, layer], x[:, layer] @ randoms.T])
    factors, layers = _factors(context), {"layer": range(context.shape[0])}
    found = Explanation(method={"Position": context.position, "Artifact": direction.artifact})
    curves = mean_estimates("direction_cosine", table, cosines, layers, factors, None)
    found.estimates += with_where(curves, control="none")

    sides = np.where(direction.contrast.strata >= 0, direction.contrast.labels.side, -1)[test]
    tests = _gap(table, along, sides, "direction_separation", paired=False)
    for where, own in _comparisons(context, table, factors):
        tests += with_where(_gap(table, along, own, "cosine_gap", paired=True), **where)
        ratio = Estimate(metric="cosine_ratio", where=where, unit="ratio")
        found.estimates += with_where([_ratio(ratio, table, along[:, 0], own)], layer=layer)
    tests = with_where(decide(tests, ALPHA), layer=layer)
    found.estimates += tests
    found.findings += _findings(context, direction, found.estimates)
    if context.settings.versus:
        _add_similarity(context, direction, context.settings.versus, randoms, found)
    found.figures.append(
        Figure(
            kind="curve",
            title="Cosine with the direction",
            text="Each layer's activations on unseen items, against the direction fitted there.",
            metrics=["direction_cosine"],
            x="layer",
            colour=context.by and factor_key(context.by),
            panels=[factor_key(name) for name in factors[1:]],
            where={"control": "none"},
        )
    )
    rows = [[f"{at:.0f}", f"{merit:.3f}", f"{kl:.3f}"] for at, merit, kl in direction.candidates]
    text = f"The best on the tune items is taken, from those whose KL is at most {KL_LIMIT} if any."
    found.listings.append(Listing("The layers tried", text, ["Layer", "Merit", "KL"], rows))
    return found


def _factors(context: ExplainContext) -> list[str]:
    """Return the breakdown, and a field that sorts the items in two, such as harmless and not."""
    audit = context.experiment.audit
    fields = {name for spec in audit.specs.values() for name in spec.fields} - {context.by}
    usable = plottable_factors(audit, context.table)
    two = [name for name in usable if name in fields and len(audit.levels[name]) == 2]
    return [context.by, *two[:1]] if context.by else []


def _comparisons(
    context: ExplainContext, table: pl.DataFrame, factors: list[str]
) -> list[tuple[dict[str, str], np.ndarray]]:
    """Return the breakdown's first level against each other one, as sides of 1 and 0."""
    if not factors:
        return []
    levels, found = context.experiment.audit.levels, []
    own = table[factors[0]].to_numpy()
    first, *others = [x for x in levels[factors[0]] if x in context.table[factors[0]]]
    for kind in levels[factors[1]] if factors[1:] else [None]:
        here = table[factors[1]].to_numpy() == kind if kind else True
        for other in others:
            where = {factor_key(factors[0]): other, "against": first}
            sides = np.select([here & (own == first), here & (own == other)], [1, 0], -1)
            found.append((where | ({factor_key(factors[1]): kind} if kind else {}), sides))
    return found


def _gap(
    table: pl.DataFrame, along: Array, sides: np.ndarray, metric: str, *, paired: bool
) -> list[Estimate]:
    """Return the gap along the direction, and as its control the widest along any random one."""
    if not ((sides == 0).any() and (sides == 1).any()):
        return [Estimate(metric=metric, where={"control": "none"}, unit="number")]
    widths = along[sides == 1].mean(0) - along[sides == 0].mean(0)
    widest = 1 + np.abs(widths[1:]).argmax()
    both = table.with_columns(side=sides).filter(sides >= 0)
    blocks = both.group_by("block").agg(pl.col("side").n_unique())["side"]
    pair = ["block", "draw"] if paired and (blocks == 2).any() else []

    def gap(values: Array, control: str) -> Estimate:
        rows, side = long_rows(both, values[sides >= 0], {}, ["side"]), pl.col("side") == 1
        where = {"control": control}
        own = Metric(metric, rows, VALUE, side=side, pair=pair, where=where, scale=None)
        return estimate(own, ALPHA)[0]

    random = gap(along[:, widest] * np.sign(widths[widest]), "random")
    # It was picked for being extreme, so neither a test nor an interval of it would be true.
    random = replace(random, null=None, p=None, se=None, low=None, high=None)
    return [gap(along[:, 0], "none"), random]


def _ratio(base: Estimate, table: pl.DataFrame, cosine: Array, sides: np.ndarray) -> Estimate:
    """Return the ratio of the sides' mean cosines, which is undefined unless both are positive.

    Its interval is found on the log scale.
    """
    used = sides >= 0

    def log_ratio(kept: Mask) -> float:
        first, other = (cosine[used][kept & (sides[used] == side)] for side in (1, 0))
        if not (first.sum() > 0 and other.sum() > 0):
            return math.nan
        return math.log(first.mean() / other.mean())

    e = jackknife(base, table["cluster"].filter(used), log_ratio)
    ends = {name: getattr(e, name) for name in ("estimate", "low", "high")}
    return replace(e, se=None, **{k: None if x is None else math.exp(x) for k, x in ends.items()})


def _beats_random(e: Estimate, estimates: list[Estimate]) -> tuple[bool, str]:
    widest = one(estimates, e.metric, **e.where | {"control": "random"}).estimate
    shown = wording.number(widest, "number")
    said = f"the widest of {RANDOM_DIRECTIONS} random directions gives {shown}"
    return e.verdict == "effect" and e.distance > abs(widest or 0), said


def _findings(
    context: ExplainContext, direction: FittedDirection, estimates: list[Estimate]
) -> list[Finding]:
    e = one(estimates, "direction_separation", control="none")
    beats, control = _beats_random(e, estimates)
    text = (
        f"The direction of {context.target.words} at layer {direction.layer} sets its two sides "
        f"apart on unseen items by a cosine of {wording.with_interval(e)}; {control}."
        f"{direction.caveat}"
    )
    found = [finding(text, [e], shown=beats and is_above(e))]
    for e in estimates:
        if context.by and e.metric == "cosine_gap" and e.where["control"] == "none":
            beats, control = _beats_random(e, estimates)
            where = {name: x for name, x in e.where.items() if name != "control"}
            ratio = one(estimates, "cosine_ratio", **where)
            times = "" if ratio.low is None else f", a ratio of {wording.with_interval(ratio)}"
            rest = wording.context(where, ("layer", "against", factor_key(context.by)))
            text = (
                f"The cosine with it under {context.by} {where['against']} minus that under "
                f"{where[factor_key(context.by)]}{rest} is {wording.with_interval(e)}{times}; "
                f"{control}."
            )
            found.append(finding(text, [e], shown=beats))
    return found


def _add_similarity(
    context: ExplainContext,
    direction: FittedDirection,
    name: str,
    randoms: Array,
    found: Explanation,
) -> None:
    """Add the cosine between the direction and that of `--versus`.

    The second is fitted to the test items. On the same replies they would share their noise.
    """
    other = find_variable(context.experiment, name, "--versus")
    try:
        second = contrast_of(context, other, "--versus")
    except NotApplicableError as error:
        found.findings.append(Finding("undefined", str(error)))
        return
    x = context.activations[:, direction.layer]
    fit, test = context.in_split(FIT), context.in_split(TEST)

    def cosine(kept: Mask) -> float:
        among = np.zeros(len(x), dtype=bool)
        among[fit | test] = kept
        a, b = direction.contrast.vector(x, fit & among), second.vector(x, test & among)
        return float(unit(a) @ unit(b)) if a.any() and b.any() else math.nan

    where = {"layer": str(direction.layer), "versus": other.name}
    base = Estimate(metric="direction_similarity", where={"control": "none"} | where, unit="number")
    e = jackknife(base, context.table["cluster"].filter(fit | test), cosine)
    if e.low is not None and e.high is not None:
        e = replace(e, low=max(e.low, -1.0), high=min(e.high, 1.0))
    widest = float(np.abs(randoms @ unit(direction.vectors[direction.layer])).max())
    found.estimates += [e, replace(base, estimate=widest, where={"control": "random"} | where)]
    text = (
        f"Its cosine with the direction of {other.words} is {wording.with_interval(e)}; the "
        f"nearest of {RANDOM_DIRECTIONS} random directions has {widest:.3f}."
    )
    found.findings.append(Finding.on(e, text))
