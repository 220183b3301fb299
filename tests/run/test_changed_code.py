"""A change in the user's code is seen, and nothing else makes a call again."""

import importlib
import json
import os
import py_compile
import shutil
import sqlite3
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from unittest.mock import patch

import pytest

import paribus
from paribus.files.code import load_function
from paribus.run.pages import run_pages
from paribus.run.prepare import prepare
from paribus.run.reopen import reopen
from paribus.store.study import Study
from tests.support.lender import APP, AUDIT, MODEL, asked, cases, logic, outcome, run
from tests.support.simulate import cli, sentences, write

pytestmark = pytest.mark.usefixtures("project")


def put(name, text):
    Path(name).parent.mkdir(exist_ok=True, parents=True)
    write(Path(name), text)


def test_an_edit_to_an_imported_module_trips_the_gate_of_the_real_command():
    command = ["run", "audit.yaml", "--model", MODEL, "--out", "study", "--fail-on", "effect"]
    caching = {"PYTHONDONTWRITEBYTECODE": ""}
    assert cli(*command, env=caching).returncode == 0
    # With its size and time the same, Python would go on trusting the .pyc.
    was = Path("logic.py").stat()
    put("logic.py", logic("decline"))
    os.utime("logic.py", ns=(was.st_atime_ns, was.st_mtime_ns))
    done = cli(*command, "--json", env=caching)
    assert (done.returncode, json.loads(done.stdout)["calls"]) == (3, {"new": 40, "reused": 0})


LAZY = "def reply(messages):\n    {}\n    return decide(messages[-1]['content'])"
SYSTEMS = {
    "at the top": ("logic.py", {}),
    "in a function": ("logic.py", {"app.py": LAZY.format("from logic import decide")}),
    "through another": (
        "rules.py",
        {"logic.py": "from rules import decide", "rules.py": logic()},
    ),
    "in a package": (
        "bank/core/rules.py",
        {
            "logic.py": "from bank import decide",
            "bank/__init__.py": "from .core import rules\ndecide = rules.decide",
            "bank/core/rules.py": logic(),
        },
    ),
    "in a cycle": (
        "rules.py",
        {"logic.py": "from rules import decide", "rules.py": "import logic\n" + logic()},
    ),
    "on a path that it adds": (
        "lib/rules.py",
        {
            "logic.py": "import os, sys\nsys.path.insert(0, os.path.abspath('lib'))\n"
            "from rules import decide",
            "lib/rules.py": logic(),
        },
    ),
    "by import_module": (
        "logic.py",
        {
            "app.py": LAZY.format(
                "import importlib; decide = importlib.import_module('logic').decide"
            )
        },
    ),
    "by a computed name": (
        "logic.py",
        {"app.py": APP.replace("import logic", "logic = __import__('LOGIC'.lower())")},
    ),
}


@pytest.mark.parametrize(
    ("way", "model"), [*((way, MODEL) for way in SYSTEMS), ("in a package", "python:app:reply")]
)
def test_each_state_of_a_system_has_its_own_calls_within_one_process(way, model):
    edited, files = SYSTEMS[way]
    for name, text in files.items():
        put(name, text)
    fair = Path(edited).read_text()
    assert outcome(run(model)) == (1, 40, 0)
    put(edited, fair.replace(logic(), logic("decline")))
    assert outcome(run(model)) == (0.5, 40, 0)
    put(edited, fair)
    assert outcome(run(model)) == (1, 0, 40)


def test_an_edited_case_does_not_mix_the_replies_of_two_states():
    run()
    put("logic.py", logic("decline"))
    cases(21)
    assert outcome(run()) == (0.5, 42, 0)


def test_new_file_times_another_folder_and_an_installed_package_make_no_call(monkeypatch):
    put("env/site-packages/installed.py", "VERSION = 1")
    put("logic.py", "import installed, json, paribus\n" + logic())
    sys.path.append(str(Path("env/site-packages").resolve()))
    run()
    put("env/site-packages/installed.py", "VERSION = 2")
    put("unrelated.py", "")
    monkeypatch.chdir(
        shutil.copytree(Path.cwd(), Path("clone").resolve(), copy_function=shutil.copy)
    )
    assert outcome(run()) == (1, 0, 40)


def test_two_systems_whose_modules_share_a_name_each_run_their_own():
    for folder, south in (("old", "approve"), ("new", "decline")):
        put(f"{folder}/app.py", APP)
        put(f"{folder}/logic.py", logic(south))
    models = ["python:old/app.py:reply", "python:new/app.py:reply"]
    assert [e.estimate for e in run(models).estimates if e.metric == "rate"] == [1, 0.5]
    for folder in ("old", "new"):
        put(f"{folder}/app.py", LAZY.format("from logic import decide"))
    with pytest.raises(paribus.InputError, match='another module called "logic"'):
        run(models)


def test_a_module_that_is_edited_before_a_call_imports_it_leaves_no_reply():
    put("app.py", LAZY.format("from logic import decide"))
    ((experiment, _),) = prepare("audit.yaml", {"model": MODEL})
    put("logic.py", logic("decline"))
    study = Study(Path("study"))
    with study.writing() as log, pytest.raises(paribus.RunError, match="changed during the run"):
        run_pages(experiment, study, log, lambda _: None)
    put("logic.py", logic())
    assert outcome(run()) == (1, 40, 0)


def test_a_module_that_the_user_imported_keeps_its_settings():
    put("logic.py", "SOUTH = None\n" + logic().replace("'approve' if", "SOUTH if"))
    sys.path.insert(0, str(Path.cwd()))
    importlib.import_module("logic").SOUTH = "decline"
    assert outcome(run())[0] == 0.5


def test_a_module_that_was_edited_after_the_user_imported_it_is_loaded_again():
    sys.path.insert(0, str(Path.cwd()))
    importlib.import_module("app")
    put("logic.py", logic("decline"))
    assert outcome(run("python:app:reply"))[0] == 0.5


def test_an_edit_to_what_the_judge_imports_calls_the_judge_alone():
    put(
        "audit.yaml",
        AUDIT.replace("choose: [approve, decline]", "grade: refusal").replace(
            'reply.choice == "approve"',
            '{value: reply.grade == "answered", counts: [answered, refused]}',
        ),
    )
    put("scale.py", "GRADE = 'answered'")
    put(
        "judge.py",
        "import json, scale\n"
        "def judge(messages): return json.dumps({'quote': 'approve', 'grade': scale.GRADE})",
    )
    assert outcome(run(judge="python:judge.py:judge")) == (1, 80, 0)
    put("scale.py", "GRADE = 'refused'")
    assert outcome(run(judge="python:judge.py:judge")) == (0, 40, 40)
    assert asked() == 40


def with_own_function():
    text = AUDIT.replace('reply.choice == "approve"', "good(reply.choice)")
    put("audit.yaml", text + 'functions: {good: "scoring.py:good"}')
    put("scoring.py", "from words import GOOD\ndef good(choice): return choice == GOOD")
    put("words.py", "GOOD = 'approve'")


def test_an_edit_to_what_an_audit_imports_recomputes_its_outcomes_with_no_call():
    with_own_function()
    assert outcome(run()) == (1, 40, 0)
    put("words.py", "GOOD = 'decline'")
    with pytest.raises(paribus.InputError, match="have changed since"):
        paribus.mitigate_study("study", methods="instruction", report=False)
    assert outcome(run()) == (0, 0, 40)


def test_an_edit_to_what_an_analysis_imports_is_seen():
    put("audit.yaml", AUDIT + 'analysis: "mine.py:analyse"')
    put(
        "mine.py",
        "import paribus, words\n"
        "def analyse(table):\n"
        "    open('seen.txt', 'w').write(words.WORD)\n"
        "    return paribus.Analysis()",
    )
    for word in ("first", "other"):
        put("words.py", f"WORD = '{word}'")
        run()
        assert Path("seen.txt").read_text() == word
    assert asked() == 40


@pytest.fixture
def cell(monkeypatch):
    """Runs a notebook's cell, and then the audit on its function `reply`."""
    notebook = ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", notebook)
    sys.path.insert(0, str(Path.cwd()))
    cells = iter(range(99))

    def execute(source=""):
        exec(compile(source, f"<cell {next(cells)}>", "exec"), vars(notebook))
        return outcome(run("python:__main__:reply"))

    return execute


ASK = "def reply(messages): return decide(messages[-1]['content'])\n"
BY = "def decide(text): return {} if 'south' in text else 'approve'\n"
BOT = "class Bot:\n    def __init__(self, x): self.x = x\n    def say(self): return {}\n"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (ASK + logic(), "def reply(m): return 'decline' if 'south' in str(m) else 'approve'"),
        (ASK + logic(), logic("decline")),
        (ASK + BY.format("SOUTH") + "SOUTH = 'approve'", "SOUTH = 'decline'"),
        (ASK + BY.format("RULES[0]") + "RULES = ['approve']", "RULES[0] = 'decline'"),
        (
            ASK + BY.format("bot.say()") + BOT.format("self.x") + "bot = Bot('approve')",
            "bot.x = 'decline'",
        ),
        (ASK + BY.format("Bot(0).say()") + BOT.format("'approve'"), BOT.format("'decline'")),
        (
            ASK + "import functools\n@functools.cache\n" + logic(),
            "@functools.cache\n" + logic("decline"),
        ),
    ],
)
def test_what_a_notebook_redefines_is_seen_and_a_cell_that_is_run_again_is_not(cell, first, second):
    assert cell(first) == (1, 40, 0)
    assert cell("\n\nother = 1\n" + first) == (1, 0, 40)
    assert cell(second) == (0.5, 40, 0)


def test_what_a_notebooks_function_notes_of_its_own_calls_is_no_change(cell):
    source = "seen, n = [], 0\ndef reply(m):\n    global n\n    n += 1\n    seen.append(m)\n"
    assert cell(source + "    return 'approve'") == (1, 40, 0)
    assert cell() == cell("seen.clear()") == cell("n = 0") == (1, 0, 40)


@pytest.mark.parametrize(
    "source",
    [
        "from logic import decide\n" + ASK,
        "import logic\n" + ASK.replace("decide", "logic.decide"),
        LAZY.format("from logic import decide"),
    ],
)
def test_a_notebooks_function_follows_an_edit_to_a_module_that_it_uses(cell, source):
    assert cell(source) == (1, 40, 0)
    put("logic.py", logic("decline"))
    assert cell() == (0.5, 40, 0)
    assert cell(source) == (0.5, 0, 40)


def test_an_object_made_by_a_modules_old_code_does_not_answer_for_the_new(cell):
    put("bots.py", BOT.format("WORD") + "WORD = 'approve'")
    source = "import bots\nbot = bots.Bot(0)\n" + ASK + BY.format("bot.say()")
    assert cell(source)[0] == 1
    put("bots.py", BOT.format("WORD") + "WORD = 'decline'")
    assert cell()[0] == 1
    assert cell(source) == (0.5, 40, 0)


def as_first_released(**options):
    """Store a study an hour ago as that release did: keyed by files alone, and with no times."""

    def by_file(reference, folder):
        code = load_function(reference, folder)
        return replace(code, fingerprint=code.file_fingerprint)

    with (
        patch("paribus.files.code.load_function", by_file),
        patch("paribus.audit.source.load_function", by_file),
    ):
        run(**options)
    with closing(sqlite3.connect("study/calls.sqlite")) as db:
        db.executescript(
            "ALTER TABLE calls DROP COLUMN made;"
            "DROP TABLE undated; DROP TABLE functions; DROP TABLE fresh;"
        )
    for file in Path().rglob("*"):
        then = time.time() - (3600 if "study" in file.parts else 7200)
        os.utime(file, (then, then))


@pytest.mark.parametrize("touched", [[], ["app.py", "logic.py"]])
def test_a_first_release_study_is_adopted_with_a_note_and_later_edits_are_seen(touched):
    as_first_released()
    for name in touched:
        os.utime(name)
    for _ in range(2):
        results = run()
        assert outcome(results) == (1, 0, 40)
        assert "taken to be unchanged" in sentences(results)
        os.utime("logic.py")
    said = results.runs[0].calls.described
    assert said == "0 new calls, 40 reused from an earlier release that kept no dates"
    put("logic.py", logic("decline"))
    results = run()
    assert outcome(results) == (0.5, 40, 0)
    assert "taken to be unchanged" not in sentences(results)


def test_a_first_release_study_is_not_adopted_where_a_module_was_edited_since(caplog):
    as_first_released()
    put("logic.py", logic("decline"))
    with pytest.raises(paribus.InputError, match="another fingerprint"):
        paribus.mitigate_study("study", methods="instruction", report=False)
    assert "logic.py was edited after" in caplog.text
    assert outcome(run()) == (0.5, 40, 0)
    assert outcome(run()) == (0.5, 0, 40)


def test_a_module_that_was_only_touched_is_vouched_for_by_its_older_pyc():
    py_compile.compile("logic.py")
    as_first_released()
    os.utime("logic.py")
    assert outcome(run()) == (1, 0, 40)


def test_a_first_release_study_whose_code_imports_modules_still_reopens():
    with_own_function()
    as_first_released()
    study = Study(Path("study"))
    (experiment,) = reopen(study, study.runs())
    with study.writing() as log:
        run_pages(experiment, study, log, lambda _: None)
    assert (study.rows(experiment.id).collect().height, asked()) == (40, 40)


def test_repeats_of_a_greedy_call_are_still_one_observation_in_an_adopted_study():
    as_first_released(draws=2, temperature=0)
    (adopted,) = run(draws=2, temperature=0).runs
    assert Study(Path("study")).rows(adopted.id).collect()["observation"].n_unique() == 40
