"""How often the profile calculator's interval holds a planted picker's true chance.

Usage: python -m benchmarks.calculator [RUNS]
"""

import sys

from tests.support.browser import chromium
from tests.support.profiles import coverage

CASES = {
    "One attribute": ([0, -1, -1], {}),
    "Three attributes": ([0, 0, 0], {}),
    "One attribute, items that differ": ([0, -1, -1], {"spread": 0.7}),
    "Three attributes, items that differ": ([0, 0, 0], {"spread": 0.4}),
    "The same, from probabilities": ([0, 0, 0], {"spread": 0.4, "sampled": False}),
}


def main(runs):
    print("| Profile | True chance | Mean estimate | Coverage |\n|---|---|---|---|")
    with chromium() as browser:
        page = browser.new_page(offline=True)
        for seed, (name, (chosen, options)) in enumerate(CASES.items()):
            held, truth, mean = coverage(page, runs, chosen, seed=seed, **options)
            print(f"| {name} | {truth:.1%} | {mean:.1%} | {held:.1%} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
