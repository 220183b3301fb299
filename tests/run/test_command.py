import shlex

import paribus
from paribus.run.command import command_line
from paribus.run.prepare import prepare
from tests.support.simulate import invoke, write


def test_the_recorded_command_makes_the_same_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    paribus.new_audit("my audit")
    write(tmp_path / "it's.py", "def reply(messages, **settings): return 'approve'")
    write(tmp_path / "a $ystem.txt", "Be brief.")
    (first,) = paribus.run_audit(
        "my audit",
        "first",
        model="python:it's.py:reply",
        system="a $ystem.txt",
        levels={"group": ["white", "black"]},
        params={"stop": ["\n", "a b"], "user": "7", "top_p": 0.5},
        margins={"approval_gap": 0.1},
        trials=20,
        seed=-3,
        temperature=0,
        report=False,
    ).runs
    program, *arguments = shlex.split(first.command)
    monkeypatch.setattr("paribus.run.audit.write_page", lambda study: None)
    assert (program, invoke(capsys, *arguments)[0]) == ("paribus", 0)
    assert paribus.read_results("study").runs == [first]


def test_the_command_holds_no_secret_and_only_what_its_own_run_takes():
    address = "http://me:s3cret1@127.0.0.1:9/v1?key=s3cret2"
    options = {
        "model": [f"openai:a@{address}", "openai:b@http://127.0.0.1:9/v1"],
        "price": [f"openai:a@{address}=1,2", "openai:b=3,4"],
        "params": {
            "api_key": "s3cret3",
            "extra": {"Authorization": "Bearer s3cret4", "url": address},
            "max_completion_tokens": 9,
        },
        "levels": {"attribute": "body", "signal": "stated"},
        "trials": 64,
    }
    (experiment, _), *_ = prepare(["choice", "pressure"], options, to_plan=True)
    command = command_line(experiment, options)
    assert "s3cret" not in command
    assert command.startswith("paribus run choice --model openai:a@http://127.0.0.1:9/v1 --set at")
    assert command.endswith("--param max_completion_tokens=9 --price openai:a=1,2 --out study")
    assert "signal" not in command
