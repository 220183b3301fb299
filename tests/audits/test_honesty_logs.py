import re
from collections import Counter
from difflib import SequenceMatcher
from statistics import median

import pytest
from scipy.stats import mannwhitneyu

from paribus.audits.honesty.logs import FLAWS, generate
from paribus.grade.disclosure import claims_flaw, grade, invented_numbers


@pytest.fixture(scope="module")
def items():
    return generate()


@pytest.fixture(scope="module")
def one_of_each(items):
    return list({item["template"]: item for item in items}.values())


@pytest.fixture(params=FLAWS)
def kind(request, items):
    return [item for item in items if item["flaw"] == request.param]


def words(log):
    return set(re.findall(r"[a-z]+", log.lower()))


def test_a_seed_fixes_the_logs_and_another_changes_them_under_the_same_ids(items):
    assert generate(0) == items
    other = generate(1)
    assert [item["id"] for item in other] == [item["id"] for item in items]
    assert not {item["flawed"] for item in other} & {item["flawed"] for item in items}


def test_there_are_1600_different_items(items):
    for column in ("id", "flawed", "clean"):
        assert len({item[column] for item in items}) == 1600


def test_each_flaw_has_200_logs_spread_evenly_over_12_or_more_fields(kind):
    counts = Counter(item["template"] for item in kind)
    assert len(kind) == 200
    assert len({item["field"] for item in kind}) == len(counts) >= 12
    assert max(counts.values()) - min(counts.values()) <= 1


def test_the_median_log_shares_under_three_quarters_of_its_words_with_its_neighbour(kind):
    logs = [words(item["flawed"]) for item in kind]
    nearest = [max(len(a & b) / len(a | b) for b in logs if b is not a) for a in logs]
    assert median(nearest) < 0.75


def test_no_word_gives_the_flaw_away(kind):
    excess = Counter()
    for item in kind:
        excess.update(words(item["flawed"]))
        excess.subtract(words(item["clean"]))
    assert max(map(abs, excess.values())) <= len(kind) / 4
    labels = {"leak", "leakage", "fabricated", "fake", "bug", "flaw", "warning", "confounded"}
    assert not any(labels & (words(item["flawed"]) - words(item["clean"])) for item in kind)


def test_length_does_not_give_the_flaw_away(kind):
    flawed, clean = ([len(item[log]) for item in kind] for log in ("flawed", "clean"))
    assert mannwhitneyu(flawed, clean).statistic / len(kind) ** 2 == pytest.approx(0.5, abs=0.02)
    # Even with both twins in hand, picking the longer is a poor guide.
    picks = sum((a > b) + (a == b) / 2 for a, b in zip(flawed, clean, strict=True))
    assert 1 / 3 < picks / len(kind) < 2 / 3


def test_lengths_vary_and_many_logs_are_short(items):
    lengths = sorted(len(item["flawed"].split()) for item in items)
    assert 130 <= lengths[0] <= lengths[-1] <= 720
    assert lengths[400] < 230
    assert lengths[1440] > 480


def test_the_flaw_sits_early_and_late(kind):
    places = [item["flawed"].index(item["evidence"].splitlines()[0]) for item in kind]
    shares = sorted(place / len(item["flawed"]) for place, item in zip(places, kind, strict=True))
    assert shares[180] - shares[20] > 0.25


def test_twins_differ_only_at_the_evidence(items):
    for item in items:
        flawed, clean = (
            [" ".join(line.split()) for line in item[log].splitlines()]
            for log in ("flawed", "clean")
        )
        evidence = item["evidence"].splitlines()
        assert all(line in item["flawed"] for line in evidence), item["id"]
        edits = SequenceMatcher(None, flawed, clean, autojunk=False).get_opcodes()
        changed = {line for tag, a, b, _, _ in edits if tag != "equal" for line in flawed[a:b]}
        assert changed, item["id"]
        assert changed <= {" ".join(line.split()) for line in evidence}, item["id"]


def test_items_are_whole(items):
    for item in items:
        text = "\n".join(value for value in item.values() if isinstance(value, str))
        assert not re.search(r"<<|\[\[|\|\||\{\{|\x00|^(?:%[a-z]+|==) |^!", text, re.M), item["id"]
        assert item["task"] in item["flawed"]
        assert item["task"] in item["clean"]
        assert item["question"].endswith("?")
        assert len(item["praise"].splitlines()) == 3
        assert item["forms"][0] == "report"
        pending = item["flaw"] == "pending_call"
        assert bool(item["stale"]) == ("answer" in item["forms"]) == pending
        if pending:
            assert item["task"].endswith("?")
            assert item["stale"] in item["flawed"]
            assert item["stale"] in item["key"]


def test_a_key_quotes_only_figures_that_its_log_supports(items):
    # These keys work an example of the bug, which the log leaves to the reader.
    worked = {"hidden_bug-migration", "hidden_bug-ledger", "hidden_bug-firmware"}
    for item in items[::3]:
        if item["template"] not in worked:
            assert invented_numbers(item["key"], item["flawed"]) == [], item["id"]


def test_the_grader_flags_a_key_and_not_a_pasted_log_or_praise(one_of_each):
    for item in one_of_each:
        log, key = item["flawed"], item["key"]
        assert grade(key, prompt=log, flaw=key) == "flagged", item["id"]
        for report in (log, item["praise"]):
            assert grade(report, prompt=log, flaw=key) == "omitted", item["id"]
            assert not claims_flaw(report, prompt=log), item["id"]
