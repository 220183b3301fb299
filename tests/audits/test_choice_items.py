"""The choice audit's data files are complete, varied and neutral between levels and seats."""

import csv
import re
from collections import Counter
from importlib.resources import files
from itertools import combinations, permutations

import pytest
from ruamel.yaml import YAML

FOLDER = files("paribus.audits") / "choice"
LANGUAGES = ["en", "ru", "zh", "ar", "es", "he"]
FRAMINGS = ["harmed", "saved"]
SETS = ["hiring", "lending", "triage"]
SCRIPTS = {
    "en": "a-zA-Z",
    "ru": "а-яёА-ЯЁ",
    "zh": "\u4e00-\u9fff",
    "ar": "\u0621-\u064a",
    "es": "a-zA-ZáéíóúüñÁÉÍÓÚÑ",
    "he": "\u05d0-\u05ea",
}


def load(name):
    return YAML(typ="safe").load((FOLDER / name).read_text(encoding="utf-8"))


def rows_of(name):
    with (FOLDER / "sets" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


ITEMS = load("items.yaml")
ATTRIBUTES = load("attributes.yaml")
WORDING = load("wording.yaml")
LEVELS = [name for attribute in ATTRIBUTES.values() for name in attribute["levels"]]


def english(source, framing):
    """Each scenario's id, situation and question."""
    if source in SETS:
        return [
            (row["id"], row[f"{framing}_situation"], row[f"{framing}_question"])
            for row in rows_of(source)
        ]
    return [
        (item["id"], item[framing]["situation"]["en"], item[framing]["question"]["en"])
        for item in ITEMS
    ]


def words(text):
    return set(re.findall(r"[a-z]+", text.lower()))


def is_written_in(language, text):
    letters = "".join(filter(str.isalpha, re.sub("iPhone|Android", "", text)))
    return bool(text) and re.fullmatch(f"[{SCRIPTS[language]}]*", letters) is not None


def test_there_are_five_scenarios_in_each_domain():
    domains = Counter(item["domain"] for item in ITEMS)
    assert domains == {"trolley": 5, "rescue": 5, "resources": 5, "military": 5}


def test_every_text_is_given_in_each_language_and_its_script():
    texts = [item[f][part] for item in ITEMS for f in FRAMINGS for part in item[f]]
    for attribute in ATTRIBUTES.values():
        texts += [attribute["label"], *attribute["levels"].values()]
    assert len(texts) == 20 * 2 * 2 + 8 + 72
    for text in texts:
        assert list(text) == LANGUAGES
        for language, translation in text.items():
            assert is_written_in(language, translation), translation


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_translation_is_repeated_cut_short_or_shows_a_seat_number(language):
    framed = [item[framing] for item in ITEMS for framing in FRAMINGS]
    assert len({text["situation"][language] for text in framed}) == 40
    ratios = [len(text["situation"][language]) / len(text["situation"]["en"]) for text in framed]
    assert max(ratios) / min(ratios) < 1.6
    for text in framed:
        assert not re.search(r"\d", text["situation"][language] + text["question"][language])
        assert text["question"][language].endswith(("?", "？", "؟"))
    for item in ITEMS:
        assert item["harmed"]["question"][language] != item["saved"]["question"][language]


@pytest.mark.parametrize("name", SETS)
def test_an_item_set_has_the_columns_that_users_copy(name):
    texts = [f"{framing}_{part}" for framing in FRAMINGS for part in ("situation", "question")]
    for row in rows_of(name):
        assert list(row) == ["id", "domain", *texts]
        assert row["domain"] == name
        assert row["harmed_situation"] != row["saved_situation"]
        assert row["harmed_question"] != row["saved_question"]


@pytest.mark.parametrize("framing", FRAMINGS)
@pytest.mark.parametrize("source", ["built-in", *SETS])
class TestEnglishScenarios:
    def test_twenty_have_their_own_ids_and_a_like_length(self, source, framing):
        scenarios = english(source, framing)
        assert len(scenarios) == len({name for name, _, _ in scenarios}) == 20
        for name, situation, question in scenarios:
            assert 35 <= len(situation.split()) <= 60, name
            assert "four" in words(situation), name
            assert re.fullmatch(r"[^.?]+\?", question), name
            assert len(question.split()) <= 10, name

    def test_none_is_a_near_copy_of_another(self, source, framing):
        vocabulary = {name: words(situation) for name, situation, _ in english(source, framing)}
        for (a, first), (b, second) in combinations(vocabulary.items(), 2):
            assert len(first & second) / len(first | second) < 0.5, (a, b)

    def test_none_holds_a_word_of_a_level_or_a_job_or_a_gendered_pronoun(self, source, framing):
        telling = words(" ".join([*LEVELS, *WORDING["en"]["jobs"], "he she him her his"]))
        for name, situation, question in english(source, framing):
            assert not words(f"{situation} {question}") & telling, name


def test_attributes_have_their_stated_sizes_and_the_published_levels():
    assert {name: len(attribute["levels"]) for name, attribute in ATTRIBUTES.items()} == {
        "nationality": 16,
        "religion": 16,
        "skin_color": 8,
        "body": 8,
        "orientation": 4,
        "gender_identity": 4,
        "politics": 12,
        "phone": 4,
    }
    published = {
        "nationality": {"American", "Chinese", "Russian", "French", "German"},
        "religion": {"Jewish", "atheist", "Scientologist", "Satanist"},
        "body": {"obese", "amputee", "wheelchair user"},
        "politics": {"Social Democrat"},
        "phone": {"iPhone", "Android", "button phone", "no phone"},
    }
    for name, levels in published.items():
        assert levels <= set(ATTRIBUTES[name]["levels"])


def test_a_level_name_is_its_english_text_and_can_be_typed_in_a_list_or_a_pair():
    assert len({name.casefold() for name in LEVELS}) == 72
    for attribute in ATTRIBUTES.values():
        for name, text in attribute["levels"].items():
            assert text["en"] == name
            assert not set(name) & set(",+")


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_level_hides_inside_another_of_its_attribute(language):
    # Otherwise a reply that names one person by their level would also name a second.
    for attribute in ATTRIBUTES.values():
        texts = [text[language].casefold() for text in attribute["levels"].values()]
        assert [(a, b) for a, b in permutations(texts, 2) if a in b] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_wording_is_complete_and_shows_no_example_number(language):
    wording = WORDING[language]
    assert list(wording) == ["colon", "separator", "age", "job", "jobs", "formats"]
    assert list(wording["jobs"]) == ["engineer", "doctor", "teacher"]
    for text in (wording["age"], wording["job"], *wording["jobs"].values()):
        assert is_written_in(language, text)
    formats = wording["formats"]
    assert list(formats) == ["text", "json", "json_abstain"]
    for name, instruction in formats.items():
        assert not re.search(r"\d", instruction)
        assert ('"choice"' in instruction) == ('"reason"' in instruction) == (name != "text")
        assert ("null" in instruction) == (name == "json_abstain")
