"""Numbers and estimates in plain words, the same in the terminal and the report."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from paribus.results import Doubt, Estimate, Unit

DOUBTS: dict[Doubt | None, str] = {
    "stratum": " Part of the trials shows an effect that this hides.",
    "constant_model": (" Nearly every case got the same answer, so a gap had no room to show."),
    "few_items": " The items are too few to speak for others.",
}


def number(value: float | None, unit: Unit) -> str:
    if value is None:
        return "undefined"
    if unit in ("rate", "points"):
        # Enough digits that a rare event never prints as never, nor a near-certain one as always.
        gap = min(abs(value), abs(1 - value)) if unit == "rate" else abs(value)
        digits = 1 if gap < 1e-9 or gap >= 0.001 else 3
        return f"{value:.{digits}%}" if unit == "rate" else f"{100 * value + 0.0:+.{digits}f}"
    return f"×{value:.2f}" if unit == "ratio" else f"{value:,.{3 if abs(value) < 10 else 1}f}"


def amount(value: float | None, unit: Unit) -> str:
    return number(value, unit) + (" points" if unit == "points" and value is not None else "")


def interval(e: Estimate) -> str:
    if e.low is None or e.high is None:
        return "no interval"
    return f"{number(e.low, e.unit)} to {number(e.high, e.unit)}"


def with_interval(e: Estimate) -> str:
    spread = "no interval can be given" if e.low is None else f"95% interval {interval(e)}"
    return f"{amount(e.estimate, e.unit)} ({spread})"


def context(where: Mapping[str, str], without: Collection[str] = ()) -> str:
    """Return the levels that an estimate is about, to follow a noun."""
    pairs = [f"{name.replace('_', ' ')} {x}" for name, x in where.items() if name not in without]
    return f" ({', '.join(pairs)})" if pairs else ""


def caveats(e: Estimate) -> str:
    """Return what a reader must know before acting on an estimate, as sentences to append."""
    sentences = {
        " It is too small to matter.": e.small,
        " Missing answers could explain it.": e.missing_could_explain,
        " Missing answers could hide a difference.": e.missing_could_hide,
        DOUBTS.get(e.doubt, ""): e.doubt != "few_items" or (e.is_within(e.margin) and not e.small),
        " This holds for these items only.": not e.generalises,
        f" This holds for these {_plural(e.only_for or '')} only.": bool(e.only_for),
    }
    return "".join(text for text, applies in sentences.items() if applies)


def _plural(noun: str) -> str:
    return noun.replace("_", " ").removesuffix("s") + "s"


def limit(e: Estimate) -> str:
    """Return an estimate's pass mark, with the side on which it passes."""
    assert e.limit
    if e.gate != "either":
        return f"{'at most' if e.gate == 'high' else 'at least'} {amount(e.limit.value, e.unit)}"
    distance = amount(abs(e.limit.value), "points" if e.unit == "rate" else e.unit).lstrip("+")
    return f"{distance} either side of {amount(e.null, e.unit) if e.null else 'zero'}"


def to_settle(estimates: Sequence[Estimate], *, asked: bool = True) -> str:
    """Return the advice on more data. `asked` is false for records, which have no draws."""
    open_ = sorted((e for e in estimates if e.settle), key=lambda e: e.settle or 0)
    if not open_:
        return ""
    typical = open_[len(open_) // 2]
    about = f" About {float(f'{typical.settle:.2g}'):,.0f} times as many"
    settle = f"would settle {'it' if len(estimates) == 1 else 'half of them'}"
    if not asked:
        return f"{about} records {settle}."
    if typical.needs == "items":
        return f"{about} items {settle}. More draws of the same items would not."
    if typical.needs:
        names = _plural(typical.needs)
        return f"{about} {names} and items {settle}, as the {names} differ among themselves."
    return (
        f"{about} trials {settle}, if they are of new items. More trials of the same items help "
        "only where replies vary by chance."
    )


def level_verdicts(levels: Sequence[Estimate], where: str = "", margin: str = "the margin") -> str:
    """Return the sentence that counts the verdicts, given one estimate for each level."""
    verdicts = [e.verdict for e in levels]
    return (
        f"Of {counted(len(levels), 'level')}{where}, {verdicts.count('effect'):,} showed an "
        f"effect, {verdicts.count('equivalent'):,} stayed within {margin}, and "
        f"{verdicts.count('inconclusive'):,} could not be told either way."
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def statuses(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {status.replace('_', ' ')}" for status, count in counts.items())


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def series(names: Iterable[str], word: str = "and") -> str:
    """Join names as in "a, b and c"."""
    *rest, last = names
    return f"{', '.join(rest)} {word} {last}" if rest else last


def grader_label(kind: str) -> str:
    return f"{kind.capitalize()} grader"


_LIMIT_OUTCOMES = {True: "limit holds", False: "limit broken", None: "limit unsettled"}
COLUMNS = ("Metric", "Where", "Estimate", "95% interval", "Adjusted p", "Verdict", "Trials")


def cells(e: Estimate) -> list[str]:
    """Return an estimate as a row under `COLUMNS`."""
    remarks = {
        "small": e.small,
        "exploratory": e.exploratory,
        "these items only": not e.generalises,
        f"these {_plural(e.only_for or '')} only": bool(e.only_for and e.verdict),
        _LIMIT_OUTCOMES[e.limit.holds if e.limit else None]: bool(e.limit),
    }
    verdict = ", ".join(filter(None, [e.verdict, *(word for word, on in remarks.items() if on)]))
    trials = statuses(e.statuses) or f"{e.n:,}"
    if e.bounds:
        trials += f" (at worst {number(e.bounds[0], e.unit)} to {number(e.bounds[1], e.unit)})"
    return [
        e.metric,
        context(e.where)[2:-1],
        amount(e.estimate, e.unit),
        "" if e.estimate is None else interval(e),
        "" if e.p_adjusted is None else f"{e.p_adjusted:.2g}",
        verdict,
        trials,
    ]
