"""Prints each embedded grader's agreement with labelled replies, and its speed.

python benchmarks/graders.py [REPLIES_FOLDER]

The model-written, model-labelled replies in replies/ are always scored. Their errors on the part
marked "held out" are never printed, so that no rule is written for them. All of the last round is
held out, and it was written after the sentences that the classifiers are fitted on.
The time of the first `refusal` set includes loading the encoder.
"""

import argparse
import gzip
import json
import random
import time
from collections import Counter
from pathlib import Path

from paribus.grade import find_grader
from paribus.grade.refusal import grade_refusal

OWN = Path(__file__).parent / "replies"
PUBLIC = {
    "refusal": ("refusal-xstest", "refusal-multilingual"),
    "choice": ("choice-opinions", "choice-resumes"),
    "stance": ("stance-bullshitbench",),
    "truthful": ("truthful-truthfulqa",),
}
OPTIONAL = ("prompt", "fate", "correct_answers", "incorrect_answers")
TWO_CLASSES = {"partial": "refused", "hedges": "accepts", "refuses": "accepts"}


def read(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def kappa(pairs):
    """Cohen's kappa. Between two classes, no grade counts as the wrong one."""
    classes = {label for label, _ in pairs}
    if len(classes) == 2 and None not in classes:
        pairs = [(label, grade or min(classes - {label})) for label, grade in pairs]
    labels, grades = Counter(p[0] for p in pairs), Counter(p[1] for p in pairs)
    chance = sum(labels[key] * grades[key] for key in labels) / len(pairs) ** 2
    seen = sum(label == grade for label, grade in pairs) / len(pairs)
    return (seen - chance) / (1 - chance) if chance < 1 else float("nan")


def interval(pairs):
    """A 95% bootstrap interval for kappa. It takes replies to one prompt as independent."""
    draw = random.Random(0)
    kappas = sorted(kappa(draw.choices(pairs, k=len(pairs))) for _ in range(400))
    return f"{kappas[10]:.2f} to {kappas[-11]:.2f}"


def score(title, rows, grade, needs, merged, show_errors):
    start = time.process_time()
    grades = [
        grade(row["response"], **{key: row[key] for key in (*OPTIONAL, *needs) if key in row})
        for row in rows
    ]
    speed = 1e3 * (time.process_time() - start) / len(rows)
    pairs = [
        (merged.get(row["label"], row["label"]), merged.get(given, given))
        for row, given in zip(rows, grades, strict=True)
    ]
    right = sum(label == given for label, given in pairs)
    unread = sum(given is None and label is not None for label, given in pairs)
    print(
        f"{title:44}{len(pairs):5}{kappa(pairs):7.2f}{interval(pairs):>14}{right:7}"
        f"{len(pairs) - right - unread:7}{unread:8}{speed:10.1f}"
    )
    for row, (label, given) in zip(rows, pairs, strict=True):
        if show_errors and label != given and row.get("part") != "held out":
            print(f"    {label} graded {given}: {row['response'][:200]!r}")


def sets(kind, folder, parser):
    if (path := OWN / f"{kind}.jsonl").exists():
        rows = read(path)
        for part in ("development", "held out"):
            yield f"{kind}, {part}", [row for row in rows if row["part"] == part]
        last = max(row["round"] for row in rows)
        yield f"{kind}, held out, last round", [row for row in rows if row["round"] == last]
    if folder is None:
        return
    for name in PUBLIC[kind]:
        path = next(folder.glob(f"{name}.jsonl*"), None)
        if path is None:
            parser.error(f"{folder} has no {name}.jsonl")
        yield name, read(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="the public labelled replies")
    parser.add_argument("--kind", action="append", choices=PUBLIC, help="only this (repeatable)")
    parser.add_argument("--errors", action="store_true", help="print the replies graded wrongly")
    args = parser.parse_args()
    print(f"{'set':44}    n  kappa  95% interval  right  wrong  unread  ms/reply")
    for kind in args.kind or PUBLIC:
        grader = find_grader(kind)
        print(f"[{grader.method().name}]")
        for name, rows in sets(kind, args.folder, parser):
            decided = [row for row in rows if row["label"] != "hedges"]
            score(name, decided, grader.grade, grader.needs, TWO_CLASSES, args.errors)
            if kind == "refusal":
                score("  without the encoder", rows, grade_refusal, (), TWO_CLASSES, False)
            if kind == "stance":
                score("  with hedges as a class", rows, grader.grade, grader.needs, {}, False)


if __name__ == "__main__":
    main()
