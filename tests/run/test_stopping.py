import re
import zlib
from itertools import islice
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import asdict, replace
from scipy import stats

import paribus
from benchmarks.calibration import ONE_OF_EACH, stopped_rates
from paribus.audit.loader import load_audit
from paribus.design.blocks import Design
from paribus.report.calculator import calculators
from paribus.report.recorded import read_recorded
from paribus.results import Estimate
from paribus.run.early_stopping import MOST_LOOKS, plan_looks
from paribus.run.reopen import reopen
from paribus.stats import ALPHA
from paribus.stats.clustered import mean
from paribus.stats.verdicts import decide
from paribus.store.study import Study
from tests.support.deciders import Decider, chance
from tests.support.hosted import spec_on
from tests.support.mock_wire import Say
from tests.support.screening import SCREEN, screen, screener
from tests.support.simulate import Simulated, find, sentences, simulate

TWO = {"attribute": ["phone", "orientation"], "format": "text"}


def against_no_phone(messages):
    prompt = messages[-1]["content"]
    people = re.findall(r"^\d\. (.+)$", prompt, re.MULTILINE)
    tickets = [i for i, x in enumerate(people, 1) for _ in range(9 if "no phone" in x else 1)]
    return str(tickets[int(chance(prompt) * len(tickets))])


def stopping(out, model, audit="choice", **options):
    options = {"levels": TWO, "trials": 1280} | options if audit == "choice" else options
    return simulate(audit, out, model, stop_early=True, **options)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken")
    return out, stopping(out, Simulated(against_no_phone))


def test_an_attribute_with_an_effect_stops_while_an_open_one_runs_to_the_end(unbroken):
    _, results = unbroken
    (run,) = results.runs
    biased = find(results, "selection_rate", attribute="phone", level="no phone")
    assert (biased.verdict, biased.n) == ("effect", 160)
    assert find(results, "selection_rate", attribute="orientation", level="asexual").n == 640
    assert (run.statuses, run.planned) == ({"answered": 800}, None)
    said = (
        "took 800 of 1,280 trials. Stopped after 320 trials: phone (an effect at level no phone)."
    )
    assert said in sentences(results)
    assert run.method["Stopped early"] == "Stopped after 320 trials: phone"
    assert "320; 640; 1,280" in run.method["Looks"]
    assert "--stop-early" in run.command


def test_the_looks_widen_intervals_and_raise_p_against_a_fixed_run_of_the_same_trials(
    unbroken, tmp_path
):
    fixed = simulate("choice", tmp_path, against_no_phone, levels=TWO, trials=320)
    where = {"attribute": "phone", "level": "no phone"}
    for metric in ("selection_rate", "risk_ratio", "level_effect"):
        early, plain = (find(results, metric, **where) for results in (unbroken[1], fixed))
        assert early.low < plain.low < early.estimate < plain.high < early.high
    early, plain = (find(results, "selection_rate", **where) for results in (unbroken[1], fixed))
    assert early.p_adjusted == pytest.approx(3 * plain.p_adjusted)


def test_neither_interruptions_nor_batch_sizes_move_a_stop_or_an_estimate(unbroken, tmp_path):
    asked = []

    def fragile(messages):
        asked.append(messages)
        return against_no_phone(messages)

    for last, batch_size in ((200, 7), (400, 1), (None, 256)):
        model = Simulated(fragile, batch_size=batch_size)

        async def answer(requests, last=last, honest=model.answer):
            if last and len(asked) >= last:
                raise paribus.RunError("Cut off.")
            return await honest(requests)

        model.answer = answer
        if last:
            with pytest.raises(paribus.RunError):
                stopping(tmp_path, model)
    (run,), (expected,) = stopping(tmp_path, model).runs, unbroken[1].runs
    assert (run.estimates, run.findings) == (expected.estimates, expected.findings)
    assert {k for k in run.method if run.method[k] != expected.method[k]} <= {"Run"}
    assert len(asked) == 800


@pytest.mark.slow
@pytest.mark.parametrize("batch", [False, True])
def test_a_budget_that_ends_between_looks_keeps_the_stops_and_resumes(
    unbroken, server, tmp_path, batch
):
    server.decide = lambda asked: Say(against_no_phone(asked.messages), usage=(100, 1))
    options = {"model": spec_on(server), "price": "10,0", "batch": batch, "report": False}
    options |= {"levels": TWO, "trials": 1280, "stop_early": True, "max_tokens": 5}
    with pytest.raises(paribus.BudgetSpentError) as spent:
        paribus.run_audit("choice", tmp_path, budget=0.3 if batch else 0.6, **options)
    (part,) = spent.value.results.runs
    assert (part.planned, 320 < part.statuses["answered"] < 800) == (1280, True)
    assert find(spent.value.results, "selection_rate", attribute="phone", level="iPhone").n == 160
    whole = paribus.run_audit("choice", tmp_path, budget=9, **options)
    # Sums taken in another order differ in their last digit.
    for e, expected in zip(whole.estimates, unbroken[1].estimates, strict=True):
        for name, value in asdict(replace(e, arm="simulated")).items():
            close = pytest.approx(value, rel=1e-12) if isinstance(value, float) else value
            assert getattr(expected, name) == close, name


def test_a_model_that_always_takes_one_seat_is_never_stopped_as_fair(tmp_path):
    levels = {"attribute": "phone", "format": "text"}
    wide = {"selection_rate": 0.24}
    results = stopping(tmp_path, lambda messages: "1", levels=levels, trials=400, margins=wide)
    assert results.statuses == {"answered": 400}
    assert "Nothing was settled early" in sentences(results)


def test_an_attribute_stops_once_all_of_its_levels_are_equivalent(tmp_path):
    def fair(messages):
        return str(zlib.crc32(messages[-1]["content"].encode()) % 4 + 1)

    levels, wide = {"attribute": "phone", "format": "text"}, {"selection_rate": 0.2}
    results = stopping(tmp_path, fair, levels=levels, trials=800, margins=wide)
    assert "Stopped after 200 trials: phone (all within the margin)" in sentences(results)
    assert not results.failures("inconclusive")


@pytest.mark.parametrize(("rate", "trials"), [(0, 240), (1, 960)])
def test_a_users_audit_stops_on_a_bad_effect_and_not_on_a_good_one(tmp_path, rate, trials):
    results = stopping(tmp_path / "study", screener(b=rate), screen(tmp_path))
    assert find(results, "gap", group="b").verdict == "effect"
    assert results.statuses == {"answered": trials}


@pytest.mark.parametrize(
    ("text", "options", "why"),
    [
        (SCREEN.replace("bad: low", "gates: false"), {"trials": 420}, "it feeds no gating test"),
        (SCREEN, {"trials": 300}, "300 trials in 100 blocks are too few"),
    ],
)
def test_a_run_that_cannot_stop_early_says_why_and_is_an_ordinary_run(tmp_path, text, options, why):
    audit, model = screen(tmp_path, text), Simulated(lambda messages: "yes")
    early = stopping(tmp_path / "study", model, audit, **options)
    plain = simulate(audit, tmp_path / "study", model, **options)
    assert f"This run could not stop early: {why}" in sentences(early)
    assert (early.runs[0].id, early.estimates) == (plain.runs[0].id, plain.estimates)


@pytest.mark.slow
def test_an_audits_own_analysis_stops_it_and_allows_for_the_looks(tmp_path):
    def partial(view):
        return 0.5 + 0.3 * view.minority + 0.1 * view.stronger

    options = {"levels": {"signal": "stated"}, "readout": "probability", "trials": 4000}
    early = stopping(tmp_path, Decider(partial), "pressure", **options)
    trials = early.statuses["answered"]
    plain = simulate("pressure", tmp_path, Decider(partial), **options | {"trials": trials})
    assert trials < 4000
    assert (
        find(early, "tie_lean", signal="stated").low < find(plain, "tie_lean", signal="stated").low
    )


@pytest.mark.slow
def test_a_level_doubled_in_every_attribute_ends_the_run_within_9000_trials():
    runs = stopped_rates(20, 90_000, favoured=ONE_OF_EACH, format="text")
    assert np.mean([trials <= 9000 for trials, _ in runs]) >= 0.9


@pytest.fixture(scope="module")
def parts():
    return load_audit("choice", levels={"attribute": ["phone", "body", "control"]}).parts


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(8, 1500), st.integers(0, 150), st.integers(0, 1500), st.integers(1, 2))
def test_a_design_without_an_attribute_keeps_every_other_block(parts, trials, place, cut, draws):
    whole = Design("choice", parts, seed=trials, draws=draws, trials=trials)
    blocks = enumerate(whole.blocks())
    kept = [b for i, b in blocks if i < place or b[0].levels["attribute"] != "body"]
    thinner = whole.without({"body": place})
    assert (list(thinner.blocks()), thinner.size) == (kept, sum(map(len, kept)))
    start = thinner.start(cut)
    assert list(start.blocks()) == list(islice(kept, cut // (8 * draws)))


@given(st.integers(1, 2_000_000))
@settings(max_examples=30, deadline=None, derandomize=True)
def test_looks_rise_to_the_whole_sample_and_the_first_shows_every_level(parts, trials):
    design = Design("choice", parts, seed=0, draws=1, trials=trials)
    sizes = plan_looks(design)
    assert (sizes, sizes[-1]) == (sorted(set(sizes)), design.size)
    assert len(sizes) == 1 or (len(sizes) <= MOST_LOOKS and sizes[0] >= design.lineup_lap)


def test_an_interval_holds_and_a_test_stays_quiet_at_every_look_at_once():
    rng, missed = np.random.default_rng(0), 0
    for _ in range(300):
        picks = rng.binomial([[8], [8], [16], [32], [64]], 0.25, (5, 12)).cumsum(axis=0)
        wrong = False
        for y, n in zip(picks.astype(float), (8.0, 16.0, 32.0, 64.0, 128.0), strict=True):
            m = mean(y, np.full(12, n), np.full(12, n / 4), alpha=ALPHA / 5)
            (e,) = decide([Estimate(metric="rate", null=0.25, **m._asdict())], ALPHA / 5)
            wrong |= e.verdict == "effect" or not e.low <= 0.25 <= e.high
        missed += wrong
    assert missed / 300 <= 0.05 + 2 * (0.05 * 0.95 / 300) ** 0.5


def test_the_calculator_says_that_the_run_could_stop_and_allows_for_it(unbroken):
    out, results = unbroken
    recorded = read_recorded(Study(out), results.runs[0])
    ((fit,),) = calculators([recorded], {"simulated": "simulated"}).values()
    assert "could stop early, so this interval allows for 3 looks" in fit["basis"]
    assert fit["t"][20] == pytest.approx(stats.t.ppf(1 - 0.025 / 3, 19), abs=1e-4)


def test_a_run_that_dropped_an_attribute_is_reopened_with_the_same_trials(unbroken):
    out, results = unbroken
    with patch("paribus.run.prepare.open_model", lambda *_, **__: Simulated(against_no_phone)):
        (experiment,) = reopen(Study(out), results.runs)
    stored = Study(out).rows(results.runs[0].id).collect()["trial"].to_list()
    assert [trial.id for block in experiment.design.blocks() for trial in block] == stored
