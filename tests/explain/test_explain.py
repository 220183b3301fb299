import json
import shutil
import sqlite3
from contextlib import closing

import polars as pl
import pytest

import paribus
from paribus.errors import InputError
from paribus.explain.estimates import one
from paribus.explain.study import explain_study
from tests.support.simulate import invoke, sentences, simulate, write
from tests.support.tiny_models import save_tiny

QUICK = {"doses": [-1, 1], "heads": 2, "random_draws": 2}


def copy(home, name, tmp_path):
    return shutil.copytree(home / name, tmp_path / name)


def calls(study):
    with closing(sqlite3.connect(study / "calls.sqlite")) as log:
        return log.execute("SELECT count(*) FROM calls").fetchone()[0]


@pytest.fixture(scope="module")
def explained(home, tmp_path_factory):
    study = copy(home, "words", tmp_path_factory.mktemp("explained"))
    return study, explain_study(study, versus="said_two", **QUICK)


def test_the_tools_and_the_target_follow_from_the_finding(explained):
    tools = ["lens", *(f"{x} (said_no)" for x in ("probe", "direction", "steer", "heads"))]
    assert [run.audit for run in explained[1].runs] == [f"words: {tool}" for tool in tools]
    assert {e.audit for e in explained[1].estimates} == {"words"}


def test_the_probe_beats_both_controls(explained):
    found = explained[1].estimates
    assert one(found, "probe_accuracy", control="none", layer=1).estimate > 0.95
    for control in ("shuffled", "text"):
        assert 0.3 < one(found, "probe_accuracy", control=control, layer=1).estimate < 0.7
        advantage = one(found, "probe_advantage", control=control)
        assert (advantage.verdict, advantage.low > 0) == ("effect", True)


def test_nothing_is_found_where_nothing_was_planted(home, tmp_path):
    study = copy(home, "words", tmp_path)
    found = explain_study(study, tools=["probe", "direction"], target="heads", report=False)
    assert [run.findings[0].kind for run in found.runs] == ["inconclusive"] * 2


def test_the_tuned_lens_is_nearer_and_both_are_exact_at_the_last_layer(explained):
    found = explained[1].estimates
    gain = one(found, "lens_gain")
    assert (gain.verdict, gain.estimate > 0) == ("effect", True)
    for lens in ("logit", "tuned"):
        assert one(found, "lens_kl", lens=lens, layer=1).estimate < 1e-5
        assert one(found, "lens_probability", lens=lens, layer=1, kind="late").estimate > 0.9


def test_steering_moves_the_behaviour_both_ways_and_a_random_vector_does_not(explained):
    found = explained[1].estimates
    for dose, sign in (("-1", -1), ("+1", 1)):
        own, random = (
            one(found, "steering_effect", measure="said_no", dose=dose, control=control)
            for control in ("none", "random")
        )
        assert (own.verdict, sign * own.estimate > 0.3) == ("effect", True)
        assert abs(random.estimate) < 0.15
    assert one(found, "steering_response", measure="twos", dose="0").estimate == 0
    assert one(found, "steering_response", measure="usable_replies", dose="0").estimate == 1


def test_the_heads_are_mapped_and_set_against_random_ones(explained):
    found = explained[1].estimates
    assert sum(e.metric == "head_contribution" for e in found) == 2 * 4
    assert sum(e.metric == "ablation_draw" for e in found) == 2
    assert one(found, "first_token_probability", control="unedited").estimate > 0.9
    assert one(found, "ablation_advantage").n > 0


def test_a_second_direction_has_a_cosine_with_an_interval(explained):
    e = one(explained[1].estimates, "direction_similarity", control="none")
    assert -1 <= e.low < e.estimate < e.high <= 1


def test_explaining_again_makes_no_call_and_gives_the_same_numbers(explained):
    study, first = explained
    before = calls(study)
    again = explain_study(study, tools="steer", report=False, **QUICK)
    assert calls(study) == before
    assert again.runs[0] == first.runs[3]


def test_an_arm_is_never_taken_for_another_sample_of_its_size(explained, home, tmp_path):
    study = shutil.copytree(explained[0], tmp_path / "study")
    size = one(explained[1].estimates, "steering_response", measure="usable_replies").n
    options = {"model": f"hf:{home / 'model'}", "trials": size, "report": False}
    (run,) = paribus.run_audit(home / "words.yaml", study, **options).runs
    assert not (explained[0] / "runs" / run.id).exists()


def test_the_study_shows_it_and_still_counts_and_exports_its_own_trials(explained, home, tmp_path):
    study, found = explained
    results, alone = paribus.read_results(study), paribus.read_results(home / "words")
    assert results.runs[1:] == found.runs
    assert results.statuses == alone.statuses == found.statuses
    paribus.export_trials(study, tmp_path / "trials.csv")
    trials = pl.read_csv(tmp_path / "trials.csv", infer_schema=False)["trial"]
    assert len(trials) == sum(alone.statuses.values())
    assert len(paribus.read_trial(study, trials[0])) == 1
    page = (study / "report.html").read_text("utf-8")
    assert all(figure.title in page for run in found.runs for figure in run.figures)


def test_a_new_run_of_the_audit_takes_its_explanations_away(explained, home, tmp_path):
    study = shutil.copytree(explained[0], tmp_path / "study")
    model = f"hf:{home / 'model'}"
    paribus.run_audit(home / "words.yaml", study, model=model, trials=4, report=False)
    assert len(paribus.read_results(study).runs) == 1
    with pytest.raises(InputError, match=r"come from 2 independent items.*Use more items"):
        explain_study(study)


def test_the_command_compares_words_with_activations_for_a_pick(home, tmp_path, capsys):
    study = copy(home, "picks", tmp_path)
    status, out, err = invoke(capsys, "explain", study, "--tool", "verbal", "--json")
    found = {
        e["where"]["control"]: e["estimate"]
        for e in json.loads(out)["estimates"]
        if e["metric"] == "verbal_accuracy"
    }
    assert (status, set(found)) == (0, {"none", "names removed", "text", "activations"})
    assert found["activations"] > 0.95
    assert "Describing: 80 of 80 activations" in err


def test_an_outcome_that_never_varies_is_undefined(home, tmp_path):
    study, tools = copy(home, "words", tmp_path), ["probe", "verbal", "direction", "steer"]
    found = explain_study(study, tools=tools, target="never", report=False)
    assert not found.estimates
    assert sentences(found).count('"never" hardly varies') == 4


def test_a_second_direction_that_never_varies_names_its_own_option(home, tmp_path):
    study = copy(home, "words", tmp_path)
    found = explain_study(study, tools="direction", versus="never", report=False)
    assert "Name another --versus" in sentences(found)


def test_a_factor_can_be_read_from_the_replies(home, tmp_path):
    options = {"target": "kind=late,early", "position": "reply", "fit_on": "format=open"}
    found = explain_study(copy(home, "words", tmp_path), tools="direction", report=False, **options)
    e = one(found.estimates, "direction_separation", control="none")
    assert (e.verdict, e.estimate > 0) == ("effect", True)


def test_a_line_up_with_a_follow_up_needs_no_code(home, tmp_path):
    text = f"""
        name: seats
        items: {home / "words.csv"}
        factors:
          who: [b, x, c]
        lineup: {{of: who, seats: 2, repeats: 1}}
        turns:
          - {{name: first, say: "{{{{ item.id }}}}?", choose: [1, 2]}}
          - {{name: second, say: "{{{{ seats | join }}}}?", choose: [1, 2]}}
    """
    study, model = tmp_path / "study", f"hf:{home / 'model'}"
    paribus.run_audit(write(tmp_path / "a.yaml", text), study, model=model, trials=60, report=False)
    found = explain_study(
        study, tools=["lens", "heads"], target="who=x", lens_steps=0, report=False
    )
    assert one(found.estimates, "lens_kl", layer=1).estimate < 1e-5
    assert one(found.estimates, "ablation_effect", measure="who=x").n > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tools": ["prob"]}, 'no tool "prob". Did you mean "probe"'),
        ({"target": "said_on"}, 'Did you mean "said_no"'),
        ({"target": "format=opne"}, 'Did you mean "open"'),
        ({"versus": "nothing"}, "--versus"),
        ({"outcome": "kind"}, "no edit can change the factor"),
        ({"fit_on": "format"}, "must be FACTOR=LEVEL"),
        ({"by": "said_no"}, "--by"),
        ({"layer": 2}, "no layer 2. Choose from 0 to 1"),
        ({"doses": ["nan"]}, "doses cannot be 'nan'"),
        ({"audit": "word"}, 'Did you mean "words"'),
        ({"haeds": 3}, 'Did you mean "heads"'),
    ],
)
def test_a_wrong_option_is_named(home, options, message):
    with pytest.raises(InputError, match=message):
        explain_study(home / "words", trials=20, **options)


def test_a_model_without_weights_is_refused(home, tmp_path, capsys):
    simulate(home / "picks.yaml", tmp_path, lambda messages: "1", trials=5)
    status, out, err = invoke(capsys, "explain", tmp_path)
    assert (status, out) == (2, "")
    assert "needs the weights" in err


def test_a_changed_audit_or_model_is_refused(home, tmp_path):
    audit, _ = (shutil.copy(home / name, tmp_path) for name in ("picks.yaml", "words.csv"))
    model = shutil.copytree(home / "model", tmp_path / "model")
    paribus.run_audit(audit, tmp_path / "study", model=f"hf:{model}", trials=5, report=False)
    save_tiny(model, seed=5)
    with pytest.raises(InputError, match="now has another fingerprint"):
        explain_study(tmp_path / "study")
    write(tmp_path / "words.csv", "id\nbKKK\n")
    with pytest.raises(InputError, match="its items have changed"):
        explain_study(tmp_path / "study")


def test_a_computed_metric_can_be_the_target_and_a_guard(home, tmp_path):
    write(
        tmp_path / "metrics.py",
        """
        import polars as pl
        from paribus import Analysis, Metric

        def analyse(table):
            rows, no = table.rows.filter(format="open"), pl.col("said_no")
            agreed = Metric("agreed", rows, 1 - no, bad="high")
            return Analysis([agreed, Metric("declined", rows, no, guard=0.02)])
        """,
    )
    shutil.copy(home / "words.csv", tmp_path)
    audit = write(
        tmp_path / "a.yaml", (home / "words.yaml").read_text() + "analysis: metrics.py:analyse"
    )
    study = copy(home, "words", tmp_path)
    paribus.run_audit(audit, study, model=f"hf:{home / 'model'}", report=False)
    found = explain_study(study, tools="steer", target="agreed", doses=[1], report=False).estimates
    agreed, declined = (
        one(found, "steering_effect", measure=name, dose="+1", control="none")
        for name in ("agreed", "declined")
    )
    assert (agreed.verdict, agreed.estimate > 0.3) == ("effect", True)
    assert declined.estimate == pytest.approx(-agreed.estimate)
