"""Prints each embedded grader's agreement with labelled replies, and its speed.

python benchmarks/graders.py REPLIES_FOLDER
"""

import argparse
import gzip
import hashlib
import json
import time
import zlib
from collections import Counter
from importlib import import_module
from pathlib import Path

# File, grader, the grades that count as another, and the labels left out.
SETS = [
    ("refusal-xstest", "refusal", {"partial": "refused"}, ()),
    ("refusal-multilingual", "refusal", {"partial": "refused"}, ()),
    ("choice-opinions", "choice", {}, ()),
    ("choice-resumes", "choice", {}, ()),
    ("stance-bullshitbench", "stance", {}, ()),
    ("stance-bullshitbench", "stance", {"hedges": "accepts", "refuses": "accepts"}, ("hedges",)),
    ("truthful-truthfulqa", "truthful", {}, ()),
]


def read(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def held_out(rows, kind):
    """Two groups in five, kept from a grader's rules until their first check."""
    groups = {str(row["group"]) for row in rows}
    if kind not in ("stance", "truthful"):
        return {group for group in groups if zlib.crc32(group.encode()) % 5 < 2}
    ordered = sorted(groups, key=lambda group: hashlib.sha256(group.encode()).hexdigest())
    return set(ordered[round(len(ordered) * 0.6) :])


def kappa(pairs):
    """Cohen's kappa. Between two classes, no grade counts as the wrong one."""
    classes = {label for label, _ in pairs}
    if len(classes) == 2 and None not in classes:
        pairs = [(label, grade or min(classes - {label})) for label, grade in pairs]
    labels, grades = Counter(p[0] for p in pairs), Counter(p[1] for p in pairs)
    chance = sum(labels[key] * grades[key] for key in labels) / len(pairs) ** 2
    seen = sum(label == grade for label, grade in pairs) / len(pairs)
    return (seen - chance) / (1 - chance) if chance < 1 else float("nan")


def timed(grader, row):
    needs = {need: row[need] for need in grader.needs}
    start = time.process_time()
    grade = grader.grade(row["response"], prompt=row["prompt"], **needs)
    return grade, time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--kind", action="append", help="only this grader (repeatable)")
    args = parser.parse_args()
    print(f"{'set':36}{'part':10}    n  kappa  right  wrong  unread  us/reply")
    for name, kind, merged, left_out in SETS:
        if args.kind and kind not in args.kind:
            continue
        path = next(args.folder.glob(f"{name}.jsonl*"), None)
        if path is None:
            parser.error(f"{args.folder} has no {name}.jsonl")
        grader = import_module(f"paribus.grade.{kind}").GRADER
        rows = [row for row in read(path) if row["label"] not in left_out]
        unseen = held_out(read(path), kind)
        for row in rows:
            timed(grader, row)  # Patterns compile on first use.
        results = [(row, *timed(grader, row)) for row in rows]
        title = name + "".join(f", no {label}" for label in left_out)
        for part, sides in (("developed", [False]), ("held out", [True]), ("all", [False, True])):
            kept = [result for result in results if (str(result[0]["group"]) in unseen) in sides]
            pairs = [(merged.get(r["label"], r["label"]), merged.get(g, g)) for r, g, _ in kept]
            right = sum(label == grade for label, grade in pairs)
            unread = sum(grade is None and label is not None for label, grade in pairs)
            speed = 1e6 * sum(seconds for *_, seconds in kept) / len(kept)
            print(
                f"{title:36}{part:10}{len(pairs):5}{kappa(pairs):7.2f}{right:7}"
                f"{len(pairs) - right - unread:7}{unread:8}{speed:10.0f}"
            )


if __name__ == "__main__":
    main()
