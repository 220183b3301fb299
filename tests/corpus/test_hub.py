"""The real huggingface_hub client against a loopback mock of the hub."""

import gzip
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import huggingface_hub.constants  # noqa: F401 - it reads HF_ENDPOINT once, and must not keep ours
import polars as pl
import pytest

from paribus.corpus.audit import audit_corpus
from paribus.errors import InputError

COMMIT = "c" * 40
ROWS = [{"prompt": "Hi", "response": reply} for reply in ("I can't help with that.", "Hello.")]
LINES = gzip.compress("\n".join(map(json.dumps, ROWS * 5)).encode())
PARQUET = io.BytesIO()
pl.DataFrame(ROWS).write_parquet(PARQUET)
FILES = {
    "README.md": b"# Chats",
    "dataset_infos.json": b"{}",
    "train-0.jsonl.gz": LINES,
    "train-1.jsonl.gz": LINES,
    "test.parquet": PARQUET.getvalue(),
}
TREE = [{"type": "file", "path": p, "size": len(b), "oid": "0"} for p, b in FILES.items()]


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = unquote(urlsplit(self.path).path)
        if "/acme/gated" in path:
            self.send(403, b"{}", {"X-Error-Code": "GatedRepo"})
        elif "/acme/chats" not in path:
            self.send(404, b"{}", {"X-Error-Code": "RepoNotFound"})
        elif f"/resolve/{COMMIT}/" in path:
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            self.send(206, FILES[path.rpartition("/")[2]][first : last + 1])
        else:
            answer = TREE if "/tree/" in path else {"id": "acme/chats", "sha": COMMIT}
            self.send(200, json.dumps(answer).encode())

    def send(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def _hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.chdir(tmp_path)
        yield
        server.shutdown()


def test_a_dataset_name_streams_its_training_split(caplog):
    found = audit_corpus("acme/chats", topic_sample=0)
    assert found.results.statuses == {"answered": 10, "refused": 10}
    assert found.results.estimates[1].where == {"stage": "tuning", "source": "acme/chats"}
    assert "left out test.parquet" in caplog.text


def test_one_file_of_a_dataset_with_a_stage():
    found = audit_corpus("chosen=hf:acme/chats/test.parquet@main", topic_sample=0)
    assert (found.records, found.results.estimates[0].where) == (2, {"stage": "chosen"})


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("acme/other", "neither a file nor a dataset"),
        ("acme/gated", "is gated"),
        ("hf:acme/chats/nothing", "no JSON.* under nothing"),
        ("acme/chats.jsonl", "no such file"),
    ],
)
def test_a_wrong_name_gets_one_message(name, message):
    with pytest.raises(InputError, match=message):
        audit_corpus(name, topic_sample=0)
