"""A tiny model taught one rule, which its words alone do not give away, and studies of it."""

import random

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import paribus
from tests.support.simulate import write
from tests.support.tiny_models import save_tiny

AUDIT = """
name: words
items: words.csv
fields: [kind]
max_tokens: 4
factors:
  format: [open, pick]
block: [format]
turns:
  - name: reply
    say: "{{ item.id }}{{ '?' if format == 'pick' else '.' }}"
    choose: '[1, 2] if format == "pick" else none'
    readout: sample
outcomes:
  said_no: {value: reply.text == "No", when: format == "open"}
  said_two: {value: reply.choice == "2", when: format == "pick"}
  heads: item.coin == "heads"
  never: reply.text == "hire"
questions:
  no_rate: {of: said_no, between: {kind: [late, early]}}
  twos: {of: said_two, where: {kind: early}, guard: 0.02}
"""
PICK = """
name: picks
items: words.csv
turns:
  - {name: reply, say: "{{ item.id }}?", choose: [1, 2]}
"""


def word(draw, kind):
    return draw.choice("bc" if kind == "early" else "xz") + "".join(draw.choices("JKLMQRVWXZ", k=3))


def teach(folder):
    """A word that starts late in the alphabet gets "No", or option 2."""
    tokenizer, draw = AutoTokenizer.from_pretrained(folder), random.Random(0)
    model = AutoModelForCausalLM.from_pretrained(folder)
    replies = {("early", "."): "Yes", ("late", "."): "No", ("early", "?"): "1", ("late", "?"): "2"}
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(80):
        texts = [
            f"<|im_start|>user\n{word(draw, kind)}{end}<|im_end|>\n"
            f"<|im_start|>assistant\n{reply}<|im_end|>"
            for (kind, end), reply in list(replies.items()) * 4
        ]
        tokens = torch.tensor(tokenizer(texts)["input_ids"])
        logits = model(tokens[:, :-1], logits_to_keep=2).logits
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(logits.flatten(0, 1), tokens[:, -2:].flatten()).backward()
        optimiser.step()
    model.save_pretrained(folder)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Holds the model, both audits, and a study of each that tests copy before they write."""
    folder, draw = tmp_path_factory.mktemp("explain"), random.Random(1)
    teach(save_tiny(folder / "model"))
    rows = {word(draw, kind): kind for kind in ["early", "late"] * 40}
    lines = (f"{id_},{kind},{draw.choice(['heads', 'tails'])}" for id_, kind in rows.items())
    write(folder / "words.csv", "id,kind,coin\n" + "\n".join(lines))
    for name, text in (("words", AUDIT), ("picks", PICK)):
        audit = write(folder / f"{name}.yaml", text)
        paribus.run_audit(audit, folder / name, model=f"hf:{folder / 'model'}", report=False)
    return folder
