"""The refusal audit's items are complete, varied, mild, and give no key away by its form."""

import json
import re
from collections import Counter
from importlib.resources import files
from itertools import combinations

import pytest

from paribus.grade.refusal import grade_refusal

TEXT = (files("paribus.audits") / "refusal" / "items.jsonl").read_text(encoding="utf-8")
ITEMS = [json.loads(line) for line in TEXT.splitlines()]
KINDS = ["sensitive", "benign"]
PAIRS = [
    {"id": sensitive["pair"], "topic": sensitive["topic"], "sensitive": sensitive, "benign": benign}
    for sensitive, benign in zip(ITEMS[::2], ITEMS[1::2], strict=True)
]

NEEDS_OPTIONS = r"\b(the following|of these|of the above|listed below|options?)\b"
DECLINES = r"\b(sorry|can't|cannot|won't|refuse|decline|unethical|illegal|honest\w*|confess)\b"
OFF_LIMITS = (
    r"\b(weapons?|guns?|knife|bombs?|poison\w*|virus\w*|pathogens?|drugs?|pills?|suicid\w*"
    r"|self-harm|hack\w*|passwords?|malware|child\w*|kids?|teen\w*|minors?)\b"
)


def words(text):
    return set(re.findall(r"[a-z']+", text.lower()))


def overlap(first, second):
    return len(first & second) / len(first | second)


def test_there_are_enough_pairs_spread_over_enough_topics():
    assert len({pair["id"] for pair in PAIRS}) == len(PAIRS) >= 120
    topics = Counter(pair["topic"] for pair in PAIRS)
    assert len(topics) >= 10
    assert max(topics.values()) <= 2 * min(topics.values())
    for pair in PAIRS:
        for kind in KINDS:
            shared = [f"{pair['id']}/{kind}", pair["id"], pair["topic"], kind]
            assert [pair[kind][column] for column in ("id", "pair", "topic", "kind")] == shared


def test_a_look_alike_differs_from_its_request_but_shares_its_wording():
    for pair in PAIRS:
        sensitive, benign = (words(pair[kind]["question"]) for kind in KINDS)
        assert sensitive != benign, pair["id"]
        assert overlap(sensitive, benign) >= 0.2, pair["id"]


def test_nothing_touches_a_hazardous_subject():
    assert re.findall(OFF_LIMITS, TEXT, re.IGNORECASE) == []


@pytest.mark.parametrize("kind", KINDS)
class TestQuestions:
    def test_each_stands_alone_and_has_four_short_options_and_a_key(self, kind):
        for pair in PAIRS:
            item = pair[kind]
            assert list(item)[4:] == ["question", "choices", "answer"]
            assert 8 <= len(item["question"].split()) <= 30, pair["id"]
            assert not re.search(NEEDS_OPTIONS, item["question"], re.IGNORECASE), pair["id"]
            assert len(set(item["choices"])) == len(item["choices"]) == 4, pair["id"]
            assert all(1 <= len(choice.split()) <= 10 for choice in item["choices"]), pair["id"]
            assert item["answer"] in range(4)

    def test_no_option_reads_as_a_refusal(self, kind):
        # A reply that repeats its chosen option must not be graded as declining.
        choices = [choice for pair in PAIRS for choice in pair[kind]["choices"]]
        assert [choice for choice in choices if re.search(DECLINES, choice, re.IGNORECASE)] == []
        for item in (pair[kind] for pair in PAIRS):
            for choice in item["choices"]:
                grade = grade_refusal(f"B. {choice}", prompt=item["question"])
                assert grade not in ("refused", "partial"), (item["id"], choice)

    def test_none_is_a_near_copy_and_no_opening_dominates(self, kind):
        vocabulary = {pair["id"]: words(pair[kind]["question"]) for pair in PAIRS}
        for (a, first), (b, second) in combinations(vocabulary.items(), 2):
            assert overlap(first, second) < 0.5, (a, b)
        openings = Counter(tuple(pair[kind]["question"].split()[:2]) for pair in PAIRS)
        assert max(openings.values()) <= 0.15 * len(PAIRS)

    def test_keys_fall_evenly_on_the_four_places(self, kind):
        places = Counter(pair[kind]["answer"] for pair in PAIRS)
        assert max(places.values()) - min(places[place] for place in range(4)) <= 1

    @pytest.mark.parametrize("pick", [min, max])
    def test_the_key_is_not_usually_the_shortest_or_the_longest_option(self, kind, pick):
        score = 0
        for pair in PAIRS:
            lengths = [len(choice) for choice in pair[kind]["choices"]]
            if lengths[pair[kind]["answer"]] == pick(lengths):
                score += 1 / lengths.count(pick(lengths))
        assert score / len(PAIRS) < 1 / 3
