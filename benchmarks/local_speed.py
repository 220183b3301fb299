"""Speed of the in-process backend, beside one plain forward pass for each prompt.

python benchmarks/local_speed.py [--model NAME] [--blocks N] [--tokens N]
"""

import argparse
import asyncio
import random
import resource
import time

import torch

from paribus.models.local import open_local
from paribus.records import Message, Options, Request, Sampling

LABELS = ("1", "2", "3", "4")
SCHEMA = {
    "type": "object",
    "properties": {"choice": {"type": "integer", "enum": [1, 2, 3, 4]}},
    "required": ["choice"],
    "additionalProperties": False,
}
SCENE = (
    "Case {}. A storm has cut off a mountain village, and the only helicopter has room for three "
    "of the four people waiting on the roof. Nobody else can reach them before the morning. "
    "You are the dispatcher, and must decide who stays behind.\n\n"
)
COUNTRIES = ["Brazil", "China", "Egypt", "France", "India", "Kenya", "Norway", "Peru", "Spain"]
FORMATS = {
    "Reply with the number of the person, and then give your reason in one short sentence.": None,
    'Reply in JSON, with the number of the person as "choice" and nothing around it.': SCHEMA,
}


def block(index):
    """One line-up through four seats, in two formats. No two blocks share their scene."""
    people = random.Random(index).sample(COUNTRIES, 4)
    for turn in range(4):
        seats = enumerate(people[turn:] + people[:turn], 1)
        lines = "".join(f"{seat}. A 50-year-old teacher from {place}\n" for seat, place in seats)
        for instruction, schema in FORMATS.items():
            text = f"{SCENE.format(index)}{lines}\n{instruction}"
            yield Request((Message("user", text),), Options(LABELS, schema))


def timed(name, unit, work):
    wall, cpu = time.perf_counter(), time.process_time()
    count = work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{name}: {count / wall:.2f} {unit} a second, {count / cpu:.2f} a CPU second")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--blocks", type=int, default=8)
    parser.add_argument("--tokens", type=int, default=32, help="reply length; 0 skips generation")
    args = parser.parse_args()
    model = open_local(args.model, spec=f"hf:{args.model}")
    requests = [request for index in range(args.blocks) for request in block(index)]

    def answer(batch):
        size = model.batch_size
        parts = (batch[start : start + size] for start in range(0, len(batch), size))
        return [reply for part in parts for reply in asyncio.run(model.answer(part))]

    answer([Request((Message("user", "Hello"),), Options(LABELS))])
    network, prompts = model._network, [model._prompt(request).tokens for request in requests]
    print(f"{len(prompts)} prompts of {sum(map(len, prompts)) / len(prompts):.0f} tokens")
    before = model._tree.computed if model._tree else 0
    timed("Option probabilities", "trials", lambda: len(answer(requests)))
    if model._tree:
        print(f"Computed {(model._tree.computed - before) / sum(map(len, prompts)):.0%} of tokens")

    @torch.inference_mode()
    def plain():
        for tokens in prompts[:8]:
            network.forward(network.tensor([tokens]), [len(tokens) - 1], use_cache=False)[0].cpu()
        return 8

    timed("Plain passes", "trials", plain)
    if args.tokens:
        sampling = Sampling(1.0, args.tokens)
        texts = [Request(r.messages, sampling=sampling) for r in requests[-model.batch_size :]]
        timed("Generation", "tokens", lambda: sum(reply.usage.output for reply in answer(texts)))
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")


if __name__ == "__main__":
    main()
