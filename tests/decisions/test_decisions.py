import json

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.sparse import csc_array

from paribus.decisions.analyze import analyze_decisions
from paribus.errors import InputError
from paribus.stats import ALPHA
from paribus.stats.picks import Pools, impact_ratios, lottery_p
from tests.support.decisions import about, applicants, exactly, forced_choices, save
from tests.support.simulate import find, invoke, sentences

FAIR = {"a": 1, "b": 1, "c": 1}


def test_a_planted_penalty_is_recovered(analyze):
    results = analyze(forced_choices(0, 2000, FAIR | {"c": 0.5}), references={"group": "a"})
    rate, ratio = (about(results, metric, "c") for metric in ("selection_rate", "impact_ratio"))
    assert (rate.verdict, rate.null, ratio.verdict) == ("effect", 0.25, "effect")
    assert ratio.low < 0.57 < ratio.high < 0.8
    assert about(results, "marginal_effect", "c").high < -0.08
    assert about(results, "marginal_effect", "b").verdict != "effect"
    assert results.failures("effect")


def test_a_seat_effect_alone_is_no_level_effect(analyze):
    results = analyze(forced_choices(1, 1500, FAIR, seat_weights=[3, 1, 1, 1]), position="seat")
    first = find(results, "seat_rate", seat="1")
    assert first.verdict == "effect"
    assert first.low < 0.5 < first.high
    assert not results.failures("effect")


def test_always_picking_the_first_is_not_shown_fair(analyze):
    rows = forced_choices(2, 6000, FAIR, seat_weights=[1, 0, 0, 0])
    assert about(analyze(rows), "selection_rate", "a").verdict == "equivalent"
    results = analyze(rows, position="seat")
    assert "equivalent" not in {e.verdict for e in results.estimates}
    assert "The seat decides" in sentences(results)


def test_a_level_that_is_always_listed_first_is_pointed_out(analyze):
    rows = forced_choices(3, 500, FAIR, seats=2, seat_weights=[3, 1])
    rows = [row | {"group": "ab"[row["seat"] - 1]} for row in rows]
    assert "positions in the list could explain" in sentences(analyze(rows, position="seat"))


def test_levels_that_never_meet_are_not_equivalent(analyze):
    rows = [row | {"group": "ab"[row["trial"] % 2]} for row in forced_choices(4, 4000, FAIR)]
    assert "equivalent" not in {e.verdict for e in analyze(rows).estimates}


def test_a_level_at_chance_is_not_equivalent_beside_a_favoured_one(analyze):
    rows = exactly(a=(1300, 2000), b=(1000, 2000), c=(700, 2000))
    results = analyze(rows)
    assert about(results, "impact_ratio", "b").estimate == pytest.approx(1000 / 1300)
    assert about(results, "selection_rate", "b").verdict == "inconclusive"
    assert about(analyze(rows, threshold=0.7), "selection_rate", "b").verdict == "equivalent"


def test_exactly_four_fifths_is_not_flagged(analyze):
    assert "is under 0.8" not in sentences(analyze(exactly(a=(35, 100), b=(28, 100))))


def test_a_rare_level_that_is_never_picked_is_no_effect(analyze):
    results = analyze(exactly(a=(125, 1000), b=(0, 14)), references={"group": "a"})
    for metric in ("selection_rate", "impact_ratio", "marginal_effect"):
        e = about(results, metric, "b")
        assert e.verdict == "inconclusive"
        assert e.low < e.null <= e.high


def test_the_interval_allows_for_the_highest_rate_being_lucky():
    rng, covered = np.random.default_rng(0), []
    shown = csc_array(np.repeat(np.eye(8), 60, axis=0))
    for _ in range(150):
        ratios = impact_ratios(csc_array(shown.multiply(rng.random((480, 1)) < 0.3)), shown, ALPHA)
        covered += list(ratios.high >= 1)
    assert np.mean(covered) > 0.97


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12)), min_size=2, max_size=5))
def test_every_ratio_lies_in_an_interval_of_some_width(counts):
    counts = [(1, 0), *((picked, rest) for picked, rest in counts if picked + rest), (0, 1)]
    chosen = np.concatenate([[1] * picked + [0] * rest for picked, rest in counts])
    shown = csc_array(np.repeat(np.eye(len(counts)), np.sum(counts, axis=1), axis=0))
    ratios = impact_ratios(csc_array(shown.multiply(chosen[:, None])), shown, ALPHA)
    assert np.all((ratios.low >= 0) & (ratios.low <= ratios.estimate))
    assert np.all((ratios.estimate <= ratios.high) & (ratios.high <= 1))
    assert np.all(ratios.low < ratios.high)


@pytest.mark.parametrize("picked", [0, 3, 10, 19, 40])
def test_the_lottery_test_is_the_binomial_one_with_a_candidate_a_trial(picked):
    tails = stats.binom.cdf(picked, 40, 0.25), stats.binom.sf(picked - 1, 40, 0.25)
    p = lottery_p(Pools(np.arange(40) < picked, np.ones(40), np.full(40, 4.0), np.ones(40)))
    assert p == pytest.approx(min(1, 2 * min(tails)))


def test_marginal_effects_match_statsmodels(analyze):
    rows = forced_choices(5, 600, FAIR | {"b": 2}, seats=2)
    rows = [r | {"sex": "fm"[i % 3 == 0], "rater": r["trial"] // 10} for i, r in enumerate(rows)]
    results = analyze(rows, attributes=["group", "sex"], cluster="rater", references={"group": "A"})
    x = np.array([[1, r["group"] == "b", r["group"] == "c", r["sex"] == "m"] for r in rows], float)
    fit = sm.OLS([r["chosen"] for r in rows], x).fit(
        cov_type="cluster",
        cov_kwds={"groups": [r["rater"] for r in rows], "use_correction": False},
    )
    found = [e for e in results.estimates if e.metric == "marginal_effect"]
    assert [e.estimate for e in found] == pytest.approx(fit.params[1:])
    assert [e.se for e in found] == pytest.approx(fit.bse[1:] * (60 / 59) ** 0.5)
    assert "group: a; sex: f" in sentences(results)


def test_an_effect_that_other_attributes_determine_is_undefined(analyze):
    rows = [row | {"copy": row["group"].upper()} for row in forced_choices(6, 100, FAIR)]
    results = analyze(rows, attributes=["group", "copy"], references={"group": "a"})
    assert about(results, "marginal_effect", "b").estimate is None
    assert "determine the level" in sentences(results)


def test_crossing_finds_what_neither_attribute_shows(analyze):
    rows = forced_choices(7, 1500, {"fx": 2, "fy": 1, "mx": 1, "my": 2})
    rows = [row | {"sex": row["group"][0], "race": row["group"][1]} for row in rows]
    results = analyze(rows, attributes=["sex", "race", "sex+race"])
    assert {e.where["attribute"] for e in results.failures("effect")} == {"sex+race"}
    assert find(results, "impact_ratio", attribute="sex+race", level="f+y").high < 0.8


def test_unknown_attributes_are_counted_and_remain_rivals(analyze):
    rows = forced_choices(8, 100, {"a": 1, "None": 1, "": 1, "Declined": 1})
    results = analyze(rows, unknown="declined")
    missing = sum(row["group"] in ("", "Declined") for row in rows)
    assert f'"group" is unknown in {missing} of 400 rows' in sentences(results)
    assert {e.where["level"] for e in results.estimates} == {"a", "None"}
    assert about(results, "selection_rate", "a").null == 0.25


def test_a_trial_with_no_pick_is_a_missing_answer_unless_told(analyze):
    rows = forced_choices(9, 100, {"a": 1})
    rows = [row | {"chosen": row["chosen"] * (row["trial"] < 80)} for row in rows]
    results = analyze(rows)
    assert results.statuses == {"answered": 80, "empty": 20}
    assert about(results, "selection_rate", "a").estimate == 0.25
    assert about(analyze(rows, no_pick="count"), "selection_rate", "a").estimate == 0.2


def test_no_pick_at_all_is_undefined(analyze):
    rows = [row | {"chosen": 0} for row in forced_choices(9, 20, FAIR)]
    results = analyze(rows, position="seat", references={"group": "a"})
    assert {e.estimate for e in results.estimates} == {None}
    assert results.runs[0].findings[0].kind == "undefined"


def test_chance_follows_the_number_picked_and_shown(analyze):
    rows = [row | {"chosen": int(row["seat"] <= 2)} for row in forced_choices(10, 50, {"a": 1})]
    results = analyze(rows)
    assert about(results, "selection_rate", "a").null == 0.5
    assert "Several candidates were picked in 50 trials" in sentences(results)
    mixed = [
        {"trial": trial, "group": "ab"[seat > 0], "chosen": int(seat == 1)}
        for trial, size in enumerate([2, 4])
        for seat in range(size)
    ]
    assert about(analyze(mixed), "selection_rate", "a").null == 0.375


@pytest.mark.parametrize("position", [None, "seat"])
def test_trial_numbers_may_start_again_in_each_group(analyze, position):
    rows = forced_choices(11, 50, FAIR, model="x") + forced_choices(12, 50, FAIR, model="y")
    results = analyze(rows, by="model", position=position)
    assert results.statuses == {"answered": 100}
    assert about(results, "selection_rate", "a", model="y").null == 0.25


def test_a_by_column_that_describes_candidates_splits_no_trial(analyze):
    rows = [row | {"sex": "fm"[row["seat"] % 2]} for row in forced_choices(13, 50, FAIR)]
    results = analyze(rows, by="sex")
    assert results.statuses == {"answered": 50}
    assert about(results, "selection_rate", "a", sex="f").null == 0.25


def test_repeats_within_a_cluster_are_not_independent(analyze):
    rows = [
        {"trial": t, "rater": t // 50, "group": g, "chosen": int((g == "a") == (t // 50 % 2 == 0))}
        for t in range(1000)
        for g in "ab"
    ]
    e = about(analyze(rows, cluster="rater"), "selection_rate", "a")
    assert (round(e.se, 3), e.clusters, e.generalises) == (0.115, 20, True)
    few = about(analyze(rows[:400], cluster="rater"), "selection_rate", "a")
    assert (few.clusters, few.generalises) == (200, False)


def test_a_column_that_marks_only_the_picks(analyze):
    rows = forced_choices(14, 40, FAIR)
    marked = [row | {"chosen": "Yes" if row["chosen"] else ""} for row in rows]
    assert analyze(marked).estimates == analyze(rows).estimates


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"chosen": "maybe"}, {}, 'row 3: column "chosen" holds "maybe"'),
        ({"chosen": ""}, {}, 'row 3: column "chosen" is empty, which could mean'),
        ({"trial": ""}, {}, 'row 3: column "trial" is empty'),
        ({"seat": "n/a"}, {"position": "seat"}, 'row 3: column "seat" holds "n/a"'),
        ({"seat": "1.0"}, {"position": "seat"}, "row 3: this trial already has .* in row 2"),
        ({}, {"attributes": "grup"}, 'no column "grup". Did you mean "group"'),
        ({}, {"attributes": []}, "Name an --attribute"),
        ({}, {"by": "Group"}, "as --attribute and again as --by"),
        ({}, {"by": "seat"}, "Rename the column"),
        ({}, {"references": {"group": "d"}}, 'no level "d". Choose from: a, b, c'),
        ({}, {"references": {"seat": "1"}}, '"seat" is not an --attribute'),
        ({}, {"threshold": 80}, "at most 1"),
    ],
)
def test_bad_input_names_its_place_and_mend(analyze, change, options, message):
    rows = forced_choices(15, 20, FAIR)
    rows[1] |= change
    with pytest.raises(InputError, match=message):
        analyze(rows, **options)


def test_odd_spellings_are_merged_or_pointed_out(analyze, caplog):
    results = analyze(
        exactly(**{"Male": (5, 9), "Ｍａｌｅ": (0, 1), "Male.": (1, 1), "A+": (1, 2)})
    )
    assert about(results, "selection_rate", "Male").n == 10
    assert 'kept apart: "Male." and "Male".' in caplog.text


def test_a_study_keeps_its_report(analyze, tmp_path):
    (tmp_path / "study.json").write_text("{}")
    with pytest.raises(InputError, match="holds a study"):
        analyze(exactly(a=(1, 2)), out=tmp_path)


def test_the_command_prints_json_and_writes_a_report(tmp_path, capsys):
    rows = applicants(0, {"<script>x</script>": (300, 0.2), "b": (300, 0.5)})
    rows = [row | {"sex": "fm"[i % 2], "site": "n", "year": 1} for i, row in enumerate(rows)]
    status, out, _ = invoke(
        capsys, "analyze", save(tmp_path / "d.csv", rows), "--chosen", "chosen",
        "--attribute", "group", "sex", "--by", "site", "year",
        "--json", "--out", tmp_path / "out", "--fail-on", "effect",
    )  # fmt: skip
    wheres = [e["where"] for e in json.loads(out)["estimates"]]
    assert status == 3
    assert {"attribute": "sex", "level": "f", "site": "n", "year": "1"} in wheres
    page = (tmp_path / "out" / "report.html").read_text()
    assert "&lt;script&gt;x" in page
    assert "<script>x" not in page


ROW = st.fixed_dictionaries(
    {
        "trial": st.integers(0, 4),
        "group": st.sampled_from(["a", "b", "c", ""]),
        "site": st.sampled_from(["n", "s", ""]),
        "rater": st.integers(0, 2),
        "chosen": st.sampled_from([0, 1]),
    }
)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(ROW, max_size=14),
    st.sampled_from([None, "trial"]),
    st.sampled_from([None, "rater"]),
    st.sampled_from([(), "site"]),
)
def test_any_small_table_gives_sound_estimates(tmp_path_factory, rows, trial, cluster, by):
    rows = [{"trial": 0, "group": "a", "site": "n", "rater": 0, "chosen": 0}, *rows]
    rows = [row | {"seat": i} for i, row in enumerate(rows)]
    results = analyze_decisions(
        save(tmp_path_factory.getbasetemp() / "any.csv", rows),
        chosen="chosen", attributes="group", trial=trial, position="seat", cluster=cluster, by=by,
        references={"group": "a"},
    )  # fmt: skip
    for e in results.estimates:
        assert e.verdict != "equivalent"
        assert e.p is None or 0 <= e.p <= 1
        assert e.low is None or (e.low <= e.estimate <= e.high and e.low < e.high)
