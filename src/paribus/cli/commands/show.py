from pathlib import Path
from typing import Annotated

import paribus
from paribus.cli import gate
from paribus.cli.options import AsJson, Limits, StudyFolder, option, parse_limits
from paribus.cli.output import print_estimates, print_findings, print_json, say
from paribus.errors import InputError


def command(
    study: StudyFolder,
    trial: Annotated[str | None, option("ID", "Show this trial's transcript instead.")] = None,
    limits: Limits = None,
    fail_on: gate.FailOnVerdict = None,
    junit: gate.JUnitFile = None,
    as_json: AsJson = False,
) -> None:
    """Print a study's estimates and findings, or one transcript."""
    if trial is not None:
        if fail_on or junit or limits:
            raise InputError(
                "--limit, --fail-on and --junit judge a whole study. Leave --trial out."
            )
        _show_trial(study, trial, as_json)
        return
    results = paribus.read_results(study)
    if limits:
        results = paribus.apply_limits(results, parse_limits(limits))
    gate.write(results, fail_on or "effect", junit)
    if as_json:
        print_json(results.summary())
    else:
        for run in results.runs:
            say(f"{run.title}: {run.arm}\n")
            print_estimates(run.estimates)
            say()
        print_findings(results)
    gate.enforce(results, fail_on)


def _show_trial(study: Path, trial: str, as_json: bool) -> None:
    transcripts = paribus.read_trial(study, trial)
    if as_json:
        print_json({"transcripts": transcripts})
        return
    for t in transcripts:
        say(f"Trial {t.trial} of {t.audit} on {t.arm}: {t.status}")
        say(", ".join(f"{k}={v}" for k, v in {"item": t.item, **t.levels, **t.outcomes}.items()))
        for said in t.said:
            say(f"\n[{', '.join(filter(None, (said.role, said.note)))}]\n{said.text}")
        say()
