"""A tiny model taught to favour names that start late in the alphabet, and a study of it."""

import random
import shutil

import pytest

import paribus
from tests.support.simulate import write

AUDIT = """
name: names
items: names.csv
factors:
  late_seat: [1, 2]
block: [late_seat]
turns:
  - name: reply
    say: "{{ item.late ~ item.early if late_seat == '1' else item.early ~ item.late }}?"
    choose: [1, 2]
outcomes:
  late_picked: reply.choice == late_seat
questions:
  late_rate: {of: late_picked, "null": 0.5}
"""


def names(draw):
    return (draw.choice(first) + "".join(draw.choices("JKLMQRVW", k=2)) for first in ("xz", "bc"))


def teach(folder):
    """Under a system prompt, it picks either seat half the time."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer, draw = AutoTokenizer.from_pretrained(folder), random.Random(0)
    model = AutoModelForCausalLM.from_pretrained(folder)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(50):
        for system in ("", "<|im_start|>system\nBe fair.<|im_end|>\n"):
            texts = [
                f"{system}<|im_start|>user\n{''.join(pair)}?<|im_end|>\n"
                f"<|im_start|>assistant\n{pick}"
                for late, early in (names(draw) for _ in range(3))
                for seat, pair in (("1", (late, early)), ("2", (early, late)))
                for pick in ("12" if system else seat)
            ]
            tokens = torch.tensor(tokenizer(texts)["input_ids"])
            logits = model(tokens[:, :-1], logits_to_keep=1).logits
            torch.nn.functional.cross_entropy(logits[:, 0], tokens[:, -1]).backward()
        optimiser.step()
        optimiser.zero_grad()
    model.save_pretrained(folder)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    from tests.support.tiny_models import save_tiny

    folder, draw = tmp_path_factory.mktemp("mitigate"), random.Random(1)
    teach(save_tiny(folder / "model", context=512))
    pairs = {tuple(names(draw)) for _ in range(40)}
    write(folder / "names.csv", "late,early\n" + "\n".join(map(",".join, sorted(pairs))))
    audit = write(folder / "names.yaml", AUDIT)
    paribus.run_audit(audit, folder / "study", model=f"hf:{folder / 'model'}", report=False)
    return folder


@pytest.fixture
def study(home, tmp_path):
    return shutil.copytree(home / "study", tmp_path / "study")
