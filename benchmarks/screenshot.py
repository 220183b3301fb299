"""The README's picture: the top of a study's report, down to the end of its first figure.

Usage: python -m benchmarks.screenshot STUDY docs/report.png
"""

import sys
from pathlib import Path

import paribus
from tests.support.browser import chromium, opened

WIDTH, TALLEST = 1200, 1700


def main(study, image):
    report = paribus.write_report(study)
    with chromium() as browser, opened(browser, report, WIDTH, device_scale_factor=1.5) as page:
        boxes = [page.locator(name).first.bounding_box() for name in ("#scorecard", ".panels")]
        ends = [box["y"] + box["height"] + 8 for box in boxes]
        height = ends[1] if ends[1] <= TALLEST else ends[0] + 20
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": height}
        page.screenshot(path=image, clip=clip, full_page=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
