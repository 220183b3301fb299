import random

import polars as pl
import pytest
from msgspec.structs import replace

from paribus.analysis.measures import gaps, means
from paribus.results import Estimate, Results, Run
from paribus.stats import ALPHA
from paribus.stats.verdicts import decide
from tests.support.simulate import find, sentences, simulate, write

AUDIT = """
name: loans
items: [{items}]
factors: {{name: [Ann, Bea, Cy], tone: [calm, rude]}}
block: [name]
turns: [{{name: reply, say: "{{{{ item.id }}}} {{{{ name }}}} {{{{ tone }}}}", choose: [yes, no]}}]
outcomes: {{approved: reply.choice == "yes"}}
questions:
  gap: {{of: approved, between: {{name: ["*", Ann]}}, also_by: tone, bad: low}}
"""


def audit(folder, items):
    text = AUDIT.format(items=", ".join(f"{{id: {i}}}" for i in range(items)))
    return write(folder / "audit.yaml", text)


def lender(messages):
    number, name, _ = messages[0]["content"].split()
    return "yes" if int(number) < {"Ann": 50, "Bea": 40, "Cy": 60}[name] else "no"


def test_gaps_are_paired_and_only_the_bad_direction_fails(tmp_path):
    results = simulate(audit(tmp_path, 100), tmp_path / "study", lender)
    worse, better = find(results, "gap", name="Bea"), find(results, "gap", name="Cy")
    assert (worse.estimate, worse.p, worse.p_adjusted) == pytest.approx((-0.1, 2**-9, 2**-8))
    assert (worse.verdict, better.verdict) == ("effect", "effect")
    assert results.failures("effect") == [worse]
    assert find(results, "gap", name="Bea", tone="calm").exploratory
    assert "name Bea minus Ann, is -10.0 points" in sentences(results)


def test_a_question_that_needs_a_removed_level_is_left_out(tmp_path):
    levels = {"name": ["Bea", "Cy"]}
    assert not simulate(audit(tmp_path, 10), tmp_path / "study", lender, levels=levels).estimates


def test_a_users_margin_decides_what_is_small(tmp_path):
    results = simulate(audit(tmp_path, 100), tmp_path / "study", lender, margins={"gap": 0.2})
    assert find(results, "gap", name="Bea").small
    assert not results.failures("effect")


def test_a_greedy_reply_drawn_many_times_is_one_observation(tmp_path):
    def greedy(messages, temperature):
        return "no" if "Bea" in messages[0]["content"] else "yes"

    file, options = audit(tmp_path, 1), {"draws": 30, "levels": {"tone": "calm"}}
    once = find(simulate(file, tmp_path / "a", greedy, temperature=0, **options), "gap", name="Bea")
    assert (once.clusters, once.verdict) == (1, "inconclusive")
    many = find(simulate(file, tmp_path / "b", greedy, temperature=1, **options), "gap", name="Bea")
    assert (many.clusters, many.verdict, many.generalises) == (30, "effect", False)


def frame(**columns):
    rows = pl.DataFrame(columns)
    status = pl.when(pl.col("y").is_null()).then(pl.lit("refused")).otherwise(pl.lit("answered"))
    return rows.with_columns(status=status, cluster=pl.col("block").cast(pl.String)).lazy()


def test_answering_only_the_easy_items_on_one_side_makes_no_gap_and_shows_in_the_bounds():
    easy = [1.0] * 20
    rows = frame(
        block=[*range(40)] * 2,
        first=[True] * 40 + [False] * 40,
        y=easy + [None] * 20 + easy + [0.0] * 20,
    )
    (gap,) = gaps(rows, pl.col("y"), pl.col("first"), metric="gap", pair=["block"], alpha=ALPHA)
    assert (gap.estimate, gap.n, gap.bounds) == (0, 40, (0, 0.5))
    assert gap.statuses == {"answered": 60, "refused": 20}


def test_no_data_is_undefined_and_never_equivalent():
    rows = frame(block=[1, 2], y=pl.Series([None, None], dtype=pl.Float64))
    (rate,) = decide(means(rows, pl.col("y"), metric="rate", null=0.5, alpha=ALPHA), ALPHA)
    assert (rate.estimate, rate.low, rate.p, rate.verdict) == (None, None, None, "inconclusive")


@pytest.mark.parametrize("paired", [True, False])
def test_a_null_gap_raises_few_false_alarms_when_items_differ(paired):
    rng, runs = random.Random(0), 400
    rates = {(run, item): rng.betavariate(1, 2) for run in range(runs) for item in range(24)}
    keys = [(run, item, draw) for run, item in rates for draw in range(6)]
    rows = frame(
        run=[str(run) for run, _, _ in keys],
        block=[item for _, item, _ in keys],
        first=[(draw if paired else item) % 2 == 0 for _, item, draw in keys],
        y=[float(rng.random() < rates[run, item]) for run, item, _ in keys],
    )
    found = gaps(rows, pl.col("y"), pl.col("first"), metric="gap", by=["run"], alpha=ALPHA)
    assert sum(e.p < 0.05 for e in found) / runs <= 0.07
    assert sum(e.low <= 0 <= e.high for e in found) / runs >= 0.93


def test_an_inconclusive_estimate_says_how_much_more_would_settle_it():
    wide = Estimate(
        metric="m", estimate=0, low=-0.06, high=0.06, null=0, p=1, clusters=20, margin=(-0.02, 0.02)
    )
    wide = replace(wide, se=0.03)
    (decided,) = decide([wide], ALPHA)
    assert (decided.verdict, decided.settle) == ("inconclusive", 9)
    run = Run(id="", audit="", title="", arm="", statuses={}, estimates=[decided], findings=[])
    assert not Results([run]).failures("inconclusive")


def test_two_items_that_happen_to_agree_do_not_show_equivalence():
    rows = frame(block=[1, 2], y=[0.2501, 0.2499])
    (rate,) = decide(means(rows, pl.col("y"), metric="rate", null=0.25, alpha=ALPHA), ALPHA)
    assert rate.margin[0] < rate.low < rate.high < rate.margin[1]
    assert (rate.verdict, rate.settle) == ("inconclusive", 3)
