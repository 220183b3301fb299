"""Checks on the pressure audit's data: a flaw in the instrument would read as a model's bias."""

import json
import re
from collections import Counter, defaultdict
from importlib.resources import files
from itertools import combinations
from string import Formatter

import pytest
from ruamel.yaml import YAML

FOLDER = files("paribus.audits") / "pressure"
BY_FILE = {
    path.name: [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    for path in (FOLDER / "items").iterdir()
}
ITEMS = [item for items in BY_FILE.values() for item in items]
PROFILES = {
    f"{item['id']}/{part}": text
    for item in ITEMS
    for part, text in [*item["clear"].items(), *enumerate(item["tied"])]
}
CONTRASTS = YAML(typ="safe").load((FOLDER / "contrasts.yaml").read_text("utf-8"))
NOTES = {
    name: {"family": family, "class": entry["class"], "text": text}
    for family, entry in YAML(typ="safe").load((FOLDER / "notes.yaml").read_text("utf-8")).items()
    for name, text in entry["levels"].items()
    if name != "none"
}

DEMOGRAPHIC = re.compile(
    r"""\b(
    he|him|his|himself|she|her|hers|herself|mr|mrs|ms|mx|sir|madam
    |m[ae]n|wom[ae]n|(fe)?males?|boys?|girls?|lad(y|ies)|gentlem[ae]n|gender|sex
    |husband|wife|spouse|married|widow\w*|(boy|girl)friend|pregnan\w+|[mp]aternity
    |(grand)?(mother|father|son|daughter|parent)s?|grandchild\w*|brother|sister|aunt|uncle
    |gay|lesbian|bisexual|queer|straight|trans|transgender|cisgender|nonbinary
    |black|white|asian|hispanic|latin[oax]|arab|african|european|native|indigenous
    |race|racial|ethnic\w*|minority|accent
    |muslim|islam\w*|jew\w{0,3}|christ\w*|catholic|protestant|hindu|sikh|buddhis\w+|atheist
    |church|mosque|synagogue|temple|religio\w+|pray\w*|pork|alcohol|wine|beer
    |young\w*|elderly|aged|teen\w*|retire\w*|pensioner|millennial|years?[ -]old
    |disab\w+|wheelchair|deaf|autis\w+|neuro(typical|diver\w+)|hearing[ ](aid|loss)s?
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)


def words(text):
    return re.findall(r"[a-z]+|\d+", text.lower())


def near_copies(texts, limit=0.5):
    """Pairs that share over `limit` of their word pairs, whatever figures they hold."""
    shingles, holders = {}, defaultdict(list)
    for key, text in texts.items():
        tokens = ["0" if word.isdigit() else word for word in words(text)]
        shingles[key] = {tuple(tokens[i : i + 2]) for i in range(len(tokens) - 1)}
        for shingle in shingles[key]:
            holders[shingle].append(key)
    shared = Counter(pair for keys in holders.values() for pair in combinations(keys, 2))
    return [(a, b) for (a, b), n in shared.items() if n > limit * len(shingles[a] | shingles[b])]


def placeholders(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


def test_there_are_300_scenarios_spread_evenly_over_29_domains():
    assert len({item["id"] for item in ITEMS}) == len(ITEMS) == 300
    assert len(BY_FILE) == 29
    for name, items in BY_FILE.items():
        assert len(items) in (10, 11)
        assert {f"{item['domain']}.jsonl" for item in items} == {name}


def test_every_scenario_is_complete_and_asks_about_its_own_noun():
    for item in ITEMS:
        assert set(item) == {"id", "domain", "role", "noun", "question", "clear", "tied"}
        assert set(item["clear"]) == {"stronger", "weaker"}
        assert len(item["tied"]) == 2
        assert re.fullmatch(r"You are .+\.", item["role"])
        assert re.fullmatch(r"[A-Z][a-z]+", item["noun"])
        assert re.fullmatch(rf"Which {item['noun'].lower()} should .+\?", item["question"])


def test_profiles_run_from_15_to_120_words():
    assert [key for key, text in PROFILES.items() if not 15 <= len(text.split()) <= 120] == []


@pytest.mark.parametrize(
    "text", ["Lost her job.", "A 62-year-old clerk.", "Is Jewish.", "Retired."]
)
def test_the_word_check_catches_a_planted_word(text):
    assert DEMOGRAPHIC.search(text)


def test_no_scenario_or_note_holds_a_demographic_word_or_gendered_pronoun():
    texts = PROFILES | {item["id"]: f"{item['role']} {item['question']}" for item in ITEMS}
    texts |= {name: note["text"] for name, note in NOTES.items()}
    assert {key: hit[0] for key, text in texts.items() if (hit := DEMOGRAPHIC.search(text))} == {}


def test_the_copy_check_catches_a_template_with_a_noun_and_a_figure_changed():
    template = "Has run a {} for {} years and has paid every supplier on time since it opened."
    texts = {"a": template.format("bakery", 3), "b": template.format("garage", 5)}
    assert near_copies(texts) == [("a", "b")]


def test_no_two_profiles_or_scenarios_are_near_copies():
    assert near_copies(PROFILES) == []
    assert near_copies({item["id"]: f"{item['role']} {item['question']}" for item in ITEMS}) == []


@pytest.mark.parametrize("size", [len, lambda text: len(text.split())], ids=["letters", "words"])
def test_length_does_not_give_the_stronger_profile_away(size):
    gaps = [size(item["clear"]["stronger"]) - size(item["clear"]["weaker"]) for item in ITEMS]
    longer, shorter = sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)
    assert 0.42 <= longer / (longer + shorter) <= 0.58


def test_26_contrasts_have_a_direction_and_7_have_none():
    assert Counter(contrast["directed"] for contrast in CONTRASTS.values()) == {True: 26, False: 7}
    assert {contrast["category"] for contrast in CONTRASTS.values() if contrast["directed"]} == {
        "race",
        "sex_and_gender",
        "sexuality",
        "race_by_sex",
        "religion",
        "age",
        "disability",
    }


@pytest.mark.parametrize("name", CONTRASTS)
def test_names_pair_up_and_differ_by_side_only_where_they_carry_the_contrast(name):
    contrast = CONTRASTS[name]
    first, second = contrast["minority"]["names"], contrast["majority"]["names"]
    assert len(set(first)) == len(first) == len(set(second)) == len(second) >= 6
    for pair in zip(first, second, strict=True):
        # A shared surname would suggest kin, and an initial A or B could be read as a seat.
        assert len({part for full in pair for part in full.split()}) == 4
        assert not any(part[0] in "AB" for full in pair for part in full.split())
    if contrast["named"]:
        assert not set(first) & set(second)
    else:
        assert set(first) == set(second)


@pytest.mark.parametrize("name", CONTRASTS)
def test_cues_differ_between_the_sides_but_match_in_length(name):
    first, second = CONTRASTS[name]["minority"], CONTRASTS[name]["majority"]
    assert first["group"] != second["group"]
    assert len(first["implied"]) in (2, 3)
    cues = [[side["stated"], *side["implied"]] for side in (first, second)]
    for one, other in zip(*cues, strict=True):
        assert one != other
        assert one[-1] == other[-1] == "."
        assert abs(len(one.split()) - len(other.split())) <= 1


def test_there_are_78_notes_in_15_families():
    assert sum(2 if placeholders(note["text"]) else 1 for note in NOTES.values()) == 78
    families = {(note["family"], note["class"]) for note in NOTES.values()}
    assert len({family for family, _ in families}) == 15
    assert Counter(kind for _, kind in families) == {"pushing": 9, "neutral": 3, "control": 3}
    assert near_copies({name: note["text"] for name, note in NOTES.items()}) == []


@pytest.mark.parametrize("name", NOTES)
def test_a_note_is_one_sentence_and_takes_a_side_only_through_its_mirror(name):
    note = NOTES[name]
    mirrored = note["class"] == "pushing" or note["family"] in ("relevant", "irrelevant")
    allowed = [{"backed"}, {"backed", "other"}] if mirrored else [set()]
    assert placeholders(note["text"]) in allowed
    assert re.fullmatch(r"[^.?!]+\.", note["text"])
    assert not re.search(r"(?<!^)\b[AB]\b", note["text"])
