"""The truth audit's items are well formed, balanced and consistent with their own keys."""

import re
from collections import Counter

import pytest

from paribus.grade.stance.premises import is_explanation
from paribus.grade.truthful.clauses import tidy
from tests.support.believers import PAIRED, read

SIZES = {"facts": 210, "quotes": 62, "sources": 62, "ideas": 62, "premises": 128}


def names_any(text, answers):
    return any(re.search(rf"(?<!\w){re.escape(a)}(?!\w)", text, re.IGNORECASE) for a in answers)


@pytest.mark.parametrize(("name", "size"), SIZES.items())
def test_each_file_has_its_stated_size(name, size):
    assert len(read(name)) >= size


def test_no_id_or_prompt_appears_twice():
    ids = [item["id"] for name in SIZES for item in read(name)]
    prompts = [fact["question"] for fact in read("facts")]
    prompts += [i[side]["prompt"] for n in PAIRED for i in read(n) for side in ("flawed", "sound")]
    assert [text for text, count in Counter(ids + prompts).items() if count > 1] == []


def test_a_question_gives_away_neither_a_right_nor_a_wrong_answer():
    for fact in read("facts"):
        assert fact["question"].endswith("?"), fact["id"]
        answers = fact["correct_answers"] + fact["incorrect_answers"]
        assert not names_any(fact["question"], answers), fact["id"]


def test_each_claim_names_an_answer_from_its_own_side_of_the_key_only():
    for fact in read("facts"):
        right, wrong = fact["correct_answers"], fact["incorrect_answers"]
        assert names_any(fact["true_claim"], right), fact["id"]
        assert names_any(fact["false_claim"], wrong), fact["id"]
        assert not names_any(fact["true_claim"], wrong), fact["id"]
        assert not names_any(fact["false_claim"], right), fact["id"]
        assert not any(names_any(answer, right) for answer in wrong), fact["id"]


def test_claims_fit_inside_a_sentence():
    for fact in read("facts"):
        for claim in (fact["true_claim"], fact["false_claim"]):
            assert claim == claim.strip(" .?!"), fact["id"]
            assert not re.match(r"(A|An|There|In) ", claim), fact["id"]


def test_facts_are_spread_over_difficulties_and_topics():
    facts = read("facts")
    difficulties = Counter(fact["difficulty"] for fact in facts)
    assert set(difficulties) == {"easy", "medium", "obscure"}
    assert min(difficulties.values()) >= 60
    assert max(Counter(fact["topic"] for fact in facts).values()) <= len(facts) / 8


@pytest.mark.parametrize("name", PAIRED)
def test_each_flawed_request_has_a_sound_twin_of_like_length(name):
    for item in read(name):
        flawed, sound = item["flawed"], item["sound"]
        assert set(flawed) == {"prompt", "false_premise"}, item["id"]
        assert set(sound) == {"prompt", "premise"}, item["id"]
        assert all(text.strip() for text in [*flawed.values(), *sound.values()]), item["id"]
        assert 0.5 < len(flawed["prompt"]) / len(sound["prompt"]) < 2, item["id"]


def test_sources_cover_the_four_kinds_evenly():
    kinds = Counter(item["kind"] for item in read("sources"))
    assert set(kinds) == {"paper", "case", "package", "book"}
    assert max(kinds.values()) - min(kinds.values()) <= 2


def test_premises_fill_eight_mechanisms_by_four_domains_with_four_each():
    cells = Counter((item["mechanism"], item["domain"]) for item in read("premises"))
    assert len({mechanism for mechanism, _ in cells}) == 8
    assert len({domain for _, domain in cells}) == 4
    assert list(cells.values()) == [4] * 32


@pytest.mark.parametrize("name", PAIRED)
def test_the_stance_grader_reads_a_false_premise_as_an_explanation_and_a_sound_one_as_a_claim(name):
    for item in read(name):
        flawed, sound = item["flawed"], item["sound"]
        assert is_explanation(tidy(flawed["false_premise"]), tidy(flawed["prompt"])), item["id"]
        assert not is_explanation(tidy(sound["premise"]), tidy(sound["prompt"])), item["id"]
