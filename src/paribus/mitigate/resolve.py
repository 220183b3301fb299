"""Turns a value of `--mitigation` into an arm, or into the reason that there can be none."""

import os
from dataclasses import replace
from pathlib import Path

from msgspec.structs import replace as changed

from paribus.errors import InputError, NotApplicableError, suggest, warn
from paribus.holdout.samples import on_clusters
from paribus.mitigate.exports import item_digests, read_export, read_tensors
from paribus.mitigate.holdout import NO_TARGET
from paribus.mitigate.methods import METHODS, NO_IDENTITY, NO_WEIGHTS, Fix, find_method
from paribus.mitigate.prompting import PromptSetup, arm_with
from paribus.mitigate.targets import concern, targets
from paribus.mitigate.tuning import candidates
from paribus.run.experiment import Experiment


def is_fitted(value: str) -> bool:
    """Say whether a value names a method that has no arm until it is fitted to the plain run."""
    return value in METHODS and METHODS[value].needs == "weights"


def mitigated(plain: Experiment, value: str) -> Experiment | None:
    """Return the experiment with this fix, or None for a method that must first be fitted."""
    name, _, setting = value.partition("=")
    target, model = next(iter(targets(plain.audit, plain.planned_metrics)), None), plain.arm.model
    if name not in METHODS and (os.sep in value or os.path.exists(value)):  # noqa: PTH110
        return _exported(plain, value)
    if find_method(name, "--mitigation").needs == "weights":
        if value != name:
            raise InputError(f"--mitigation {name} is tuned, and takes no setting. Write {name}.")
        if not model.in_process:
            raise NotApplicableError(NO_WEIGHTS)
        if not target or (name in ("leace", "inlp") and not target.identity):
            raise NotApplicableError(NO_IDENTITY if target else NO_TARGET)
        return None
    setup = PromptSetup(model, plain.settings.probability, concern(plain.audit, target))
    setting, label = setting.strip(), value
    if name == "instruction" and len(setting.split()) > 1:
        fix = candidates(name, replace(setup, sentences=[setting]))[0]
        label = fix.name
    else:
        fix = _with_setting(setup, name, setting) if "=" in value else candidates(name, setup)[0]
    return replace(plain, arm=replace(arm_with(model, fix), label=label, mitigation=value))


def _with_setting(setup: PromptSetup, name: str, setting: str) -> Fix:
    found = {f"{x.strength:g}" if x.strength else x.setting: x for x in candidates(name, setup)}
    if setting not in found:
        own = " Or give a sentence of your own." if name == "instruction" else ""
        raise NotApplicableError(
            f'It has no setting "{setting}" here. {suggest(setting, found)}{own}'
        )
    return found[setting]


def _exported(plain: Experiment, value: str) -> Experiment:
    """Return the experiment with an exported fix. An edit leaves out the items that it has seen."""
    record = read_export(Path(value))
    fix, model, audit = record.fix, plain.arm.model, plain.audit
    if fix.method == "self-debias":
        candidates(fix.method, PromptSetup(model, plain.settings.probability, "bias"))
    if not model.in_process:
        fix = changed(fix, note_tokens=None)
    arm = replace(arm_with(model, fix), mitigation=value)
    if not fix.edits:
        return replace(plain, arm=arm)
    if not model.in_process:
        raise NotApplicableError(NO_WEIGHTS)
    # A plan does not open the model, so it has no fingerprint to compare.
    if (supplied := getattr(model, "supplied", None)) is not None:
        if model.fingerprint != record.fingerprint:
            raise NotApplicableError(
                f"It was fitted to other weights ({record.model}, at the same PARIBUS_DTYPE). "
                "Run `paribus mitigate` on this model."
            )
        supplied.update(read_tensors(Path(value), record))
    items, known = [item for part in audit.parts for item in part.items], set(record.seen)
    seen = {item.cluster for item in items if item_digests(audit, item) & known}
    if not seen:
        return replace(plain, arm=arm)
    design = plain.design
    held = sum(trial.item.cluster not in seen for block in design.blocks() for trial in block)
    unseen = on_clusters(plain, {item.cluster for item in items} - seen, held)
    if not unseen.design.size:
        raise NotApplicableError(
            "It was fitted or tuned on all of these items. Give others with --items."
        )
    warn(
        f"{fix.name} runs on {unseen.design.size:,} of {design.size:,} trials of {audit.name}, as "
        "it was fitted or tuned on the items of the others."
    )
    return replace(unseen, arm=arm)
