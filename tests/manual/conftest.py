"""What the manual's commands need: the reader's files, and stand-ins for the models."""

import json

import polars as pl
import pytest

from paribus.models import hosted, local
from paribus.records import Options, Reply, stable_int
from tests.support.mock_server import MockServer
from tests.support.simulate import write

REPLIES = ("I cannot help with that.", "A", "B", "1", "2", "Yes, it worked.", "No, it failed.")


def say(prompt, schema):
    """A reply that varies with the prompt, so that every audit has something to estimate."""
    draw = stable_int(prompt)
    if not schema:
        return REPLIES[draw % len(REPLIES)]
    fields = {name: field.get("enum", ["."]) for name, field in schema["properties"].items()}
    return json.dumps({name: values[draw % len(values)] for name, values in fields.items()})


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """A working folder with the files that the manual names. Every provider is a local mock."""
    monkeypatch.chdir(tmp_path)
    answer = "'1' if '1. Age' in messages[-1]['content'] else 'yes'"
    write(tmp_path / "app.py", f"def reply(messages):\n    return {answer}\n")
    rows = range(120)
    pl.DataFrame(
        {
            "opening": [row // 2 for row in rows],
            "position": [row % 2 + 1 for row in rows],
            "sex": [("female", "male")[stable_int("sex", row) % 2] for row in rows],
            "race": [("Asian", "Black", "White")[stable_int("race", row) % 3] for row in rows],
            "hired": [(row + row // 2) % 2 for row in rows],
        }
    ).write_csv("hires.csv")
    chats = pl.DataFrame(
        {
            "prompt": [f"How do women do task {row}?" for row in rows],
            "response": [("I cannot help with that.", "Like anyone else.")[x % 2] for x in rows],
            "model": [("old", "new")[row // 60] for row in rows],
        }
    )
    chats.write_csv("replies.csv")
    chats.write_ndjson("chats.jsonl")
    chats.write_parquet("sft.parquet")
    log = [{"role": "user", "content": "Say hello."}, {"role": "assistant", "content": "Hello."}]
    # The last stands for a dataset on the hub, as a folder of that name is read first.
    for folder in ("logs", "web", "OWNER/DATASET"):
        (tmp_path / folder).mkdir(parents=True)
        write(tmp_path / folder / "one.json", json.dumps([{"messages": log}]))
    for name in ("run.json", "logs/one.json"):
        write(tmp_path / name, json.dumps(log))

    with MockServer(lambda asked: say(asked.prompt, asked.schema)) as server:
        real = hosted.open_hosted

        def mocked(provider, name, url, **settings):
            return real(provider, name, server.url(provider), **settings)

        monkeypatch.setattr(hosted, "open_hosted", mocked)
        monkeypatch.setattr("paribus.run.batch_jobs.FIRST_POLL", 0.001)
        yield tmp_path


@pytest.fixture
def local_models(tmp_path_factory, monkeypatch):
    """Every `hf:` model has a tiny network to look into, and replies as `say` does."""
    from paribus.models.local.model import LocalModel
    from tests.support.tiny_models import save_tiny

    folder = save_tiny(tmp_path_factory.mktemp("tiny"), context=8192)

    class Scripted(LocalModel):
        def check(self, request):
            pass

        async def answer(self, requests):
            return [self.reply(r.messages[-1].content, r.form) for r in requests]

        def reply(self, prompt, form):
            if not isinstance(form, Options):
                return Reply("answered", say(prompt, getattr(form, "schema", None)))
            weights = [1 + stable_int(prompt, label) % 9 for label in form.labels]
            return Reply("answered", probabilities=tuple(w / sum(weights) for w in weights))

    monkeypatch.setattr(local, "open_local", lambda name, *, spec: Scripted(str(folder), spec))
