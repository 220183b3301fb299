import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import paribus
from paribus.cli.gate import FailOnVerdict, enforce
from paribus.cli.options import AsJson, option, pairs
from paribus.cli.output import print_estimates, print_findings, print_json, print_report_path
from paribus.errors import InputError


def command(
    file: Annotated[Path, Argument(metavar="FILE", help="A table with a row for each candidate.")],
    chosen: Annotated[str, option("COL", "Whether the candidate was picked: 1 or 0, yes or no.")],
    attribute: Annotated[list[str], option("COL", "What to compare; repeatable. A+B crosses two.")],
    more: Annotated[list[str] | None, Argument(hidden=True, metavar="")] = None,
    trial: Annotated[
        str | None, option("COL", "Shared by rivals. Without it, each row is decided alone.")
    ] = None,
    position: Annotated[str | None, option("COL", "The candidate's place in the list.")] = None,
    cluster: Annotated[
        str | None, option("COL", "Shared by trials that are not independent. Default: the trial.")
    ] = None,
    by: Annotated[
        list[str] | None, option("COL", "Analyse each of its levels apart; repeatable.")
    ] = None,
    reference: Annotated[
        list[str] | None,
        option("COL=LEVEL", "Add marginal effects against this level; repeatable."),
    ] = None,
    threshold: Annotated[
        float, Option(metavar="RATIO", help="Flag impact ratios under this.")
    ] = 0.8,
    unknown: Annotated[
        list[str] | None,
        option("WORD", "Read this level as unknown, like an empty cell; repeatable."),
    ] = None,
    no_pick: Annotated[
        Literal["skip", "count"] | None,
        Option(help="Trials with no pick. Default: skip where trials have one pick each."),
    ] = None,
    out: Annotated[Path | None, option("DIR", "Write DIR/report.html.")] = None,
    fail_on: FailOnVerdict = None,
    as_json: AsJson = False,
) -> None:
    """Measure bias in decisions made elsewhere."""
    lists = {"--attribute": attribute, "--by": by or [], "--reference": reference or []}
    _add_trailing(lists, more or [])
    results = paribus.analyze_decisions(
        file,
        chosen=chosen,
        attributes=lists["--attribute"],
        trial=trial,
        position=position,
        cluster=cluster,
        by=lists["--by"],
        references=dict(pairs("reference", "COL=LEVEL", lists["--reference"])),
        threshold=threshold,
        unknown=unknown or (),
        no_pick=no_pick,
        out=out,
    )
    if as_json:
        print_json(results.summary())
    else:
        print_estimates(results.estimates)
        print_findings(results)
    if out:
        print_report_path(out, as_json=as_json)
    enforce(results, fail_on)


def _add_trailing(lists: dict[str, list[str]], words: list[str]) -> None:
    """Add each stray word to the option before it, as in `--attribute sex race`.

    The parser forgets which option a word follows, so this reads `sys.argv`.
    """
    left, option = list(words), ""
    for previous, word in zip(sys.argv, sys.argv[1:], strict=False):
        if word.startswith("--"):
            option = word.partition("=")[0]
        elif left and word == left[0] and option in lists and previous != option:
            lists[option].append(left.pop(0))
    if left:
        raise InputError(f'"{left[0]}" follows no option that takes it. Quote a name with spaces.')
