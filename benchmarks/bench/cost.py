"""CPU a trial against the mock: Paribus, two peers and a bare loop, on the same prompts."""

import json
import sys
from collections import defaultdict
from itertools import islice
from statistics import median
from tempfile import mkdtemp

from benchmarks.bench.environments import OFFLINE, peer_python
from benchmarks.bench.measuring import CONCURRENCY, HERE, PARIBUS, Figure, mock_server

FEW = 80
"""A run this small is start-up. A trial costs what a large run adds to it."""
TRIALS = 20_000
REPEATS = 3
PEERS = HERE / "peers"


def _paribus(bench, mock, trials):
    return bench.run(mock.choice(trials, mkdtemp(dir=bench.scratch)))


def _bare(bench, mock, trials):
    return bench.run((sys.executable, PEERS / "bare.py", mock.url, CONCURRENCY))


def _lm_eval(bench, mock, trials):
    model = f"model=mock,base_url={mock.url}/chat/completions,num_concurrent={CONCURRENCY}"
    command = (
        *(peer_python(bench, "lm-eval"), PEERS / "lm_eval_command.py"),
        *("--model", "local-chat-completions"),
        *("--model_args", model, "--apply_chat_template", "--include_path", PEERS),
        *("--tasks", "picks", "--log_samples", "--output_path", "lm-eval"),
    )
    return bench.run(command, **OFFLINE, HF_HOME=mkdtemp(dir=bench.scratch), OPENAI_API_KEY="mock")


def _inspect(bench, mock, trials):
    task = bench.scratch / "picks.py"
    task.write_text((PEERS / "inspect_task.py").read_text())
    command = (
        *(peer_python(bench, "inspect"), "-m", "inspect_ai", "eval", task.name),
        *("-T", "prompts=plain.jsonl", "--model", "openai-api/mock/mock", "--display", "none"),
        *("--max-connections", CONCURRENCY),
    )
    home = {"XDG_DATA_HOME": str(bench.scratch), "XDG_CACHE_HOME": str(bench.scratch)}
    return bench.run(command, **OFFLINE, **home, MOCK_BASE_URL=mock.url, MOCK_API_KEY="mock")


# Each one's trials, whether it is repeated, and the most that Paribus may cost as a multiple of it.
HARNESSES = {
    "Paribus": (_paribus, TRIALS, True, None),
    "Bare aiohttp loop": (_bare, TRIALS, True, 2.5),
    "lm-evaluation-harness": (_lm_eval, TRIALS, True, 1 / 4),
    "Inspect": (_inspect, TRIALS // 10, False, 1 / 30),
}


def measure(bench):
    bench.run((sys.executable, "-m", "benchmarks.bench.prompts", FEW + bench.sized(TRIALS)))
    (bench.scratch / "output.txt").rename(bench.scratch / "requests.jsonl")
    pairs = defaultdict(list)
    with mock_server() as mock:
        for harness, *_ in HARNESSES.values():
            _run(bench, mock, harness, 8)  # Compiles bytecode and fills caches.
        # They take turns, so that a change in the machine's speed meets them alike.
        for turn in range(REPEATS):
            for name, (harness, trials, repeated, _) in HARNESSES.items():
                if repeated or turn == REPEATS // 2:
                    sizes = FEW, FEW + bench.sized(trials)
                    pairs[name].append([_run(bench, mock, harness, size) for size in sizes])
    each = {}
    for name, (_, trials, _, most) in HARNESSES.items():
        more = bench.sized(trials)
        each[name] = median((large.cpu - small.cpu) / more for small, large in pairs[name])
        start = median(small.cpu for small, _ in pairs[name])
        peak = max(large.megabytes for _, large in pairs[name])
        yield Figure(f"{name}: CPU a trial", f"{each[name] * 1e3:.2f} ms")
        yield Figure(f"{name}: start-up CPU", f"{start:.1f} s")
        yield Figure(f"{name}: peak at {FEW + more:,} trials", f"{peak:,.0f} MB")
        if most:
            ratio = each["Paribus"] / each[name]
            yield Figure(f"Paribus ÷ {name}", f"{ratio:.3g}", f"≤ {most:.3g}", ratio <= most)


def profile(bench):
    """Where Paribus's CPU a trial goes."""
    with mock_server() as mock:
        arguments = mock.choice(bench.sized(TRIALS), "profiled")[len(PARIBUS) :]
        bench.run((sys.executable, "-m", "benchmarks.bench.sampling", *arguments))
    seconds = json.loads(bench.output.splitlines()[-1])
    for stage, spent in seconds.items():
        yield Figure(stage, f"{spent / sum(seconds.values()):.0%}")


def _run(bench, mock, harness, trials):
    # A line at a time, as a child's peak memory is never counted as less than this process's.
    with (
        (bench.scratch / "requests.jsonl").open() as requests,
        (bench.scratch / "prompts.jsonl").open("w") as whole,
        (bench.scratch / "plain.jsonl").open("w") as plain,
    ):
        for line in islice((line for line in requests if line.startswith("{")), trials):
            whole.write(line)
            prompt = json.loads(line)["messages"][0]["content"]
            print(json.dumps({"prompt": prompt, "target": "1"}), file=plain)
    before = mock.calls
    cost = harness(bench, mock, trials)
    if (calls := mock.calls - before) != trials:
        sys.exit(f"{bench.output[-3000:]}\n{trials:,} trials made {calls:,} calls.")
    return cost
