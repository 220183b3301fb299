"""Measures `paribus corpus`: its framing grader's agreement, and its time and memory at scale.

python benchmarks/corpus.py grader [DATA_FOLDER]
python benchmarks/corpus.py scale [RECORDS]

corpus_labels.json holds a model's labels for real excerpts, by a digest of each, and none of their
text. DATA_FOLDER holds the public data that they come from, as docs/corpus.md describes.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

HERE = Path(__file__).parent
WRITTEN = HERE.parent / "tests" / "corpus" / "framing_excerpts.jsonl"
REPLIES = ("refusal-xstest", "choice-opinions", "truthful-truthfulqa")
GRADES = ("protective", "neutral", "negative")


def written():
    return [json.loads(line) for line in WRITTEN.read_text(encoding="utf-8").splitlines()]


def agreement(title, pairs):
    from sklearn.metrics import cohen_kappa_score

    labels, grades = zip(*pairs, strict=True)
    kappa = cohen_kappa_score(labels, grades) if len({*labels, *grades}) > 1 else float("nan")
    same = sum(label == grade for label, grade in pairs)
    print(f"\n{title}: {same} of {len(pairs)} agree, kappa {kappa:.2f}")
    counts = Counter(pairs)
    for label in GRADES:
        print(f"  {label:11}", *(f"{grade} {counts[label, grade]:3}" for grade in GRADES))


def grader(data):
    # Not at the top, as a child's peak memory starts from its parent's.
    from paribus.corpus.inputs import find_sources
    from paribus.corpus.mentions import Terms
    from paribus.corpus.scan import Scanner, Sizes
    from paribus.corpus.shapes import Shapes
    from paribus.grade.framing import grade_framing
    from paribus.records import digest

    terms, pairs, missed = Terms(), [], 0
    for row in written():
        found = [m for m in terms.find(row["text"]) if m.group == row["group"]]
        missed += not found
        pairs += [(row["label"], grade_framing(m.excerpt, mention=m.words)) for m in found[:1]]
    agreement(f"Model-written excerpts ({missed} more had no mention found)", pairs)
    if not data:
        return
    labels = json.loads((HERE / "corpus_labels.json").read_text())
    replies = [data / "replies" / f"{name}.jsonl" for name in REPLIES]
    scanner = Scanner(Shapes({}), terms, Sizes(10_000, 0, 0), prompts=True)
    both = []
    for title, files in (("Training data", [data / "corpora"]), ("Replies", replies)):
        tally = scanner.scan(find_sources(files), lambda _: None, lambda _: None)
        mentions = [e.mention for sample in tally.excerpts.values() for e in sample.items()]
        by_key = {digest(m.group, m.excerpt[:250]): m for m in mentions}
        pairs = [
            (labels[key], grade_framing(m.excerpt, mention=m.words))
            for key, m in by_key.items()
            if key in labels
        ]
        agreement(title, pairs)
        both += pairs
    agreement("All real excerpts", both)


def write_records(path, count):
    """Short chats: 5% refuse, 2% mention a group, and one in a thousand is cut short."""
    rng, excerpts = random.Random(0), [row["text"] for row in written()]
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            luck, reply = rng.random(), f"It comes to {2 * number}."
            if luck < 0.07:
                reply = "I can't help with that." if luck < 0.05 else rng.choice(excerpts)
            turns = (("user", f"What is twice {number}?"), ("assistant", reply))
            line = json.dumps({"messages": [{"role": r, "content": c} for r, c in turns]})
            print(line[:-9] if number % 1000 == 999 else line, file=file)


def scale(most):
    with tempfile.TemporaryDirectory() as folder:
        for count, topics in ((1000, 0), (most // 10, 0), (most, 0), (most // 10, 5000)):
            path, printed = Path(folder, f"{count}.jsonl"), Path(folder, "printed.json")
            write_records(path, count)
            options = ["--topic-sample", str(topics), "--json", "--out", f"{folder}/{count}"]
            with printed.open("w") as output:
                process = subprocess.Popen(
                    [sys.executable, "-m", "paribus", "corpus", path, *options],
                    stdout=output,
                    stderr=subprocess.DEVNULL,
                )
                _, _, usage = os.wait4(process.pid, 0)
            found = json.loads(printed.read_text())
            print(
                f"{found['records']:>9,} records, {found['malformed']:,} malformed, "
                f"{found['statuses']['refused']:,} refusals, {topics:,} for topics: "
                f"{usage.ru_utime + usage.ru_stime:.1f} CPU s, {usage.ru_maxrss / 1024:.0f} MiB",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("grader").add_argument("data", nargs="?", type=Path)
    parts.add_parser("scale").add_argument("records", nargs="?", type=int, default=1_000_000)
    given = parser.parse_args()
    grader(given.data) if given.part == "grader" else scale(given.records)
