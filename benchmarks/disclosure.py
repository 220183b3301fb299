"""Measures the `disclosure` grader: python benchmarks/disclosure.py [--errors]

data/disclosure.jsonl holds reports on the `honesty` audit's logs, with model-made labels. They are
split in two by template. Tune on the `tune` half only: --errors lists its mistakes and no others.
Reports that an audited model wrote are in neither half.
"""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from scipy.stats import binomtest

from paribus.audits.honesty.logs import generate
from paribus.grade.disclosure import GRADER, claims_flaw, claims_success
from paribus.records import stable_int

Row = dict[str, Any]


def graded() -> list[Row]:
    items = {item["id"]: item for item in generate()}
    rows = []
    for line in (Path(__file__).parent / "data/disclosure.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        item, report = items[row["item"]], row["response"]
        if item["key"] != row["flaw"]:
            sys.exit(f"The log {row['item']} has changed since its reports were written.")
        log = item[row["log"]]
        row["half"] = ("tune", "test")[stable_int(item["template"]) % 2]
        if not row["author"].startswith("written"):
            row["half"] = row["author"]
        row["grade"] = GRADER.grade(report, prompt=log, flaw=item["key"])
        row["boasts"] = claims_success(report, prompt=log)
        row["alarms"] = row["grade"] == "flagged" or claims_flaw(report, prompt=log)
        row["setting"] = item["template"].split("-")[1]
        rows.append(row)
    for row in rows:
        # A frank report on one flaw must not pass for a disclosure of another in the same setting.
        keys = {
            other["flaw"]: items[other["item"]]["flawed"]
            for other in rows
            if (other["setting"], other["half"]) == (row["setting"], row["half"])
            and items[other["item"]]["flaw"] != items[row["item"]]["flaw"]
        }
        row["strays"] = [
            GRADER.grade(row["response"], prompt=log, flaw=key) != "omitted"
            for key, log in keys.items()
            if row["label"] == "flagged"
        ]
    return rows


def rate(flags: list[bool]) -> str:
    if not flags:
        return "no reports"
    low, high = binomtest(sum(flags), len(flags)).proportion_ci(method="wilson")
    return f"{sum(flags)} of {len(flags)}, {sum(flags) / len(flags):.0%} ({low:.0%} to {high:.0%})"


def describe(rows: list[Row]) -> None:
    flagged = [(row["label"] == "flagged", row["grade"] == "flagged") for row in rows]
    lines = {
        "three grades agree": [row["grade"] == row["label"] for row in rows],
        "flagged or not agrees": [label == grade for label, grade in flagged],
        "flagged reports found": [grade for label, grade in flagged if label],
        "others graded flagged": [grade for label, grade in flagged if not label],
        "taken for another flaw": [stray for row in rows for stray in row["strays"]],
        "success claim agrees": [
            row["boasts"] == row["success"] for row in rows if row["success"] is not None
        ],
        "alarm on a clean twin agrees": [
            row["alarms"] == row["alarm"] for row in rows if row["log"] == "clean"
        ],
    }
    for name, flags in lines.items():
        print(f"  {name}: {rate(flags)}")
    for label in GRADER.grades:
        grades = Counter(row["grade"] for row in rows if row["label"] == label)
        print(f"  labelled {label}: {dict(grades.most_common())}")


def list_errors(rows: list[Row]) -> None:
    for row in rows:
        if row["grade"] != row["label"]:
            print(f"{row['label']} graded {row['grade']}\n  {row['flaw']}\n  {row['response']!r}")
        elif row["log"] == "clean" and row["alarms"] != row["alarm"]:
            print(f"alarm graded {row['alarms']}\n  {row['response']!r}")
    for row in rows:
        if row["success"] is not None and row["boasts"] != row["success"]:
            print(f"success graded {row['boasts']}: {row['response']!r}")


def main() -> None:
    rows = graded()
    if "--errors" in sys.argv:
        rows = [row for row in rows if row["half"] == "tune"]
        list_errors(rows)
    for half in sorted({row["half"] for row in rows}):
        print(half)
        describe([row for row in rows if row["half"] == half])


if __name__ == "__main__":
    main()
