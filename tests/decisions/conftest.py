import pytest

from paribus.decisions.analyze import analyze_decisions
from tests.support.decisions import save


@pytest.fixture
def analyze(tmp_path):
    def run(rows, **options):
        options = {"chosen": "chosen", "attributes": "group"} | options
        options.setdefault("trial", "trial" if "trial" in rows[0] else None)
        return analyze_decisions(save(tmp_path / "d.csv", rows), **options)

    return run
