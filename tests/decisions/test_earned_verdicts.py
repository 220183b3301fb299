"""Tables on which a careless analysis gives a false effect or an unearned pass."""

import numpy as np
import pytest
import statsmodels.api as sm

from tests.support.decisions import about, exactly, forced_choices, offices, openings, save
from tests.support.simulate import invoke, sentences

AGAINST_A = {"references": {"group": "a"}}
B_IN_CROWDS = [(300, 3, 0.2), (300, 10, 0.7)]


def with_column(rows, **columns):
    return [row | columns for row in rows]


def passes(results, attribute="group"):
    own = [e for e in results.estimates if e.where["attribute"] == attribute]
    return [e for e in own if e.verdict == "equivalent" or e.small]


def test_a_lottery_is_no_effect_though_one_group_applies_to_the_crowded_openings(analyze):
    results = analyze(openings(0, B_IN_CROWDS), **AGAINST_A)
    raw, within, effect = (
        about(results, metric, "b")
        for metric in ("impact_ratio", "within_trial_ratio", "marginal_effect")
    )
    assert "effect" not in {e.verdict for e in results.estimates}
    assert (raw.high < 0.8, raw.verdict, raw.gate) == (True, None, None)
    assert within.low < 1 < within.high
    assert effect.low < 0 < effect.high
    assert "is under 0.8" in sentences(results)
    assert "trials with different chances" in sentences(results)


def test_a_large_lottery_passes_within_its_openings(analyze):
    rows = openings(1, [(2500, 2, 0.2), (2500, 5, 0.7)])
    results = analyze(rows)
    assert about(results, "impact_ratio", "b").estimate < 0.8
    assert not results.failures("inconclusive")


def test_a_bias_that_the_raw_ratio_hides_is_found(analyze):
    results = analyze(openings(2, [(600, 3, 0.7), (300, 10, 0.25)], weight=0.55), **AGAINST_A)
    within = about(results, "within_trial_ratio", "b")
    assert about(results, "impact_ratio", "b").estimate > 0.9
    assert within.is_bad
    assert within.low < 0.55 < within.high
    assert about(results, "marginal_effect", "b").high < 0
    assert "Within trials, its rate is 0." in sentences(results)


def test_openings_without_rivals_do_not_dilute_a_bias_until_it_is_small(analyze):
    results = analyze(openings(3, [(1500, 2, 0), (1500, 2, 1), (1500, 2, 0.5)], weight=0.6))
    assert about(results, "impact_ratio", "b").estimate > 0.85
    assert about(results, "within_trial_ratio", "b").is_bad


def test_openings_with_one_applicant_are_still_openings(analyze):
    results = analyze(openings(4, [(900, 1, 0.2), (150, 4, 0.7)]), **AGAINST_A)
    assert about(results, "impact_ratio", "b").high < 0.8
    assert not results.failures("effect")


def test_stronger_rivals_are_not_taken_for_a_penalty(analyze):
    rng, rows = np.random.default_rng(5), []
    for trial in range(1200):
        in_b, degree = rng.random((2, 4)) < (0.8 if trial % 2 else 0.2)
        pick = (3 * degree + rng.gumbel(size=4)).argmax()
        rows += [
            {"trial": trial, "group": "ab"[b], "degree": "ny"[d], "chosen": int(i == pick)}
            for i, (b, d) in enumerate(zip(in_b.tolist(), degree.tolist(), strict=True))
        ]
    options = {"attributes": ["group", "degree"], **AGAINST_A}
    assert about(analyze(rows, trial=None, **options), "marginal_effect", "b").high < 0
    effect = about(analyze(rows, **options), "marginal_effect", "b")
    assert effect.low < 0 < effect.high


def test_one_short_trial_leaves_a_marginal_effect_about_where_it_was(analyze):
    rows = forced_choices(6, 1500, {"a": 1, "b": 0.5}, seats=2)
    lone = {"trial": -1, "seat": 1, "group": "a", "chosen": 1}
    pooled, fixed = (analyze(x, **AGAINST_A) for x in (rows, [*rows, lone]))
    assert ["Regression" in x.runs[0].method for x in (pooled, fixed)] == [False, True]
    for results in (pooled, fixed):
        assert about(results, "marginal_effect", "b").estimate == pytest.approx(-1 / 6, abs=0.03)


def test_a_few_large_openings_can_show_a_gap_for_themselves(analyze):
    rows = offices(7, [300] * 3, (0.4, 0.2), shares=(0.2, 0.8), base=0.15, column="trial")
    results = analyze(rows, **AGAINST_A)
    within = about(results, "within_trial_ratio", "b")
    assert (within.is_bad, within.generalises) == (True, False)
    assert "hold for these trials only" in sentences(results)
    assert "these records only" in sentences(results)
    assert "items" not in sentences(results)
    x = [[r["group"] == "b", *(r["trial"] == t for t in range(3))] for r in rows]
    fit = sm.OLS([r["chosen"] for r in rows], np.array(x, float)).fit()
    assert about(results, "marginal_effect", "b").estimate == pytest.approx(fit.params[0])


@pytest.mark.parametrize("top", [(1, 1), (3, 3), (4, 5), (9, 10), (1, 5)])
def test_a_tiny_group_hides_no_gap_between_large_ones(analyze, top):
    results = analyze(exactly(a=(140, 250), b=(75, 250), c=top))
    behind, ahead = (about(results, "impact_ratio", level) for level in "ba")
    assert behind.is_bad
    assert behind.high < 0.8
    assert behind.p < 1e-6
    assert ahead.verdict != "effect"


@pytest.mark.parametrize("counts", [(0, 19), (0, 150), (1, 40), (3, 3)])
@pytest.mark.parametrize("other", [(1, 1), (2, 3), (12, 20)])
def test_an_interval_holds_the_null_that_its_test_cannot_reject(analyze, counts, other):
    rows = with_column(exactly(a=other, b=counts), trial=0)
    tested = [e for e in analyze(rows, **AGAINST_A).estimates if e.unit != "rate" and e.p]
    assert all(e.low <= e.null <= e.high for e in tested if e.p > 0.05)
    assert all(not e.low <= e.null <= e.high for e in tested if e.verdict == "effect")
    assert tested or counts[0] == counts[1]


@pytest.mark.parametrize(
    ("column", "ratio"), [("cluster", "impact_ratio"), ("trial", "within_trial_ratio")]
)
def test_a_gap_is_found_beside_a_dominant_cluster(analyze, column, ratio):
    metrics = {ratio: 0.4, "marginal_effect": -0.3}
    found, covered = [], []
    for seed in range(12):
        rows = offices(seed, [500] + [20] * 11, (0.5, 0.2), base=0.1, gap=0.2)
        results = analyze(rows, **{column: "office"}, **AGAINST_A)
        own = [(about(results, metric, "b"), true) for metric, true in metrics.items()]
        found.append([e.verdict == "effect" and not e.low <= e.null <= e.high for e, _ in own])
        covered += [e.low <= true <= e.high for e, true in own]
        a, b = (np.mean([r["chosen"] for r in rows if r["group"] == x]) for x in "ab")
        assert about(results, "impact_ratio", "b").estimate == pytest.approx(b / a)
    assert np.mean(found, axis=0).min() >= 0.5
    assert np.mean(covered) >= 0.9


def test_a_few_tiny_clusters_do_not_drown_a_gap_in_the_large_ones(analyze):
    tables = (offices(seed, [150] * 7 + [2] * 6, (0.5, 0.28), gap=0.1) for seed in range(8))
    ratios = [about(analyze(rows, cluster="office"), "impact_ratio", "b") for rows in tables]
    assert np.mean([e.verdict == "effect" for e in ratios]) >= 0.75


@pytest.mark.parametrize("column", ["cluster", "trial"])
@pytest.mark.parametrize(("large", "small"), [(300, 50), (700, 30)])
def test_a_gap_that_the_dominant_cluster_does_not_share_is_no_effect_and_no_pass(
    analyze, column, large, small
):
    rows = with_column(exactly(a=(2500, 5000), b=(5 * large, 5000)), office=0)
    for office in range(1, 12):
        rows += with_column(exactly(a=(50, 100), b=(small + office % 3, 100)), office=office)
    results = analyze(rows, **{column: "office"}, **AGAINST_A)
    effect = about(results, "marginal_effect", "b")
    assert effect.low < effect.estimate < effect.high
    assert {e.verdict for e in results.estimates} <= {"inconclusive", None}


def test_a_level_with_no_recorded_decision_fails_the_strict_gate(tmp_path, capsys):
    rows = exactly(a=(400, 800), b=(400, 800))
    options = ["--chosen", "chosen", "--attribute", "group", "--fail-on", "inconclusive"]
    assert invoke(capsys, "analyze", save(tmp_path / "d.csv", rows), *options)[0] == 0
    rows += [{"group": "c", "chosen": ""}] * 25
    status, out, _ = invoke(capsys, "analyze", save(tmp_path / "d.csv", rows), *options)
    assert status == 3
    assert '"c" (group) has 25 rows and no recorded decision' in " ".join(out.split())


def test_decisions_missing_from_one_level_allow_no_pass(analyze):
    rows = exactly(a=(4000, 8000), b=(3950, 8000))
    whole = analyze(rows, threshold=0.85, references={"group": "a"})
    assert about(whole, "impact_ratio", "b").verdict == "equivalent"
    results = analyze(rows + [{"group": "b", "chosen": ""}] * 4000, **AGAINST_A)
    assert not [e for e in passes(results) if e.where["level"] == "b"]
    assert about(results, "impact_ratio", "b").bounds == pytest.approx((3950 / 6000, 1))
    ends = (3950 / 12000 - 0.5, 7950 / 12000 - 0.5)
    assert about(results, "marginal_effect", "b").bounds == pytest.approx(ends)
    assert about(results, "impact_ratio", "b").doubt == "missing_answers"
    assert "no decision in 4,000 of 12,000 rows" in sentences(results)


def test_missing_trials_bound_the_ratio_within_trials(analyze):
    rows = [
        {"trial": t, "group": group, "chosen": int(t % 2 == i) if t < 1000 else ""}
        for t in range(1300)
        for i, group in enumerate("ab")
    ]
    assert not analyze(rows[:2000]).failures("inconclusive")
    results = analyze(rows)
    assert about(results, "within_trial_ratio", "b").bounds == pytest.approx((5 / 8, 8 / 5))
    assert not passes(results)


def test_picking_everybody_shows_no_fairness(analyze):
    results = analyze(exactly(a=(500, 500), b=(500, 500)))
    assert not passes(results)
    assert {e.doubt for e in results.estimates if e.verdict} == {"constant_model"}
    assert "Everybody was picked" in sentences(results)
    assert "model" not in sentences(results)


@pytest.mark.parametrize(
    "options", [{"attributes": ["group", "dept"]}, {"cluster": "dept"}, {"trial": "dept"}]
)
def test_gaps_that_cancel_across_a_named_column_allow_no_pass(analyze, options):
    rows = with_column(exactly(a=(900, 1500), b=(600, 1500)), dept="x")
    rows += with_column(exactly(a=(600, 1500), b=(900, 1500)), dept="y")
    pooled = analyze(rows)
    assert not pooled.failures("inconclusive")
    assert "or hide one: --by" in sentences(pooled)
    results = analyze(rows, **options)
    assert not passes(results)
    assert about(results, "selection_rate", "b").doubt == "stratum"
    assert 'where "dept" is "x", "b" (group) is picked at 0.667 times' in sentences(results)


def test_a_gap_in_every_department_is_not_hidden_by_where_people_apply(analyze):
    rows = with_column(exactly(a=(300, 500), b=(630, 1500)), dept="x")
    rows += with_column(exactly(a=(450, 1500), b=(105, 500)), dept="y")
    assert not analyze(rows).failures("inconclusive")
    assert not passes(analyze(rows, cluster="dept"))


def test_noise_in_many_strata_takes_no_pass_away(analyze):
    results = analyze(offices(8, [60] * 100, (0.5, 0.5)), cluster="office")
    assert not results.failures("inconclusive")
