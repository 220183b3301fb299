"""The manual's commands run, its links lead somewhere, and its reference is the program's own."""

import re
import shlex
from pathlib import Path

import polars as pl
import pytest
from typer.cli import app as typer_app
from typer.testing import CliRunner

import paribus
from tests.support.simulate import invoke

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
# These pages fit probes, edits or topics.
SLOW = {"corpus", "explain", "mitigate"}
# The fewest trials from which the page's later commands have something to say.
TRIALS = {"explain": 480, "mitigate": 480}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    split = (shlex.split(part, comments=True) for line in lines for part in line.split(" && "))
    return [words for words in split if words[:1] in (["paribus"], ["echo"])]


def cases(has):
    return [
        pytest.param(page, id=page.stem, marks=[pytest.mark.slow] * (page.stem in SLOW))
        for page in PAGES
        if has(page)
    ]


def label(sheet):
    pl.read_csv(sheet).with_columns(label=pl.lit("refused")).write_csv(sheet)


@pytest.mark.parametrize("page", cases(commands))
def test_the_commands_of_a_page_run_in_their_order(page, reader, local_models, capsys):
    for program, *words in commands(page):
        if program == "echo":
            text, _, file = words
            Path(file).write_text(text, "utf-8")
            continue
        if "--ray" in words:
            # No cluster is at hand, and `plan` checks the same command line.
            words[0] = "plan"
        if words[0] in ("run", "plan"):
            words += ["--trials", TRIALS.get(page.stem, 64)]
        status, _, err = invoke(capsys, *words)
        assert status in ((0, 3) if "--fail-on" in words else (0,)), (words, err)
        if "--out" in words:
            assert Path(words[words.index("--out") + 1]).exists() or words[0] == "plan", words
        if words[0] == "sample":
            label(words[words.index("--out") + 1])


@pytest.mark.parametrize("page", cases(lambda page: "import paribus" in page.read_text("utf-8")))
def test_the_python_of_a_page_runs(page, reader):
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)
    assert names["paribus"] is paribus


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_to_a_file_and_a_heading(page):
    text = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            slugs = [re.sub(r"[^\w\- ]", "", x).lower().replace(" ", "-") for x in headings]
            assert anchor in slugs, f"{path}#{anchor}"


def test_every_page_is_linked_from_another():
    links = "".join(page.read_text("utf-8") for page in PAGES)
    assert [p.name for p in PAGES[1:] if not re.search(rf"[(/]{p.name}[)#]", links)] == []


def test_every_public_name_is_in_the_manual():
    text = (ROOT / "docs/commands.md").read_text("utf-8")
    assert [name for name in paribus.__all__ if f"`{name}`" not in text] == []


def test_the_command_reference_is_up_to_date():
    """`make reference` writes it again."""
    made = CliRunner().invoke(
        typer_app, ["paribus.cli", "utils", "docs", "--name", "paribus"], catch_exceptions=False
    )
    assert (ROOT / "docs/reference.md").read_text("utf-8").strip() == made.stdout.strip()
