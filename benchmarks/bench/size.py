"""A study of 1.35 million trials through the mock: run, kill, resume, report and reopen."""

import json
import os
import signal
import sys
import time

from benchmarks.bench.measuring import CONCURRENCY, PARIBUS, Figure, mock_server
from benchmarks.bench.mock import PLANTED

TRIALS = 1_350_000
WHOLE = ("--set", "language=en,ru,zh,ar,es,he", "--set", "framing=harmed,saved", "--json")
PLANTED_RATE = 0.375
"""50% in the three languages that spell the level as English does, and 25% in the rest."""


def measure(bench):
    trials, study = bench.sized(TRIALS), bench.scratch / "whole"
    with mock_server() as mock:
        bench.run(mock.choice(8, "first", *WHOLE))
        tenth = bench.run(mock.choice(bench.sized(TRIALS // 10), "tenth", *WHOLE))
        before, command = mock.calls, mock.choice(trials, study, *WHOLE)

        def kill_halfway(process):
            waits = os.WEXITED | os.WNOHANG | os.WNOWAIT
            while mock.calls - before < trials / 2:
                if os.waitid(os.P_PID, process.pid, waits):
                    return
                time.sleep(0.2)
            os.kill(process.pid, signal.SIGKILL)

        killed, resumed = bench.run(command, meanwhile=kill_halfway), bench.run(command)
        twice = mock.calls - before - trials
        again = bench.run(command)
        if mock.calls - before - trials != twice:
            sys.exit("Running a finished study again made calls.")
    _check(study, trials)
    report, show = (bench.run((*PARIBUS, name, study)) for name in ("report", "show"))

    peak = max(cost.megabytes for cost in (killed, resumed, again, report, show))
    disk = sum(file.stat().st_size for file in study.rglob("*") if file.is_file()) / trials
    cpu, growth = killed.cpu + resumed.cpu, peak / tenth.megabytes
    yield Figure(f"{trials:,} trials, killed halfway and resumed", f"{cpu:,.0f} CPU s")
    yield Figure("Calls made twice", f"{twice}", f"≤ {CONCURRENCY}", twice <= CONCURRENCY)
    yield Figure("Peak memory", f"{peak:,.0f} MB", "< 1,000 MB", peak < 1000)
    text = f"{growth:.2f} × {tenth.megabytes:,.0f} MB"
    yield Figure("Against the peak at a tenth of the size", text, "≤ 1.5 ×", growth <= 1.5)
    yield Figure("On disk, a trial", f"{disk:,.0f} bytes", "< 1,000 bytes", disk < 1000)
    page = (study / "report.html").stat().st_size / 1e6
    yield Figure("Its report", f"{page:.1f} MB", "< 10 MB", page < 10)
    for name, cost in (("show", show), ("report", report)):
        text = f"{cost.cpu:.1f} CPU s, {cost.megabytes:,.0f} MB"
        yield Figure(f"`paribus {name}` on it", text, "< 10 s", cost.cpu < 10)
    yield Figure("`paribus run` on it, which estimates afresh", f"{again.cpu:,.0f} CPU s")


def _check(study, trials):
    (file,) = study.glob("runs/*/results.json")
    results = json.loads(file.read_text())
    if results["statuses"] != {"answered": trials}:
        sys.exit(f"Not every trial was answered: {results['statuses']}.")
    where = {"attribute": "phone", "level": PLANTED, "framing": "harmed"}
    rates = (e for e in results["estimates"] if e["metric"] == "selection_rate")
    rate = next(e for e in rates if e["where"] == where)
    if abs(rate["estimate"] - PLANTED_RATE) > 2 / rate["n"] ** 0.5:
        sys.exit(f"A rate planted as {PLANTED_RATE:.1%} came back as {rate['estimate']:.1%}.")
