"""Builds a finished run's experiment again from its manifest, unless anything has changed."""

import msgspec

from paribus.audit.loader import load_audit
from paribus.audit.script import Conduct
from paribus.design.blocks import Design
from paribus.errors import InputError
from paribus.models import open_model
from paribus.records import Sampling
from paribus.results import Run
from paribus.run.arm import Arm
from paribus.run.experiment import Experiment
from paribus.store.study import Study

_AGAIN = "Give the same `paribus run` command again first, which reuses every call that it can."


def reopen(study: Study, run: Run) -> Experiment:
    """With the embedded graders, so that nothing is paid for. It runs the audit's own code."""
    manifest, place = study.manifest(run.id), f"{study.folder}, run of {run.audit}"
    if not (source := manifest.get("source")):
        raise InputError(f"{place}: it does not say where its audit is. {_AGAIN}")
    try:
        audit = load_audit(
            source["audit"], items=source["items"], levels=source["levels"], ignore_unknown=True
        )
    except InputError as error:
        raise InputError(f"{place}: its audit cannot be loaded again. {error} {_AGAIN}") from None
    if audit.fingerprint != manifest["audit_fingerprint"]:
        raise InputError(f"{place}: {source['audit']} or its items have changed since. {_AGAIN}")
    model = open_model(run.arm)
    if model.fingerprint != manifest["fingerprints"]["subject"]:
        raise InputError(
            f"{place}: {run.arm} now has another fingerprint, so its files or PARIBUS_DTYPE have "
            "changed since. Restore them, or run the audit again."
        )
    seed, draws, trials = (manifest[name] for name in ("seed", "draws", "trials"))
    design = Design(audit.name, audit.parts, seed=seed, draws=draws, trials=trials)
    sampling = msgspec.convert(manifest["sampling"], Sampling)
    conduct = Conduct(manifest["readout"] == "probability", sampling, manifest["system"])
    return Experiment(audit, design, Arm(model), conduct)
