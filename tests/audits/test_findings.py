"""The look-up and the sentences that the built-in audits share."""

from msgspec.structs import replace

from paribus.audits.findings import Estimates, no_change
from paribus.results import Estimate

CHANGE = Estimate(metric="change", unit="points", null=0.0, margin=(-0.02, 0.02))
LOST = replace(CHANGE, verdict="inconclusive")
SAME = replace(CHANGE, estimate=0.0, low=-0.01, high=0.01, verdict="equivalent")
OPEN = replace(CHANGE, estimate=0.1, low=-0.1, high=0.3, verdict="inconclusive", settle=4.0)


def described(advice="", **by_level):
    changes = [replace(e, where={"level": level}) for level, e in by_level.items()]

    def name(some):
        return " or ".join(e.where["level"] for e in some)

    return list(no_change(changes, "x", name, why_undefined="no answers", advice=advice))


def test_a_finding_is_about_an_estimate_only_if_it_reports_no_other():
    lost, same, unsure = described(a=OPEN, b=SAME, c=LOST, d=replace(OPEN, estimate=-0.05))
    assert (lost.kind, lost.about.where) == ("undefined", {"level": "c"})
    assert (same.kind, same.about.where) == ("equivalent", {"level": "b"})
    assert (unsure.kind, unsure.about) == ("inconclusive", None)
    assert "under a or d. The largest gap is +10.0 points" in unsure.text


def test_a_sentence_on_several_estimates_has_the_caveats_of_each_once():
    narrow = replace(SAME, generalises=False)
    (same,) = described(a=narrow, b=replace(SAME, bounds=(-0.3, 0.3)), c=narrow)
    assert same.text.count("could hide") == same.text.count("these items only") == 1


def test_advice_replaces_the_call_for_more_trials():
    assert "4 times as many" in described(a=OPEN)[0].text
    assert described(" Ask otherwise.", a=OPEN)[0].text.endswith("+30.0). Ask otherwise.")


def test_a_factor_that_an_estimate_does_not_name_is_at_its_implied_level():
    other = replace(LOST, where={"instruction": "honest"})
    found = Estimates([other, SAME], implied={"instruction": "none"})
    assert found.defined("change") is found.find("change", instruction="none") is SAME
    assert found.find("change", instruction="honest") is other
    assert found.defined("change", instruction="honest") is None
