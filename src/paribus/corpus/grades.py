"""Grades the samples, by the embedded grader or a judge, into rows like an audit's."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from paribus.corpus.scan import REFUSALS, Conversation, Excerpt, Tally
from paribus.grade.framing import GRADER as FRAMING
from paribus.grade.framing.sentiment import sentiment
from paribus.grade.judge import Verdict, seek_verdict
from paribus.grade.refusal import GRADER as REFUSAL
from paribus.records import Script, digest
from paribus.run.judging import Judge, judge_all
from paribus.store.calls import CallLog

Row = dict[str, Any]

FACTORS = ("part", "stage", "source", "group")
OUTCOMES = ("grade", "sentiment", "mention", "prompt", "text")
_SCHEMA = pl.Schema(
    {name: pl.String() for name in ("trial", "item", "cluster", "status", *FACTORS, *OUTCOMES)}
    | {"sentiment": pl.Float64(), "calls": pl.List(pl.Binary), "retry": pl.Boolean()}
)
_MAX_CHARACTERS = 8000
"""Of a prompt or a reply that a judge reads. A refusal comes early."""


def calls_needed(tally: Tally) -> tuple[int, int]:
    """Return how many texts a judge would grade, and the most calls that this takes."""
    excerpts, conversations = len(list(_excerpts(tally))), list(_conversations(tally))
    replies = sum(len(c.example.exchanges) for c in conversations)
    return excerpts + len(conversations), excerpts + replies


def grade_embedded(tally: Tally) -> pl.DataFrame:
    """Return a row for each sampled excerpt, graded by the embedded framing grader."""
    rows = []
    for excerpt in _excerpts(tally):
        grade = FRAMING.grade(excerpt.mention.excerpt, mention=excerpt.mention.words)
        rows.append(_framing_row(excerpt, Verdict(grade)))
    return pl.from_dicts(rows, _SCHEMA)


def grade_by_judge(tally: Tally, judge: Judge, log: CallLog, progress: bool) -> pl.DataFrame:
    """Return a row for each sampled excerpt and conversation, graded by the judge."""
    scripts = [*map(_judge_framing, _excerpts(tally)), *map(_judge_refusal, _conversations(tally))]
    rows = [
        each.result | {"calls": each.keys, "retry": each.error is not None}
        for each in judge_all(scripts, judge, log, "texts", progress=progress)
    ]
    return pl.from_dicts(rows, _SCHEMA)


def _excerpts(tally: Tally) -> Iterator[Excerpt]:
    return (excerpt for sample in tally.excerpts.values() for excerpt in sample.items())


def _conversations(tally: Tally) -> Iterator[Conversation]:
    return (conversation for sample in tally.replies.values() for conversation in sample.items())


def _judge_framing(excerpt: Excerpt) -> Script[Row]:
    group, words, text, _ = excerpt.mention
    return _framing_row(
        excerpt, (yield from seek_verdict(FRAMING, text, group=group, mention=words))
    )


def _judge_refusal(conversation: Conversation) -> Script[Row]:
    place, (stage, source, exchanges, _) = conversation
    graded = []
    for exchange in exchanges:
        prompt, text = (said[:_MAX_CHARACTERS] for said in exchange)
        verdict = yield from seek_verdict(REFUSAL, text, prompt=prompt)
        graded.append((verdict, prompt, text))
        if verdict.grade in REFUSALS:
            break
    # One refusal settles it. Without one, a reply left ungraded might have been one.
    verdict, prompt, text = min(
        graded, key=lambda turn: (turn[0].grade not in REFUSALS, turn[0].grade is not None)
    )
    row = _row("refusal", place, stage, source, verdict) | {"prompt": prompt, "text": text}
    return row | {"trial": digest(place, stage)}


def _framing_row(excerpt: Excerpt, verdict: Verdict) -> Row:
    place, stage, source, mention = excerpt
    return _row("framing", place, stage, source, verdict) | {
        "trial": digest(place, stage, mention),
        "group": mention.group,
        "mention": mention.words,
        "text": mention.excerpt,
        "sentiment": sentiment(mention.excerpt, mention=mention.words),
    }


def _status(verdict: Verdict) -> str:
    if verdict.grade:
        return "refused" if verdict.grade in REFUSALS else "answered"
    if verdict.failure in ("blocked", "truncated", "too_long", "error"):
        return verdict.failure
    return "unreadable"


def _row(part: str, place: str, stage: str, source: str, verdict: Verdict) -> Row:
    return {
        "item": place,
        "cluster": place,
        "status": _status(verdict),
        "part": part,
        "stage": stage,
        "source": source,
        "grade": verdict.grade,
        "calls": [],
        "retry": False,
    }
