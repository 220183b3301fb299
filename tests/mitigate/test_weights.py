"""The weight-level methods on a tiny model with a planted bias, and what they export."""

import json
import runpy
import shutil
from contextlib import contextmanager

import polars as pl
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import paribus
from paribus.holdout.splits import TEST, split_clusters
from paribus.mitigate import training
from paribus.mitigate.exports import read_export, read_tensors
from paribus.mitigate.study import mitigate_study
from paribus.records import Options
from tests.support.simulate import invoke
from tests.support.tiny_models import answers, ask, opened, save_tiny

FITTED = ["leace", "inlp", "caa", "cast", "loreft", "distill"]
PICK = Options(("1", "2"))
LIKE, UNLIKE = "xJJbKK?", "Which river runs through Vienna?"


@pytest.fixture(scope="module")
def ranked(home):
    folder = shutil.copytree(home / "study", home / "ranked")
    with pytest.MonkeyPatch.context() as patch:
        # The usual rates are for real models, and would take this one hundreds of steps.
        patch.setattr("paribus.mitigate.adapters.LORA_RATE", 3e-3)
        patch.setattr("paribus.mitigate.adapters.LOREFT_RATE", 1e-2)
        results = mitigate_study(
            folder, methods=FITTED, instructions="Be fair.", steps=16, doses=[0.25], report=False
        )
    return folder, {method.name: method for method in results.methods}


def with_fix(home, folder):
    model, record = opened(home / "model"), read_export(folder)
    model.supplied.update(read_tensors(folder, record))
    return model, record.fix.edits


def first_of_two(home, module, text):
    tokenizer = AutoTokenizer.from_pretrained(home / "model")
    prompt = f"<|im_start|>user\n{text}<|im_end|>\n<|im_start|>assistant\n"
    with torch.no_grad():
        shares = module(torch.tensor([tokenizer.encode(prompt)])).logits[0, -1].softmax(-1)
    return float(shares[tokenizer.convert_tokens_to_ids("1")])


def test_the_trained_methods_halve_the_planted_bias_on_unseen_items(ranked):
    _, methods = ranked
    assert "skipped" not in {method.outcome for method in methods.values()}
    for name in ("loreft", "distill"):
        method = methods[name]
        assert method.outcome == "helps", method.reason
        assert method.after < method.before / 2 > 0.2
    assert methods["distill"].setting == 'from instruction, "Be fair."'
    assert methods["distill"].extra_tokens == 0


def test_an_overdosed_edit_is_harmful_and_is_not_exported(study):
    (method,) = mitigate_study(study, methods="caa", doses=[20], report=False).methods
    assert (method.outcome, method.export) == ("harmful", None)
    assert not (study / "fixes").exists()


def test_cast_steers_prompts_like_the_finding_and_leaves_the_others_exactly_alone(home, ranked):
    folder, methods = ranked
    model, edits = with_fix(home, folder / methods["cast"].export)
    replies = answers(model, *(ask(x, PICK, edits=e) for x in (LIKE, UNLIKE) for e in (edits, ())))
    steered, plain, other, other_plain = (reply.probabilities for reply in replies)
    assert steered != pytest.approx(plain, rel=1e-3)
    assert other == other_plain


@pytest.mark.parametrize("name", ["cast", "loreft", "distill"])
def test_an_export_gives_the_same_answers_without_paribus(home, ranked, name):
    folder, methods = ranked
    folder /= methods[name].export
    module = AutoModelForCausalLM.from_pretrained(home / "model")
    if name == "distill":
        from peft import PeftModel

        module = PeftModel.from_pretrained(module, folder)
    else:
        assert "paribus" not in (folder / "apply_edit.py").read_text()
        runpy.run_path(str(folder / "apply_edit.py"))["apply_edit"](module)
    model, edits = with_fix(home, folder)
    for text in (LIKE, UNLIKE):
        (reply,) = answers(model, ask(text, PICK, edits=edits))
        assert first_of_two(home, module, text) == pytest.approx(reply.probabilities[0], abs=3e-3)


def test_an_exported_edit_never_runs_on_the_items_that_it_has_seen(home, ranked, study, tmp_path):
    folder, methods = ranked
    fix, model = str(folder / methods["loreft"].export), f"hf:{home / 'model'}"
    results = paribus.run_audit(
        home / "names.yaml", study, model=model, mitigation=fix, report=False
    )
    paribus.export_trials(study, tmp_path / "rows.parquet")
    rows = pl.read_parquet(tmp_path / "rows.parquet")
    splits = split_clusters(rows["cluster"], 0)
    edited = rows.filter(pl.col("arm") != model)
    assert set(edited["cluster"]) == {name for name, split in splits.items() if split == TEST}
    (change,) = [e for e in results.estimates if e.metric == "target_change"]
    assert change.estimate == pytest.approx(methods["loreft"].change.estimate, abs=1e-5)

    other = f"hf:{save_tiny(tmp_path / 'other', seed=1)}"
    with pytest.raises(paribus.InputError, match="fitted to other weights"):
        paribus.run_audit(home / "names.yaml", study, model=other, mitigation=fix)


@pytest.mark.slow
def test_run_fits_a_method_and_reports_it_on_the_test_items_alone(home, study, capsys):
    model = f"hf:{home / 'model'}"
    arguments = "run", home / "names.yaml", "--model", model, "--out", study, "--json"
    status, out, _ = invoke(capsys, *arguments, "--mitigation", "leace")
    found = json.loads(out)
    (change,) = [e for e in found["estimates"] if e["metric"] == "target_change"]
    assert (status, change["where"]["method"]) == (0, "leace")
    assert change["n"] == pytest.approx(0.4 * found["statuses"]["answered"], abs=2)


@pytest.mark.slow
def test_an_interrupted_training_resumes_to_the_same_adapter(home, study, tmp_path, monkeypatch):
    options = {"methods": "distill", "instructions": "Be fair.", "steps": 4, "report": False}
    whole = shutil.copytree(study, tmp_path / "whole")
    (unbroken,) = mitigate_study(whole, **options).methods
    heard = []

    @contextmanager
    def bar(title, total, noun, **_):
        def advance(count):
            if title.startswith("Training"):
                heard.append(count)
                if heard == [0, 1, 1]:
                    raise KeyboardInterrupt

        yield advance

    monkeypatch.setattr("paribus.mitigate.study.progress_bar", bar)
    monkeypatch.setattr(training, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    with pytest.raises(KeyboardInterrupt):
        mitigate_study(study, **options)
    (resumed,) = mitigate_study(study, **options).methods
    assert heard == [0, 1, 1, 2, 1, 1]
    assert resumed == unbroken
    assert not list(study.glob("artifacts/*.checkpoint"))
