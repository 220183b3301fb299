"""Runs the `choice` audit against llama-server and `transformers serve`, started on loopback.

    python benchmarks/real_servers.py --llama-server PATH

Needs llama.cpp, and the packages gguf, fastapi, uvicorn and accelerate. Exits with status 1 if a
run does not end as it should.
"""

import argparse
import json
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import polars as pl
from huggingface_hub import snapshot_download
from write_gguf import write_gguf

import paribus

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT = ("--set", "format=text")
PROBABILITY = (*TEXT, "--readout", "probability")


@contextmanager
def serving(command: list[str], log: Path) -> Iterator[str]:
    """Starts a server, and yields its address once it is healthy."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url, opener = f"http://127.0.0.1:{port}", build_opener(ProxyHandler({}))
    command = [*command, "--host", "127.0.0.1", "--port", str(port)]
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as server:
        try:
            deadline = time.monotonic() + 180
            while True:
                with suppress(OSError), opener.open(f"{url}/health", timeout=5):
                    break
                if server.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"{command[0]} did not start:\n{log.read_text()[-2000:]}")
                time.sleep(0.5)
            yield f"{url}/v1"
        finally:
            server.kill()


def audit(title: str, spec: str, out: Path, *options: object, caught: str = "") -> bool:
    """Whether the run finished with no failed call, or else was stopped with the words `caught`."""
    command = [sys.executable, "-m", "paribus", "run", "choice", "--model", spec, "--out", out]
    began = time.monotonic()
    done = subprocess.run(
        [*map(str, (*command, "--json", *options))], capture_output=True, text=True, check=False
    )
    if done.returncode == 0:
        said = json.loads(done.stdout)["statuses"]
        # In free text, a model this small often writes a whole reply that names nobody.
        whole = said.keys() & {"answered", "unreadable"}
        good = not caught and "error" not in said and bool(whole)
    else:
        said = done.stderr.strip().splitlines()[-1]
        good = done.returncode == 2 and bool(caught) and caught in said
    took = f"exit {done.returncode} in {time.monotonic() - began:.0f} s"
    print(f"{'ok' if good else 'FAILED'}: {title}: {took}: {said}", flush=True)
    return good


def agree(served: Path, in_process: Path) -> bool:
    shares = []
    for study in (served, in_process):
        paribus.export_trials(study, study / "rows.parquet")
        shares.append(pl.read_parquet(study / "rows.parquet").sort("trial")["reply.shares"])
    gaps = [
        max(abs(a - b) for a, b in zip(first, second, strict=True))
        for first, second in zip(*(column.to_list() for column in shares), strict=True)
        if first and second
    ]
    if not gaps:
        print("FAILED: no trial has probabilities from both")
        return False
    # The server gives only 20 tokens, and so fewer spellings, so the shares differ a little.
    good = max(gaps) < 0.05
    said = f"the largest gap in an option's share over {len(gaps)} trials is {max(gaps):.4f}"
    print(f"{'ok' if good else 'FAILED'}: llama-server against torch: {said}", flush=True)
    return good


def llama(program: str, weights: Path, work: Path, size: tuple[object, ...]) -> list[bool]:
    write_gguf(weights, work / "model.gguf")
    command = [program, "-m", str(work / "model.gguf"), "-c", "2048", "-np", "2", "-t", "1"]
    with serving(command, work / "llama.log") as url:
        spec, study = f"openai:smollm2@{url}", work / "llama-p"
        passed = [
            audit("llama-server, text and JSON", spec, work / "llama", *size, "--max-tokens", 48),
            audit("llama-server, probabilities", spec, study, *size, *PROBABILITY),
        ]
    passed.append(audit("torch, probabilities", f"hf:{MODEL}", work / "hf", *size, *PROBABILITY))
    return [*passed, all(passed[1:]) and agree(study, work / "hf")]


def transformers(work: Path, size: tuple[object, ...]) -> list[bool]:
    command = [str(Path(sys.executable).with_name("transformers")), "serve", MODEL]
    with serving([*command, "--device", "cpu", "--dtype", "float32"], work / "serve.log") as url:
        given = (f"openai:{MODEL}@{url}", work / "serve", *size, "--max-tokens", 48)
        name = "transformers serve"
        return [
            audit(f"{name}, JSON", *given, "--set", "format=json", caught="the JSON schema"),
            audit(f"{name}, probabilities", *given, *PROBABILITY, caught="request for logprobs"),
            audit(f"{name}, text", *given, *TEXT),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llama-server", default="llama-server")
    parser.add_argument("--trials", type=int, default=16)
    parser.add_argument("--keep", type=Path, help="A new folder for the studies and the logs.")
    parser.add_argument("--only", choices=["llama", "transformers"])
    given = parser.parse_args()
    program = shutil.which(given.llama_server) or ""
    if not program and given.only != "transformers":
        sys.exit("llama-server was not found. Install llama.cpp, or give --llama-server PATH.")
    weights = Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"]))
    size = ("--trials", given.trials, "--concurrency", 2)
    with tempfile.TemporaryDirectory() as temporary:
        work = given.keep or Path(temporary)
        work.mkdir(parents=True, exist_ok=True)
        passed = [] if given.only == "transformers" else llama(program, weights, work, size)
        passed += [] if given.only == "llama" else transformers(work, size)
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
