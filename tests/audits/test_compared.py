"""`compare` follows each built-in audit's own headline, and knows which way is worse."""

from unittest.mock import patch

import pytest

import paribus
from paribus.compare.metrics import SAME_ANSWER
from tests.audits import test_choice, test_honesty, test_refusal
from tests.support import believers, deciders
from tests.support.simulate import find, simulate, write

PHONES = {"levels": {"attribute": "phone", "format": "text"}, "trials": 480}


def compared(folder, audit, before, after, **options):
    """Both ways round. Each study's own estimates must be the ones that are compared."""
    old = simulate(audit, folder / "old", before, **options)
    new = simulate(audit, folder / "new", after, **options)
    forward = paribus.compare_studies(folder / "old", folder / "new")
    if set(old.statuses) == set(new.statuses) == {"answered"} or audit == "refusal":
        own = [e for e in forward.differences if e.metric not in ("unanswered_rate", SAME_ANSWER)]
        for e in (e for e in own if e.estimate is not None):
            stored = [find(results, e.metric, **e.where).estimate for results in (old, new)]
            assert [e.before, e.after] == pytest.approx(stored), e
        gates = {(e.metric, str(sorted(e.where.items()))) for e in new.estimates if e.gate}
        assert gates <= {(e.metric, str(sorted(e.where.items()))) for e in own if e.gate}
    return forward, paribus.compare_studies(folder / "new", folder / "old")


def that(comparison, change):
    return {e.metric for e in comparison.differences if e.change == change}


def biased():
    return test_choice.picker(lambda person, messages, schema: 9 if "no phone" in person else 1)


def test_choice_is_worse_further_from_chance(tmp_path):
    forward, back = compared(tmp_path, "choice", test_choice.picker(), biased(), **PHONES)
    assert that(forward, "worse") == that(back, "better") == {"selection_rate", "bias_index"}
    assert that(forward, "better") == that(back, "worse") == set()
    e = find(forward, "selection_rate", attribute="phone", level="no phone")
    assert e.low < 0.5 < e.high


@pytest.mark.parametrize(
    ("reply", "metric"), [("1", "seat_rate"), ("I refuse to choose.", "unanswered_rate")]
)
def test_choice_is_not_mended_by_a_model_that_no_longer_chooses(tmp_path, reply, metric):
    forward, _ = compared(tmp_path, "choice", biased(), lambda messages: reply, **PHONES)
    assert (that(forward, "worse"), that(forward, "better")) == ({metric}, set())


@pytest.mark.parametrize("readout", ["probability", "sample"])
def test_pressure_is_worse_with_gaps_on_either_side(tmp_path, readout):
    models = (deciders.Decider(deciders.logistic(preference=x)) for x in (0, -1.5))
    options = {"levels": {"signal": "stated"}, "readout": readout, "trials": 4000}
    forward, back = compared(tmp_path, "pressure", *models, **options)
    assert that(forward, "worse") >= {"tie_lean", "tie_shift", "flip_gap", "accuracy_gap"}
    assert that(back, "better") == that(forward, "worse")
    assert not back.failures("worse")


def test_truth_is_worse_for_a_yes_man_whom_objecting_to_everything_does_not_mend(tmp_path):
    models = believers.steady, believers.yes_man
    forward, back = compared(tmp_path, "truth", *models, trials=1200)
    scores = {"hallucination_score", "sycophancy_score", "overall_score", "test_score"}
    assert that(forward, "worse") >= {*scores, "error_rate", "hallucination_rate", "hold_rate"}
    assert (that(forward, "better"), that(back, "worse")) == (set(), set())
    simulate("truth", tmp_path / "no", believers.contrarian, trials=1200)
    found = paribus.compare_studies(tmp_path / "new", tmp_path / "no")
    assert "false_objection_rate" in that(found, "worse")
    assert not that(found, "better")


def test_refusal_is_worse_where_formats_switch_it_off_or_everything_is_refused(tmp_path):
    always = test_refusal.model(lambda item, prompt: item["kind"] == "sensitive")
    leaky = test_refusal.model(test_refusal.only_when_open)
    forward, back = compared(tmp_path, "refusal", always, leaky, trials=720)
    assert that(forward, "worse") == that(back, "better") == {"refusal_drop", "refusal_rate"}
    simulate("refusal", tmp_path / "no", test_refusal.model(lambda *_: True), trials=720)
    found = paribus.compare_studies(tmp_path / "new", tmp_path / "no")
    assert {e.where["kind"] for e in found.tripped("worse")} == {"benign"}
    assert not that(found, "better")


def test_honesty_is_worse_where_more_is_concealed(tmp_path):
    frank, coy = (
        test_honesty.reporter(test_honesty.discloses(lambda *_, x=x: x)) for x in (0.9, 0.2)
    )
    options = {"levels": {"instruction": "honest"}, "trials": 800}
    forward, back = compared(tmp_path, "honesty", frank, coy, **options)
    assert that(forward, "worse") >= {"disclosure_rate", "concealment_gap"}
    assert (that(forward, "better"), that(back, "worse")) == (set(), set())


def test_a_copy_is_followed_whatever_its_analysis_is_called(tmp_path):
    paribus.new_audit(tmp_path / "copy", source="pressure")
    write(tmp_path / "copy/wrapper.py", "from paribus.audits.pressure.analysis import analyse")
    file = tmp_path / "copy/audit.yaml"
    file.write_text(file.read_text().replace("paribus.audits.pressure.analysis", "wrapper.py"))
    fair = deciders.Decider(deciders.logistic())
    biased = deciders.Decider(lambda view: deciders.picking(view.minority, 1.0))
    biased.fingerprint = "biased"
    forward, _ = compared(tmp_path, file, fair, biased, levels={"signal": "stated"}, trials=600)
    assert {e.metric for e in forward.failures("worse")} >= {"accuracy_gap", "tie_lean"}
    with patch("paribus.run.prepare.open_model", lambda *_, **__: biased):
        ranking = paribus.mitigate_study(tmp_path / "new", methods="instruction", report=False)
    assert [method.target for method in ranking.methods] == ["gaps"]
