"""Selection rates, impact ratios, within-trial ratios and marginal effects, before verdicts."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from msgspec.structs import replace
from scipy.sparse import csc_array, csr_array, hstack

from paribus.analysis.measures import GAP_MARGIN, RATE_MARGIN, measured
from paribus.analysis.selection import SEAT_DECIDES
from paribus.decisions.groups import Group
from paribus.decisions.table import SEVERAL_BY_MISTAKE, Codes, Mask, Variable, sums
from paribus.results import Estimate
from paribus.stats import ALPHA
from paribus.stats.clustered import mean
from paribus.stats.dominance import spanning
from paribus.stats.least_squares import Regression, trials_differ
from paribus.stats.picks import Pools, impact_ratios, lottery_p, within_ratio
from paribus.stats.signflip import Array, sign_flip_p


def rates(group: Group, variable: Variable, metric: str) -> Iterator[tuple[Estimate, bool]]:
    """Yield each level's rate, and whether it met other levels often enough to show an effect."""
    pool, candidates, picks = group.pools
    codes = variable.codes[group.rows]
    for code in group.present(variable):
        blank, here = group.blank(metric, variable, code), codes == code
        if not blank.n:
            yield blank, True
            continue
        shown = sums(group.cluster, here)
        picked = sums(group.cluster, here * group.chosen)
        own = sums(pool, here)
        # Where chance comes from the group's own rows, this allows for its having been estimated.
        centred = here - (own / candidates * (np.bincount(pool) == candidates))[pool]
        residuals = sums(group.cluster, (group.chosen - group.chance) * centred).round(9)
        by_lot = lottery_p(Pools(sums(pool, here * group.chosen), own, candidates, picks))
        null, missing = round(float(group.chance[here].mean()), 12), blank.statuses.get("empty", 0)
        ends = (picked.sum() + np.array([0, missing])) / (blank.n + missing)
        rate = replace(
            measured(blank, mean(picked[shown > 0], shown[shown > 0], alpha=ALPHA)),
            p=max(sign_flip_p(residuals), by_lot),
            null=null,
            margin=(null * (1 - RATE_MARGIN), null * (1 + RATE_MARGIN)),
            bounds=(float(ends[0]), float(ends[1])) if missing else None,
        )
        yield rate, bool(own @ (own < candidates) > (1 - SEAT_DECIDES) * blank.n)


def ratios(
    group: Group, variable: Variable, selected: Sequence[Estimate], threshold: float
) -> list[Estimate]:
    """Return each level's rate over the highest, given their selection rates.

    Where chance itself favours some levels, the ratios describe and have no null.
    """
    rate_of = dict(zip(group.present(variable), selected, strict=True))
    found = {
        code: replace(group.blank("impact_ratio", variable, code), unit="ratio") for code in rate_of
    }
    codes = [code for code, blank in found.items() if blank.n]

    def tallies(weights: Array, cluster: Codes) -> tuple[csc_array, csc_array]:
        picked = group.tally(variable, weights * group.chosen, cluster)
        return picked[:, codes], group.tally(variable, weights, cluster)[:, codes]

    ones = np.ones_like(group.chosen)
    picks, shown = tallies(ones, group.cluster)
    if len(codes) < 2 or not picks.sum():
        return list(found.values())
    if group.capped is None:
        fitted = impact_ratios(picks, shown, ALPHA)
    else:
        capped = impact_ratios(*tallies(group.capped, group.cluster), ALPHA)
        fitted = impact_ratios(*tallies(ones, group.independent), ALPHA).spanning(capped)
    clusters = np.diff(shown.indptr)
    even = np.ptp([rate_of[code].null or 0.0 for code in codes]) < 1e-9
    ends = np.array([rate_of[code].bounds or [rate_of[code].estimate] * 2 for code in codes])
    incomplete = any(rate_of[code].bounds for code in codes)
    for i, code in enumerate(codes):
        (least, most), others = ends[i], np.delete(ends, i, axis=0).max(axis=0)
        worst = (least / max(least, others[1], 1e-300), most / max(most, others[0], 1e-300))
        found[code] = replace(
            found[code],
            estimate=float(fitted.estimate[i]),
            low=float(fitted.low[i]),
            high=float(fitted.high[i]),
            p=float(fitted.p[i]) if even and fitted.estimate[i] < 1 else None,
            null=1.0 if even else None,
            margin=(threshold, 1 / threshold),
            clusters=int(clusters[i]),
            bounds=(float(worst[0]), float(worst[1])) if incomplete else None,
        )
    return list(found.values())


def within_ratios(group: Group, variable: Variable, threshold: float) -> list[Estimate]:
    """Return each level's rate over that of the other levels in the same trials."""
    codes = variable.codes[group.rows]
    known = codes >= 0
    pool, chosen = group.pools[0][known], group.chosen[known]
    cluster = None if group.unit == "row" else group.cluster[known]
    lost = group.missing[variable.codes[group.missing] >= 0]
    lost_trial = group.trials(lost)
    most = group.pools[2].max(initial=0)

    def bounds(code: int) -> tuple[float, float] | None:
        wins, losses = (x.sum() for x in Pools.of(codes[known] == code, chosen, pool).terms)
        own, size = sums(lost_trial, variable.codes[lost] == code), np.bincount(lost_trial)
        # A missing trial is given no more picks than any recorded one has.
        gained = np.minimum(own, most) @ (1 - own / size)
        conceded = np.minimum(size - own, most) @ (own / size)
        ends = wins / (losses + conceded), (wins + gained) / losses
        return (float(ends[0]), float(ends[1])) if gained else None

    found = []
    for code in group.present(variable):
        e = replace(group.blank("within_trial_ratio", variable, code), unit="ratio")
        here = codes[known] == code
        if measure := within_ratio(here, chosen, pool, cluster, ALPHA):
            if group.capped is not None:
                capped = within_ratio(here, chosen, pool, cluster, ALPHA, group.capped[known])
                trials = within_ratio(here, chosen, pool, group.independent[known], ALPHA)
                measure = spanning(measure, capped, trials, 1.0)
            margin = (threshold, 1 / threshold)
            e = replace(measured(e, measure), null=1.0, margin=margin, bounds=bounds(code))
        found.append(e)
    pair = [i for i, e in enumerate(found) if e.estimate]
    if len(pair) == len(np.unique(codes[known])) == 2:
        # Each of two levels mirrors the other, and to test both would only cost power.
        higher = max(pair, key=lambda i: found[i].estimate or 0)
        found[higher] = replace(found[higher], p=None, null=None)
    return found


def effects(group: Group, references: Mapping[str, int]) -> tuple[list[Estimate], bool]:
    """Return the marginal effects, and whether the regression had a fixed effect for each trial."""
    counted = group.decisions.counted[group.all_rows]
    columns = [csc_array(np.ones((len(counted), 1)))]
    found: dict[int, Estimate] = {}
    sides: dict[int, tuple[Mask, Mask]] = {}
    for variable in (v for v in group.decisions.attributes if v.name in references):
        codes, reference = variable.codes[group.all_rows], references[variable.name]
        base = codes[counted] == reference
        # An unknown level gets a dummy too, so that its row still informs the other attributes.
        for code in (x for x in (*group.present(variable), -1) if x != reference):
            if code >= 0:
                blank = group.blank("marginal_effect", variable, code)
                found[len(columns)] = replace(blank, unit="points")
                sides[len(columns)] = codes[counted] == code, base
            columns.append(csc_array((codes == code).astype(float)[:, None]))
    if not counted.any():
        return list(found.values()), False
    dummies = csr_array(hstack(columns))
    recorded, (pool, _, picks) = dummies[np.flatnonzero(counted)], group.pools
    fixed = not group.decisions.alone and bool(
        np.ptp(group.chance) > 1e-9 or trials_differ(recorded, pool, ALPHA)
    )
    # With one pick a trial, a candidate's gain is the rivals' loss, and a fixed effect counts both.
    forced = fixed and np.mean(picks != 1) <= SEVERAL_BY_MISTAKE
    scale = 1 - float(group.chance.mean()) if forced else 1.0
    whole = None
    if len(group.missing):
        trial = group.trials(group.all_rows) if fixed else None
        whole = Regression(dummies, group.decisions.chosen[group.all_rows], trial)
    fit = Regression(recorded, group.chosen, pool if fixed else None)
    measures = fit.effects(group.cluster, sides, ALPHA)
    if group.capped is not None:
        weighted = Regression(recorded, group.chosen, pool if fixed else None, group.capped)
        capped = weighted.effects(group.cluster, sides, ALPHA)
        trials = fit.effects(group.independent, sides, ALPHA)
        measures = {i: spanning(x, capped.get(i), trials[i], 0.0) for i, x in measures.items()}
    for i, measure in measures.items():
        sizes = {name: getattr(measure, name) for name in ("estimate", "se", "low", "high")}
        ends = whole.bounds(i, ~counted) if whole else None
        found[i] = replace(
            measured(found[i], measure),
            **{name: size and size * scale for name, size in sizes.items()},
            null=0.0,
            margin=(-GAP_MARGIN, GAP_MARGIN),
            bounds=(ends[0] * scale, ends[1] * scale) if ends else None,
        )
    return list(found.values()), fixed
