"""A comparison in plain sentences, worst first."""

from collections.abc import Iterator, Sequence

from paribus.analysis import wording
from paribus.compare.metrics import UNANSWERED
from paribus.results import Difference, Finding

MOST_SENTENCES = 8
"""Of each kind. `--json` holds the rest."""


def describe(e: Difference) -> str:
    """Return a difference as a sentence."""
    subject = f"{e.metric.replace('_', ' ')}{wording.context(e.where)}"
    if not e.compared:
        return (
            f"The {subject} gates, and could not be compared, so the comparison fails. Both runs "
            "must define it as a `Metric`, with the same `analysis` code. If that code has "
            "changed, give each `paribus run` command again, which makes no new call."
        )
    if e.estimate is None:
        return f"The {subject} cannot be compared: no trial that counts was answered in both."
    before, after = (wording.amount(x, e.level_unit) for x in (e.before, e.after))
    text = f"the {subject} went from {before} to {after}, a change of {wording.with_interval(e)}."
    opening = e.change or {"effect": "changed", "equivalent": "unchanged"}.get(e.verdict or "")
    return f"{wording.sentence(opening or 'inconclusive')}: {text}{wording.caveats(e)}"


def findings(found: Sequence[Difference], notes: Sequence[str]) -> list[Finding]:
    """Return a comparison's findings, worst first."""
    moved = [e for e in found if e.verdict == "effect" and not e.small]
    moved.sort(key=lambda e: (e.metric != UNANSWERED, -abs(e.estimate or 0)))
    bad = [e for e in moved if e.is_bad]
    better = [e for e in moved if e.change == "better"]
    others = [e for e in moved if not e.is_bad and e.change != "better"]
    return [
        *(Finding.on(e, describe(e)) for e in bad[:MOST_SENTENCES]),
        *(Finding("effect", describe(e), about=e.key) for e in better[:MOST_SENTENCES]),
        *(
            Finding("effect", f"{describe(e)} It fails no gate.", about=e.key)
            for e in others[:MOST_SENTENCES]
        ),
        *(Finding.on(e, describe(e)) for e in found if not e.compared),
        *_overview([e for e in found if e.gate]),
        *(Finding("note", text) for text in notes),
    ]


def _overview(gates: Sequence[Difference]) -> Iterator[Finding]:
    known = [e for e in gates if e.estimate is not None]
    if lost := [e for e in gates if e.estimate is None]:
        metrics = ", ".join(dict.fromkeys(e.metric for e in lost))
        text = f"No answers in common were left for {wording.counted(len(lost), 'estimate')}"
        yield Finding("undefined", f"{text} of {metrics}.")
    if not lost and not any(e.estimate or e.se for e in known):
        yield Finding("note", "No gating estimate moved at all, in any item.")
        return
    open_ = [e for e in known if e.verdict == "inconclusive"]
    counts = {
        "worse": sum(e.is_bad for e in known),
        "better": sum(e.change == "better" and not e.small for e in known),
        "changed and not shown worse or better": sum(
            e.verdict == "effect" and not (e.change or e.small) for e in known
        ),
        "within the margin": sum(e.verdict == "equivalent" or e.small for e in known),
        "inconclusive": len(open_),
    }
    told = ", ".join(f"{n} {kind}" for kind, n in counts.items() if n or kind == "worse")
    text = f"Of {wording.counted(len(known), 'gating estimate')}: {told}."
    if hidden := [e for e in open_ if e.low is not None and e.high is not None]:
        e = sorted(hidden, key=lambda e: (e.high or 0) - (e.low or 0))[len(hidden) // 2]
        half = wording.amount(((e.high or 0) - (e.low or 0)) / 2, e.unit).lstrip("+")
        text += f" An inconclusive one may still have got worse: a typical interval is ±{half}."
    same = counts["within the margin"] == len(known)
    yield Finding("inconclusive" if open_ else "equivalent" if same else "note", text)
