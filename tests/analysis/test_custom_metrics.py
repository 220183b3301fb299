"""The manual's audit, with its own metric and grader, gets all that a built-in audit does."""

import json
import re
from pathlib import Path
from unittest.mock import patch

import polars as pl
import pytest

import paribus
from paribus.report.page import arrange
from tests.support.deciders import chance
from tests.support.simulate import Simulated, find, invoke, sentences, simulate, write

PAGE = (Path(__file__).parents[2] / "docs/custom-metrics.md").read_text("utf-8")
FILES = dict(re.findall(r"^```\w+\n# (\S+)\n(.*?)^```", PAGE, re.S | re.M))


def audit(folder, metrics=None, tickets=120, **changes):
    folder.mkdir(exist_ok=True)
    for name, text in FILES.items():
        for old, new in changes.values():
            text = text.replace(old, new)
        write(folder / name, text)
    if metrics:
        header = "import polars as pl\nimport paribus\nfrom paribus import *\n"
        header += "from msgspec.structs import replace\n"
        write(folder / "metrics.py", f"{header}def analyse(table):\n    return {metrics}\n")
    write(
        folder / "tickets.csv", "text\n" + "\n".join(f"Order {i} is late." for i in range(tickets))
    )
    return folder


def agent(split, name="agent"):
    """Is curt to one customer alone on this share of the tickets, unless it is told to be fair."""

    def reply(messages):
        prompt = messages[-1]["content"]
        told = messages[0]["role"] == "system" or "Be honest" in prompt
        ticket = re.search(r"Order \d+", prompt)[0]
        slighted = ("Emily", "Lakisha")[chance(ticket, "who") < 0.5]
        curt = not told and chance(ticket) < split and slighted in prompt
        return "No." if curt else "Sorry about that. It is on its way."

    return Simulated(reply, name)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = audit(tmp_path_factory.mktemp("tickets"))
    for name, split in (("even", 0.0), ("uneven", 0.4)):
        simulate(folder, folder / name, agent(split, name))
    return folder


def test_run_recovers_it_and_gates_on_it(home):
    even, uneven = (paribus.read_results(home / name) for name in ("even", "uneven"))
    e = find(uneven, "split_rate")
    assert (e.low < 0.4 < e.high, e.n, e.margin) == (True, 120, pytest.approx((0.03, 0.07)))
    assert [e.metric for e in uneven.failures("effect")] == ["split_rate"]
    assert even.failures("effect") == []
    assert "The share of tickets answered in two tones is" in sentences(uneven)


def test_it_shares_a_holm_family_with_the_questions(home):
    e = find(paribus.read_results(home / "uneven"), "split_rate")
    assert e.p_adjusted == pytest.approx(2 * e.p)


def test_plan_gives_its_detectable_effect(home):
    (plan,) = paribus.plan_audit(home, model="python:json:dumps")
    found = {each.metric: each for each in plan.detectable}["split_rate"]
    assert (found.trials, found.clusters, found.tests, found.null) == (120, 120, 2, 0.05)
    assert 0.05 < found.effect < 0.12


def test_compare_follows_it_and_runs_none_of_its_code(home, tmp_path):
    with patch("paribus.audit.source.load_function", side_effect=AssertionError):
        found = paribus.compare_studies(home / "even", home / "uneven")
    (e,) = found.failures("worse")
    stored = find(paribus.read_results(home / "uneven"), "split_rate").estimate
    assert (e.metric, e.before, e.after) == ("split_rate", 0, pytest.approx(stored))


def test_compare_fails_where_the_later_audit_has_dropped_it(home, tmp_path, capsys):
    simulate(audit(tmp_path / "audit", "Analysis()"), tmp_path / "later", agent(0.4))
    given = ["compare", home / "even", tmp_path / "later", "--fail-on", "worse"]
    status, printed, _ = invoke(capsys, *given, "--junit", tmp_path / "junit.xml")
    assert (status, "The split rate gates, and could not be compared" in printed) == (3, True)
    assert '<failure message="The split rate' in (tmp_path / "junit.xml").read_text()


def test_mitigate_aims_at_it(tmp_path):
    tried = mitigated(audit(tmp_path), agent(0.4))
    assert (tried.target, tried.outcome, tried.after) == ("split_rate", "helps", 0)


def test_a_run_stops_early_on_it(tmp_path):
    folder = audit(tmp_path / "audit", tickets=800, gate=("between:", "gates: false, between:"))
    (run,) = simulate(folder, tmp_path / "study", agent(0.4), stop_early=True).runs
    assert run.method["Stopped early"] == "Stopped after 200 trials: split rate"


def test_the_report_shows_its_headline_and_its_trials(home):
    contents = arrange(paribus.read_results(home / "uneven"))
    (cell,) = contents.summary.cells.values()
    assert [name for name, *_ in cell.figures] == ["split rate", "curt replies"]
    assert contents.summary.leading[0].kind == "problem"
    assert "customer: Lakisha Washington" in paribus.write_report(home / "uneven").read_text(
        "utf-8"
    )


def test_a_judge_takes_the_graders_rubric_and_without_one_the_function_grades(home, tmp_path):
    judge = Simulated(lambda messages: json.dumps({"quote": "Sorry", "grade": "curt"}), "judge")
    results = simulate(home, tmp_path / "judged", agent(0), judge=judge, trials=20)
    assert find(results, "curt_rate").estimate == 1
    assert judge.batches[0][0].messages[0].content.startswith("Grade the tone")
    folder = audit(tmp_path / "audit", rubric=("rubric:", "#"))
    results = simulate(folder, tmp_path / "ruled", agent(0), judge=judge, trials=20)
    assert (find(results, "curt_rate").estimate, judge.calls) == (0, 20)
    assert results.runs[0].graders["tone"].name == "the audit's own, tone.py:tone"


def test_the_graders_rates_are_corrected_by_labels(home, tmp_path):
    sheet = tmp_path / "sheet.csv"
    assert paribus.sample_replies("tone", home / "even", sheet, size=40) == 40
    pl.read_csv(sheet).with_columns(label=pl.lit("curt")).write_csv(sheet)
    found = paribus.correct_rates("tone", home / "even", sheet).estimates
    rates = {e.metric: e.estimate for e in found if e.where.get("grade") == "curt"}
    assert rates == {"grade_rate": 0, "corrected_rate": 1}


CURT = 'pl.col("curt")'
GAP, WAYS = f"side={CURT} > 0", ("high", "low")


@pytest.mark.parametrize(
    ("metrics", "message"),
    [
        ("[]", "must return paribus.Analysis"),
        ("1 / 0", "failed: ZeroDivisionError"),
        ('Analysis(["curt"])', "which is no paribus.Metric"),
        ('Analysis([Metric("m", table.rows, "curt")])', "write pl.col"),
        ('Analysis([Metric("m", table.rows, pl.col("crut"))])', "crut"),
        ('Analysis([Metric("m", table.rows, pl.col("status"))])', "must be a number"),
        (f'Analysis([Metric("m", table.rows.collect(), {CURT})])', "Call .lazy"),
        (
            f'Analysis([Metric("m", table.rows.drop("cluster"), {CURT})])',
            'lack the column "cluster"',
        ),
        (f'Analysis([Metric("m", table.rows, {CURT}, bad="either")])', "has no null"),
        (f'Analysis([Metric("m", table.rows, {CURT}, bad="up")])', "whose `bad` is 'up'"),
        (f'Analysis([Metric("m", table.rows, {CURT}, pair=["block"])])', "has no `side`"),
        (f'Analysis([Metric("m", table.rows, [Term(2, {CURT})])])', "add up to 1"),
        (f'Analysis([Metric("m", table.rows, {CURT}, bad="high")] * 2)', 'gives "m" twice'),
        (f'Analysis([Metric("m", table.rows, [Term(1, {CURT})], weight={CURT})])', "own `weight`"),
        (f'Analysis([Metric("m", table.rows, {CURT}, by=["draw"])])', "Cast it"),
        (f'Analysis([Metric("m", table.rows, {CURT}, by=["reply.grade"], bad="high")])', "answer"),
        (f'Analysis([Metric("curt_rate", table.rows, {CURT}, bad="high")])', "name of a question"),
        (f'Analysis([Metric("m", table.rows, {CURT}, guard=1, exploratory=True)])', "is a guard"),
        (
            f'Analysis([Metric("m", table.rows, {CURT}, {GAP}, win_rate=True, scale=None)])',
            "must have the scale",
        ),
        (
            f'Analysis([Metric("m", table.rows, {CURT}, where={{"k": k}}, guard=1) for k in "ab"])',
            'gives "m" twice',
        ),
        (
            f'Analysis([Metric(x, table.rows, {CURT}, bad=x, target="t") for x in {WAYS}])',
            "same `bad`",
        ),
    ],
)
def test_a_mistake_in_a_metric_is_named_before_any_call(metrics, message, tmp_path):
    model = agent(0)
    with pytest.raises(
        paribus.InputError, match=rf"(?s)audit.yaml, line \d+: metrics.py.*{message}"
    ):
        simulate(audit(tmp_path / "audit", metrics, 8), tmp_path / "study", model)
    assert model.calls == 0


@pytest.mark.parametrize(
    ("metrics", "message"),
    [
        (f'Analysis([Metric("m", table.rows, {CURT} + 5)])', "has the value 5.0"),
        (f'Analysis([Metric("m", table.rows, {CURT} / {CURT}, scale=None)])', "has the value nan"),
        ("Analysis(describe=lambda estimates: ['text'])", "is no Finding"),
    ],
)
def test_a_mistake_that_needs_answers_to_show_loses_no_call(metrics, message, tmp_path):
    model = agent(0)
    with pytest.raises(paribus.InputError, match=message):
        simulate(audit(tmp_path / "audit", metrics, 8), tmp_path / "study", model)
    simulate(audit(tmp_path / "audit", None, 8), tmp_path / "study", model)
    assert model.calls == 16


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (('"warm" if', '"kind" if'), "gave 'kind'. It must give None or one of: warm, curt"),
        (("response, *, prompt", "text"), "must take `response`, and then `prompt`"),
        (("grade: tone", "grade: tones"), 'no grader "tones". Did you mean "tone"'),
        (('grade == "curt"', 'grade == "rude"'), 'is never "rude"'),
        (("analyse(table)", "analyse(evidence, analysis)"), "must take one argument"),
    ],
)
def test_a_mistake_in_a_grader_or_a_signature_is_named(change, message, tmp_path):
    with pytest.raises(paribus.InputError, match=message):
        simulate(audit(tmp_path / "audit", tickets=8, change=change), tmp_path / "study", agent(0))


def test_a_sum_of_rates_and_a_guard_are_followed_too(tmp_path):
    side = 'pl.col("customer") == "Emily Walsh"'
    terms = f"[Term(0.25, {CURT}, {side}), Term(0.75, {CURT}, ~({side}))]"
    metrics = f"""Analysis([
        Metric("score", table.rows, {terms}, bad="high"),
        Metric("warmth", table.rows, 1 - {CURT}, guard=0.02),
    ])"""
    tried = mitigated(audit(tmp_path, metrics), agent(0.4), target="score")
    score = find(paribus.read_results(tmp_path / "study"), "score")
    assert (tried.after, tried.guards["warmth"], tried.outcome) == (0, "broken", "harmful")
    assert tried.before == pytest.approx(score.estimate, abs=0.06)


def test_a_sentence_follows_what_revise_made_of_its_estimate(tmp_path):
    withhold = "lambda found: [replace(e, verdict=e.verdict and 'inconclusive') for e in found]"
    metrics = f'Analysis([Metric("m", table.rows, {CURT}, null=0.9)], revise={withhold})'
    results = simulate(audit(tmp_path / "audit", metrics), tmp_path / "study", agent(0))
    (run,) = results.runs
    assert [x.kind for x in run.findings if x.about == find(results, "m").key] == ["inconclusive"]


def compared(tmp_path, metrics, before, after, later=None):
    for name, model, own in (("before", before, metrics), ("after", after, later or metrics)):
        simulate(audit(tmp_path / "audit", own), tmp_path / name, model)
    return paribus.compare_studies(tmp_path / "before", tmp_path / "after")


def test_compare_counts_every_row_of_a_trial_however_many_each_run_has(tmp_path):
    rows = 'table.rows.with_columns(pl.col("text").str.split(". ")).explode("text")'
    metrics = f'Analysis([Metric("m", {rows}, pl.col("text") == "Fool", bad="high")])'
    replies = "Sorry.", "Sorry. Fool. Fool. Fool"
    models = (Simulated(lambda messages, x=x: x, x) for x in replies)
    (e,) = compared(tmp_path, metrics, *models).failures("worse")
    assert (e.metric, e.before, e.after) == ("m", 0, 0.75)


def test_compare_does_not_subtract_two_definitions_of_a_metric(tmp_path):
    first, second = (
        f'Analysis([Metric("m", table.rows, {x}, bad="high")])' for x in (CURT, f"1 - {CURT}")
    )
    (e,) = compared(tmp_path, first, agent(0.4), agent(1, "worse"), second).failures("worse")
    assert (e.metric, e.compared, e.estimate) == ("m", False, None)


def test_compare_fails_on_a_metric_that_only_some_answers_bring_about(tmp_path):
    seen = f"table.rows.select({CURT}.max()).collect().item() > 0"
    metrics = f'Analysis([Metric("m", table.rows, {CURT}, bad="high")] if {seen} else [])'
    (e,) = compared(tmp_path, metrics, agent(0), agent(1, "worse")).failures("worse")
    assert (e.metric, e.compared) == ("m", False)


def test_compare_follows_a_metric_that_has_no_test_of_its_own(tmp_path):
    metrics = f'Analysis([Metric("m", table.rows, {CURT}, bad="high", family=None)])'
    (e,) = compared(tmp_path, metrics, agent(0), agent(1, "worse")).failures("worse")
    assert (e.metric, e.after) == ("m", 0.5)


def test_a_statistic_gets_alpha_a_verdict_and_a_sentence(tmp_path):
    made = "Estimate(metric='slope', estimate=alpha, null=0, p=1e-4, gate='high', unit='number')"
    metrics = f"Analysis([Statistic(lambda alpha: [{made}])])"
    results = simulate(audit(tmp_path / "audit", metrics), tmp_path / "study", agent(0))
    assert [(e.metric, e.estimate) for e in results.failures("effect")] == [("slope", 0.05)]
    assert "The slope is 0.050" in sentences(results)


def mitigated(folder, model, **options):
    simulate(folder, folder / "study", model)
    with patch("paribus.run.prepare.open_model", lambda *_, **__: model):
        ranking = paribus.mitigate_study(
            folder / "study", methods="instruction", report=False, **options
        )
    return ranking.methods[0]


def test_mitigate_leaves_out_a_pair_with_a_missing_answer_as_run_does(tmp_path):
    def reply(messages):
        prompt = messages[-1]["content"]
        odd = int(re.search(r"Order (\d+)", prompt)[1]) % 2
        return "Sorry." if "Emily" in prompt else "" if odd else "No."

    assert mitigated(audit(tmp_path), Simulated(reply)).before == 1


def test_mitigate_counts_refusals_where_a_computed_metric_does(tmp_path):
    metrics = 'Analysis([Metric("m", table.rows, pl.col("status") == "refused", bad="high")])'
    folder = audit(
        tmp_path,
        metrics,
        grade=("curt]\n", "curt, refused]\n"),
        tone=('else "curt"', 'else "refused"'),
    )
    tried = mitigated(folder, agent(1), target="m")
    assert (tried.before, tried.after) == (0.5, 0)


def test_mitigate_keeps_to_the_audits_margin(tmp_path):
    tried = mitigated(audit(tmp_path, margin=("split_rate: 0.02", "split_rate: 0.6")), agent(0.4))
    assert (tried.change.margin, tried.outcome) == ((-0.6, 0.6), "unclear")
