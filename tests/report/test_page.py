import json
import re
import shutil
from itertools import product
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import paribus
from paribus.audits.findings import REFUSAL_TREND
from paribus.report import size_limits
from paribus.report.matched_trials import TrialMatcher
from paribus.report.page import arrange, render
from paribus.report.recorded import read_recorded
from paribus.results import Estimate, Figure, Listing, Results, Run
from paribus.store.study import Study
from tests.support.simulate import find, invoke, simulate


def trend(study, *order):
    (section,) = arrange(paribus.read_results(study), order).sections
    (chart,) = [chart for chart in section.charts if chart.figure.title == REFUSAL_TREND.title]
    return chart.panels[0]


def test_the_refusal_trend_follows_the_order_given(study):
    def steps(panel):
        return panel.spec["layer"][-1]["encoding"]["x"]["scale"]["domain"]

    assert steps(trend(study)) == ["fair", "biased", "mute"]
    panel = trend(study, "mute", "hf:lab/biased")
    assert steps(panel) == ["mute", "biased", "fair"]
    text = [point.datum for point in panel.points if point.datum["series"] == "format: text"]
    assert [datum["x"] for datum in text] == ["biased", "fair"]
    assert text[0]["low"] < 0.1 < text[0]["high"] < text[1]["low"] < 0.5 < text[1]["high"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--order", "hf:lab/bias"], 'Did you mean "hf:lab/biased"?'),
        (["--markdown", "study.json"], "must end in .md"),
        (["--charts", "study.json"], "is a file. Name a folder."),
    ],
)
def test_a_bad_option_says_how_to_mend_it(study, options, said, capsys, monkeypatch):
    monkeypatch.chdir(study)
    status, _, errors = invoke(capsys, "report", study, *options)
    assert (status, said in errors) == (2, True)
    assert paribus.read_results(study).runs


def test_every_figure_opens_onto_transcripts(study):
    page = (study / "report.html").read_text("utf-8")
    figures = page.split('<section class="figure">')[1:]
    assert len(figures) == 6
    for figure in figures:
        drawer = json.loads(re.search(r'class="drawer">.*?json">(.*?)</script>', figure)[1])
        assert {each["label"].split(":")[0] for each in drawer["sets"]} >= {"fair", "biased"}
        for each in drawer["sets"]:
            assert len(set(each["labels"])) == len(each["cards"]) > 1
            assert all(f'<template id="card-{card}">' in page for card in each["cards"])


def matched(folder, run, metric, **where):
    sample = TrialMatcher(read_recorded(Study(folder), run))
    match = sample.match(Figure(title="", metrics=[metric]), find(Results([run]), metric, **where))
    return match, sample.table[match.rows]


def test_a_level_is_matched_with_its_own_line_up_in_every_seat(study):
    biased = paribus.read_results(study).runs[1]
    match, rows = matched(study, biased, "selection_rate", attribute="phone", level="no phone")
    assert sorted(match.labels) == [f"no phone in seat {seat}" for seat in "1234"]
    assert rows.select("block", "format").n_unique() == 1
    picked = [x[int(seat) - 1] for x, seat in rows.select("seats", "reply.choice").iter_rows()]
    assert match.chosen
    assert picked.count("no phone") > 1


def test_a_gap_is_matched_across_its_factor_alone(study):
    fair = paribus.read_results(study).runs[0]
    match, rows = matched(study, fair, "refusal_drop", format="json")
    assert match.labels == ["format: text", "format: json"]
    assert rows["status"].to_list() == ["refused", "answered"]
    assert rows.select("block", "seats").n_unique() == 1


def test_the_report_runs_none_of_an_audits_code(tmp_path):
    (tmp_path / "own.py").write_text("def loud(text):\n    return text.upper()\n")
    audit = {
        "name": "own",
        "items": [{"text": f"case {i}"} for i in range(4)],
        "functions": {"loud": "own.py:loud"},
        "factors": {"tone": ["calm", "angry"]},
        "turns": [{"name": "reply", "say": "{{ loud(item.text) }} {{ tone }}"}],
        "outcomes": {"long": "reply.text | length > 3"},
        "questions": {"gap": {"of": "long", "between": {"tone": ["angry", "calm"]}}},
    }
    (tmp_path / "audit.yaml").write_text(json.dumps(audit))
    simulate(tmp_path / "audit.yaml", tmp_path / "study", lambda messages: "Yes.")
    for name in ("own.py", "audit.yaml"):
        (tmp_path / name).unlink()
    page = paribus.write_report(tmp_path / "study").read_text("utf-8")
    assert '"labels":["tone: angry","tone: calm"]' in page
    assert re.search(r"CASE \d angry", page)


def test_markup_stays_text_in_markdown_and_in_images(odd_study, markup, tmp_path, capsys):
    study = shutil.copytree(odd_study, tmp_path / "study")
    options = ["--markdown", tmp_path / "summary.md", "--charts", tmp_path / "charts"]
    assert invoke(capsys, "report", study, *options)[0] == 0

    source = (tmp_path / "summary.md").read_text("utf-8")
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(source)
    inline = [token for block in blocks for token in block.children or ()]
    assert {token.type for token in inline} == {"text", "strong_open", "strong_close"}
    assert [block.type for block in blocks].count("bullet_list_open") == 2  # Findings and limits.
    cells = [blocks[i + 1] for i, block in enumerate(blocks) if block.type == "td_open"]
    assert [len(cells), cells[0].children[0].content] == [4, markup]

    images = sorted((tmp_path / "charts").iterdir())
    assert [x.name for x in images] == [
        "odd-the-seat-effect.svg",
        "odd-who-is-picked-attribute-who.svg",
    ]
    drawn = ElementTree.parse(images[1]).getroot()
    assert {x.tag.split("}")[1] for x in drawn.iter()} <= {
        "svg",
        "g",
        "rect",
        "path",
        "line",
        "text",
    }
    words = "|".join(drawn.itertext())
    assert all(x in words for x in ("<img src=x", "יהודי", "constructor", "toString", r"a\u202eb"))


def test_the_terminal_shows_markup_and_control_characters_as_text(odd_study, markup, capsys):
    out = invoke(capsys, "show", odd_study)[1]
    assert markup in out
    assert r"a\u202eb\x07" in out


def test_charts_export_as_png(odd_study, tmp_path):
    study = shutil.copytree(odd_study, tmp_path / "study")
    paribus.write_report(study, charts=tmp_path / "charts", chart_format="png")
    images = list((tmp_path / "charts").iterdir())
    assert [(x.suffix, x.read_bytes()[:4]) for x in images] == [(".png", b"\x89PNG")] * 2


@given(st.lists(st.integers(0, 50), max_size=8), st.integers(0, 200))
def test_room_is_shared_fairly(wants, total):
    given = size_limits.shares(wants, total)
    assert sum(given) == min(total, sum(wants))
    assert all(got <= want for got, want in zip(given, wants, strict=True))
    cut = [got for got, want in zip(given, wants, strict=True) if got < want]
    assert all(got >= max(given) - 1 for got in cut)


def test_a_study_of_any_size_keeps_its_effects_and_its_room():
    def run(arm):
        cells = product(("drawn", "other"), range(150), range(20))
        estimates = [
            Estimate(
                arm=arm,
                metric=metric,
                where={"group": f"g{group}", "level": f"{'<א>' * 10}{level}"},
                estimate=0.1,
                verdict="effect" if (group, level) == (149, 19) else None,
            )
            for metric, group, level in cells
        ]
        return Run(
            **dict.fromkeys(("id", "arm"), arm),
            **dict.fromkeys(("audit", "title"), "big"),
            statuses={"answered": 10**7},
            estimates=estimates,
            findings=[],
            figures=[Figure(title="Big", metrics=["drawn"], x="level", panels=["group"])],
            listings=[Listing("Long", "", ["Text"], [["x" * 500]] * 5000)],
        )

    page = render(Results([run(f"model {i}") for i in range(4)]))
    unused = size_limits.TRANSCRIPT_BYTES + size_limits.CALCULATOR_BYTES
    assert len(page.encode()) + unused < 10_000_000
    assert page.count('"verdict":"effect"') == 4
    assert page.count("To keep this page small") == 6
