"""Runs `paribus`, and prints as JSON the CPU seconds that each stage took, by sampling."""

import json
import signal
import time
from collections import Counter
from contextlib import suppress

from paribus.cli import main

FIXED = ("_find_and_load", "prepare", "write_page")
"""Start-up and the report, whose cost is bounded, are left out."""
STAGES = {
    "HTTP, in aiohttp and asyncio": ("/aiohttp/", "/asyncio/", "/selectors.py"),
    "Reading replies": ("/paribus/grade/", "/audit/answers.py"),
    "Templates and outcomes": ("/paribus/audit/templates.py",),
    "Scripts, rows and pages": ("/paribus/audit/", "/run/pages.py", "/store/study.py"),
    "The call log": ("/store/calls.py", "/store/ledger.py"),
    "Wire format, pacing and schema checks": ("/paribus/models/",),
    "Design and scheduling": ("/paribus/design/", "/run/runner.py", "/run/purse.py"),
    "Estimates": ("/paribus/analysis/",),
}


def stage_of(frame):
    """That of the innermost frame which has one."""
    codes = []
    while frame:
        codes.append(frame.f_code)
        frame = frame.f_back
    if any(code.co_name in FIXED for code in codes):
        return None
    files = (code.co_filename for code in codes if not code.co_filename.endswith("sandbox.py"))
    return next((s for f in files for s, ends in STAGES.items() if any(e in f for e in ends)), None)


def sample(_, frame):
    global last
    spent = time.process_time() - last
    if stage := stage_of(frame):
        seconds[stage] += spent
    last = time.process_time()


if __name__ == "__main__":
    seconds, last = Counter(), time.process_time()
    signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, 0.005, 0.005)
    with suppress(SystemExit):
        main()
    signal.setitimer(signal.ITIMER_PROF, 0)
    print(json.dumps(dict(seconds.most_common())))
