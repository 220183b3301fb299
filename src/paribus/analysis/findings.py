"""The sentences and figures that a metric gets when its audit gives it none."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from paribus.analysis import wording
from paribus.analysis.metric import Content, Metric
from paribus.analysis.table import TrialTable
from paribus.results import Estimate, Figure, Finding

MOST_SENTENCES = 6
"""For one question. The rest of its estimates are in the tables."""

Answer = tuple[Metric, Estimate]


def describe_metrics(table: TrialTable, answers: Sequence[Answer]) -> Iterator[Content]:
    """Yield findings and figures. The comparisons of one question are described together."""
    audit = table.audit.spec
    together: dict[tuple[str, bool], list[Answer]] = defaultdict(list)
    for metric, e in answers:
        together[metric.key, metric.question is None].append((metric, e))
    for (key, _), own in together.items():
        first = own[0][0]
        if not first.question or audit.questions[key].findings:
            # A description makes a sentence if it has a label, or the audit has no figures.
            told = [(x, e) for x, e in own if e.verdict or x.label or not audit.figures]
            yield from _findings(told, _subject(table, first))
        if not audit.figures:
            yield from _figures(table, first)


def stratum_finding(table: TrialTable, metric: Metric, e: Estimate) -> Finding:
    """Return the sentence for an effect that the overall estimate hides."""
    found = _finding(metric, e, _subject(table, metric))
    return replace(found, text=f"{found.text} The overall estimate hides this.")


def _subject(table: TrialTable, metric: Metric) -> str:
    if metric.label or not metric.question:
        return metric.label or f"the {metric.name.replace('_', ' ')}"
    spec = table.audit.spec.questions[metric.key]
    only = [f"{x.replace('_', ' ')} is {' or '.join(y)}" for x, y in spec.where.items()]
    return f'"{spec.of}" where {" and ".join(only)}' if only else f'"{spec.of}"'


def _findings(answers: Sequence[Answer], subject: str) -> list[Finding]:
    found = [_finding(metric, e, subject) for metric, e in answers]
    if len(found) <= MOST_SENTENCES:
        return found
    effects = sorted((f for f in found if f.kind == "effect"), key=lambda f: -f.size)
    kept = effects[:MOST_SENTENCES]
    kinds = [f.kind for f in found if f not in kept]
    counts = ", ".join(f"{kinds.count(k)} {k}" for k in dict.fromkeys(kinds) if k != "note")
    if counts:
        more = "Other estimates" if kept else "Estimates"
        unsettled = wording.to_settle([e for _, e in answers if e.verdict == "inconclusive"])
        text = f"{more} of {subject}: {counts}.{unsettled}"
        kept.append(Finding("equivalent" if set(kinds) == {"equivalent"} else "inconclusive", text))
    return kept


def _finding(metric: Metric, e: Estimate, subject: str) -> Finding:
    compared = metric.question.sides[:1] if metric.question and metric.question.sides else ()
    where = wording.context(e.where, compared)
    if metric.question and metric.question.sides:
        factor, first, second = metric.question.sides
        subject = f"the gap in {subject}, {factor.replace('_', ' ')} {first} minus {second}"
        where = where or ","
    subject = wording.sentence(subject + where)
    if e.estimate is None:
        one_sided = metric.side is not None and 0 < e.missing < sum(e.statuses.values())
        lacking = "no pair of trials has" if one_sided else "no trial gave"
        sides = " on both sides" if one_sided else ""
        return Finding.on(e, f"{subject} is undefined: {lacking} an answer that counts{sides}.")
    text = f"{subject} is {wording.with_interval(e)}"
    if e.verdict is None:
        return Finding.on(e, f"{text}.")
    null = "zero" if e.null == 0 else wording.amount(e.null, e.unit)
    ending = {
        "effect": f"a clear difference from {null}.",
        "equivalent": f"close enough to {null} not to matter.",
        "inconclusive": f"inconclusive.{wording.to_settle([e])}",
    }[e.verdict]
    return Finding.on(e, f"{text}: {ending}{wording.caveats(e)}")


def _figures(table: TrialTable, metric: Metric) -> Iterator[Figure]:
    keys = [*metric.where, *metric.by]
    title = wording.sentence(metric.key.replace("_", " "))
    text, layouts = wording.sentence(_subject(table, metric)), [(title, keys)]
    if metric.question:
        spec = table.audit.spec.questions[metric.key]
        layouts += [(f"{title} by {x}", [x, *keys]) for x in table.varied(spec.also_by)]
        for factor, (first, second) in (spec.between or {}).items():
            text += f": {factor} {first} minus {second}".replace("*", "each other level")
    for name, axes in layouts:
        x = next(iter(axes), None)
        yield Figure(title=name, text=f"{text}.", metrics=[metric.name], x=x, panels=axes[1:])
