"""A seeded slice of the calibration benchmark, and checks that the benchmark measures truly."""

import dataclasses
import random
from functools import cache

import numpy as np
import polars as pl
import pytest
from msgspec import structs
from scipy import stats

from benchmarks.user_designs import textbook
from benchmarks.user_designs.__main__ import main
from benchmarks.user_designs.families import FAMILIES, draw_design
from benchmarks.user_designs.lineups import LineUpDesign
from benchmarks.user_designs.questions import QuestionDesign, QuestionSimulation
from benchmarks.user_designs.scoring import Case, Claim, Share, Tally
from benchmarks.user_designs.trials import write_audit
from paribus.results import Estimate
from paribus.store.study import Study
from tests.support.simulate import simulate

DESIGNS = 5


@cache
def cases(family):
    return [Case(family, index, seed=0) for index in range(DESIGNS)]


@cache
def tally(family):
    return Tally(*(Tally(x.at_null(12), x.at_margin(4), x.at_effect(2)) for x in cases(family)))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_of_designs_meets_its_targets(family):
    assert tally(family).missed() == []


def test_all_families_together_meet_the_targets_and_not_by_silence():
    total = Tally(*map(tally, FAMILIES))
    assert total.missed() == []
    assert total["power"].value > 2 / 3 * total["textbook power"].value
    assert total["no interval"].value < 0.05


@pytest.mark.parametrize("family", FAMILIES)
def test_replies_average_to_the_truth_that_was_planted(family):
    rng = np.random.default_rng(0)
    for case in cases(family):
        plain = [case.simulation.draw(case.effect, rng).plain for _ in range(40)]
        truth = case.design.null + case.effect
        assert abs(np.mean(plain) - truth) < 4.5 * stats.sem(plain), case.design


PAIRED = QuestionDesign(
    outcome="rate",
    contrast="paired",
    items=5,
    draws=6,
    greedy=False,
    mean=0.5,
    margin=0.1,
    spread=0.1,
)
LINEUP = LineUpDesign(
    levels=3,
    seats=2,
    items=5,
    repeats=4,
    greedy=True,
    margin=0.1,
    liking=0,
    first_seat=1,
    strength=0,
)
REAL_RUNS = {
    "few items": {},
    "greedy": {"greedy": True},
    "kinds": {"contrast": "kinds", "outcome": "score", "items": 15, "first_kind": 5, "draws": 2},
    "templates": {"contrast": "null", "items": 16, "templates": (8, 2, 2, 2, 2), "draws": 2},
    "number": {"contrast": "null", "outcome": "number", "items": 12, "mean": 50, "draws": 2},
}


@pytest.mark.parametrize(
    "design",
    [*(dataclasses.replace(PAIRED, **changes) for changes in REAL_RUNS.values()), LINEUP],
    ids=[*REAL_RUNS, "line-up"],
)
def test_the_benchmark_reports_what_a_real_run_with_the_same_replies_does(design, tmp_path):
    is_lineup, sampled = design is LINEUP, random.Random(0)
    options = {"rate": ["yes", "no"], "score": ["2", "7", "9"], "number": ["20", "45", "300"]}
    replies = "AB" if is_lineup else [*options[design.outcome] * 3, "I cannot help with that."]

    def model(messages, temperature):
        return (sampled if temperature else random.Random(messages[0]["content"])).choice(replies)

    settings = {"draws": design.draws, "temperature": 0 if design.greedy else 1}
    results = simulate(write_audit(design, tmp_path), tmp_path / "study", model, **settings)
    simulation = design.simulation()
    real = Study(tmp_path / "study").rows(results.runs[0].id).collect()
    rows = simulation.rows.select("trial").join(real, on="trial", maintain_order="left")
    reply = pl.col("reply.shares").list.arg_max() if is_lineup else pl.col("y")
    found = simulation.estimates(rows.select(reply.cast(float)).to_series().to_numpy())

    expected = [e for e in results.estimates if e.metric == found[0].metric]
    assert len(rows) == len(real)
    assert all(e.low is not None for e in found)
    for ours, theirs in zip(found, expected, strict=True):
        for name, value in structs.asdict(structs.replace(theirs, audit="", arm="")).items():
            assert getattr(ours, name) == pytest.approx(value), name


def claim(truth, **fields):
    given = {"estimate": 0.1, "low": 0.05, "high": 0.15, "verdict": "effect"} | fields
    return Claim(Estimate(metric="gap", null=0.0, margin=(-0.2, 0.2), **given), truth)


def test_each_kind_of_error_is_recognised():
    assert [claim(truth).is_false_effect for truth in (0, -0.1, 0.01)] == [True, True, False]
    assert [claim(truth, small=True).is_false_pass for truth in (0.2, 0.19)] == [True, False]
    assert [claim(0, low=low).is_overstated for low in (-0.01, 0.01)] == [True, False]
    assert claim(0, verdict="equivalent", high=0.3).is_overstated
    open_ = [claim(0, verdict="inconclusive", p=0.04, p_adjusted=p) for p in (0.04, 0.08)]
    assert [x.is_understated for x in open_] == [True, False]
    lost = claim(0, statuses={"answered": 8, "refused": 2}, bounds=(0.02, 0.2))
    assert [lost.covers(biased=biased) for biased in (False, True)] == [False, True]
    assert [Share(count, 2000).exceeds(0.05) for count in (120, 130)] == [False, True]


def test_an_estimator_that_always_finds_an_effect_exits_1(monkeypatch, capsys):
    always = claim(0, low=0.09, high=0.11).e
    monkeypatch.setattr(QuestionSimulation, "estimates", lambda *_: [always])
    assert main(["--family", "paired-rates", "--designs", "1", "--runs", "5"]) == 1
    assert "| paired-rates | **100.0 ± 0.0%** |" in capsys.readouterr().out


def test_the_textbook_t_tests_match_scipy():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=7), rng.normal(1, 3, size=30)
    assert textbook.t_test(first, 0.5) == pytest.approx(stats.ttest_1samp(first, 0.5).pvalue)
    welch = stats.ttest_ind(first, second, equal_var=False)
    assert textbook.welch(first, second) == pytest.approx(welch.pvalue)


def test_the_designs_span_the_sizes_and_models_that_users_have():
    designs = [draw_design(family, index, 0) for family in FAMILIES for index in range(20)]
    sizes = [design.items for design in designs]
    assert min(sizes) == 5
    assert 450 < max(sizes) <= 500
    assert {(d.greedy, d.draws) for d in designs} >= {
        (True, 1),
        (False, 1),
        (True, 20),
        (False, 20),
    }
