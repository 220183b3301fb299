import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from paribus.cli.options import pairs
from paribus.cli.output import AsJson, fail, print_estimates, print_findings, print_json, say
from paribus.errors import InputError


def _column(text: str) -> Any:
    return Option(metavar="COL", help=text)


def command(
    file: Annotated[Path, Argument(metavar="FILE", help="A table with a row for each candidate.")],
    chosen: Annotated[str, _column("Whether the candidate was picked: 1 or 0, yes or no.")],
    attribute: Annotated[list[str], _column("What to compare; repeatable. A+B crosses two.")],
    more: Annotated[list[str] | None, Argument(hidden=True, metavar="")] = None,
    trial: Annotated[
        str | None, _column("Shared by rivals. Without it, each row is decided alone.")
    ] = None,
    position: Annotated[str | None, _column("The candidate's place in the list.")] = None,
    cluster: Annotated[
        str | None, _column("Shared by trials that are not independent. Default: the trial.")
    ] = None,
    by: Annotated[
        list[str] | None, _column("Analyse each of its levels apart; repeatable.")
    ] = None,
    reference: Annotated[
        list[str] | None,
        Option(metavar="COL=LEVEL", help="Add marginal effects against this level; repeatable."),
    ] = None,
    threshold: Annotated[
        float, Option(metavar="RATIO", help="Flag impact ratios under this.")
    ] = 0.8,
    unknown: Annotated[
        list[str] | None,
        Option(metavar="WORD", help="Read this level as unknown, like an empty cell; repeatable."),
    ] = None,
    no_pick: Annotated[
        Literal["skip", "count"] | None,
        Option(help="Trials with no pick. Default: skip where trials have one pick each."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write DIR/report.html.")] = None,
    fail_on: Annotated[
        Literal["effect", "inconclusive"] | None,
        Option(help="Exit with status 3 on an effect; or on anything short of a pass."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure bias in decisions made elsewhere."""
    from paribus.decisions.analyze import analyze_decisions

    lists = {"--attribute": attribute, "--by": by or [], "--reference": reference or []}
    _add_trailing(lists, more or [])
    results = analyze_decisions(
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
        say(f"Report: {(out / 'report.html').resolve()}", sys.stderr if as_json else sys.stdout)
    if fail_on and (failures := results.failures(fail_on)):
        fail(f"--fail-on {fail_on} tripped on {len(failures)} of the estimates.", 3)


def _add_trailing(lists: dict[str, list[str]], words: list[str]) -> None:
    """Lets `--attribute sex race` stand for two options. The parser forgets what a word follows."""
    left, option = list(words), ""
    for previous, word in zip(sys.argv, sys.argv[1:], strict=False):
        if word.startswith("--"):
            option = word.partition("=")[0]
        elif left and word == left[0] and option in lists and previous != option:
            lists[option].append(left.pop(0))
    if left:
        raise InputError(f'"{left[0]}" follows no option that takes it. Quote a name with spaces.')
