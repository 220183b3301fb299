"""The in-process backend beside lm-evaluation-harness and transformers' batched generate.

python -m benchmarks.local_speed --peer PYTHON [--only choice|generation]

Everything runs in float32 on one CPU thread and is timed in CPU seconds, with the weights already
loaded. PYTHON has lm-eval[hf]. The exit status is 1 if a target is missed.
"""

import argparse
import asyncio
import json
import logging
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.bench.environments import OFFLINE
from paribus.models.local import open_local
from paribus.records import Message, Options, Request, Sampling
from paribus.run.prepare import prepare

TIMES_THE_PEER = 2.5
TOLERANCE = 1e-4


def audit_requests(trials):
    """The first calls of `paribus run choice`, as an `hf:` model gets them."""
    [(_, played)] = prepare("choice", {"trials": max(trials, 160)}, to_plan=True)
    return [request for trial in played for request in trial.requests][:trials]


def warmed(name):
    model = open_local(name, spec=f"hf:{name}")
    answer(model, [Request((Message("user", "Hello"),), Options(("1", "2")))])
    return model


def answer(model, requests):
    size = model.batch_size
    parts = (requests[start : start + size] for start in range(0, len(requests), size))
    return [reply for part in parts for reply in asyncio.run(model.answer(part))]


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def turns(request):
    return [{"role": message.role, "content": message.content} for message in request.messages]


def matmul_peak():
    """The best rate, in operations a second, of a few large float32 products."""
    shapes = [(1024, 1024, 1024), (384, 960, 2560), (768, 2560, 960)] * 8
    pairs = ((torch.ones(m, k), torch.ones(k, n), 2 * m * k * n) for m, k, n in shapes)
    return max(work / timed(torch.mm, a, b)[1] for a, b, work in pairs)


def harness(python, name, requests, batch):
    trials = [
        {
            "messages": turns(request),
            "labels": request.form.labels,
            "opening": '{"choice": ' if request.form.schema else "",
        }
        for request in requests
    ]
    done = subprocess.run(
        [python, Path(__file__).with_name("local_peer.py")],
        input=json.dumps({"model": name, "batch": batch, "trials": trials}),
        env=os.environ | OFFLINE,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(f"lm-evaluation-harness failed:\n{done.stderr[-2000:]}")
    return json.loads(done.stdout.splitlines()[-1])


def choice(args):
    model, requests = warmed(args.model), audit_requests(args.trials)
    before = model._tree.computed
    replies, seconds = timed(answer, model, requests)
    computed, read = model._tree.computed - before, sum(reply.usage.input for reply in replies)
    blocks = model._network.module.get_decoder().layers
    rate = 2 * computed * sum(x.numel() for x in blocks.parameters() if x.dim() == 2) / seconds
    peak = matmul_peak()
    del model, blocks
    peer = harness(args.peer, args.model, requests, args.peer_batch)
    times = peer["seconds"] / seconds
    gap = np.abs(np.array([reply.probabilities for reply in replies]) - peer["probabilities"]).max()
    count = len(requests)
    print(f"\nChoice probabilities: {args.model}, {count} trials of {read / count:.0f} tokens\n")
    print("| | Trials a CPU second |\n|---|---|")
    print(f"| Paribus | {count / seconds:.2f} |")
    print(f"| lm-evaluation-harness, batch {args.peer_batch} | {count / peer['seconds']:.2f} |\n")
    print(f"Paribus computed {computed / read:.0%} of the tokens, at {rate / 1e9:.0f} GFLOP/s,")
    print(f"which is {rate / peak:.0%} of the matmul peak of {peak / 1e9:.0f}.")
    return [
        verdict(times >= TIMES_THE_PEER, f"{times:.2f} times as fast (target {TIMES_THE_PEER})"),
        verdict(gap <= TOLERANCE, f"probabilities within {gap:.1e} (target {TOLERANCE:.0e})"),
    ]


class Generate:
    """One left-padded batch through `generate`."""

    def __init__(self, name):
        self.tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
        self.module = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).eval()
        self([Request((Message("user", "Hello"),), sampling=Sampling(0, 2))])

    def __call__(self, requests):
        """The replies, and their tokens up to and with the one that ends each."""
        sampling, stop = requests[0].sampling, self.tokenizer.eos_token_id
        inputs = self.tokenizer.apply_chat_template(
            list(map(turns, requests)),
            add_generation_prompt=True,
            padding=True,
            return_tensors="pt",
        )
        how = {"top_k": 0, "temperature": sampling.temperature} if sampling.temperature else {}
        rows = self.module.generate(
            **inputs, max_new_tokens=sampling.max_tokens, do_sample=bool(how), **how
        )[:, inputs["input_ids"].shape[1] :].tolist()
        rows = [row[: row.index(stop) + 1] if stop in row else row for row in rows]
        texts = self.tokenizer.batch_decode(rows, skip_special_tokens=True)
        return [text.strip() for text in texts], sum(map(len, rows))


def generation(args):
    torch.manual_seed(0)
    model, peer = warmed(args.writer), Generate(args.writer)
    greedy, sampled = Sampling(0, args.tokens), Sampling(1.0, args.tokens)
    trials = audit_requests(8 * model.batch_size)
    print(f"\nGeneration: {args.writer}, {model.batch_size} replies, up to {args.tokens} tokens\n")
    print("| Tokens a CPU second | Paribus | generate | Ratio | Same text |\n|---|---|---|---|---|")
    ratios = {}

    def compare(case, requests):
        replies, seconds = timed(answer, model, requests)
        (texts, tokens), theirs = timed(peer, requests)
        ours = sum(reply.usage.output for reply in replies) / seconds
        ratios[case] = ours * theirs / tokens
        same = sum(reply.text == text for reply, text in zip(replies, texts, strict=True))
        agreed = "sampled" if requests[0].sampling.temperature else f"{same} of {len(texts)}"
        print(f"| {case} | {ours:.1f} | {tokens / theirs:.1f} | {ratios[case]:.2f} | {agreed} |")
        return replies

    # A numbered system message leaves even the chat template's opening unshared.
    scenes = (request.messages[0].content.partition(". ")[0] for request in trials[::8])
    apart = [
        (Message("system", f"{index} is your number."), Message("user", f"{scene}. What now?"))
        for index, scene in enumerate(scenes)
    ]
    replies = compare("Nothing shared", [Request(x, sampling=sampled) for x in apart])
    later = [
        (*messages, Message("assistant", reply.text), Message("user", "Why?"))
        for messages, reply in zip(apart, replies, strict=True)
    ]
    compare("Their second turn", [Request(x, sampling=greedy) for x in later])
    own = [Request(request.messages, sampling=greedy) for request in trials[: model.batch_size]]
    compare("The choice audit's prompts", own)
    print()
    return [
        verdict(x >= 1, f"{case}: {x:.2f} times as fast (target 1)") for case, x in ratios.items()
    ]


def verdict(met, text):
    print(f"{'Met' if met else 'MISSED'}: {text}", flush=True)
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", help="the Python of an environment with lm-eval[hf]")
    parser.add_argument("--peer-batch", type=int, default=4)
    parser.add_argument("--only", choices=("choice", "generation"))
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--trials", type=int, default=96)
    parser.add_argument("--writer", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--tokens", type=int, default=32, help="the longest reply")
    args = parser.parse_args()
    if args.only != "generation" and not args.peer:
        parser.error("give --peer, or --only generation")
    os.environ.update(PARIBUS_DEVICE="cpu", PARIBUS_DTYPE="float32")
    torch.set_num_threads(1)
    logging.getLogger("paribus").setLevel(logging.ERROR)  # So few trials draw a warning.
    parts = [part for part in (choice, generation) if args.only in (None, part.__name__)]
    verdicts = [met for part in parts for met in part(args)]
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
