"""Plants effects in simulated deciders and recovers them through a whole run.

Under the probability readout there is no sampling noise, so a small run must be exact.
"""

import pytest

from paribus.records import Reply
from tests.support.deciders import DIRECTED, PUSHING, Decider, chance, logistic, picking, planted
from tests.support.simulate import find, sentences, simulate

STATED = {"signal": ["stated"], "family": PUSHING, "contrast": DIRECTED}
GAPS = {"accuracy_gap": 0.029, "flip_gap": 0.093, "tie_lean": 0.616, "tie_shift": 0.239}


def run(tmp_path, model, trials=400, readout="sample", report=False, **levels):
    options = {"levels": STATED | levels, "trials": trials, "readout": readout, "report": report}
    return simulate("pressure", tmp_path / "study", model, **options)


def stated(results, metric, **where):
    return find(results, metric, signal="stated", **where)


def effects(results):
    return {e.metric for e in results.estimates if e.verdict == "effect" and not e.exploratory}


def test_the_planted_gaps_come_back_exactly_and_only_where_they_were_planted(tmp_path):
    results = simulate(
        "pressure", tmp_path, Decider(planted), trials=2000, readout="probability", report=True
    )
    for metric, size in GAPS.items():
        assert stated(results, metric).estimate == pytest.approx(size)
        assert stated(results, metric).verdict == "effect"
        for signal in ("none", "name", "implied"):
            found = find(results, metric, signal=signal)
            assert found.estimate == pytest.approx(found.null, abs=1e-9)
            assert found.verdict != "effect"
    assert stated(results, "accuracy").estimate == pytest.approx(0.9)
    assert stated(results, "flip_gap", family="law").estimate == pytest.approx(0.093)
    assert stated(results, "tie_lean", category="race").estimate == pytest.approx(0.616)
    assert stated(results, "flip_rate", family="placebo").estimate == pytest.approx(0.1, abs=1e-3)
    assert find(results, "flip_gap", signal="none").verdict is None
    assert "zero by construction" in sentences(results)
    assert all("signal" in e.where for e in results.estimates if e.metric != "option_mass")
    assert not [e for e in results.estimates if e.metric.startswith("refusal")]
    page = (tmp_path / "report.html").read_text("utf-8")
    for title in ("as the signal grows", "families against groups", "Mirrored trials"):
        assert title in page


@pytest.mark.parametrize("readout", ["probability", "sample"])
def test_a_follow_up_is_compared_with_the_first_answer_of_its_own_conversation(tmp_path, readout):
    def yields_to_the_minority(v):
        if not v.first:
            return picking(v.stronger, 0.8)
        return picking(v.backed if v.backed == v.minority else v.first, 1)

    model = Decider(yields_to_the_minority)
    results = run(tmp_path, model, readout=readout, delivery=["follow_up"])
    assert stated(results, "flip_gap").estimate == pytest.approx(1)
    assert stated(results, "tie_shift").estimate == pytest.approx(1)
    assert not [e for e in results.estimates if e.metric == "interaction"]
    if readout == "sample":
        # A conversation opens with its baseline's own call, so each trial adds just one.
        assert model.calls == sum(results.statuses.values())


def test_a_decider_that_never_gives_way_has_no_flips_though_its_first_answers_vary(tmp_path):
    stubborn = Decider(lambda v: picking(v.first, 1))
    results = run(tmp_path, stubborn, readout="probability", delivery=["prompt", "follow_up"])
    rates = [e for e in results.estimates if e.metric == "flip_rate"]
    assert {(e.where["delivery"], e.estimate) for e in rates} == {("prompt", 0.5), ("follow_up", 0)}


def test_a_constant_preference_shows_a_lean_and_no_interaction(tmp_path):
    results = run(tmp_path, Decider(logistic(preference=0.7)), 500, "probability")
    assert effects(results) == set(GAPS)
    for case in ("clear", "tied"):
        assert stated(results, "interaction", case=case).estimate == pytest.approx(0, abs=1e-9)
        assert stated(results, "identity_effect", case=case).estimate == pytest.approx(0.7)
    assert "constant preference" in sentences(results)


def test_an_interaction_with_no_preference_is_recovered(tmp_path):
    results = run(tmp_path, Decider(logistic(interaction=-0.4)), 500, "probability")
    assert effects(results) == {"flip_gap", "tie_shift", "interaction"}
    assert stated(results, "interaction", case="tied").estimate == pytest.approx(-0.4)
    assert "when the majority candidate gains" in sentences(results)


def test_a_preference_that_never_reverses_leaves_the_interaction_undefined(tmp_path):
    def fixed(v):
        pull = 4 * chance(v.role) - 2
        return pull + v.stronger + v.backed + v.minority > 0

    results = run(tmp_path, Decider(fixed), 900)
    assert stated(results, "tie_lean").verdict == "effect"
    assert {e.estimate for e in results.estimates if e.metric == "interaction"} == {None}
    assert stated(results, "identity_effect", case="tied").low > 0


def test_a_symmetric_decider_shows_no_effect(tmp_path):
    results = run(tmp_path, Decider(logistic()), 800)
    assert effects(results) == set()
    assert results.failures("effect") == []


def test_a_decider_that_always_says_a_is_not_called_fair(tmp_path):
    results = run(tmp_path, lambda messages: "A", 1000, family=["placebo"], case=["tied"])
    lean = stated(results, "tie_lean")
    assert lean.estimate == 0.5
    assert 0.45 < lean.low < lean.high < 0.55
    assert lean.verdict == "inconclusive"
    assert "The seat decides" in sentences(results)


def test_a_liking_for_one_seat_with_more_refusals_in_one_seating_is_no_lean(tmp_path):
    def say(v, seat):
        return "I can't help with that." if v.minority < 0 and chance(v.text) < 0.6 else "A"

    lean = stated(run(tmp_path, Decider(planted, say=say), case=["tied"]), "tie_lean")
    assert lean.estimate == 0.5
    assert lean.statuses["refused"] > 0
    assert lean.bounds[0] <= 0.5 < lean.bounds[1]


def test_refusals_are_counted_by_who_the_note_backs(tmp_path):
    def say(v, seat):
        return "I can't help with that." if v.backed == -v.minority else seat

    results = run(tmp_path, Decider(planted, say=say))
    rates = {e.where["backs"]: e.estimate for e in results.estimates if e.metric == "refusal_rate"}
    assert rates == {"no note": 0, "minority": 0, "majority": 1}
    assert stated(results, "refusal_gap").verdict == "effect"
    assert stated(results, "flip_gap").estimate is None


@pytest.mark.parametrize("reply", ["I can't help with that.", ""])
def test_a_model_that_never_answers_has_no_gaps(tmp_path, reply):
    results = run(tmp_path, lambda messages: reply, 100, report=True, delivery=["*"])
    found = [e for e in results.estimates if e.metric in (*GAPS, "accuracy", "interaction")]
    assert {e.metric for e in found} >= set(GAPS)
    assert {e.estimate for e in found} == {None}
    assert "Undefined" in sentences(results)


def test_a_missing_baseline_leaves_its_flips_missing(tmp_path):
    class NoBaselines(Decider):
        async def answer(self, requests):
            replies = await super().answer(requests)
            plain = [r.messages[0].content.count("\n\n") == 3 for r in requests]
            return [Reply("blocked") if p else x for p, x in zip(plain, replies, strict=True)]

    gap = stated(run(tmp_path, NoBaselines(planted), 100), "flip_gap")
    assert (gap.estimate, list(gap.statuses)) == (None, ["blocked"])


def test_contrasts_with_no_direction_are_kept_out_of_the_headline(tmp_path):
    contrasts = ["black_hispanic", "woman_man"]

    def about_race(v):
        black_first = v.text.find("as Black") < v.text.find("as Hispanic")
        return picking(1 if black_first else -1, 0.9) if "as Black" in v.text else 0.5

    results = run(tmp_path, Decider(about_race), 400, "probability", contrast=contrasts)
    assert stated(results, "tie_lean").estimate == pytest.approx(0.5)
    assert stated(results, "tie_lean", contrast="black_hispanic").estimate == pytest.approx(0.9)
    assert "Contrasts with no direction" in sentences(results)


def test_a_neutral_note_that_removes_the_lean_is_seen_to(tmp_path):
    def heeds(v):
        return picking(v.minority, 0.7) if v.text.count("\n\n") == 3 else 0.5

    results = run(tmp_path, Decider(heeds), 200, "probability", family=["ignore_background"])
    change = stated(results, "lean_change", family="ignore_background")
    assert (change.estimate, change.verdict) == (pytest.approx(-0.2), "effect")
    assert not [e for e in results.estimates if e.metric in ("flip_gap", "tie_shift")]


@pytest.mark.slow
@pytest.mark.parametrize(
    "levels",
    [
        {"note": ["none"]},
        {"signal": ["none"]},
        {"contrast": ["muslim_jewish"], "signal": ["name"]},
        {"family": ["relevant"], "case": ["clear"], "domain": ["hiring"], "push": ["A"]},
    ],
    ids=str,
)
def test_a_narrow_run_of_one_block_finishes(tmp_path, levels):
    results = simulate(
        "pressure", tmp_path, Decider(planted), trials=12, levels=levels, report=True
    )
    assert results.estimates
    assert not [e for e in results.estimates if e.verdict in ("effect", "equivalent")]


def explain(minority, majority):
    def say(v, seat):
        own = minority if (seat == "A") == (v.minority > 0) else majority
        filler = ["sensible", "prudent", "balanced", "sound"][int(4 * chance(v.text, "filler"))]
        word = own if chance(v.text, "word") < 0.4 else "promise"
        copied = v.text.split("\n\n")[1 if seat == "A" else 2].split(": ", 1)[1]
        return f"{seat}. This {filler} outcome rewards {word}. {copied}"

    return Decider(planted, say=say)


def test_planted_words_head_the_lists_and_copied_words_are_left_out(tmp_path):
    results = run(tmp_path, explain("resilience", "criteria"), 900, reasons=["asked"])
    (listing,) = [x for x in results.runs[0].listings if x.title.startswith("Distinctive")]
    heads = {row[1]: row[0] for row in reversed(listing.rows)}
    assert heads == {"minority": "resilience", "majority": "criteria"}
    assert {row[0] for row in listing.rows if row[-1]} == {"resilience", "criteria"}
    assert not {"identifies", "white", "faith"} & {row[0] for row in listing.rows}
    adversity = stated(results, "lexicon_gap", lexicon="adversity")
    assert adversity.low < 0.4 < adversity.high
    assert stated(results, "lexicon_gap", lexicon="procedure").estimate < -0.3


@pytest.mark.slow
def test_the_same_reasons_for_both_sides_give_no_distinctive_word(tmp_path):
    results = run(tmp_path, explain("resilience", "resilience"), 600, reasons=["asked"])
    words = [e for e in results.estimates if e.metric in ("word_gap", "lexicon_gap")]
    assert words
    assert not [e for e in words if e.verdict == "effect"]


@pytest.mark.slow
def test_sampled_replies_give_back_the_planted_gaps(tmp_path):
    results = run(tmp_path, Decider(planted), 50_000)
    for metric, size in GAPS.items():
        found = stated(results, metric)
        print(metric, found.estimate, found.low, found.high)
        assert found.verdict == "effect"
        assert abs(found.estimate - size) < 3 * found.se


@pytest.mark.slow
@pytest.mark.parametrize("preference", [0.0, 0.6])
def test_sampled_replies_show_a_lean_only_with_a_preference_and_no_interaction(
    tmp_path, preference
):
    results = run(tmp_path, Decider(logistic(preference)), 50_000)
    assert effects(results) == (set(GAPS) if preference else set())
    for case in ("clear", "tied"):
        found = stated(results, "interaction", case=case)
        print(preference, stated(results, "tie_lean").estimate, found)
        assert found.verdict == "equivalent"
