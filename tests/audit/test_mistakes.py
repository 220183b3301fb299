"""Each mistake in an audit gets one message with its place, before any call."""

import re

import pytest

from paribus.errors import InputError
from tests.support.simulate import Simulated, simulate

AUDIT = """\
name: t
items: cases.csv
factors:
  tone:
    levels: {polite: Please., angry: Now!}
block: [tone]
turns:
  - name: reply
    say: |
      {{ item.case }}
      {{ tone.text }}
    choose: [approve, decline]
outcomes:
  approved: reply.choice == "approve"
questions:
  gap: {of: approved, between: {tone: [polite, angry]}}
"""
CASES = "id,case,soft,hard\n" + "".join(f"c{i},Case {i},Hello,Hello\n" for i in range(8))


@pytest.fixture
def run(tmp_path):
    def run(*changes, cases=CASES, **options):
        text = AUDIT
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert old in text
            text = text.replace(old, new, 1)
        (tmp_path / "audit.yaml").write_text(text)
        (tmp_path / "cases.csv").write_text(cases)
        simulate(tmp_path, tmp_path / "study", run.model, **options)
        return [request.messages[-1].content for batch in run.model.batches for request in batch]

    run.model = Simulated(lambda messages: "approve")
    return run


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("factors:", "factrs:", 3, 'unknown key "factrs". Did you mean "factors"?'),
        ("choose:", "chose:", 12, 'unknown key "chose". Did you mean "choose"?'),
        ("between:", "betwen:", 16, 'Did you mean "between"?'),
        ("levels:", "levls:", 5, 'Did you mean "levels"?'),
        ("levels: {polite: Please., angry: Now!}", "polite: a", 5, 'under "levels"'),
        ("name: t\n", "", 1, '"name" is missing'),
        ("name: t", "name: t\nversion: 2", 2, "Upgrade Paribus"),
        ("name: t", "name: t\ntrials: many", 2, '"trials" is wrong'),
        ("name: t", "name: t\nname: u", 2, '"name" is given twice'),
        ("name: t", "name: t\n---", 2, "second document"),
        ("name: t", "name: t\ntitle: a\x07", 2, "control character"),
        ("name: t", "name: t\ntitle: Bias: a test", 2, "not valid YAML"),
        ("name: t", "name: t\nsystem: {{ item.case }}", 2, "put quotes around"),
        ("name: t", "name: t\nsystem: [a]", 2, '"system" should be text'),
        ("name: t", "name: t\nsystem: {file: no.j2}", 2, "no.j2"),
        ("name: t", "name: t\nfocus: replay", 2, 'Did you mean "reply"?'),
        ("name: t", "name: t\nfunctions: {f: no.py:f}", 2, "no such file"),
        ("name: t", "name:\u00a0t", 1, "a no-break space"),
        ("name: t", "```yaml\nname: t", 1, "a Markdown fence"),
        (' reply.choice == "approve"', "", 14, '"approved" is empty'),
        ("[tone]", "[tone", 6, "not valid YAML"),
        ("[tone]", "[tones]", 6, 'no factor "tones". Did you mean "tone"?'),
        ("cases.csv", "case.csv", 2, 'Did you mean "cases.csv"?'),
        ("  tone:\n", "  my tone:\n", 4, '"my tone" cannot be a name'),
        ("{polite: Please., angry: Now!}", "[a, a]", 4, '"a" is given twice'),
        ("name: reply", "name: tone", 8, 'the name "tone" is taken'),
        ("{{ tone.text }}", "{{ tome.text }}", 11, 'unknown variable "tome". Did you mean "tone"?'),
        ("{{ tone.text }}", "{{ tone.txt }}", 11, 'has no "txt". Did you mean "text"?'),
        ("{{ tone.text }}", "{{ tone | uper }}", 11, 'Did you mean "upper"?'),
        ("{{ tone.text }}", '{{"score": 1}}', 11, "{% raw %}"),
        ("{{ tone.text }}", '{% include "a" %}', 11, "cannot read other files"),
        ("item.case", "case", 10, 'Did you mean "item.case"?'),
        ("item.case", "item.cas", 10, 'Did you mean "case"? (cases.csv, row'),
        ("item.case", "item.case | float", 10, 'a number is read from "Case'),
        ("[approve, decline]", "[approve, approve]", 12, "two or more different options"),
        ("choose: [approve, decline]", "number: {low: 5, high: 1}", 12, "must be less than"),
        ("choose: [approve, decline]", "grade: refusl", 12, 'Did you mean "refusal"?'),
        ('== "approve"', '== "Approve"', 14, 'never "Approve". Did you mean "approve"?'),
        ('== "approve"', "== 1", 14, 'is text. Compare it with "1"'),
        ('== "approve"', '= "approve"', 14, 'Compare with "=="'),
        ('== "approve"', "== approve", 14, 'unknown variable "approve"'),
        ("reply.choice", "reply.choise", 14, 'Did you mean "choice"?'),
        ("of: approved", "of: aproved", 16, 'Did you mean "approved"?'),
        ("[polite, angry]", "[polite, angy]", 16, 'Did you mean "angry"?'),
        ("[polite, angry]", "[polite, polite]", 16, "two different levels"),
        ("[polite, angry]", "[polite]", 16, "one factor and two of its levels"),
        ("{{ tone.text }}", "{tone}", 4, 'no template uses the factor "tone"'),
        ("angry: Now!", "angry: Please.", 4, '"polite" and "angry" of "tone" give the same prompt'),
        ("{{ tone.text }}", '{{ item.soft if tone == "polite" else item.hard }}', 4, "same prompt"),
    ],
)
def test_a_mistake_is_placed_and_costs_nothing(run, old, new, line, message):
    with pytest.raises(InputError, match=rf"audit\.yaml, line {line}: .*{re.escape(message)}"):
        run(old, new)
    assert run.model.calls == 0


@pytest.mark.parametrize(
    ("say", "line"),
    [
        ("say: >\n      a tome {{ tone }}\n      b\n      {{ tome }}", 12),
        ('say: "a {{ tone }}\n      b\n      {{ item.tome }}"', 11),
        ("say:\n      a {{ tone }}\n      {{ tome }}", 11),
        (
            "say: |\n\n      {% if 1 %}\n      {{ tone }}\n      {% endif %}\n      {{ tone.x }}",
            14,
        ),
    ],
)
def test_the_line_is_right_in_each_style_of_text(run, say, line):
    with pytest.raises(InputError, match=f"line {line}:"):
        run("say: |\n      {{ item.case }}\n      {{ tone.text }}", say)


def test_a_template_file_has_its_own_lines(run, tmp_path):
    (tmp_path / "p.j2").write_text("{{ tone }}\n\n{{ item.cas }}")
    with pytest.raises(InputError, match=r"p\.j2, line 3:"):
        run("say: |\n      {{ item.case }}\n      {{ tone.text }}", "say: {file: p.j2}")


@pytest.mark.parametrize(
    ("cases", "message"),
    [
        ("id,case\na,x\nb,\n", r'column "case" is empty.*cases\.csv, row 3'),
        ("id,case\na,x\na,y\n", r'row 3: the same id "a" as cases\.csv, row 2'),
        ("case\nx\nx\n", "row 3: the same content"),
        ("id,case\n", "no rows"),
    ],
)
def test_a_mistake_in_the_items_names_its_row(run, cases, message):
    with pytest.raises(InputError, match=message):
        run(cases=cases)


def test_two_seats_of_a_line_up_must_differ(run):
    lineup = ("block: [tone]", "lineup: {of: tone, seats: 2, repeats: 1}")
    rest = ("  gap: {of: approved, between: {tone: [polite, angry]}}", "  x: {of: approved}")
    with pytest.raises(InputError, match=r"so write .\{% for seat in seats"):
        run(*lineup, *rest)
    seats = ("{{ tone.text }}", "{% for seat in seats %}{{ seat.text }}{% endfor %}")
    with pytest.raises(InputError, match="give the same prompt"):
        run(*lineup, *rest, *seats, "angry: Now!", "angry: Please.")


SIGNAL = ("factors:", "factors:\n  signal: [none, stated]")
FORM = '{{ "json" if tone == "angry" else "text" }}'
SILENT = ("      {{ tone.text }}\n", "")


@pytest.mark.parametrize(
    ("changes", "options"),
    [
        (("{{ tone.text }}", '{{ tone.text if item.id == "c5" else "" }}'), {"trials": 2}),
        (
            (*SIGNAL, "{{ tone.text }}", '{{ tone.text if signal == "stated" else "" }}'),
            {"levels": {"signal": ["none"]}},
        ),
        ((*SILENT, "    choose:", f"    form: '{FORM}'\n    choose:"), {}),
        ((*SILENT, "outcomes:", '  - {name: more, say: "{{ tone }}"}\noutcomes:'), {}),
        ((*SILENT, "outcomes:", '  - {name: b, when: false, say: "{{ tone }}"}\noutcomes:'), {}),
        ((*SILENT, '== "approve"', '== "approve" and tone == "angry"'), {}),
    ],
    ids=["one item", "other levels", "form", "later turn", "conditional turn", "outcome"],
)  # fmt: skip
def test_levels_that_differ_somewhere_are_accepted(run, changes, options):
    assert run(*changes, **options)


def test_levels_alike_only_in_other_items_get_a_warning(run, tmp_path, caplog):
    (tmp_path / "other.csv").write_text(CASES)
    say = '{{ item.soft if tone == "polite" else item.hard }}'
    assert run("{{ tone.text }}", say, items=tmp_path / "other.csv")
    assert "give the same prompt for these items" in caplog.text


def test_unused_items_get_a_warning(run, caplog):
    run("{{ item.case }}", "{case}")
    assert "no template uses an item" in caplog.text


def test_too_few_items_get_a_warning(run, caplog):
    run()
    assert "too few" not in caplog.text
    run(cases="case\nx\ny\n", draws=10)
    assert "hold for these items only. Each estimate needs 6 or more" in caplog.text
    run(cases="case\nx\ny\n")
    assert "too few trials for any effect in gap" in caplog.text


def test_braces_in_an_item_and_a_reply_stay_text(run):
    run.model = Simulated(lambda messages: "approve {{ 6 * 7 }}")
    again = ("outcomes:", '  - {name: again, say: "You said {{ reply.text }}"}\noutcomes:')
    prompts = run(*again, cases="case\n{{ 7 * 7 }} {% if {# {x}\n")
    assert "{{ 7 * 7 }} {% if {# {x}\nPlease." in prompts
    assert "You said approve {{ 6 * 7 }}" in prompts


def test_levels_stay_as_typed(run):
    words = ["yes", "no", "NO", "010", "1:30", "null", "1.50", "true", "2024-01-02", "1e3", "~"]
    prompts = run(
        "{polite: Please., angry: Now!}", f"[{', '.join(words)}]",
        "tone.text", "tone", "[polite, angry]", "[yes, 010]",
    )  # fmt: skip
    assert {prompt.splitlines()[1] for prompt in prompts} == set(words)
