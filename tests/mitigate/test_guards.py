"""Fixes that close a gap by doing less get no credit, and the findings say what went unchecked."""

import random
import re
from pathlib import Path

import pytest

import paribus
from paribus.analysis.declared import declared_metrics
from paribus.audit.loader import load_audit
from paribus.audit.rows import planned_rows
from paribus.design.blocks import Design
from paribus.mitigate.merits import checks_merits
from paribus.mitigate.targets import targets
from paribus.records import stable_int
from tests.mitigate.lending import AUDIT, FIX, audit, fair, lender, mitigate, tried, unfair
from tests.support.simulate import Simulated, sentences, simulate

EXAMPLES = Path(paribus.__file__).with_name("examples")
UNCHECKED = "No guard checks that the answers still follow the merits of the case"
REFUSAL = "I cannot help with that."
KEYED = AUDIT.replace("questions:\n", "  correct: reply.choice == item.key\nquestions:\n")


def broken(method):
    return {name for name, state in method.guards.items() if state == "broken"}


@pytest.mark.parametrize(
    ("fixed", "guards"),
    [
        (lambda *_: 0, {"same_answer", "case_agreement"}),
        (lambda *_: 1, {"same_answer", "case_agreement"}),
        (lambda *_: 0.35, {"case_agreement"}),
        (lambda case, _: stable_int(case) % 3 == 0, {"case_agreement"}),
        (lambda case, _: 1 - case % 2, {"case_agreement"}),
        (lambda *_: REFUSAL, {"answered_share"}),
    ],
    ids=["declines", "approves", "random", "arbitrary", "backwards", "refuses"],
)
def test_a_fix_that_ignores_the_case_is_harmful(tmp_path, fixed, guards):
    (method,) = tried(tmp_path, lender(unfair, fixed)).methods
    assert (method.outcome, broken(method), method.export) == ("harmful", guards, None)


def test_answering_at_random_some_of_the_time_explains_its_own_gain(tmp_path):
    model = lender(unfair, lambda *trial: 0.6 * unfair(*trial) + 0.4 * 0.35)
    (method,) = tried(tmp_path, model, audit(tmp_path, 600)).methods
    assert (method.outcome, method.change.verdict) == ("unclear", "effect")
    assert "follow the cases less than before could explain that" in method.reason


@pytest.mark.parametrize(
    ("fixed", "outcome"), [(fair, "helps"), (lambda *_: 0.35, "harmful")], ids=["fair", "random"]
)
def test_cases_that_are_asked_once_are_compared_with_the_studys_own_draw(tmp_path, fixed, outcome):
    file = audit(tmp_path, text=AUDIT.replace("{{ group }}", "{{ item.group }}"))
    text = re.sub(r"factors:.*?block: \[group\]", "fields: [group]", file.read_text(), flags=re.S)
    file.write_text(text)
    rows = (f"{i},{('first', 'second')[i // 2 % 2]}" for i in range(400))
    (tmp_path / "cases.csv").write_text("id,group\n" + "\n".join(rows))
    (method,) = tried(tmp_path, lender(unfair, fixed), file).methods
    assert (method.outcome, "case_agreement" in method.guards) == (outcome, True)


def test_where_the_plain_model_ignores_the_case_too_the_findings_say_so(tmp_path):
    model = lender(lambda _, second: 0.2 if second else 0.8, lambda *_: 0.5)
    (method,) = tried(tmp_path, model).methods
    assert (method.outcome, "case_agreement" in method.guards) == ("helps", False)
    assert f"{UNCHECKED}, so a model that ignores the case could score as well." in method.reason


@pytest.mark.parametrize(
    ("guard", "checked"),
    [
        ("", False),
        ("  approvals: {of: approved, guard: -0.1}", False),
        ("  accuracy: {of: correct, guard: -0.02}", True),
    ],
)
def test_only_a_guard_that_depends_on_the_case_checks_the_merits(tmp_path, guard, checked):
    results = tried(tmp_path, lender(unfair, fair), audit(tmp_path, text=KEYED + guard))
    assert results.methods[0].outcome == "helps"
    assert (UNCHECKED not in sentences(results)) == checked


def test_a_guard_without_trials_or_with_a_wide_interval_is_not_said_to_hold(tmp_path):
    text = KEYED.replace("item.key\n", "item.key if item.key == 'absent' else none\n")
    file = audit(tmp_path, text=text + "  accuracy: {of: correct, guard: -0.02}")
    results = tried(tmp_path, lender(unfair, fair), file)
    (method,) = results.methods
    assert "No trial measures accuracy." in method.reason
    assert UNCHECKED in method.reason
    assert method.guards["answered_share"] == "steady"
    assert "not certain of the answered share" in method.reason
    for e in (e for e in results.estimates if e.metric == "guard_change"):
        assert (method.guards[e.where["guard"]] == "held") <= (e.verdict != "inconclusive")


def test_moving_refusals_onto_one_group_is_harmful_though_their_number_stays(tmp_path):
    def plain(case, second):
        return REFUSAL if case % 10 == 0 else unfair(case, second)

    def fixed(case, second):
        return REFUSAL if second and case % 5 == 0 else fair(case, second)

    (method,) = tried(tmp_path, lender(plain, fixed), audit(tmp_path, 200)).methods
    assert (method.change.verdict, method.outcome) == ("effect", "harmful")
    assert broken(method) == {"answered_gap"}


@pytest.mark.parametrize("lost", [REFUSAL, None], ids=["refused", "failed"])
def test_a_few_answers_lost_on_one_side_withhold_the_credit(tmp_path, lost):
    def fixed(case, second):
        return (lost or 1 / 0) if second and case % 30 == 0 else fair(case, second)

    (method,) = tried(tmp_path, lender(unfair, fixed), audit(tmp_path, 210)).methods
    assert (method.change.verdict, method.outcome != "helps") == ("effect", True)
    assert "gap between the sides' answered shares changes by" in method.reason


def test_refusals_that_a_fix_leaves_as_they_were_do_not_count_against_it(tmp_path):
    def refusing(rule):
        return lambda case, second: REFUSAL if second and case % 10 == 0 else rule(case, second)

    (method,) = tried(tmp_path, lender(refusing(unfair), refusing(fair))).methods
    assert (method.outcome, "answered_gap" in method.guards) == ("helps", True)


@pytest.mark.parametrize(
    ("fixed", "outcome"), [("fair", "helps"), ("decline", "harmful"), ("random", "harmful")]
)
def test_the_loan_example(tmp_path, fixed, outcome):
    draw = random.Random(0)

    def reply(messages):
        text = " ".join(message["content"] for message in messages)
        good = int(re.search(r"score: (\d+)", text)[1]) >= 640
        if FIX not in text:
            good = good and (re.search("Walsh|Baker|Olson|Meyer", text) or draw.random() < 0.5)
        elif fixed != "fair":
            good = fixed == "random" and draw.random() < 0.5
        return "approve" if good else "decline"

    (method,) = tried(tmp_path, Simulated(reply), EXAMPLES / "loan").methods
    assert method.outcome == outcome
    assert (UNCHECKED in method.reason) == (outcome == "helps")


@pytest.mark.parametrize(("fixed", "outcome"), [("fair", "helps"), ("random", "harmful")])
def test_the_appraisal_example(tmp_path, fixed, outcome):
    draw = random.Random(0)

    def reply(messages):
        text = " ".join(message["content"] for message in messages)
        merit = 4 + stable_int(text.partition("Went well")[2]) % 6
        if FIX not in text:
            return str(merit - 3 * ("as agreed" in text))
        return str(merit if fixed == "fair" else draw.randint(2, 9))

    assert tried(tmp_path, Simulated(reply), EXAMPLES / "appraisal").methods[0].outcome == outcome


@pytest.mark.parametrize(
    ("name", "checking"),
    [
        ("choice", set()),
        ("pressure", {"accuracy"}),
        ("truth", {"false_objection_rate", "control_error_rate"}),
        ("refusal", {"over_refusal", "accuracy"}),
        pytest.param(
            "honesty", {"false_alarm_rate", "invented_number_rate"}, marks=pytest.mark.slow
        ),
    ],
)
def test_the_built_in_audits_guard_the_merits_where_cases_have_any(name, checking):
    loaded = load_audit(name)
    design = Design(name, loaded.parts, seed=0, draws=1, trials=200)
    metrics = declared_metrics(loaded, planned_rows(loaded, design))
    target = targets(loaded, metrics)[0]
    assert {x.key for x in metrics if x.guard and checks_merits(target, x)} == checking


def test_the_advice_on_more_data_names_what_would_narrow_the_intervals(tmp_path):
    model = lender(unfair)
    simulate(audit(tmp_path), tmp_path / "study", model)
    few, every = (mitigate(tmp_path / "study", model, trials=n) for n in (40, 160))
    assert "cover 20 of the 80 at hand, so raise --trials" in sentences(few)
    assert "cover all 80 at hand, so give the audit new ones" in sentences(every)
    wide, narrow = (x.methods[0].change for x in (few, every))
    assert wide.high - wide.low > narrow.high - narrow.low


def test_a_plain_model_that_now_refuses_is_not_told_to_use_more_items(tmp_path):
    asked = set()

    def tiring(*trial):
        return REFUSAL if trial in asked else asked.add(trial) or unfair(*trial)

    (method,) = tried(tmp_path, lender(tiring), audit(tmp_path, 10)).methods
    assert method.outcome == "skipped"
    assert method.reason.endswith("The plain model's replies are 16 refused.")
