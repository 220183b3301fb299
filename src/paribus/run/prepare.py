"""Turns what a user asked for into experiments, and finds every mistake before a call is made."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from paribus.analysis.pass_marks import check_limits, check_value
from paribus.audit.answers import embedded
from paribus.audit.forms import NeedsSampleError, is_pick
from paribus.audit.loader import Audit, load_audit
from paribus.audit.script import RunSettings
from paribus.audit.source import built_in_audits
from paribus.design.blocks import Design
from paribus.errors import InputError, NotApplicableError, suggest, warn
from paribus.files.text import read_text
from paribus.grade.judge import check_judge, judge
from paribus.models import EMBEDDED, open_model
from paribus.options import listed
from paribus.records import Model, Sampling
from paribus.results import Unit
from paribus.run.arm import Arm
from paribus.run.dry_run import DryTrial, dry_run
from paribus.run.experiment import Experiment
from paribus.run.options import RunOptions
from paribus.run.power import is_rate
from paribus.run.pricing import settle_prices

Audits = str | Path | Sequence[str | Path]
Prepared = list[tuple[Experiment, list[DryTrial]]]


def prepare(audits: Audits, options: RunOptions, *, to_plan: bool = False) -> Prepared:
    """Return an experiment for each audit, model and mitigation, each with its dry run."""
    loaded = _load(audits, options)
    designs = [_design(audit, options) for audit in loaded]
    system = _system(options.get("system"))
    opened = opener(options, to_plan=to_plan)
    specs = listed(options.get("model") or EMBEDDED)
    arms = [Arm(opened(spec)) for spec in specs]
    if len({arm.name for arm in arms}) < len(arms):
        raise InputError("Two of the models have the same name. Give each --model once.")
    judge_spec = options.get("judge")
    judge_model = opened(judge_spec) if judge_spec else None
    if judge_model:
        check_judge(judge_model)
    priced = settle_prices([arm.model for arm in arms], judge_model, options)
    prepared = []
    for arm in arms:
        for audit, design in zip(loaded, designs, strict=True):
            temperature = options.get("temperature")
            sampling = Sampling(
                audit.spec.temperature if temperature is None else temperature,
                options.get("max_tokens") or audit.spec.max_tokens,
                dict(sorted((options.get("params") or {}).items())),
            )
            settings = RunSettings(False, sampling, system, judge if judge_model else embedded)
            experiment = Experiment(
                audit, design, arm, settings, judge_model, priced, revision=options.get("revision")
            )
            prepared.append(_with_readout(experiment, options.get("readout")))
            _warn_of_idle_settings(prepared[-1][0])
    _check_limits([each for each, _ in prepared], options.get("limits") or {})
    values = listed(options.get("mitigation") or ())
    return _with_mitigations(prepared, values) if values else prepared


def opener(options: RunOptions, *, to_plan: bool = False) -> Callable[[str], Model]:
    """Return a function that opens each model once, so that its two roles share its limits."""

    @cache
    def opened(spec: str) -> Model:
        return open_model(
            spec,
            concurrency=options.get("concurrency"),
            requests_per_minute=options.get("requests_per_minute"),
            tokens_per_minute=options.get("tokens_per_minute"),
            ray=options.get("ray"),
            to_plan=to_plan,
        )

    return opened


def _with_mitigations(prepared: Prepared, values: Sequence[str]) -> Prepared:
    """Follow each plain experiment with its fixes. A fix that suits none is a mistake."""
    from paribus.mitigate.resolve import mitigated

    found: Prepared = []
    unfit: dict[str, list[str]] = {value: [] for value in values}
    for plain, played_trials in prepared:
        found.append((plain, played_trials))
        for value, reasons in unfit.items():
            try:
                if experiment := mitigated(plain, value):
                    found.append((experiment, dry_run(experiment)))
            except NotApplicableError as error:
                on = f"{plain.audit.name} on {plain.arm.name}"
                reasons.append(f"--mitigation {value} cannot apply to {on}. {error}")
    for reasons in unfit.values():
        if len(reasons) == len(prepared):
            raise InputError(reasons[0])
        for reason in reasons:
            warn(reason)
    return list({(x.audit.name, x.arm.name): (x, played) for x, played in found}.values())


def _check_limits(experiments: Sequence[Experiment], limits: Mapping[str, float]) -> None:
    """Refuse a pass mark that cannot apply, before any call is made."""
    metrics: list[tuple[str, Unit, bool]] = []
    for experiment in experiments:
        for metric in experiment.planned_metrics:
            is_gap = metric.unit == "points" or (metric.side is not None and not metric.win_rate)
            unit: Unit = "points" if is_gap else "rate"
            unit = unit if is_rate(experiment.audit, metric) else "number"
            metrics.append((metric.name, unit, bool(metric.bad)))
            if metric.limit is not None:
                check_value(metric.key, metric.limit, unit)
    check_limits(limits, metrics)


def _load(audits: Audits, options: RunOptions) -> list[Audit]:
    given = [audits] if isinstance(audits, str | Path) else audits
    names = [x for name in given for x in (built_in_audits() if name == "all" else [name])]
    names = list(dict.fromkeys(names))
    if not names:
        raise InputError(f"Name an audit. {suggest('', built_in_audits())}")
    if options.get("items") is not None and len(names) > 1:
        raise InputError("--items replaces the items of one audit. Run each audit on its own.")
    levels = {name: listed(x) for name, x in (options.get("levels") or {}).items()}
    loaded = [
        load_audit(name, items=options.get("items"), levels=levels, ignore_unknown=len(names) > 1)
        for name in names
    ]
    if len({audit.name for audit in loaded}) < len(loaded):
        raise InputError("Two of the audits have the same `name`. Rename one.")
    factors = [name for audit in loaded for name in audit.offered]
    if unknown := sorted(levels.keys() - factors):
        hint = suggest(unknown[0], factors)
        raise InputError(f'--set: no audit here has a factor "{unknown[0]}". {hint}')
    metrics = [metric for audit in loaded for metric in audit.tested_metrics]
    if unknown := sorted((options.get("margins") or {}).keys() - metrics):
        hint = suggest(unknown[0], metrics)
        raise InputError(f'--margin: no metric "{unknown[0]}" takes a margin. {hint}')
    return loaded


def _design(audit: Audit, options: RunOptions) -> Design:
    draws, asked = options.get("draws") or 1, options.get("trials")
    default = audit.spec.trials and audit.spec.trials * draws
    limit = None if asked == "all" else asked or default
    design = Design(
        audit.name, audit.parts, seed=options.get("seed") or 0, draws=draws, trials=limit
    )
    if not design.full_size:
        raise InputError(f'No trial of "{audit.name}" has these items and levels. Loosen --set.')
    if not design.size:
        raise InputError(
            f'A block of "{audit.name}" holds {design.first_block_size} trials, and blocks run '
            f"whole. Raise --trials from {limit} to at least that."
        )
    return design


def _system(file: str | Path | None) -> str | None:
    text = None if file is None else read_text(Path(file)).strip()
    if text == "":
        raise InputError(f"{file} is empty. Write the system prompt in it, or leave --system out.")
    return text


def _with_readout(experiment: Experiment, asked: str | None) -> tuple[Experiment, list[DryTrial]]:
    audit = experiment.audit
    picks = any(is_pick(t) for part in audit.parts for t in audit.dialogues[part.name].turns)
    levels = (x for part in audit.parts for factor in part.factors for x in factor.levels)
    picks = picks and not any(level.data.get("readout") == "sample" for level in levels)
    if asked == "probability" and not picks:
        raise InputError(f'"{audit.name}" reads whole replies, so it needs --readout sample.')
    if asked == "probability" or (asked is None and picks and experiment.arm.model.in_process):
        by_probability = replace(
            experiment, settings=replace(experiment.settings, probability=True)
        )
        try:
            return by_probability, dry_run(by_probability)
        except NeedsSampleError:
            if asked:
                raise
    return experiment, dry_run(experiment)


def _warn_of_idle_settings(experiment: Experiment) -> None:
    temperature, name = experiment.settings.sampling.temperature, experiment.arm.name
    if experiment.settings.probability and temperature is not None:
        warn(f"Picks by {name} are read from raw probabilities, which ignore --temperature.")
    if experiment.design.draws > 1 and experiment.repeats_itself:
        warn(f"{name} answers a prompt the same way each time here, so --draws adds no evidence.")
