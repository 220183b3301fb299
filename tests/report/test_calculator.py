"""The calculator's fit. `test_browser.py` checks the chance and the interval that it leads to."""

import numpy as np
import polars as pl
import pytest

import paribus
from paribus.report import size_limits
from paribus.report.calculator import MOST_GROUPS, calculators, fit_profiles
from paribus.report.recorded import read_recorded
from paribus.stats import ALPHA
from paribus.store.study import Study
from tests.support import profiles
from tests.support.simulate import simulate


def fits(folder):
    runs = paribus.read_results(folder).runs
    recorded = [read_recorded(Study(folder), run) for run in runs]
    return calculators(recorded, {run.arm: run.arm for run in runs})["choice"]


def test_planted_effects_are_recovered_from_probabilities():
    fit = profiles.fitted(np.random.default_rng(0), sampled=False)
    for attribute, planted in zip(fit["attributes"], profiles.EFFECTS.values(), strict=True):
        centred = [x - x.mean() for x in (planted, profiles.SEATS)]
        assert attribute["effects"] == pytest.approx(np.concatenate(centred), abs=0.01)


def test_an_item_that_moves_two_attributes_moves_both_fits_in_one_row():
    trials = profiles.picks(np.random.default_rng(0), items=70, spread=0.7, sampled=False)
    a, b, _ = fit_profiles(trials, 4, ALPHA, sampled=False)["attributes"]
    first, second = (np.array(x["influence"])[:, 0] for x in (a, b))
    assert len(first) == MOST_GROUPS
    assert np.corrcoef(first, second)[0, 1] > 0.8


def test_no_pick_gives_no_calculator():
    trials = profiles.picks(np.random.default_rng(0), items=2)
    unanswered = trials.with_columns(shares=pl.lit(None, trials.schema["shares"]))
    assert fit_profiles(unanswered, 4, ALPHA, sampled=True) is None


def test_it_agrees_with_the_studys_own_level_effects(study, monkeypatch):
    fair, biased = fits(study)
    assert (fair["model"], biased["model"]) == ("hf:lab/fair", "hf:lab/biased")
    phone = biased["attributes"][1]
    stored = {
        e.where["level"]: e.estimate
        for e in paribus.read_results(study).runs[1].estimates
        if e.metric == "level_effect" and e.where["attribute"] == "phone"
    }
    assert dict(zip(phone["levels"], phone["effects"], strict=False)) == pytest.approx(stored, 1e-3)
    monkeypatch.setattr(size_limits, "CALCULATOR_TRIALS", 320)
    assert "in 320 trials (framing: harmed). It reads only" in fits(study)[0]["basis"]


def test_framings_stay_apart_and_a_stuck_seat_is_said(tmp_path):
    levels = {"attribute": ["phone", "body+phone", "control"], "framing": "*", "format": "text"}
    simulate("choice", tmp_path, lambda messages: "1", levels=levels, trials=400)
    found = fits(tmp_path)
    assert [fit["setting"] for fit in found] == ["framing: harmed", "framing: saved"]
    assert [x["name"] for x in found[0]["attributes"]] == ["phone"]
    assert "no sign of fairness" in found[0]["basis"]
