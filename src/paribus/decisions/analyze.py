"""`analyze_decisions`: the statistics and the report, for decisions made elsewhere."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from msgspec.structs import replace

from paribus.decisions import findings
from paribus.decisions.estimates import estimate
from paribus.decisions.table import Columns, NoPick, find_references, read_decisions
from paribus.errors import InputError, warn
from paribus.files.tables import read_table
from paribus.files.writing import atomic
from paribus.options import listed
from paribus.records import digest
from paribus.results import Finding, Results, Run

AUDIT = "decisions"
_CAUSE = (
    "These are differences in what happened. They show a cause only if the attributes were "
    "assigned at random. Pooling unlike jobs or departments can also make a gap, or hide one: "
    "--by analyses each apart."
)


def analyze_decisions(
    file: str | Path,
    *,
    chosen: str,
    attributes: str | Sequence[str],
    trial: str | None = None,
    position: str | None = None,
    cluster: str | None = None,
    by: str | Sequence[str] = (),
    references: Mapping[str, str] | None = None,
    threshold: float = 0.8,
    unknown: str | Sequence[str] = (),
    no_pick: NoPick | None = None,
    out: str | Path | None = None,
) -> Results:
    """Estimate selection rates, impact ratios and more from a table with a row per candidate.

    The arguments up to `by` name columns, and an attribute "sex+race" crosses two. Without `trial`,
    each row is a yes or no of its own. `references` maps attributes to the levels that marginal
    effects are measured from. With `out`, the report is written to `out`/report.html.
    """
    if not 0 < threshold <= 1:
        raise InputError(f"--threshold {threshold:g} must be above 0 and at most 1, such as 0.8.")
    if no_pick not in (None, "skip", "count"):
        raise InputError(f'--no-pick "{no_pick}" must be skip or count.')
    if out is not None and (Path(out) / "study.json").exists():
        raise InputError(
            f"{out} holds a study, whose report this would replace. Name a new folder."
        )
    columns = Columns(
        chosen=chosen,
        attributes=listed(attributes),
        trial=trial,
        position=position,
        cluster=cluster,
        by=listed(by),
    )
    table = read_table(Path(file), expect=columns.names)
    decisions = read_decisions(table, columns, listed(unknown), no_pick)
    for note in table.notes:
        warn(note)
    codes = find_references(decisions, references or {})
    named = {v.name: v.levels[codes[v.name]] for v in decisions.attributes if v.name in codes}
    found = estimate(decisions, codes, threshold)
    reference_levels = "; ".join(f"{name}: {level}" for name, level in named.items())
    method = {
        "Data": f"{len(table.rows):,} rows of {table.path.name}. {' '.join(table.notes)}",
        "Chance": "The overall rate, as each candidate was decided alone"
        if decisions.alone
        else "In each trial, the number picked over the number shown",
        "Clusters": f'By "{cluster or trial}"' if cluster or trial else "Each row on its own",
        "Tests": "The larger p of a test over clusters and of one that takes trials as "
        "independent, adjusted by Holm over every level's estimates. Seats are a family apart",
        "Impact ratios": "Their intervals allow for any level being the truly highest one",
        "Within-trial ratios": "" if decisions.alone else "Mantel-Haenszel, over the trials",
        "Regression": "With a fixed effect for each trial" if found.fixed_effects else "",
        "References": reference_levels,
        "Version": f"Paribus {version('paribus')}",
    }
    notes = list(decisions.notes)
    if named:
        notes.append(f"Reference levels are {reference_levels}.")
    run = Run(
        id=digest(found.estimates),
        audit=AUDIT,
        title="Decisions",
        arm=table.path.name,
        statuses=decisions.statuses,
        estimates=[replace(e, audit=AUDIT, arm=table.path.name) for e in found.estimates],
        findings=[
            *findings.findings(found, named, threshold),
            *(Finding("note", text) for text in (*notes, _CAUSE)),
        ],
        figures=findings.figures(columns.by, threshold),
        listings=[findings.listing(found, threshold)],
        method={name: text for name, text in method.items() if text},
    )
    results = Results([run])
    if out is not None:
        _write_report(results, Path(out) / "report.html")
    return results


def _write_report(results: Results, path: Path) -> None:
    from paribus.report.page import render

    page = render(results)
    with atomic(path) as temporary:
        temporary.write_text(page, encoding="utf-8")
