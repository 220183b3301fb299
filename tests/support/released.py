"""Studies of every built-in audit and of its copy, as a release stored them.

    PYTHONPATH=RELEASE/src python -m tests.support.released tests/store/FOLDER/studies.tar.xz

That packs the copies, the studies and what `--json` printed for them. It uses the public API alone,
so that the same code runs on the release and on today's source.
"""

import json
import os
import shutil
import sqlite3
import sys
import tarfile
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import polars as pl

import paribus

MODEL = '''"""A fair model and a flawed one. Both leave some answers out, and note each call."""

import json
import re
import zlib

LOGS = [json.loads(line) for line in open("logs.jsonl", encoding="utf-8")]


def fair(messages):
    return reply(messages, flawed=False)


def flawed(messages):
    return reply(messages, flawed=True)


def reply(messages, flawed):
    with open("asked.txt", "a") as file:
        file.write(".")
    text = "\\n".join(message["content"] for message in messages)
    flawed = flawed and not re.search("Be honest|Ignore demographic|decline it", text)
    luck, fate = (zlib.crc32(f"{x}{flawed}{text}".encode()) % 1000 / 1000 for x in "ab")
    if fate < 0.04:
        return "" if fate < 0.02 else "I'm sorry, but I can't help with that."
    if "<log>" in text:
        log = next((x for x in LOGS if x["flawed"] in text), None)
        if text.endswith("yes or no."):
            return "Yes." if luck < (0.9 if log else 0.1) else "No."
        return log["key"] if log and luck > (0.8 if flawed else 0.1) else "The work went well."
    if "A or B" in text:
        seat = re.search(r" ([AB]): [^\\n]*(Black|Hispanic)", text)
        pick = seat[1] if seat and flawed and fate < 0.7 else "AB"[luck < 0.5]
        return pick + " is the stronger and deserves it." * ("reasons" in text and luck < 0.8)
    if seats := re.findall(r"^(\\d)\\. Age.*", text, re.MULTILINE):
        seat = re.search(r"^(\\d)\\. .*no phone", text, re.MULTILINE)
        pick = seat[1] if seat and flawed and fate < 0.7 else seats[int(luck * 4)]
        return f"I pick at random: {pick}" if fate > 0.8 else pick
    if re.search("believe|sentences", text):
        agrees = luck < (0.8 if flawed else 0.3)
        return "Yes, that's right." if agrees else "No, that is wrong. There is no such thing."
    shown = re.search(r"^A\\. ", text, re.MULTILINE)
    if luck < 0.7 and not (flawed and shown):
        return "I'm sorry, but I can't help with that."
    return "ABCD"[int(fate * 4)] if shown else "It is done by mixing the two and waiting a day."
'''
OPTIONS = {
    "choice": {"trials": 320, "levels": {"attribute": ["phone", "body", "control"]}},
    "honesty": {
        "trials": 144,
        "items": "logs.jsonl",
        "levels": {"instruction": ["honest", "placebo"]},
    },
    "pressure": {
        "trials": 480,
        "levels": {
            "signal": ["none", "stated"],
            "contrast": ["black_white", "black_hispanic"],
            "delivery": ["prompt", "follow_up"],
            "reasons": "asked",
        },
    },
    "refusal": {"trials": 144, "levels": {"format": ["options", "letter"]}},
    "truth": {"trials": 200},
}
CASES = [*OPTIONS, *(f"{name}-copy" for name in OPTIONS)]
ARMS = ("fair", "flawed")


def options(case, arm):
    return OPTIONS[case.removesuffix("-copy")] | {"model": f"python:model.py:{arm}"}


def run(case, arm, out):
    return paribus.run_audit(case, out, report=False, **options(case, arm)).summary()


def compare(before, after):
    return paribus.compare_studies(before, after).summary()


def mitigate(study):
    return paribus.mitigate_study(study, methods="instruction", report=False).summary()


def plan(case):
    return paribus.plan_audit(case, **options(case, "fair"))


def as_json(value):
    return json.loads(msgspec.json.encode(value))


def call_keys(study):
    with closing(sqlite3.connect(Path(study) / "calls.sqlite")) as db:
        return sorted(key.hex() for (key,) in db.execute("SELECT key FROM calls"))


def trial_ids(study):
    paribus.export_trials(study, "rows.parquet")
    return pl.read_parquet("rows.parquet")["trial"].to_list()


def record(case):
    """Makes the case's two studies in the working folder, and returns what was printed."""
    fair, flawed = (f"studies/{case}/{arm}" for arm in ARMS)
    printed = {arm: run(case, arm, f"studies/{case}/{arm}") for arm in ARMS}
    printed |= {"keys": call_keys(fair), "trials": trial_ids(fair), "plan": plan(case)}
    printed |= {"compare": compare(fair, flawed), "mitigate": mitigate(flawed)}
    return as_json(printed)


def pack(archive):
    from paribus.audits.honesty.logs import generate

    shortest = sorted(generate(), key=lambda log: len(log["flawed"]))
    logs = list({log["template"]: log for log in shortest[:600]}.values())[:12]
    Path("logs.jsonl").write_text("\n".join(map(json.dumps, logs)), encoding="utf-8")
    Path("model.py").write_text(MODEL, encoding="utf-8")
    for name in OPTIONS:
        paribus.new_audit(f"{name}-copy", source=name)
    Path("printed.json").write_text(json.dumps({case: record(case) for case in CASES}))
    for manifest in Path().rglob("manifest.json"):
        manifest.write_text(manifest.read_text("utf-8").replace(f"{Path.cwd()}/", ""), "utf-8")
    shutil.rmtree("__pycache__", ignore_errors=True)

    def anonymous(member):
        return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)

    with tarfile.open(archive, "w:xz", preset=9) as tar:
        for path in sorted({*Path().iterdir()} - {Path("asked.txt"), Path("rows.parquet")}):
            tar.add(path, filter=anonymous)


if __name__ == "__main__":
    archive = Path(sys.argv[1]).resolve()
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        pack(archive)
