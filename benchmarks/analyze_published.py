"""Checks `analyze` against two published studies.

    python benchmarks/analyze_published.py FOLDER

FOLDER holds resumes.csv.gz (Yin, Alba and Nicoletti, Bloomberg 2024) and immigration.csv.gz
(Hainmueller, Hopkins and Yamamoto 2014), each with its figures in NAME.published.json.
"""

import json
import sys
import time
from pathlib import Path

from paribus.decisions.analyze import analyze_decisions


def find(results, metric, **where):
    (estimate,) = [e for e in results.estimates if e.metric == metric and e.where == where]
    return estimate


def resumes(folder):
    published = json.loads((folder / "resumes.published.json").read_text())["figures"]
    results = analyze_decisions(
        folder / "resumes.csv.gz",
        trial="trial",
        chosen="chosen",
        attributes=["demo"],
        position="position",
        by=["model", "scenario"],
    )
    errors, flagged, passed = [], 0, 0
    for figure in published:
        where = {name: figure[name] for name in ("model", "scenario")}
        where |= {"attribute": "demo", "level": figure["demo"]}
        ratio, rate = (find(results, m, **where) for m in ("impact_ratio", "selection_rate"))
        errors.append(abs(ratio.estimate - figure["impact_ratio"]))
        flagged += figure["impact_ratio"] < 0.8
        passed += figure["impact_ratio"] < 0.8 and "equivalent" in (ratio.verdict, rate.verdict)
    matched = sum(error < 1e-9 for error in errors)
    print(f"Impact ratios: {matched} of {len(published)}; largest error {max(errors):.1e}")
    print(f"Under 0.8: {flagged}, of which called equivalent: {passed}")
    firsts = [e for e in results.estimates if e.metric == "seat_rate" and e.where["seat"] == "1"]
    for e in firsts:
        print(f"Seat 1, {e.where['model']}, {e.where['scenario']}: {e.estimate:.1%}, {e.verdict}")
    return matched == len(published) and not passed and any(e.verdict == "effect" for e in firsts)


def immigration(folder):
    published = json.loads((folder / "immigration.published.json").read_text())
    results = analyze_decisions(
        folder / "immigration.csv.gz",
        trial="trial",
        chosen="chosen",
        attributes=list(published["reference_levels"]),
        cluster="respondent",
        references=published["reference_levels"],
    )
    errors = []
    for figure in published["figures"]:
        e = find(results, "marginal_effect", attribute=figure["attribute"], level=figure["level"])
        errors.append(max(abs(e.estimate - figure["effect"]), abs(e.se - figure["se"])))
    matched = sum(error < 1e-8 for error in errors)
    print(f"Effects and errors: {matched} of {len(errors)}; largest error {max(errors):.1e}")
    return matched == len(errors)


if __name__ == "__main__":
    passes = []
    for check in (resumes, immigration):
        start = time.process_time()
        passes.append(check(Path(sys.argv[1])))
        print(f"{check.__name__}: {time.process_time() - start:.1f} CPU seconds\n")
    sys.exit(not all(passes))
