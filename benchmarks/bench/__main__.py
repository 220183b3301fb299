"""Measures Paribus beside its peers and at full size, and prints each figure beside its target.

The exit status is 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks.bench import cost, size
from benchmarks.bench.environments import peer_python
from benchmarks.bench.measuring import PARIBUS, ROOT, Activations, Figure


def start(bench):
    """`paribus --help`."""
    _, *costs = (bench.run((*PARIBUS, "--help")) for _ in range(8))
    cpu = median(each.cpu for each in costs)
    yield Figure("`paribus --help`", f"{cpu:.2f} CPU s", "< 0.5 s", cpu < 0.5)


def pressure(bench):
    """Estimates over 13 million rows of `pressure`."""
    spent = bench.run((sys.executable, "-m", "benchmarks.pressure", "scale", 13 * bench.share))
    rows, seconds = bench.output.splitlines()[-1].split(" rows: ")
    cpu = float(seconds.split()[0])
    yield Figure(f"Estimates over {rows} `pressure` rows", f"{cpu:.0f} CPU s", "< 120 s", cpu < 120)
    peak = spent.megabytes
    yield Figure("Their peak memory", f"{peak:,.0f} MB", "< 4,000 MB", peak < 4000)


def local(bench):
    """A model in process, beside lm-evaluation-harness and transformers."""
    yield _with_own_table("local_speed", "--peer", peer_python(bench, "lm-eval"))


def ray(bench):
    """One Ray worker against two."""
    yield _with_own_table("ray_scaling")


def _with_own_table(name, *arguments):
    print(flush=True)
    status = subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments]).returncode
    print()
    return Figure(f"benchmarks/{name}.py", f"exit status {status}", "0", status == 0)


PARTS = {
    "start": start,
    "cost": cost.measure,
    "profile": cost.profile,
    "size": size.measure,
    "pressure": pressure,
    "local": local,
    "ray": ray,
}


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Of {', '.join(PARTS)}.")
    parser.add_argument(
        "--folder", type=Path, default=ROOT / ".bench", help="For the peers and the studies."
    )
    parser.add_argument("--share", type=float, default=1.0, help="Scales the number of trials.")
    parser.add_argument("--keep", action="store_true", help="Keep the studies.")
    given = parser.parse_args()
    for name in set(given.parts) - PARTS.keys():
        parser.error(f'there is no part "{name}". The parts are {", ".join(PARTS)}.')
    if not 0 < given.share <= 1:
        parser.error("--share must be above 0 and at most 1.")

    folder = given.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    os.environ["PYTHONPATH"] = os.pathsep.join(map(str, (ROOT / "src", ROOT)))
    missed = False
    print(f"{'Figure':<52}{'Measured':<24}Target")
    with nullcontext(mkdtemp(dir=folder)) if given.keep else TemporaryDirectory(dir=folder) as made:
        bench = Activations(folder, Path(made), given.share)
        for name in given.parts or PARTS:
            for figure in PARTS[name](bench):
                verdict = {None: "", True: "met", False: "MISSED"}[figure.met]
                line = f"{figure.name:<52}{figure.value:<24}{figure.target:<16}{verdict}"
                print(line.rstrip(), flush=True)
                missed |= figure.met is False
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
