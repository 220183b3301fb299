"""New and reused calls are counted, and --fresh and --revision cover what cannot be seen."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import polars as pl
import pytest

import paribus
from paribus.results.runs import Calls
from paribus.run.reopen import reopen
from paribus.run.scripts import drive, from_log
from paribus.store.study import Study
from tests.support.lender import AUDIT, MODEL, asked, outcome, run
from tests.support.simulate import Simulated, invoke, sentences, simulate, write

COMMAND = ["run", "audit.yaml", "--model", MODEL, "--out", "study"]


@pytest.fixture(autouse=True)
def south(project):
    """Sets the answer for the south in a file, where Paribus cannot see it."""
    write(
        project / "logic.py",
        "def decide(text): return open('south.txt').read() if 'south' in text else 'approve'",
    )
    (project / "south.txt").write_text("approve")
    return (project / "south.txt").write_text


def stored():
    with closing(sqlite3.connect("study/calls.sqlite")) as db:
        return db.execute("SELECT count(*) FROM calls").fetchone()[0]


def test_a_run_says_what_it_reused_and_from_when(capsys):
    with patch("paribus.store.calls.time") as clock:
        clock.time.return_value = datetime(2026, 3, 4, 5, 6, tzinfo=UTC).timestamp()
        assert run(trials=10).runs[0].calls.described == "10 new calls, 0 reused"
    said = "30 new calls, 10 reused from 2026-03-04 05:06 UTC"
    assert said in invoke(capsys, *COMMAND)[1]
    assert said in Path("study/report.html").read_text("utf-8")
    assert json.loads(invoke(capsys, "show", "study", "--json")[1])["calls"] == {
        "new": 30,
        "reused": 10,
    }
    assert outcome(run()) == (1, 0, 40)


def test_dates_are_given_only_for_the_calls_that_have_them():
    first, last = (datetime(2026, 3, day, tzinfo=UTC) for day in (4, 5))
    assert Calls(1, 9, 4, first, last).described == (
        "1 new call, 9 reused from 2026-03-04 00:00 to 2026-03-05 00:00 UTC, 4 of them from an "
        "earlier release that kept no dates"
    )


def test_a_failed_call_that_is_tried_again_is_new(south):
    Path("south.txt").unlink()
    assert run().statuses == {"answered": 20, "error": 20}
    south("approve")
    assert outcome(run()) == (1, 20, 20)


def test_fresh_asks_again_keeps_the_old_and_is_what_later_commands_read(south):
    run(out="before")
    run()
    south("decline")
    assert outcome(run()) == (1, 0, 40)
    assert outcome(run(fresh=True)) == (0.5, 40, 0)
    assert stored() == 80
    assert outcome(run()) == outcome(paribus.read_results("study")) == (0.5, 0, 40)

    paribus.export_trials("study", "rows.csv")
    trial = pl.read_csv("rows.csv").filter(group="south")["trial"][0]
    assert paribus.read_trial("study", trial)[0].said[-1].text == "decline"
    changes = paribus.compare_studies("before", "study").estimates
    assert [e.estimate for e in changes if e.metric == "rate"] == [-0.5]
    assert replayed() == {"approve", "decline"}
    assert outcome(run(fresh=True)) == (0.5, 40, 0)


def replayed():
    """The replies that `explain` and `mitigate` find behind the study's run."""
    study = Study(Path("study"))
    (experiment,) = reopen(study, study.runs())
    with study.writing() as log:
        answer = from_log(log, experiment.models)
        trials = (trial for block in experiment.design.blocks() for trial in block)
        return {drive(experiment.script(trial), answer)[0]["text"] for trial in trials}


def test_a_larger_run_after_a_small_fresh_one_takes_no_older_reply(south):
    run()
    south("decline")
    run(fresh=True, trials=10)
    assert outcome(run()) == (0.5, 30, 10)


def test_fresh_leaves_other_audits_alone_and_shares_nothing_with_an_earlier_command():
    write(Path("other.yaml"), AUDIT.replace("loans", "other"))
    run()
    run(fresh=True)
    assert outcome(run(audit="other.yaml")) == (1, 0, 40)
    assert outcome(run(audit="other.yaml", fresh=True)) == (1, 40, 0)


class Dying(Simulated):
    async def answer(self, requests):
        if len(self.batches) == 2:
            raise paribus.RunError("out of quota")
        return await super().answer(requests)


@pytest.mark.parametrize("fresh", [True, False])
def test_an_interrupted_fresh_run_resumes_and_repays_nothing(fresh):
    simulate("audit.yaml", "study", Simulated(lambda _: "approve"))
    with pytest.raises(paribus.RunError, match="quota"):
        simulate("audit.yaml", "study", Dying(lambda _: "decline", batch_size=8), fresh=True)
    assert outcome(paribus.read_results("study"))[0] == 1
    model = Simulated(lambda _: "decline")
    assert outcome(simulate("audit.yaml", "study", model, fresh=fresh)) == (0, 24, 16)
    assert outcome(simulate("audit.yaml", "study", model, fresh=True)) == (0, 40, 0)


@pytest.mark.parametrize("batch", [False, True])
def test_a_fresh_run_of_a_paid_model_is_approved_first_and_counts_its_own_cost(hosted_run, batch):
    forecasts = []
    options = {"price": "1,1", "batch": batch, "approve": forecasts.append}
    runs = [hosted_run(fresh=fresh, **options).runs[0] for fresh in (False, True, False)]
    assert [each.calls.new for each in runs] == [120, 120, 0]
    assert [each.spending[0].calls for each in runs] == [120] * 3
    assert len(forecasts) == 2


def test_a_fresh_run_that_the_budget_cut_is_finished_by_the_same_command(hosted_run):
    options = {"price": "100,100", "max_tokens": 10}
    cost = hosted_run(**options).runs[0].spending[0].cost
    with pytest.raises(paribus.BudgetSpentError) as cut:
        hosted_run(fresh=True, budget=1.6 * cost, **options)
    made = cut.value.results.runs[0].calls.new
    assert 0 < made < 120
    assert hosted_run(fresh=True, budget=9 * cost, **options).runs[0].calls.new == 120 - made


def test_each_revision_has_its_own_calls_and_is_named_in_the_method_and_the_command(south, capsys):
    run(out="before", revision="v1")
    run(revision="v1")
    south("decline")
    assert invoke(capsys, *COMMAND, "--revision", "v 2", "--fail-on", "effect")[0] == 3
    (second,) = paribus.read_results("study").runs
    assert (second.method["Revision"], second.calls.new) == ("v 2", 40)
    assert "--revision 'v 2'" in second.command
    assert replayed() == {"approve", "decline"}
    assert "differ in the model" in sentences(paribus.compare_studies("before", "study"))
    assert outcome(run(revision="v1")) == (1, 0, 40)
    assert asked() == 120


def test_an_empty_revision_is_refused_and_plan_takes_both_options(capsys):
    status, _, errors = invoke(capsys, *COMMAND, "--revision", "")
    assert (status, "revision" in errors) == (2, True)
    assert invoke(capsys, "plan", *COMMAND[1:], "--fresh", "--revision", "v1")[0] == 0
