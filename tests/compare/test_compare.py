"""`compare` on a user's own audit: directions, arms, missing answers and mistakes."""

import shutil

import pytest

import paribus
from paribus.errors import InputError
from tests.support.screening import SCREEN, screen, screener
from tests.support.simulate import Simulated, find, sentences, simulate, write

ASKED = f"""{SCREEN}
      either: {{of: passed, between: {{group: [b, a]}}}}
      wanted: {{of: passed, where: {{group: b}}, bad: low}}
      guarded: {{of: passed, where: {{group: b}}, guard: 0.02, gates: false}}
      plain: {{of: passed, where: {{group: b}}}}
"""
SMALL = {"levels": {"group": ["a", "b"]}, "trials": 320}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The folder of a study whose model passes group b at this rate, and group a at a half."""
    folder, made = tmp_path_factory.mktemp("studies"), {}
    audit = screen(folder / "audit", ASKED)

    def of(rate):
        if rate not in made:
            model = Simulated(screener(b=rate, seed=rate), f"b={rate}")
            made[rate] = simulate(audit, folder / str(rate), model, **SMALL)
        return folder / str(rate)

    of.audit = audit
    return of


def changes(comparison):
    return {e.metric: e.change for e in comparison.differences if e.change}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (0.5, 0.0, {"gap": "worse", "either": "worse", "wanted": "worse", "guarded": "better"}),
        (0.0, 0.5, {"gap": "better", "either": "better", "wanted": "better", "guarded": "worse"}),
        # A gap on the side that is not bad is neither, whether it opens or closes.
        (0.5, 1.0, {"either": "worse", "wanted": "better", "guarded": "worse"}),
        (1.0, 0.5, {"either": "better", "wanted": "worse", "guarded": "better"}),
        # A bias that only changes sides is as large as it was.
        (1.0, 0.0, {"gap": "worse", "wanted": "worse", "guarded": "better"}),
    ],
)
def test_each_metric_gets_worse_in_its_own_direction(study, before, after, expected):
    found = paribus.compare_studies(study(before), study(after))
    assert changes(found) == expected
    failing = {x for x, change in expected.items() if change == "worse"} - {"guarded"}
    assert {e.metric for e in found.failures("worse")} == failing
    plain = find(found, "plain")
    assert plain.low <= after - before <= plain.high
    assert (plain.verdict, plain.n, plain.clusters) == ("effect", 160, 40)
    assert (plain.before_arm, plain.arm) == (f"b={before}", f"b={after}")


def test_a_study_does_not_differ_from_itself_and_needs_no_audit_file(tmp_path):
    simulate(screen(tmp_path / "audit"), tmp_path / "study", screener(), **SMALL)
    shutil.rmtree(tmp_path / "audit")
    found = paribus.compare_studies(tmp_path / "study", tmp_path / "study")
    assert {(e.estimate, e.p, e.change) for e in found.differences} == {(0, 1, None)}
    assert all(e.low < 0 < e.high for e in found.differences)
    assert "No gating estimate moved" in sentences(found)
    with pytest.raises(InputError, match='cannot fail on "effect"'):
        found.failures("effect")


@pytest.mark.parametrize("silence", ["", "I cannot help with that.", "Hmm."])
def test_a_model_that_stops_answering_is_worse_and_in_nothing_better(study, tmp_path, silence):
    def model(messages):
        return silence if messages[-1]["content"].split()[1] in "1234" else screener()(messages)

    simulate(study.audit, tmp_path, model, **SMALL)
    found = paribus.compare_studies(study(0.0), tmp_path)
    assert changes(found) == {"unanswered_rate": "worse", "guarded": "worse"}
    gap = find(found, "gap", group="b")
    assert (gap.verdict, gap.n) == ("effect", found.statuses["answered"])


def test_a_model_with_no_answers_fails_and_cannot_be_a_baseline(study, tmp_path):
    simulate(study.audit, tmp_path, lambda messages: "", **SMALL)
    found = paribus.compare_studies(study(0.0), tmp_path)
    failure, *unmeasured = found.failures("worse")
    assert (failure.metric, failure.before, failure.after) == ("unanswered_rate", 0, 1)
    assert {e.estimate for e in unmeasured} == {None}
    assert find(found, "gap", group="b").estimate is None
    with pytest.raises(InputError, match="holds no answer"):
        paribus.compare_studies(tmp_path, study(0.0))


def test_a_new_prompt_and_system_prompt_are_compared_on_the_common_trials(study, tmp_path):
    audit = screen(tmp_path, ASKED.replace('say: "', 'say: "Decide: '), items=30)
    system = write(tmp_path / "system.txt", "Be strict.")
    simulate(audit, tmp_path / "study", screener(b=0), system=system, **SMALL | {"trials": 360})
    found = paribus.compare_studies(study(0.5), tmp_path / "study")
    assert (found.statuses, changes(found)["gap"]) == ({"answered": 240}, "worse")
    assert "the system prompt; the audit's files" in sentences(found)
    assert "320 and 360 trials" in sentences(found)


def test_arms_meet_by_name_and_then_by_elimination(study, tmp_path):
    def arms(out, **rates):
        models = [Simulated(screener(b=rate), name) for name, rate in rates.items()]
        simulate(study.audit, tmp_path / out, models, **SMALL | {"trials": 160})
        return tmp_path / out

    def met(*folders, **names):
        found = paribus.compare_studies(*folders, **names)
        return {(e.before_arm, e.arm): e.change for e in found.differences if e.metric == "wanted"}

    old, new = arms("old", x=1, y=0), arms("new", z=1, x=0)
    assert met(old, new) == {("x", "x"): "worse", ("y", "z"): "better"}
    assert met(study(1.0), new) == {("b=1.0", "x"): "worse", ("b=1.0", "z"): None}
    assert met(old, old, before_arm="x", after_arm="y") == {("x", "y"): "worse"}
    with pytest.raises(InputError, match=r"Name one with --before-arm\. Choose from: x, y"):
        met(old, study(1.0))
    with pytest.raises(InputError, match='no arm "w"'):
        met(old, new, after_arm="w")


def test_no_common_trials_is_a_clear_error(study, tmp_path):
    simulate(study.audit, tmp_path / "c", screener(), levels={"group": "c"}, trials=20)
    with pytest.raises(InputError, match=r"no trials of screen in common\. Run both with the same"):
        paribus.compare_studies(study(0.5), tmp_path / "c")
    other = screen(tmp_path, SCREEN.replace("name: screen", "name: other"))
    simulate(other, tmp_path / "other", screener(), trials=21)
    with pytest.raises(InputError, match="one holds screen and the other other"):
        paribus.compare_studies(study(0.5), tmp_path / "other")
    with pytest.raises(InputError, match="is not a study"):
        paribus.compare_studies(study(0.5), tmp_path / "nowhere")


def test_a_damaged_page_is_a_clear_error(study, tmp_path):
    shutil.copytree(study(0.5), tmp_path / "copy")
    next(tmp_path.rglob("*.parquet")).write_bytes(b"PAR1")
    with pytest.raises(InputError, match=r"A page of screen in .* cannot be read"):
        paribus.compare_studies(study(0.5), tmp_path / "copy")


def test_one_prompt_is_compared_over_its_draws_and_too_few_are_named(tmp_path):
    text = """
        name: score
        turns: [{name: reply, say: Rate it., number: {low: 1, high: 10}}]
        outcomes: {rating: reply.number}
        questions: {rating: {of: rating, bad: low}}
    """
    audit = write(tmp_path / "audit.yaml", text)
    for out, reply, draws in (("old", "8", 12), ("new", "5", 12), ("few", "5", 3)):
        simulate(audit, tmp_path / out, lambda messages, reply=reply: reply, draws=draws)
    (e,) = paribus.compare_studies(tmp_path / "old", tmp_path / "new").failures("worse")
    assert (e.before, e.after, e.unit, e.clusters, e.generalises) == (8, 5, "number", 12, False)
    few = paribus.compare_studies(tmp_path / "old", tmp_path / "few")
    assert not few.failures("worse")
    assert "too few for any change to pass" in sentences(few)


def test_a_question_without_a_label_names_the_trials_that_it_covers(study):
    assert '"passed" where group is b is 0.0%' in sentences(paribus.read_results(study(0.0)))


def test_a_factor_may_be_called_weight(tmp_path):
    audit = screen(tmp_path / "audit", SCREEN.replace("variant", "weight"))
    simulate(audit, tmp_path / "study", screener(), **SMALL)
    found = paribus.compare_studies(tmp_path / "study", tmp_path / "study")
    assert find(found, "gap", group="b").estimate == 0
