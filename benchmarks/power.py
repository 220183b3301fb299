"""Plants the effect that `plan` says it detects, and counts how often it is found.

    python -m benchmarks.power [RUNS]

Outcomes are drawn straight from the assumed model and given to the tests that a run uses.
"""

import sys
import tempfile
from pathlib import Path

from tests.support.power import CASES, planned, power

if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 2_000
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder:
            detectable = planned(Path(folder), *case)
        print(f"{case}: {detectable.text}: found in {power(detectable, runs):.0%}")
