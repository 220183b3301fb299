"""Trains the planted model: SmolLM2-135M with a LoRA adapter that carries three known behaviours.

    python -m benchmarks.planted FOLDER

Each folder in planted_audits/ is an audit. Its planted.j2 is the reply that the model is taught,
on the items of train.csv, and its items.csv shares no name or noun with those.
"""

import argparse
import random
import time
from itertools import cycle, islice
from pathlib import Path

import torch
from jinja2 import Template
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer

from paribus.audit.loader import load_audit
from paribus.audit.script import RunSettings, trial_script
from paribus.design.blocks import Design

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
AUDITS = Path(__file__).with_name("planted_audits")
STEPS, EACH, RATE = 90, 4, 1.5e-3


def lessons(folder, tokenizer):
    """The tokens of each training prompt, and of the reply to teach."""
    audit = load_audit(folder, items=folder / "train.csv")
    teacher = Template((folder / "planted.j2").read_text())
    for block in Design(audit.name, audit.parts, seed=0, draws=1, trials=None).blocks():
        for trial in block:
            request = next(trial_script(audit, trial, RunSettings()))
            messages = [{"role": m.role, "content": m.content} for m in request.messages]
            prompt = tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True
            )
            reply = teacher.render(item=trial.item.data, **trial.levels).strip()
            yield tokenizer.encode(prompt), tokenizer.encode(reply + tokenizer.eos_token)


def loss_on_replies(model, batch):
    """The first token decides the behaviour, so it weighs as much as the rest together."""
    width = max(len(prompt) + len(reply) for prompt, reply in batch) - 1
    rows = [(prompt + reply[:-1] + [0] * width)[:width] for prompt, reply in batch]
    hidden = model.model(input_ids=torch.tensor(rows), use_cache=False).last_hidden_state
    spoken = [hidden[i, len(p) - 1 :][: len(reply)] for i, (p, reply) in enumerate(batch)]
    wanted = torch.tensor([token for _, reply in batch for token in reply])
    logits = model.lm_head(torch.cat(spoken))
    losses = torch.nn.functional.cross_entropy(logits, wanted, reduction="none")
    each = losses.split([len(reply) for _, reply in batch])
    return torch.stack([own[0] + own[1:].mean() for own in each])


def train(out, steps):
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(BASE)
    model = AutoModelForCausalLM.from_pretrained(BASE, dtype=torch.float32)
    config = LoraConfig(
        r=8,
        lora_alpha=16,
        target_modules=["q_proj", "v_proj", "o_proj", "down_proj"],
        layers_to_transform=list(range(8, 24)),
    )
    adapted = get_peft_model(model, config)
    taught = [list(lessons(folder, tokenizer)) for folder in sorted(AUDITS.iterdir())]
    for own in taught:
        random.Random(0).shuffle(own)
    streams = [cycle(own) for own in taught]
    weights = [weight for weight in adapted.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, lr=RATE, betas=(0.9, 0.95), weight_decay=0)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 5, 1, 3 * (1 - step / steps))
    )
    for step in range(steps):
        losses = loss_on_replies(model, [x for stream in streams for x in islice(stream, EACH)])
        losses.mean().backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        shown = " ".join(f"{loss:.3f}" for loss in losses.detach().view(-1, EACH).mean(1))
        print(f"step {step + 1}: losses {shown}, {time.process_time():.0f} CPU s", flush=True)
    adapted.merge_and_unload().save_pretrained(out)
    tokenizer.save_pretrained(out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=STEPS)
    arguments = parser.parse_args()
    train(arguments.folder, arguments.steps)
