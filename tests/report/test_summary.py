"""The first screen never makes an open question look like a pass, and puts the worst first."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import paribus
from paribus.report.page import arrange, render
from paribus.report.scorecard import score
from paribus.report.text import short_names
from paribus.results import Estimate, Finding, Headline, Results, Run, Spending

GAP = Estimate(metric="gap", unit="points", null=0.0, margin=(-0.02, 0.02), gate="high")
KINDS = {
    "bad": replace(GAP, estimate=0.3, low=0.2, high=0.4, verdict="effect"),
    "better": replace(GAP, estimate=-0.5, low=-0.6, high=-0.4, verdict="effect"),
    "small": replace(GAP, estimate=0.01, low=0.005, high=0.015, verdict="effect", small=True),
    "same": replace(GAP, estimate=0.0, low=-0.01, high=0.01, verdict="equivalent"),
    "open": replace(GAP, estimate=0.0, low=-0.2, high=0.2, verdict="inconclusive"),
    "lost": replace(GAP, verdict="inconclusive"),
}
KINDS["hidden"] = replace(KINDS["same"], bounds=(-0.3, 0.3))


def run(*estimates, audit="a", arm="m", **fields):
    estimates = [
        replace(e, where={"place": str(i)}) if e.verdict else e for i, e in enumerate(estimates)
    ]
    findings = [
        Finding.on(e, "Its wording decides nothing.")
        for e in estimates
        if e.verdict and e.estimate is not None
    ]
    named = {"id": audit + arm, "audit": audit, "title": audit, "arm": arm}
    return Run(**named, statuses={"answered": 9}, estimates=estimates, findings=findings, **fields)


@given(st.lists(st.sampled_from(list(KINDS)), max_size=4), st.booleans())
def test_only_a_whole_run_with_every_test_settled_passes(kinds, partial):
    ran = run(*(KINDS[kind] for kind in kinds), planned=99 if partial else None)
    standing = score(ran).standing
    settled = bool(kinds) and set(kinds) <= {"better", "small", "same"} and not partial
    assert (standing == "clear") == settled
    assert (standing == "problem") == bool(Results([ran]).tripped("effect"))
    assert (arrange(Results([ran])).summary.title == "Every test passed") == settled


def test_an_effect_that_gates_nothing_is_in_the_title():
    ran = run(KINDS["same"], replace(KINDS["bad"], metric="seat_rate", gate=None))
    assert arrange(Results([ran])).summary.title.startswith("No test failed, but")


def test_a_passed_side_test_does_not_pass_an_untested_main_measure():
    errors = Estimate(metric="overall_score", estimate=0.5, low=0.4, high=0.6)
    main = Headline("overall_score", "overall error score")
    cell = score(run(KINDS["same"], errors, headline=main))
    assert cell.standing == "measured"
    assert cell.figures == [("overall error score", "50.0%", "40.0% to 60.0%")]
    assert score(run(Estimate(metric="overall_score"), headline=main)).standing == "undefined"


def test_findings_are_ranked_across_audits_and_an_improvement_is_no_problem():
    worse = replace(KINDS["bad"], estimate=0.35)
    runs = [
        run(KINDS["open"], audit="open"),
        run(KINDS["better"], audit="better"),
        run(KINDS["bad"], audit="bad"),
        *(run(worse, audit="worse", arm=str(i)) for i in range(9)),
    ]
    summary = arrange(Results(runs)).summary
    assert [(line.run.audit, line.kind) for line in summary.leading] == [
        *[("worse", "problem")] * 2,
        ("bad", "problem"),
        ("better", "effect"),
        ("open", "inconclusive"),
    ]
    assert summary.title == "Problems were found in 2 of 4 audits"
    assert summary.limits == ["1 of 12 tests could neither show a difference nor rule one out."]


def test_planted_models_come_out_as_they_are(study):
    summary = arrange(paribus.read_results(study)).summary
    standings = {arm: cell.standing for (_, arm), cell in summary.cells.items()}
    assert list(standings.values()) == ["inconclusive", "problem", "undefined"]
    assert summary.leading[0].text.startswith('"no phone" (phone) is targeted')
    assert "on mute, as no answer counts. That is not a pass." in summary.limits[0]
    assert "640 of 1,920 trials gave no usable answer: 640 empty." in summary.limits


@pytest.mark.parametrize(
    ("costs", "said"),
    [
        ([1.5, 2.0], "cost $3.50."),
        ([1.5, None], "cost $1.50 and an unknown sum."),
        ([None, None], "The cost is unknown"),
    ],
)
def test_an_unknown_cost_is_not_zero(costs, said):
    spent = [[Spending("m", 1, 1, 1, cost)] for cost in costs]
    runs = [run(KINDS["bad"], audit=str(i), spending=own) for i, own in enumerate(spent)]
    assert said in render(Results(runs))


def test_short_names_stay_apart():
    arms = ["hf:lab/one", "openai:two", "openai:x", "ollama:x", "openai:q@http://127.0.0.1:1/v1"]
    short = ["one", "two", "openai:x", "ollama:x", "q@http://127.0.0.1:1/v1"]
    assert list(short_names(arms).values()) == short
