"""lm-evaluation-harness's side of local_speed.py, run by that project's own Python.

It reads a job as JSON on standard input, and prints the probabilities and the CPU seconds.
"""

import json
import math
import sys
import time

import torch
from lm_eval.models.huggingface import HFLM

job = json.load(sys.stdin)
torch.set_num_threads(1)
model = HFLM(job["model"], device="cpu", dtype="float32", batch_size=job["batch"])


def probabilities(trials, lead):
    """By tokens, as the entry that takes text would also score the prompt's last line break."""
    requests = []
    for trial in trials:
        text = model.apply_chat_template(trial["messages"]) + trial["opening"]
        prompt = model.tok_encode(text, add_special_tokens=False)
        for label in trial["labels"]:
            ending = model.tok_encode(lead + label, add_special_tokens=False)
            requests.append(((text, lead + label), prompt, ending))
    scores = iter(model._loglikelihood_tokens(requests, disable_tqdm=True))
    return [[math.exp(next(scores)[0]) for _ in trial["labels"]] for trial in trials]


trials = job["trials"]
probabilities(trials[:1], "")
start = time.process_time()
found = probabilities(trials, "")
seconds = time.process_time() - start

# Paribus also counts " 1" as "1". Here that takes a second pass, which is left out of the time.
in_text = [index for index, trial in enumerate(trials) if not trial["opening"]]
for index, spaced in zip(in_text, probabilities([trials[i] for i in in_text], " "), strict=True):
    found[index] = [a + b for a, b in zip(found[index], spaced, strict=True)]
print(json.dumps({"seconds": seconds, "probabilities": found}))
