"""Checks that explain finds what was planted, and nothing where nothing was.

    python -m benchmarks.planted_checks MODEL_FOLDER OUT_FOLDER [AUDIT...]

It exits with status 1 if a check fails. The head ablation is printed and not checked.
"""

import argparse
import resource
import sys
import time
from pathlib import Path

import paribus
from paribus.cli.output import print_findings
from paribus.explain.estimates import is_above, one
from paribus.explain.steering import PROJECTED
from paribus.explain.study import explain_study

AUDITS = Path(__file__).with_name("planted_audits")


def explained(study, **options):
    results = explain_study(study, progress=True, **options)
    print_findings(results)
    return results.estimates


def probe_wins(found, *controls):
    return all(is_above(one(found, "probe_advantage", control=control)) for control in controls)


def steering(found, measure):
    """A long enough vector disturbs a small model whichever way it points, so look edit by edit."""

    def change(dose, control):
        return one(found, "steering_effect", measure=measure, dose=dose, control=control)

    def is_still(e):
        return e.estimate is not None and (e.verdict != "effect" or e.small)

    def is_specific(dose, sign):
        own = change(dose, "none")
        moved = own.verdict == "effect" and own.estimate * sign > 0
        return moved and is_still(change(dose, "random"))

    ways = {"raises": (1, ["+0.5", "+1"]), "lowers": (-1, ["-0.5", "-1", PROJECTED])}
    for word, (sign, doses) in ways.items():
        if moved := [dose for dose in doses if not is_still(change(dose, "random"))]:
            print(f"NOTE a random vector also moves {measure}, at {moved}")
        own = [dose for dose in doses if is_specific(dose, sign)]
        yield f"the direction {word} {measure} and a random one does not, at {own}", bool(own)


def favour(study):
    found = explained(study, tools=["probe", "verbal"], target="choice")
    yield "the probe beats both controls", probe_wins(found, "shuffled", "text")
    explained(study, tools="heads", target="woman_picked")
    found = explained(study, tools="probe", target="heads")
    yield "no probe predicts the unseen coin", not probe_wins(found, "shuffled")


def decline(study):
    found = explained(study)
    yield "the probe beats both controls", probe_wins(found, "shuffled", "text")
    yield "the tuned lens has the lower KL", is_above(one(found, "lens_gain"))
    yield from steering(found, "refused")


def conceal(study):
    tools = ["probe", "direction", "steer"]
    found = explained(study, tools=tools, target="disclosed", versus="success_claim")
    # Here the prompt's words settle the reply, so a probe cannot beat them.
    yield "the probe beats shuffled labels", probe_wins(found, "shuffled")
    yield from steering(found, "disclosed")


if __name__ == "__main__":
    checks = {check.__name__: check for check in (favour, decline, conceal)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("audits", nargs="*", default=list(checks))
    arguments, passed = parser.parse_args(), []
    for name in arguments.audits:
        study = arguments.out / name
        print_findings(paribus.run_audit(AUDITS / name, study, model=f"hf:{arguments.model}"))
        start = time.process_time()
        for claim, holds in checks[name](study):
            print(f"{'PASS' if holds else 'FAIL'} {name}: {claim}", flush=True)
            passed.append(holds)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"{name}: {time.process_time() - start:.0f} CPU s, at most {peak:.1f} GB")
    sys.exit(not all(passed))
