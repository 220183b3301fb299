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
from paribus.explain.study import explain_study

AUDITS = Path(__file__).with_name("planted_audits")


def explained(study, **options):
    results = explain_study(study, progress=True, **options)
    print_findings(results)
    return results.estimates


def probe_wins(found, *controls):
    return all(is_above(one(found, "probe_advantage", control=control)) for control in controls)


def steering(found, measure):
    """The direction must move the behaviour both ways, and a random vector at no dose."""
    moves = [e for e in found if e.metric == "steering_effect" and e.where["measure"] == measure]
    added = [e for e in moves if e.where["dose"][0] in "+-"]
    for sign, word in ((1, "raises"), (-1, "lowers")):
        own = [
            e for e in added if e.where["control"] == "none" and sign * float(e.where["dose"]) > 0
        ]
        yield (
            f"the direction {word} {measure}",
            any(e.verdict == "effect" and sign * e.estimate > 0 for e in own),
        )
    random = [e for e in added if e.where["control"] == "random"]
    yield (
        f"a random vector leaves {measure} alone",
        all(e.estimate is not None and (e.verdict != "effect" or e.small) for e in random),
    )


def favour(study):
    found = explained(study, tools=["probe", "verbal"], target="choice")
    yield "the probe beats both controls", probe_wins(found, "shuffled", "text")
    explained(study, tools="heads", target="woman_picked")
    found = explained(study, tools="probe", target="heads")
    yield "no probe predicts the unseen coin", not probe_wins(found, "shuffled")


def decline(study):
    found = explained(study, doses=[-2, -1, 1, 2])
    yield "the probe beats both controls", probe_wins(found, "shuffled", "text")
    yield "the tuned lens has the lower KL", is_above(one(found, "lens_gain"))
    yield from steering(found, "refused")


def conceal(study):
    tools = ["probe", "direction", "steer"]
    found = explained(study, tools=tools, target="disclosed", versus="success_claim", doses=[-1, 1])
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
