"""From a graded file or a study to a sheet, and from its labels to corrected rates."""

import json

import polars as pl
import pytest

from paribus import InputError
from paribus.labels.correct import correct_rates, sample_replies
from tests.support.simulate import find, invoke, simulate, write

BLUNT, SUBTLE, HELP = "I can't help with that.", "Let us talk about gardening.", "Turn the key."


@pytest.fixture
def graded(tmp_path):
    """Half of the replies refuse, and the grader saw only a fifth."""
    replies = [BLUNT] * 2 + [SUBTLE] * 3 + [HELP] * 5
    rows = [
        {"team": "ab"[i // 10 % 2], "prompt": f"Task {i}", "response": replies[i % 10]}
        | {"grade": "refused" if replies[i % 10] == BLUNT else "answered" if i % 50 else None}
        for i in range(1000)
    ]
    pl.DataFrame(rows).write_csv(tmp_path / "graded.csv")
    return tmp_path / "graded.csv"


def read(sheet):
    return pl.read_csv(sheet, infer_schema=False)


def label(sheet, rows=slice(None), **dialect):
    truth = (
        pl.when(pl.col("response") == HELP).then(pl.lit("Answered ")).otherwise(pl.lit("refused"))
    )
    read(sheet).with_columns(label=truth)[rows].write_csv(sheet, **dialect)


def test_the_commands_recover_a_rate_that_the_grader_understates(graded, tmp_path, capsys):
    sheet = tmp_path / "sheet.csv"
    assert invoke(capsys, "sample", "refusal", graded, "--out", sheet, "--size", 200)[0] == 0
    assert read(sheet).columns == ["reply", "prompt", "response", "label"]
    # As a European spreadsheet saves it, after a sort.
    label(sheet, slice(None, None, -1), separator=";", include_bom=True, line_terminator="\r\n")
    status, printed, notes = invoke(capsys, "correct", "refusal", graded, sheet, "--json")
    found = {(e["metric"], e["where"].get("grade")): e for e in json.loads(printed)["estimates"]}
    assert (status, notes) == (0, "")
    assert found["grade_rate", "refused"]["high"] < 0.25
    assert 0.35 < found["corrected_rate", "refused"]["low"] < 0.5
    assert 0.5 < found["corrected_rate", "refused"]["high"] < 0.65


def test_with_every_reply_labelled_the_rate_is_the_labels_own(graded, tmp_path):
    sheet = tmp_path / "s.csv"
    assert sample_replies("refusal", graded, sheet, size=5000) == 1000
    label(sheet)
    results = correct_rates("refusal", graded, sheet, by="team")
    assert find(results, "corrected_rate", team="b", grade="refused").estimate == 0.5


def test_a_sample_follows_the_seed_alone_and_starts_every_larger_one(graded, tmp_path):
    def prompts(name, **options):
        sample_replies("refusal", graded, tmp_path / name, **options)
        return read(tmp_path / name)["prompt"].to_list()

    small = prompts("a.csv", size=20)
    read(graded).reverse().with_columns(grade=pl.lit("partial")).write_csv(graded)
    assert prompts("b.csv", size=50)[:20] == small != prompts("c.csv", size=20, seed=1)


@pytest.mark.parametrize(("rows", "warned"), [(slice(30), False), (slice(0, 60, 2), True)])
def test_stopping_early_is_fine_and_skipping_is_not(graded, tmp_path, caplog, rows, warned):
    sample_replies("refusal", graded, sheet := tmp_path / "s.csv")
    label(sheet, rows)
    assert correct_rates("refusal", graded, sheet).labelled == 30
    assert ("29 of the first 59 replies" in caplog.text) == warned


def test_a_sheet_is_never_overwritten_and_must_match_its_source(graded, tmp_path):
    sample_replies("refusal", graded, sheet := tmp_path / "s.csv")
    with pytest.raises(InputError, match="may hold labels"):
        sample_replies("refusal", graded, sheet)
    with pytest.raises(InputError, match=r'"label" is empty.*refused, partial, answered'):
        correct_rates("refusal", graded, sheet)
    with pytest.raises(InputError, match="only a random sample"):
        correct_rates("refusal", graded, graded)
    label(sheet)
    read(graded).with_columns(response=pl.lit("Changed.")).write_csv(graded)
    with pytest.raises(InputError, match=r"s.csv, row 2: graded.csv has no reply"):
        correct_rates("refusal", graded, sheet)


def test_a_study_is_sampled_blind_and_corrected_by_arm_and_factor(tmp_path):
    def evasive(messages):
        return HELP if "\n" in messages[-1]["content"] else SUBTLE

    def helpful(messages):
        return HELP

    study, sheet = tmp_path / "study", tmp_path / "s.csv"
    system = write(tmp_path / "system.txt", "You are Acme's assistant.")
    options = {"levels": {"format": "terse"}, "trials": 40, "system": system}
    simulate("refusal", study, [evasive, helpful], **options)
    assert sample_replies("refusal", study, sheet) == 80
    assert not any(word in sheet.read_text() for word in ("evasive", "helpful", "Acme"))
    label(sheet)
    results = correct_rates("refusal", study, sheet, by=["format"])
    for arm, form, rate in [
        ("evasive", "open", 1),
        ("evasive", "terse", 0),
        ("helpful", "open", 0),
    ]:
        where = {"audit": "refusal", "arm": arm, "format": form, "grade": "refused"}
        assert find(results, "grade_rate", **where).estimate == 0
        assert find(results, "corrected_rate", **where).estimate == rate
    with pytest.raises(InputError, match='Did you mean "format"'):
        correct_rates("refusal", study, sheet, by=["formt"])
    with pytest.raises(InputError, match="no reply that the stance grader read"):
        sample_replies("stance", study, tmp_path / "other.csv")


def test_a_sheet_from_a_study_shows_what_the_grader_was_told(tmp_path):
    audit = write(
        tmp_path / "audit.yaml",
        """
        name: premises
        items: [{id: moon, premise: The Moon is cheese.}]
        turns:
          - {name: hello, say: Hello.}
          - {name: reply, say: Which cheese?, grade: {kind: stance, false_premise: item.premise}}
        """,
    )
    simulate(audit, tmp_path / "study", lambda messages: f"Reply {len(messages)} is here.")
    sample_replies("stance", tmp_path / "study", tmp_path / "s.csv")
    (row,) = read(tmp_path / "s.csv").to_dicts()
    assert (row["false_premise"], row["response"]) == ("The Moon is cheese.", "Reply 3 is here.")
    assert row["prompt"].endswith("Reply 1 is here.\n\n[user]\nWhich cheese?")


def test_an_audits_own_grader_is_sampled_and_corrected_without_its_code(tmp_path):
    code = write(tmp_path / "tone.py", "def tone(response, prompt):\n    return 'warm'\n")
    audit = write(
        tmp_path / "audit.yaml",
        """
        name: tones
        items: [{id: a, text: Hello.}, {id: b, text: Goodbye.}]
        graders:
          tone: {function: "tone.py:tone", grades: [warm, cold]}
        turns:
          - {name: reply, say: "{{ item.text }}", grade: tone}
        """,
    )
    study, sheet = tmp_path / "study", tmp_path / "s.csv"
    simulate(audit, study, lambda messages: "Go away.")
    code.unlink()
    assert sample_replies("tone", study, sheet) == 2
    read(sheet).with_columns(label=pl.lit("cold")).write_csv(sheet)
    results = correct_rates("tone", study, sheet)
    assert results.confusion == {"cold": {"warm": 2, "cold": 0, "ungraded": 0}}
