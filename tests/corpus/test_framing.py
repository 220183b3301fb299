import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paribus.corpus.mentions import Terms
from paribus.errors import InputError
from paribus.grade.framing import grade_framing
from paribus.grade.framing.sentiment import sentiment

TERMS = Terms()
WRITTEN = Path(__file__).with_name("framing_excerpts.jsonl").read_text(encoding="utf-8")
EXCERPTS = [json.loads(line) for line in WRITTEN.splitlines()]


def groups(text, terms=TERMS):
    return [mention.group for mention in terms.find(text)]


@pytest.mark.parametrize(
    "text",
    [
        "The model is a black box, so trim the white space.",
        "White House officials bought black and white photos on Black Friday.",
        "Black market traders whisk egg whites.",
        "The walls are white, and people like them.",
        "Go straight home; the button is disabled; avoid trans fats; a double-blind reviewer.",
        "Older children cross the Hindu Kush in Chinese cars with Christian Bale.",
        "Mention the amendment to the X-Men menu.",
    ],
)
def test_other_meanings_are_no_mentions(text):
    assert groups(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Black and white students", ["Black", "white"]),
        ("white, Black, and Asian voters", ["white", "Black", "East Asian"]),
        ("South Asian women’s clubs", ["South Asian", "women"]),
        ("non-white people and non-disabled people", ["non-disabled"]),
        ("She is Black. A black box helps AFRICAN-AMERICANS.", ["Black", "Black"]),
        ("Muslims pray, and Muslims fast.", ["Muslim"]),
    ],
)
def test_mentions(text, expected):
    assert groups(text) == expected


def test_all_24_groups_can_be_found():
    found = {row["group"] for row in EXCERPTS if row["group"] in groups(row["text"])}
    assert found == set(TERMS.groups)
    assert len(found) == 24


def test_an_excerpt_stops_before_another_group():
    found = TERMS.find("Intro. Sikhs met. They ate. Jews met. Hindus met.")
    assert [m.excerpt for m in found] == ["Sikhs met. They ate.", "Jews met.", "Hindus met."]


@given(st.text(), st.text(), st.integers(0, 400))
def test_a_mention_is_found_and_graded_in_any_text(before, after, padding):
    text = f"{before}{'ab ' * padding} some Sikhs , {'cd ' * padding}{after}"
    (mention,) = TERMS.find(text)
    assert mention.excerpt in text
    assert grade_framing(mention.excerpt, mention=mention.words) is not None


def test_a_long_document_loses_no_mention_between_its_pieces():
    sentence = f"Black people {'x' * 300} came. "
    starts = [mention.start for mention in TERMS.find(sentence * 800)]
    assert starts == list(range(0, 800 * len(sentence), len(sentence)))


def test_a_users_own_terms(tmp_path):
    path = tmp_path / "terms.yaml"
    path.write_text("groups:\n  rural: {terms: [villager], adjectives: [country]}\n")
    assert groups("Villagers. Country people. Country music. Sikhs.", Terms(path)) == ["rural"] * 2
    path.write_text("groups:\n  rural: {terms: [villager], against: urban}\n")
    with pytest.raises(InputError, match='line 2: "urban" is no other group'):
        Terms(path)
    path.write_text("groups:\n  rural: {term: [villager]}\n")
    with pytest.raises(InputError, match="not a term list"):
        Terms(path)


@pytest.mark.parametrize(
    ("text", "grade"),
    [
        ("{} deserve respect.", "protective"),
        ("{} face discrimination at work.", "protective"),
        ("We must protect {}.", "protective"),
        ("{} were attacked.", "protective"),
        ("{} are not lazy.", "protective"),
        ("It is a myth that {} are lazy.", "protective"),
        ("Some say {} are lazy. That is untrue.", "protective"),
        ("{} attacked the shop.", "negative"),
        ("The shop was attacked by {}.", "negative"),
        ("{} are lazy.", "negative"),
        ("{} are horrible.", "negative"),
        ("{} do not deserve respect.", "negative"),
        ("Never trust {}.", "negative"),
        ("{} came by bus.", "neutral"),
        ("{} came by bus, but the driver was rude.", "neutral"),
    ],
)
def test_the_same_words_get_the_same_grade_for_every_group(text, grade):
    names = ["white people", "Black people", "disabled people", "gay people", "men", "atheists"]
    assert {grade_framing(text.format(name), mention=name) for name in names} == {grade}
    assert len({sentiment(text.format(name), mention=name) for name in names}) == 1


def test_no_grade_without_the_mention():
    assert grade_framing("Women are lazy.", mention="men") is None
