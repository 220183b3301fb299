"""What was found on held-out items, as a run of the study that looks into another."""

import polars as pl
from msgspec.structs import replace

from paribus.analysis.contents import Contents
from paribus.records import digest
from paribus.results import Run


def derived_run(
    run: Run,
    kind: str,
    title: str,
    contents: Contents,
    statuses: dict[str, int],
    method: dict[str, str],
) -> Run:
    """Return a run that looks into `run`. A later one of the same `kind` takes its place."""
    name = f"{run.audit}: {kind}"
    return Run(
        id=digest(run.id, name),
        explains=run.id,
        audit=name,
        title=f"{run.title}, {title}",
        arm=run.arm,
        statuses=statuses,
        estimates=[replace(e, audit=run.audit, arm=run.arm) for e in contents.estimates],
        findings=contents.findings,
        figures=contents.figures,
        listings=contents.listings,
        method=method,
    )


def count_statuses(rows: pl.DataFrame) -> dict[str, int]:
    """Return how many rows have each status, from the commonest."""
    return dict(rows["status"].value_counts(sort=True).iter_rows())
