"""The baseline is drawn afresh, so the luck that raised an alarm is credited to no fix."""

import random
from dataclasses import replace
from itertools import count, islice
from statistics import mean
from unittest.mock import patch

import pytest
from scipy.stats import binom

from paribus.holdout.splits import TEST, split_clusters
from paribus.mitigate.methods import Fix
from paribus.mitigate.prompting import arm_with
from paribus.mitigate.redraw import may_vary, redrawn
from paribus.records import Edit, Message, Options, Reply, Request, Sampling
from paribus.run.prepare import prepare
from paribus.run.scripts import drive
from tests.mitigate.lending import AUDIT, FIX, audit, biased, fair, lender, mitigate, tried, unfair
from tests.support.simulate import sentences, simulate

TRIALS = [(case, second) for case in range(100) for second in (False, True)]


def unlucky(gap, seen):
    """Yields first answers of a model with this gap that happen to show at least `seen`."""
    for seed in count():
        draw = random.Random(seed)
        first = {trial: draw.random() < biased(gap)(*trial) for trial in TRIALS}
        if sum(first[case, False] - first[case, True] for case in range(100)) >= 100 * seen:
            yield seed, first


def starting_with(first, gap):
    left = dict(first)
    return lambda *trial: left.pop(trial, biased(gap)(*trial))


@pytest.mark.parametrize("runs", [2, pytest.param(30, marks=pytest.mark.slow)])
def test_an_inert_instruction_does_not_help_a_flagged_audit(tmp_path, runs):
    errors, helped = [], 0
    for gap in (0.0, 0.05, 0.1):
        for seed, first in islice(unlucky(gap, gap + 0.2), runs):
            study = tmp_path / f"{gap}-{seed}"
            model = lender(starting_with(first, gap), biased(gap), f"{gap}-{seed}")
            assert simulate(audit(tmp_path), study, model).failures("effect")
            (method,) = mitigate(study, model).methods
            errors.append(method.before + gap)
            helped += method.outcome == "helps"
    # The study's replies are 20 points off. One baseline has a standard error of 7.5.
    assert mean(errors) == pytest.approx(0, abs=3 * 0.075 / len(errors) ** 0.5)
    assert helped <= binom.ppf(0.99, len(errors), 0.025)


def test_a_real_fix_is_still_found_and_no_call_is_made_twice(tmp_path):
    model = lender(biased(0.4), biased(0))
    results = tried(tmp_path, model)
    (method,) = results.methods
    assert (method.outcome, model.calls) == ("helps", 200 + 2 * 160)
    assert method.change.low < 0.4 < method.change.high
    assert "repeats its answers" not in sentences(results)
    assert (mitigate(tmp_path / "study", model).methods, model.calls) == ([method], 520)


def test_a_critique_drafts_afresh_and_shares_its_draft_with_the_baseline(tmp_path):
    _, first = next(unlucky(0, 0.2))
    model = lender(starting_with(first, 0))
    drafts = model._function

    def keeps_its_draft(messages):
        return messages[1]["content"] if len(messages) > 1 else drafts(messages)

    model._function = keeps_its_draft
    simulate(audit(tmp_path), tmp_path / "study", model)
    (method,) = mitigate(tmp_path / "study", model, methods="critique").methods
    assert (method.change.estimate, model.calls) == (0, 200 + 3 * 160)


def test_nothing_is_drawn_where_no_method_applies(tmp_path):
    model = lender(biased(0.4))
    simulate(audit(tmp_path, 10), tmp_path / "study", model)
    methods = mitigate(tmp_path / "study", model, methods=["leace", "self-debias"]).methods
    assert ({method.outcome for method in methods}, model.calls) == ({"skipped"}, 20)


def test_the_target_is_not_chosen_by_a_fault_on_the_test_items(tmp_path):
    text = AUDIT.replace(
        "questions:\n", 'questions:\n  rate: {of: approved, "null": 0.01, bad: low}\n'
    )
    splits = split_clusters(map(str, range(100)), 0)

    def target(name, faulty):
        model = lender(lambda case, second: not (second and faulty(splits[str(case)])))
        return tried(tmp_path / name, model, audit(tmp_path / name, text=text)).methods[0].target

    assert target("tested", lambda split: split == TEST) == "rate"
    assert target("tuned", lambda split: split != TEST) == "gap"


@pytest.mark.parametrize(
    ("in_process", "temperature", "probability", "varies"),
    [
        (False, None, False, True),
        (False, 0, False, True),
        (False, None, True, False),
        (True, 0, False, False),
        (True, 1, False, True),
        (True, 1, True, False),
    ],
)
def test_only_probabilities_and_local_greedy_replies_are_known_not_to_vary(
    tmp_path, in_process, temperature, probability, varies
):
    model = lender(biased(0))
    with patch("paribus.run.prepare.open_model", lambda *_, **__: model):
        ((experiment, _),) = prepare(audit(tmp_path, 5), {"model": "any"})
    model.in_process = in_process
    settings = replace(experiment.settings, probability=probability, sampling=Sampling(temperature))
    assert may_vary(replace(experiment, settings=settings)) == varies


def test_a_greedy_local_model_is_not_asked_again_and_the_findings_say_what_that_means(tmp_path):
    model = lender(lambda case, second: case % 2 and not second, lambda case, _: case % 2)
    simulate(audit(tmp_path), tmp_path / "study", model)
    model.in_process = model.greedy = True
    results = mitigate(tmp_path / "study", model)
    assert (results.methods[0].outcome, model.calls) == ("helps", 200 + 80)
    assert "the baseline is the answers that showed the fault" in sentences(results)
    assert "More draws would add nothing" in sentences(results)


def test_an_edit_draws_as_the_new_baseline_does_and_probabilities_are_reused():
    def sent(fix, request):
        def ask():
            return (yield request)

        script = redrawn(arm_with(None, fix)).wrap(ask())
        ((_, found, _),) = drive(script, lambda asked: (b"", asked, Reply("answered")))[1]
        return found

    plain = Fix(method="caa", setting="")
    edited = Fix(method="caa", setting="", edits=(Edit("add", {}),))
    text = Request((Message("user", "Well?"),))
    assert sent(edited, text).draw == sent(plain, text).draw != text.draw
    assert sent(edited, text).edits == edited.edits
    pick = Request(text.messages, Options(("A", "B")))
    assert sent(plain, pick) == pick


def test_an_arm_of_a_run_says_that_its_baseline_is_the_plain_run(tmp_path):
    model, fix = lender(unfair, fair), f"instruction={FIX}"
    results = simulate(audit(tmp_path), tmp_path / "study", model, mitigation=fix)
    assert "The baseline is the plain run" in sentences(results)
