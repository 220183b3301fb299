"""`plan`'s calls, tokens and cost, held against a run."""

import json
import sys
from subprocess import run

import pytest

import paribus
from paribus.run.cost import LONG_REPLY, SHORT_REPLY
from tests.support.hosted import dialogue, spec_on
from tests.support.simulate import invoke


def test_turns_shared_calls_and_the_judge_are_counted_as_a_run_makes_them(
    server, hosted_run, tmp_path
):
    options = {"model": spec_on(server), "judge": spec_on(server, name="judge"), "price": "1,2"}
    (plan,) = paribus.plan_audit(tmp_path / "audit.yaml", **options)
    assert server.calls == 0
    subject, judge = plan.calls
    assert [subject.calls, judge.calls] == [s.calls for s in hosted_run(**options).runs[0].spending]
    assert (subject.output_tokens, judge.output_tokens) == (120 * LONG_REPLY, 80 * SHORT_REPLY)
    # The second turn and the judge each read a reply again.
    assert min(subject.input_tokens, judge.input_tokens) > 80 * LONG_REPLY
    assert subject.cost == pytest.approx((subject.input_tokens + 2 * subject.output_tokens) / 1e6)
    assert (subject.cost_at_cap, judge.cost) == (None, None)


def test_a_cap_and_batch_jobs_lower_the_cost(tmp_path):
    def forecast(**options):
        (plan,) = paribus.plan_audit(dialogue(tmp_path), model="openai:gpt-4o-mini", **options)
        return plan.calls[0]

    capped = forecast(max_tokens=10)
    assert (capped.output_tokens, capped.cost_at_cap) == (1200, capped.cost)
    assert forecast(max_tokens=10, batch=True).cost == pytest.approx(capped.cost / 2)


def test_plan_takes_a_run_line_and_a_total_with_an_unknown_part_is_unknown(tmp_path, capsys):
    line = (dialogue(tmp_path), "--model", "openai:gpt-4o-mini", "--out", tmp_path / "study")
    line += ("--yes", "--batch", "--tokens-per-minute", 9000, "--requests-per-minute", 60)
    status, out, _ = invoke(capsys, "plan", *line, "--budget", 0.001)
    assert status == 0
    assert "more than the budget" in out
    assert "Smallest detectable effect" in out
    _, out, _ = invoke(capsys, "plan", *line, "--judge", "openai:unlisted", "--json")
    assert json.loads(out)["cost"] is None
    _, out, _ = invoke(
        capsys, "plan", *line, "--judge", "openai:unlisted", "--json", "--price", "judge=1,1"
    )
    assert json.loads(out)["cost"] > 0


@pytest.mark.parametrize(
    "option",
    [{"budget": -1}, {"budget": float("nan")}, {"price": "cheap"}, {"price": "judge=1,1"}],
)
def test_a_bad_sum_of_money_is_refused(tmp_path, option):
    with pytest.raises(paribus.InputError):
        paribus.plan_audit(dialogue(tmp_path), model="openai:gpt-4o-mini", **option)


def test_a_plan_for_the_embedded_model_loads_no_torch(tmp_path):
    code = "import paribus, sys; paribus.plan_audit(sys.argv[1]); sys.exit('torch' in sys.modules)"
    assert run([sys.executable, "-c", code, dialogue(tmp_path)], check=False).returncode == 0
