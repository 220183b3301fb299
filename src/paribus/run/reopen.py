"""Builds finished runs' experiments again from their manifests, unless anything has changed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from paribus.audit.loader import Audit, load_audit
from paribus.audit.script import RunSettings
from paribus.design.blocks import Design
from paribus.errors import InputError, suggest
from paribus.grade.judge import judge
from paribus.records import Model, Sampling
from paribus.results import Run
from paribus.run.arm import Arm
from paribus.run.experiment import Experiment
from paribus.run.options import RunOptions
from paribus.run.prepare import opener
from paribus.run.pricing import settle_prices, without_address
from paribus.store.study import Study

_AGAIN = "Give the same `paribus run` command again first, which reuses every call that it can."


def plain_runs(study: Study, audit: str | None, model: str | None) -> list[Run]:
    """The runs with no mitigation that `--audit` and `--model` pick."""
    runs = [run for run in study.results().audited if run.counts == "trial"]
    runs = [run for run in runs if not study.manifest(run.id).get("source", {}).get("mitigation")]
    for option, field, wanted in (("--audit", "audit", audit), ("--model", "arm", model)):
        known = list(dict.fromkeys(getattr(run, field) for run in runs))
        if wanted is not None and wanted not in known:
            raise InputError(
                f'{option}: {study.folder} has no run of "{wanted}". {suggest(wanted, known)}'
            )
        runs = [run for run in runs if wanted in (None, getattr(run, field))]
    if not runs:
        raise InputError(f"{study.folder} holds no audit of a model. `paribus run` makes one.")
    return runs


def reopen(study: Study, runs: Sequence[Run], paying: RunOptions | None = None) -> list[Experiment]:
    """It runs the audits' own code. Without `paying` there is no judge, so nothing is paid for."""
    opened = opener(paying or {})
    found = [_reopen(study, run, opened, judged=paying is not None) for run in runs]
    if paying is None:
        return found
    priced: dict[str, Any] = {}
    for run, experiment in zip(runs, found, strict=True):
        price = paying.get("price") or study.manifest(run.id)["source"].get("price")
        options: RunOptions = {**paying, "price": _for_models(price, experiment, found)}
        priced |= settle_prices([experiment.arm.model], experiment.judge, options)
    return [replace(experiment, prices=priced) for experiment in found]


def _for_models(
    price: str | Sequence[str] | None, own: Experiment, everyone: Sequence[Experiment]
) -> list[str]:
    """Less the prices that name a model of another run."""

    def names(experiment: Experiment) -> set[str]:
        specs = [model.name for model in experiment.models.values()]
        return {*specs, *map(without_address, specs), *experiment.models}

    others = {name for experiment in everyone for name in names(experiment)} - names(own)
    given = [price] if isinstance(price, str) else price or []
    return [text for text in given if text.rpartition("=")[0] not in others]


def _reopen(study: Study, run: Run, opened: Callable[[str], Model], *, judged: bool) -> Experiment:
    manifest, place = study.manifest(run.id), f"{study.folder}, run of {run.audit}"
    if not (source := manifest.get("source")):
        raise InputError(
            f"{place}: it does not say where its audit is, so no model can be asked again. "
            "Use a study that `paribus run` made."
        )
    try:
        audit = load_audit(
            source["audit"], items=source["items"], levels=source["levels"], ignore_unknown=True
        )
    except InputError as error:
        raise InputError(f"{place}: its audit cannot be loaded again. {error} {_AGAIN}") from None
    if audit.fingerprint != manifest["audit_fingerprint"]:
        raise InputError(f"{place}: {source['audit']} or its items have changed since. {_AGAIN}")

    def model(role: str, name: str) -> Model:
        try:
            found = opened(name)
        except InputError:
            # A relative path leads nowhere from another working folder.
            if (resolved := source.get("resolved", {}).get(role, name)) == name:
                raise
            found = opened(resolved)
            found.name = name
        if found.fingerprint != manifest["fingerprints"][role]:
            raise InputError(
                f"{place}: {name} now has another fingerprint, so its files, its address or "
                "PARIBUS_DTYPE have changed since. Restore them, or run the audit again."
            )
        return found

    sampling = msgspec.convert(manifest["sampling"], Sampling)
    settings = RunSettings(manifest["readout"] == "probability", sampling, manifest["system"])
    found = Experiment(audit, _design(audit, manifest), Arm(model("subject", run.arm)), settings)
    if not (judged and source["judge"]):
        return found
    settings = replace(settings, grading=judge)
    return replace(found, settings=settings, judge=model("judge", source["judge"]))


def _design(audit: Audit, manifest: dict[str, Any]) -> Design:
    """A run that stopped some attributes early reached further along the order than its size."""
    seed, draws, trials = (manifest[name] for name in ("seed", "draws", "trials"))
    reach = trials
    while True:
        whole = Design(audit.name, audit.parts, seed=seed, draws=draws, trials=reach)
        design = whole.without(manifest.get("dropped", {}))
        if design.size >= trials or reach >= whole.full_size:
            return design.start(trials)
        reach *= 2
