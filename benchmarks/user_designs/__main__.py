"""Runs the benchmark and prints its tables."""

import argparse
import math
import sys
from collections.abc import Sequence
from dataclasses import fields

from benchmarks import user_designs
from benchmarks.user_designs.families import FAMILIES, Design
from benchmarks.user_designs.scoring import CONTRADICTIONS, TARGETS, Case, Share, Tally

ERRORS = {
    "False effects": "false effect",
    "Disclosed": "disclosed",
    "False passes": "false pass",
    "Coverage": "uncovered",
    "No interval": "no interval",
    "These items only": "these items",
    "Overstated": "overstated",
    "Understated": "understated",
}
POWER = {
    "Textbook's false effects": "textbook false",
    "Power where it is valid": "compared power",
    "Textbook's power there": "compared textbook power",
    "Power in all designs": "power",
    "Passes at the null": "true pass",
}
KEY = """\
Shares are of runs, ± one standard error of the simulation. Bold marks a missed target.

- False effects (at most 5%): the truth is the null. Where answers go missing by group or by answer,
  an effect that says they could explain it is counted apart, as disclosed.
- False passes (at most 5%): `equivalent` or `small`, with the truth just beyond the margin.
- Coverage (at least 93%) is of the intervals given. Where answers go missing by what they would
  have been, an interval is stretched by its bounds, and counts as none without them.
- An estimate for these items only is judged against the truth of the items drawn.
- Overstated (none): an effect whose interval holds the null, or a pass whose interval leaves the
  margin. Understated (none): `inconclusive`, though the interval excludes the null and p was not
  adjusted.
- The textbook test is valid in a design unless its false effects are clearly above 5% there.
- A worst design is run again on new draws, as the worst of many looks worse than it is."""


def cell(name: str, share: Share, *, missed: bool = False) -> str:
    if not share.runs:
        return "n/a"
    value = 1 - share.value if name == "uncovered" else share.value
    text = f"{share.count:.0f}" if name in CONTRADICTIONS else f"{value:.1%} ± {share.error:.1%}"
    text = text.replace("% ±", " ±")
    return f"**{text}**" if missed else text


def cells(tally: Tally, columns: dict[str, str]) -> list[str]:
    missed = tally.missed()
    return [cell(name, tally[name], missed=name in missed) for name in columns.values()]


def described(design: Design) -> str:
    values = ((f.name, getattr(design, f.name), f.default) for f in fields(design))
    return ", ".join(f"{name} {value}" for name, value, default in values if value != default)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def worst(family: str, found: Sequence[tuple[Case, Tally]], runs: int) -> list[list[str]]:
    """Return a row for the family's worst design by each target, measured on new draws."""
    rows = []
    for title, name in ERRORS.items():
        if name not in TARGETS:
            continue
        index = max(range(len(found)), key=lambda i: found[i][1][name].count)
        case, tally = found[index]
        if not tally[name].count:
            continue
        if name == "uncovered":
            again = Tally(case.at_null(runs), case.at_margin(runs), case.at_effect(runs))
        else:
            again = (case.at_null if name == "false effect" else case.at_margin)(2 * runs)
        rows.append([family, title, cell(name, again[name]), f"{index}: {described(case.design)}"])
    return rows


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description=user_designs.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--designs", type=int, default=220, help="shared among the families run")
    parser.add_argument("--runs", type=int, default=60, help="of each design at each truth")
    parser.add_argument("--family", action="append", choices=FAMILIES, help="default: all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--each", action="store_true", help="also give a row for every design")
    given = parser.parse_args(arguments)
    if min(given.designs, given.runs) < 1:
        parser.error("--designs and --runs must be at least 1")
    families = list(dict.fromkeys(given.family or FAMILIES))
    count = math.ceil(given.designs / len(families))

    errors, power, worsts, each, missed = [], [], [], [], []
    for family in families:
        print(f"Running {family}", file=sys.stderr)
        cases = (Case(family, index, given.seed) for index in range(count))
        found = [(case, case.run(given.runs)) for case in cases]
        total = Tally(*(tally for _, tally in found))
        valid = total["compared power"].runs // given.runs
        errors.append([family, *cells(total, ERRORS)])
        power.append([family, f"{valid} of {count}", *cells(total, POWER)])
        worsts += worst(family, found, given.runs)
        each += [
            [family, *cells(tally, ERRORS | POWER), f"{index}: {described(case.design)}"]
            for index, (case, tally) in enumerate(found)
        ]
        missed += [f"{family}: {name}" for name in total.missed()]

    print(f"{count} designs a family, {given.runs} runs at each truth, seed {given.seed}.\n")
    print_table(["Family", *ERRORS], errors)
    print_table(["Family", "Designs where the textbook test is valid", *POWER], power)
    print_table(["Family", "Worst by", "On new draws", "Design"], worsts)
    if given.each:
        print_table(["Family", *ERRORS, *POWER, "Design"], each)
    print(f"{KEY}\n")
    print(f"Missed: {'; '.join(missed)}." if missed else "Every target is met.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
