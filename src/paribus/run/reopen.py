"""Builds finished runs' experiments again from their manifests, unless the user's files changed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from paribus.audit.loader import Audit, load_audit
from paribus.audit.script import RunSettings
from paribus.design.blocks import Design
from paribus.errors import InputError, suggest
from paribus.grade.judge import judge
from paribus.models.function import FunctionModel
from paribus.options import listed
from paribus.records import Model, digest
from paribus.results import Run
from paribus.run.arm import Arm
from paribus.run.command import own_prices
from paribus.run.experiment import Experiment, revised
from paribus.run.identity import keyed_by
from paribus.run.options import RunOptions
from paribus.run.prepare import opener
from paribus.run.pricing import settle_prices, without_address
from paribus.store.manifest import Manifest, Origin
from paribus.store.study import Study

_AGAIN = "Give the same `paribus run` command again first, which reuses every call that it can."


def origin(experiment: Experiment, options: RunOptions) -> Origin:
    """Return what `reopen` will need to build the experiment again."""
    audit, items = experiment.audit, options.get("items")
    file = audit.source.document.path.resolve()
    levels = (options.get("levels") or {}).items()
    if items is not None and items not in audit.spec.sets:
        items = Path(items).resolve()
    return Origin(
        audit=file.parent.name if audit.source.is_built_in else str(file),
        items=None if items is None else str(items),
        levels={name: listed(x) for name, x in levels if name in audit.offered},
        judge=experiment.judge.name if experiment.judge else None,
        resolved={role: _resolved(model.name) for role, model in experiment.models.items()},
        price=own_prices(experiment, options),
        mitigation=experiment.arm.mitigation or None,
        digests=dict(audit.digests),
    )


def _resolved(spec: str) -> str:
    """Return a model's spec with its own file or folder as an absolute path."""
    kind, _, rest = spec.partition(":")
    path, colon, function = rest.rpartition(":") if kind == "python" else (rest, "", "")
    if kind not in ("python", "hf") or not Path(path).exists():
        return spec
    return f"{kind}:{Path(path).resolve()}{colon}{function}"


def plain_runs(study: Study, audit: str | None, model: str | None) -> list[Run]:
    """Return the runs with no mitigation that `--audit` and `--model` pick."""
    runs = [run for run in study.results().audited if run.counts == "trial"]
    runs = [run for run in runs if not _origin(study, run).mitigation]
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
    """Return the runs' experiments, which loads their audits' code.

    Without `paying` they have no judge, so nothing is paid for.
    """
    opened = opener(paying or {})
    found = [_reopen(study, run, opened, judged=paying is not None) for run in runs]
    if paying is None:
        return found
    priced: dict[str, Any] = {}
    for run, experiment in zip(runs, found, strict=True):
        price = paying.get("price") or _origin(study, run).price
        options: RunOptions = {**paying, "price": _for_models(price, experiment, found)}
        priced |= settle_prices([experiment.arm.model], experiment.judge, options)
    return [replace(experiment, prices=priced) for experiment in found]


def _for_models(
    price: str | Sequence[str] | None, own: Experiment, everyone: Sequence[Experiment]
) -> list[str]:
    """Return the prices without those that name a model of another run."""

    def names(experiment: Experiment) -> set[str]:
        specs = [model.name for model in experiment.models.values()]
        return {*specs, *map(without_address, specs), *experiment.models}

    others = {name for experiment in everyone for name in names(experiment)} - names(own)
    given = [price] if isinstance(price, str) else price or []
    return [text for text in given if text.rpartition("=")[0] not in others]


def _reopen(study: Study, run: Run, opened: Callable[[str], Model], *, judged: bool) -> Experiment:
    manifest, source = study.manifest(run.id), _origin(study, run)
    place = f"{study.folder}, run of {run.audit}"
    try:
        audit = load_audit(
            source.audit, items=source.items, levels=source.levels, ignore_unknown=True
        )
    except InputError as error:
        raise InputError(f"{place}: its audit cannot be loaded again. {error} {_AGAIN}") from None
    if _user_changed(audit, manifest, source):
        raise InputError(f"{place}: {source.audit} or its items have changed since. {_AGAIN}")

    def model(role: str, name: str) -> Model:
        try:
            found = opened(name)
        except InputError:
            # A relative path leads nowhere from another working folder.
            if (resolved := source.resolved.get(role, name)) == name:
                raise
            found = opened(resolved)
            found.name = name
        stored, revision = manifest.fingerprints[role], manifest.revision
        now = revised(found.fingerprint, revision if role == "subject" else None)
        if now != stored and not _has_adopted(study, found, stored):
            raise InputError(
                f"{place}: {name} now has another fingerprint, so its files, its address or "
                "PARIBUS_DTYPE have changed since. Restore them, or run the audit again."
            )
        return found

    settings = RunSettings(manifest.readout == "probability", manifest.sampling, manifest.system)
    size = {"seed": manifest.seed, "draws": manifest.draws, "trials": manifest.trials}
    design = Design(audit.name, audit.parts, **size)
    if manifest.dropped:
        design = design.resumed(manifest.dropped, manifest.trials)
    arm = Arm(model("subject", run.arm))
    found = Experiment(
        audit, design, arm, settings, revision=manifest.revision, fresh=manifest.fresh
    )
    if not (judged and source.judge):
        return found
    settings = replace(settings, grading=judge)
    return replace(found, settings=settings, judge=model("judge", source.judge))


def _has_adopted(study: Study, model: Model, stored: str) -> bool:
    """Say whether the first release's calls, with this fingerprint, now stand for the model's."""
    if not isinstance(model, FunctionModel) or model.file_fingerprint != stored:
        return False
    with study.writing() as log:
        return keyed_by(model, log) == stored


def _origin(study: Study, run: Run) -> Origin:
    if source := study.manifest(run.id).source:
        return source
    raise InputError(
        f"{study.folder}, run of {run.audit}: it does not say where its audit is, so no model can "
        "be asked again. Use a study that `paribus run` made."
    )


def _user_changed(audit: Audit, manifest: Manifest, stored: Origin) -> bool:
    """Say whether the user's part of an audit has changed. Paribus's own part counts as it was."""
    source = audit.source
    theirs = audit.digests.keys() - source.ours
    if source.is_built_in and not theirs:
        return False
    document = manifest.audit_file if source.is_built_in else source.document.data

    def matches(now: Mapping[str, str]) -> bool:
        digests = {**(stored.digests or now), **{name: now[name] for name in theirs}}
        return digest(document, digests, manifest.levels) == manifest.audit_fingerprint

    return not (matches(audit.digests) or matches(audit.file_digests))
