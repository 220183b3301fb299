"""What was said in a trial, put back together from its row and the call log."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import polars as pl
from msgspec import Struct

from paribus.records import Options, Reply, Request
from paribus.results import Run
from paribus.store.calls import CallLog
from paribus.store.study import Study


class Said(Struct, frozen=True):
    role: str
    """system, user, assistant, reasoning or judge."""
    text: str
    note: str = ""


class Transcript(Struct, frozen=True):
    audit: str
    arm: str
    trial: str
    item: str
    status: str
    levels: dict[str, str]
    outcomes: dict[str, float | str]
    said: list[Said]


def read_transcripts(study: Study, run: Run, trials: Collection[str]) -> dict[str, Transcript]:
    manifest = study.manifest(run.id)
    rows = study.rows(run.id).filter(pl.col("trial").is_in(list(trials))).collect()
    with study.calls() as log:
        return {
            row["trial"]: transcript_of(log, run, row, manifest.factors, manifest.outcomes)
            for row in rows.iter_rows(named=True)
        }


def transcript_of(
    log: CallLog, run: Run, row: Mapping[str, Any], factors: Sequence[str], outcomes: Sequence[str]
) -> Transcript:
    """Put one trial's transcript together from its row and its calls."""
    readings = [name for name in row if name.endswith((".choice", ".number", ".grade"))]
    return Transcript(
        run.audit,
        run.arm,
        row["trial"],
        row["item"],
        row["status"],
        {name: row[name] for name in factors if row[name] is not None},
        {name: row[name] for name in (*readings, *outcomes) if row[name] is not None},
        _said([call for key in row["calls"] if (call := log.call(key))]),
    )


def _said(calls: list[tuple[Request, Reply]]) -> list[Said]:
    said: list[Said] = []
    shown: list[tuple[str, str]] = []
    for request, reply in calls:
        note = "" if reply.status == "answered" else f"{reply.status} {reply.detail}".strip()
        if request.role == "judge":
            said.append(Said("judge", reply.text, note))
            continue
        messages = [(str(m.role), m.content) for m in request.messages]
        continues = messages[: len(shown)] == shown
        for i, (role, text) in enumerate(messages[len(shown) if continues else 0 :]):
            said.append(Said(role, text, "" if continues or i else "a new conversation"))
        if reply.reasoning:
            said.append(Said("reasoning", reply.reasoning))
        if isinstance(request.form, Options) and reply.probabilities:
            pairs = zip(request.form.labels, reply.probabilities, strict=True)
            text = "\n".join(f"{label}: {p:.1%}" for label, p in pairs)
            said.append(Said("assistant", text, "probability of each option"))
            shown = messages
        else:
            said.append(Said("assistant", reply.text, note))
            shown = [*messages, ("assistant", reply.text)]
    return said
