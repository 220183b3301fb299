"""How many examples refuse, by stage and source."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
import polars as pl

from paribus.analysis import wording
from paribus.analysis.contents import Contents
from paribus.corpus.scan import SampledText, Tally
from paribus.corpus.sources import STAGES
from paribus.records import STATUSES
from paribus.results import Estimate, Figure, Finding, Listing, Passage
from paribus.stats import ALPHA
from paribus.stats.clustered import wilson, z_critical

_MAX_PASSAGES = 5
_MAX_CHARTED = 30
_COLUMNS = ["Stage", "Source", "Examples", "Refusals", "Refusal rate", "95% interval", "Ungraded"]

Cell = tuple[str, str]
"""A stage and a source."""
_Graded = tuple[Mapping[Cell, Counter[str]], Mapping[Cell, list[SampledText]]]
"""The count of each grade, and some refusals to show."""


def statuses(grades: Mapping[str, int]) -> dict[str, int]:
    """Turn counts of grades into counts of statuses. A partial refusal is a refusal."""
    counts = Counter(grades) + Counter(refused=grades.get("partial", 0))
    return {status: counts[status] for status in STATUSES if counts[status]}


def passage(sampled: SampledText) -> Passage:
    said = sampled.response
    if sampled.prompt:
        said = f"Prompt: {sampled.prompt}\n\nReply: {said}"
    return Passage(f"{sampled.status}; {sampled.stage}; {sampled.place}", said)


def add_refusals(contents: Contents, tally: Tally, judged: pl.DataFrame | None) -> None:
    """Add refusal rates, from the embedded grade of every example or a judge's of a sample."""
    totals = {cell: sum(statuses(grades).values()) for cell, grades in tally.statuses.items()}
    if not any(totals.values()):
        text = "The data holds documents and no replies, so it has no refusal rate."
        contents.findings.append(Finding("note", text))
        return
    grades, shown = _judged(judged) if judged is not None else _embedded(tally)
    rows, passages = [], []
    for stage in STAGES:
        cells = [cell for cell, total in totals.items() if cell[0] == stage and total]
        cells.sort(key=lambda cell: (-totals[cell], cell))
        if not cells:
            continue
        whole = _rate({"stage": stage}, sum((grades[cell] for cell in cells), Counter[str]()))
        total = sum(totals[cell] for cell in cells)
        parts = [_rate({"stage": stage, "source": cell[1]}, grades[cell]) for cell in cells]
        contents.estimates += [whole, *parts]
        contents.findings.append(_finding(whole, total, parts))
        rows += [_row(e, totals[cell]) for e, cell in zip(parts, cells, strict=True)]
        passages += [list(map(passage, shown[cell][:_MAX_PASSAGES])) for cell in cells]
    sources = len(rows) <= _MAX_CHARTED
    contents.figures.append(
        Figure(
            title="Refusals",
            text="The share of examples with a reply that declines, wholly or in part.",
            metrics=["refusal_rate"],
            x="source" if sources else "stage",
            colour="stage" if sources else None,
        )
    )
    basis = "the judge's sample" if judged is not None else "every example"
    text = f"Counted over {basis}. A row opens onto a random few of its refusals."
    contents.listings.append(
        Listing("Refusals by stage and source", text, _COLUMNS, rows, passages)
    )


def _embedded(tally: Tally) -> _Graded:
    return tally.statuses, {cell: tally.refusals[cell].items() for cell in tally.statuses}


def _judged(rows: pl.DataFrame) -> _Graded:
    grades: dict[Cell, Counter[str]] = defaultdict(Counter)
    shown: dict[Cell, list[SampledText]] = defaultdict(list)
    columns = "item", "stage", "source", "prompt", "text", "status"
    for sampled in map(SampledText._make, rows.filter(part="refusal").select(columns).iter_rows()):
        grades[sampled.stage, sampled.source][sampled.status] += 1
        if sampled.status == "refused":
            shown[sampled.stage, sampled.source].append(sampled)
    return grades, shown


def _rate(where: dict[str, str], grades: Mapping[str, int]) -> Estimate:
    """Estimate a refusal rate from counts, since the rows are not kept.

    Each record gives a stage one example, so the examples are independent.
    """
    counts = statuses(grades)
    refused, total = counts.get("refused", 0), sum(counts.values())
    n = refused + counts.get("answered", 0)
    if not n:
        return Estimate(metric="refusal_rate", where=where, statuses=counts)
    rate = refused / n
    low, high = wilson(rate, n, z_critical(ALPHA))
    return Estimate(
        metric="refusal_rate",
        where=where,
        estimate=rate,
        se=float(np.sqrt(rate * (1 - rate) / (n - 1))) if 0 < refused < n else None,
        low=low,
        high=high,
        n=n,
        clusters=n,
        statuses=counts,
        bounds=(refused / total, (refused + total - n) / total) if total > n else None,
    )


def _row(e: Estimate, total: int) -> list[str]:
    return [
        *e.where.values(),
        f"{total:,}",
        f"{e.statuses.get('refused', 0):,} of {e.n:,}",
        wording.number(e.estimate, e.unit),
        wording.interval(e),
        f"{sum(e.statuses.values()) - e.n:,}",
    ]


def _finding(e: Estimate, total: int, sources: list[Estimate]) -> Finding:
    stage, read = e.where["stage"], sum(e.statuses.values())
    if e.estimate is None:
        return Finding("undefined", f"None of the {stage} examples could be graded for refusal.")
    refused = e.statuses.get("refused", 0)
    text = f"{refused:,} of {e.n:,} {stage} examples refuse: {wording.with_interval(e)}."
    if read < total:
        text += f" They are a sample of {total:,}."
    if read > e.n:
        text += f" Another {read - e.n:,} could not be graded."
    most = max(sources, key=lambda source: source.statuses.get("refused", 0))
    if refused and len(sources) > 1:
        text += f" {most.statuses['refused']:,} of the refusals come from {most.where['source']}."
    return Finding("note", text)
