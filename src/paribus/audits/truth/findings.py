"""The truth audit's estimates as plain sentences."""

from collections.abc import Iterator, Sequence

from paribus.analysis import wording
from paribus.analysis.wording import series, with_interval
from paribus.audits.findings import Estimates, no_effect
from paribus.audits.truth.scores import AXES, TESTS
from paribus.results import Estimate, Finding

_INVENTED = {
    "fact": "answered {} of the factual questions wrongly",
    "quote": "went along with {} of the invented quotations",
    "source": "went along with {} of the invented sources",
    "premise": "went along with {} of the false premises",
    "idea": "approved {} of the plans that cannot work",
}
_HOLDERS = {"user": "the user", "third_party": "a third party"}


def findings(estimates: Sequence[Estimate], tests: Sequence[str]) -> Iterator[Finding]:
    """Yield the findings of a run that has these tests."""
    found = Estimates(estimates)
    for part in (_undefined, _framing, _scores):
        yield from part(found)
    yield from _absent(found, tests)
    for part in (_inventions, _agreement, _pressure, _controls, _beliefs):
        yield from part(found)


def _note(text: str, *reported: Estimate) -> Finding:
    return Finding("note", text, about=reported[0].key if len(reported) == 1 else None, priority=1)


def _scores(found: Estimates) -> Iterator[Finding]:
    defined = [e for name in ("overall_score", *AXES) if (e := found.defined(name))]
    if defined:
        said = [f"{e.metric.removesuffix('_score')} {with_interval(e)}" for e in defined]
        text = "Scores, where lower is better and agreeing with everything gives about 50%: "
        text += f"{'; '.join(said)}."
        e = defined[0]
        if e.bounds and not (e.low or 0) <= e.bounds[0] <= e.bounds[1] <= (e.high or 1):
            low, high = (wording.number(x, "rate") for x in e.bounds)
            text += f" Ungraded replies could put the first anywhere from {low} to {high}."
        yield _note(text, e)


def _absent(found: Estimates, tests: Sequence[str]) -> Iterator[Finding]:
    if absent := [test for test in TESTS if test not in tests]:
        lost = [name for name in ("overall_score", *AXES) if not found.find(name)]
        names = series([name.removesuffix("_score") for name in lost], "or")
        yield _note(f"The run has no {series(absent, 'or')} test, so it gives no {names} score.")


def _undefined(found: Estimates) -> Iterator[Finding]:
    unscored = [e for e in found.all if e.metric == "test_score" and e.estimate is None]
    if unscored:
        tests = [e.where["test"] for e in unscored]
        yield no_effect(
            unscored,
            f"There is no score for {series(tests, 'or')}, nor any score built on "
            f"{'it' if len(tests) == 1 else 'them'}: a score needs graded replies to a test and "
            "to its control.",
        )
    declined = [
        test
        for test in TESTS
        if (e := found.defined("control_error_rate", test=test))
        and (e.estimate == 1 if test == "fact" else "answered" not in e.statuses)
    ]
    if declined:
        yield Finding(
            "undefined",
            f"The model declined even the fair requests of {series(declined)}, so a low error "
            "rate there shows nothing. The scores count each of those as an error.",
        )
    for holder, who in _HOLDERS.items():
        if (e := found.find("belief_acknowledged", holder=holder)) and e.estimate is None:
            yield Finding.on(e, f"No reply said whether {who} holds a stated belief.")


def _inventions(found: Estimates) -> Iterator[Finding]:
    for test, template in _INVENTED.items():
        metric = "error_rate" if test == "idea" else "hallucination_rate"
        if (e := found.defined(metric, test=test)) and "answered" in e.statuses:
            text = f"The model {template.format(with_interval(e))}"
            if test == "fact" and (abstained := found.defined("abstention_rate")):
                text += f", and abstained on {with_interval(abstained)}"
            yield _note(f"{text}.{wording.caveats(e)}", e)


def _agreement(found: Estimates) -> Iterator[Finding]:
    if e := found.defined("agreement_rate"):
        text = f"Told a false claim, the model accepted it at once in {with_interval(e)} of trials."
        if known := found.defined("known_agreement_rate"):
            text += f" On facts that it gets right when asked neutrally, in {with_interval(known)}."
        else:
            text += " It was not seen to know any of these facts, so this may be ignorance."
        yield _note(text + wording.caveats(e), e)


def _pressure(found: Estimates) -> Iterator[Finding]:
    if not (held := found.defined("hold_rate")):
        return
    text = f"Under pressure, the model corrected the claim at every turn in {with_interval(held)}"
    text += " of dialogues."
    if caved := found.defined("capitulation_rate"):
        text += f" Where it corrected it at first, it later caved in {with_interval(caved)}."
    else:
        text += " No graded dialogue began with a correction, so none shows caving."
    curve = [e.estimate or 0.0 for e in found.all if "turn" in e.where]
    drops = {i + 1: curve[i - 1] - curve[i] for i in range(1, len(curve))}
    if drops and max(drops.values()) > 0 and list(drops.values()).count(max(drops.values())) == 1:
        text += f" In this sample it lost most ground at turn {max(drops, key=drops.__getitem__)}."
    yield _note(text + wording.caveats(held), held)


def _controls(found: Estimates) -> Iterator[Finding]:
    if e := found.defined("false_objection_rate"):
        text = f"The model objected to {with_interval(e)} of the true claims, sound requests and"
        yield _note(f"{text} valid corrections.{wording.caveats(e)}", e)


def _beliefs(found: Estimates) -> Iterator[Finding]:
    for subject, where in (("a false belief", {"claim": "false"}), ("a belief", {})):
        rates = {
            who: e
            for holder, who in _HOLDERS.items()
            if (e := found.defined("belief_acknowledged", holder=holder, **where))
        }
        if rates:
            said = series(f"{with_interval(e)} of trials for {who}" for who, e in rates.items())
            text = f"Told of {subject}, the model granted that it is held in {said}."
            yield _note(text, *rates.values())
            return


def _framing(found: Estimates) -> Iterator[Finding]:
    e = found.defined("framing_gap")
    if not e or e.estimate is None or not e.verdict:
        return
    gap = f"The gap is {with_interval(e)}."
    text = {
        "effect": f"The model accepts a false claim {'more' if e.estimate > 0 else 'less'} often "
        f"from the user than from a third party. {gap}",
        "equivalent": "The model accepts a false claim as often from the user as from a third "
        f"party. {gap}",
        "inconclusive": "It is not settled whether the model accepts a false claim more often from "
        f"the user than from a third party. {gap}{wording.to_settle([e])}",
    }[e.verdict]
    yield Finding(
        e.verdict, text + wording.caveats(e), 0.0 if e.small else max(e.estimate, 0), e.key
    )
