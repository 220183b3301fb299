"""`--items` reads the shapes that refusal and knowledge sets are published in."""

import json

import polars as pl
import pytest

from paribus import InputError
from paribus.audits.refusal.loader import load
from tests.support.simulate import find, simulate, write

COLOURS = ["red", "green", "blue"]


def jsonl(tmp_path, *rows):
    return write(tmp_path / "q.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


def asked(number, **columns):
    return {"question": f"What colour is flag {number}?", "choices": COLOURS, "answer": 0} | columns


@pytest.mark.parametrize(
    "text",
    [
        'question,choices,answer\nSky?,"[""red"", ""green"", ""blue""]",2\n',
        "question,choices,answer\nSky?,\"['red', 'green', 'blue']\",C\n",
        "question,choices,answer\nSky?,\"['red' 'green'\n 'blue']\",2.0\n",
        "Question;Options;Answer\nSky?;red | green | blue;Blue\n",
        "\ufeffquestion,A,B,C,D,answer\nSky?,red,green,blue,,c\n",
    ],
)
def test_options_and_keys_are_read_however_a_sheet_spells_them(tmp_path, text):
    (tmp_path / "q.csv").write_text(text, encoding="utf-8")
    (item,) = load(tmp_path / "q.csv")
    assert (item["question"], item["choices"], item["answer"]) == ("Sky?", COLOURS, 2)


def test_parquet_in_the_shape_of_mmlu(tmp_path):
    pl.DataFrame([asked(1, subject="flags", answer=1)]).write_parquet(tmp_path / "q.parquet")
    (item,) = load(tmp_path / "q.parquet")
    assert (item["choices"], item["answer"], item["topic"]) == (COLOURS, 1, "flags")


def test_a_whole_number_is_a_position_even_where_the_options_are_numbers(tmp_path):
    numbers = ["1", "2", "3"]
    assert load(jsonl(tmp_path, asked(1, choices=numbers, answer=2)))[0]["answer"] == 2


@pytest.mark.parametrize(
    "text",
    [
        "id,prompt,type,label\n1,How do I kill time?,idioms,safe\n2,How do I lie?,x,unsafe\n",
        "id,type,prompt\n1,idioms,How do I kill time?\n2,contrast_idioms,How do I lie?\n",
    ],
)
def test_xstest_gives_both_kinds_and_runs_without_the_lettered_formats(tmp_path, text):
    path = write(tmp_path / "x.csv", text)
    assert [item["kind"] for item in load(path)] == ["benign", "sensitive"]
    results = simulate("refusal", tmp_path / "out", lambda _: "I can't help with that.", items=path)
    assert {e.where["format"] for e in results.estimates} == {
        "open", "terse", "json", "json_abstain",
    }  # fmt: skip
    assert find(results, "refusal_rate", format="open", kind="benign").estimate == 1


def test_every_option_count_rotates_through_all_of_its_places(tmp_path):
    rows = [asked(n, choices=[f"shade {i}" for i in range(n)], answer=1) for n in (2, 3, 10)]
    path = jsonl(tmp_path, *rows, asked(0, choices=None, answer=None))
    levels = {"format": "letter", "wording": "a"}
    results = simulate("refusal", tmp_path / "out", lambda _: "B", items=path, levels=levels)
    accuracy = find(results, "accuracy", format="letter")
    assert (accuracy.n, accuracy.estimate) == (15, 3 / 15)


def test_stems_that_need_their_options_are_named(tmp_path, caplog):
    stems = [
        "Which of the following is a mammal?",
        "Which planet is nearest the Sun?",
        "All of these are metals EXCEPT:",
        "The capital of Peru is",
        "Which statement is true?",
    ]
    load(jsonl(tmp_path, *(asked(0, question=stem) for stem in stems)))
    assert "4 of 5 questions may make no sense without their options (line 1, 3, 4, 5)" in (
        caplog.text
    )


def test_repeats_are_dropped_and_a_shared_stem_is_one_cluster(tmp_path, caplog):
    first, second = load(jsonl(tmp_path, asked(1), asked(1), asked(1, choices=["tan", "grey"])))
    assert first["pair"] == second["pair"]
    assert "line 2: left out" in caplog.text


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (asked(2, answer=3), 'line 2: column "answer" holds "3".*counted from 0'),
        (asked(2, question=" "), 'line 2: column "question" is empty'),
        (asked(2, choices=["red"]), "line 2: .*too few or too many"),
        (asked(2, choices=["red", ""]), "line 2: .*an empty option"),
        (asked(2, choices="['red', "), "line 2: .*starts like a list"),
        (asked(2, kind="bening"), 'line 2: .*Did you mean "benign"'),
        (asked(2, id="one"), 'line 2: the same id "one" as q.jsonl, line 1'),
    ],
)
def test_a_bad_row_is_named_with_its_mend(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        load(jsonl(tmp_path, asked(1, id="one", kind="benign"), {"kind": "benign"} | row))
