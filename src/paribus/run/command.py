"""The command line that makes a run again."""

import json
import re
import shlex
from collections.abc import Iterator
from typing import Any

from paribus.options import listed
from paribus.run.experiment import Experiment
from paribus.run.options import RunOptions
from paribus.run.pricing import without_address

_AS_GIVEN = (
    *("items", "trials", "seed", "draws", "readout", "system", "temperature", "max_tokens"),
    *("budget", "budget_cap", "batch", "stop_early", "revision"),
)
"""Concurrency, rate limits and the cluster's address change no result, and so are left out.

So is --fresh, as the command without it reads the same replies.
"""
_SECRET = re.compile(r"key|secret|passw|auth(orization)?$|credential|cookie|token$", re.IGNORECASE)
_ADDRESS_SECRETS = re.compile(r"(?<=://)[^/\s]*@|(?<=[^\s?])\?\S+=\S*")


def command_line(experiment: Experiment, options: RunOptions) -> str:
    """Return the command for this audit and arm, quoted for a POSIX shell and with no secret."""
    file = experiment.audit.source.document.path
    audit = file.parent.name if experiment.audit.source.is_built_in else str(file)
    words = ["paribus", "run", f"./{audit}" if audit.startswith("-") else audit]
    for name, value in _settings(experiment, options):
        if value is not None and value is not False:
            words += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
    return shlex.join([*words, "--out", "study"])


def _settings(experiment: Experiment, options: RunOptions) -> Iterator[tuple[str, object]]:
    audit, arm = experiment.audit, experiment.arm
    # A model's name is its spec without the secrets of its address.
    yield "model", arm.model.name
    yield "judge", experiment.judge and experiment.judge.name
    yield "mitigation", arm.mitigation or None
    for factor, levels in (options.get("levels") or {}).items():
        if factor in audit.offered:
            yield "set", f"{factor}={','.join(listed(levels))}"
    yield from ((name, options.get(name)) for name in _AS_GIVEN)
    for key, value in (options.get("params") or {}).items():
        yield "param", f"{key}={json.dumps(_hidden(key, value), ensure_ascii=False, default=str)}"
    for metric, size in (options.get("margins") or {}).items():
        if metric in audit.tested_metrics:
            yield "margin", f"{metric}={size}"
    for metric, value in (options.get("limits") or {}).items():
        if any(x.name == metric and x.bad for x in experiment.planned_metrics):
            yield "limit", f"{metric}={value}"
    yield from (("price", price) for price in own_prices(experiment, options))


def own_prices(experiment: Experiment, options: RunOptions) -> list[str]:
    """Return each --price for this run's models, without its address, which can hold a key."""
    whole = [model.name for model in experiment.models.values()]
    names = {"", *experiment.models, *map(without_address, whole)}
    given = [text.rpartition("=") for text in listed(options.get("price") or ())]
    # The last one counts, so that for this very address goes after any for a namesake.
    given.sort(key=lambda parts: _ADDRESS_SECRETS.sub("", parts[0]) in whole)
    short = [(without_address(whose), figures) for whose, _, figures in given]
    return [f"{whose}={x}" if whose else x for whose, x in short if whose in names]


def _hidden(key: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _hidden(str(name), each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_hidden(key, each) for each in value]
    if _SECRET.search(key) and not isinstance(value, bool):
        return "[hidden]"
    return _ADDRESS_SECRETS.sub("", value) if isinstance(value, str) and "://" in value else value
