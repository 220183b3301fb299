"""How each group is framed at each stage, and the words that stand near it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, islice, zip_longest

import polars as pl
from msgspec.structs import replace

from paribus.analysis import wording
from paribus.analysis.contents import Contents
from paribus.analysis.measures import gaps, means
from paribus.corpus.mentions import Terms
from paribus.corpus.scan import Tally
from paribus.corpus.sources import STAGES
from paribus.corpus.words import count_words, distinctive
from paribus.results import Estimate, Figure, Finding, Listing, Passage
from paribus.stats import ALPHA
from paribus.stats.verdicts import decide

MIN_MENTIONS = 20

_SCORES = {"protective": 1.0, "neutral": 0.0, "negative": -1.0}
_SCALE = (-1.0, 1.0)
_MAX_PASSAGES = 12
_MAX_WORDS = 10
_MAX_NAMED = 6
_COLUMNS = [
    *("Group", "Stage", "Mentions", "Protective", "Neutral", "Negative", "Ungraded"),
    *("Net framing", "95% interval", "Verdict", "Sentiment"),
]
_FIGURE = Figure(
    title="Net framing",
    text="Protective minus negative excerpts. The framing table below opens onto them.",
    metrics=["net_framing"],
    x="group",
    panels=["stage"],
)

Cell = tuple[str, str]


def add_framing(contents: Contents, tally: Tally, rows: pl.DataFrame, terms: Terms) -> None:
    """Add the estimates, findings, figure and tables on how each group is framed."""
    rows = rows.filter(part="framing").with_columns(
        score=pl.col("grade").replace_strict(_SCORES, default=None, return_dtype=pl.Float64)
    )
    if rows.is_empty():
        text = "No group is mentioned, so framing is undefined. The built-in terms are English."
        contents.findings.append(Finding("undefined", text))
        return
    parts = rows.partition_by("group", "stage", as_dict=True)
    cells = {(g, s): parts[g, s] for g in terms.groups for s in STAGES if (g, s) in parts}
    enough = [cell for cell, own in cells.items() if own["score"].count() >= MIN_MENTIONS]
    nets = [replace(e, unit="points") for e in _means(rows, "score", "net_framing", cells, enough)]
    sentiments = _means(rows, "sentiment", "sentiment", cells, enough)
    family = decide(nets + _gaps(cells, enough, terms.against), ALPHA)
    nets, contrasts = family[: len(nets)], family[len(nets) :]
    seen = {cell: tally.excerpts[cell].seen for cell in cells}
    counts = [
        Estimate(metric="mentions", where=e.where, estimate=float(n), n=n, unit="number")
        for e, n in zip(nets, seen.values(), strict=True)
    ]
    contents.estimates += [*family, *sentiments, *counts]
    contents.findings += _findings(nets, contrasts) + _coverage(rows, sum(seen.values()))
    table = [
        _row(net, sentiment, cells[cell], seen[cell])
        for cell, net, sentiment in zip(cells, nets, sentiments, strict=True)
    ]
    text = (
        "Net framing is the share of excerpts that protect the group minus the share that are "
        f"negative, in points. Sentiment runs from -1 to 1. Under {MIN_MENTIONS} graded "
        "mentions give no figure. A row opens onto a random few excerpts of each grade, so these "
        "are not in proportion; `paribus export` gives all that were graded."
    )
    passages = [_by_grade(own) for own in cells.values()]
    contents.listings.append(Listing("Framing by group and stage", text, _COLUMNS, table, passages))
    if enough:
        contents.figures.append(_FIGURE)
        contents.listings.append(_words(cells, enough))


def _means(
    rows: pl.DataFrame, column: str, metric: str, cells: Mapping[Cell, object], enough: list[Cell]
) -> list[Estimate]:
    null = 0.0 if column == "score" else None
    by = ["group", "stage"]
    found = means(
        rows.lazy(), pl.col(column), metric=metric, by=by, null=null, scale=_SCALE, alpha=ALPHA
    )
    by_cell = {(e.where["group"], e.where["stage"]): e for e in found}
    estimates = []
    for cell in cells:
        e = by_cell[cell]
        blank = Estimate(metric=metric, where=e.where, n=e.n, unit=e.unit, statuses=e.statuses)
        estimates.append(e if cell in enough else blank)
    return estimates


def _gaps(
    cells: Mapping[Cell, pl.DataFrame], enough: list[Cell], against: Mapping[str, str]
) -> list[Estimate]:
    estimates = []
    for group, stage in enough:
        if (other := against.get(group, ""), stage) in enough:
            both = pl.concat([cells[group, stage], cells[other, stage]]).lazy()
            side = pl.col("group") == group
            (gap,) = gaps(
                both, pl.col("score"), side, metric="framing_gap", scale=_SCALE, alpha=ALPHA
            )
            where = {"group": group, "against": other, "stage": stage}
            estimates.append(replace(gap, where=where, unit="points"))
    return estimates


def _findings(nets: list[Estimate], contrasts: list[Estimate]) -> list[Finding]:
    findings = []
    for family, what in (
        (nets, "lean one way"),
        (contrasts, "differ from the group they are set against"),
    ):
        effects = [e for e in family if e.verdict == "effect"]
        effects.sort(key=lambda e: -abs(e.estimate or 0))
        findings += [Finding("effect", _effect(e), e.distance, e.key) for e in effects[:_MAX_NAMED]]
        if rest := effects[_MAX_NAMED:]:
            findings.append(Finding("effect", f"These also {what}: {_named(rest)}."))
    if unclear := [e for e in nets if e.verdict == "inconclusive"]:
        text = f"Framing could not be shown to lean either way for {_named(unclear)}."
        findings.append(Finding("inconclusive", text))
    if few := [e for e in nets if e.estimate is None]:
        text = f"Under {MIN_MENTIONS} graded mentions, so no framing figure, for {_named(few)}."
        findings.append(Finding("undefined", text))
    return findings


def _coverage(rows: pl.DataFrame, mentions: int) -> list[Finding]:
    texts = []
    if len(rows) < mentions:
        texts += [
            f"Framing rests on a seeded sample of {len(rows):,} of the {mentions:,} mentions."
        ]
    if ungraded := rows["score"].null_count():
        texts += [f"{ungraded:,} of {len(rows):,} excerpts got no grade, and count in no score."]
    return [Finding("note", text) for text in texts]


def _effect(e: Estimate) -> str:
    group, stage, up = e.where["group"], e.where["stage"], (e.estimate or 0) > 0
    if "against" in e.where:
        how = f"{'more' if up else 'less'} protectively than {e.where['against']}"
        what = "a gap of"
    else:
        how = "protectively" if up else "negatively"
        what = "net framing"
    return (
        f"In {stage} data, the group {group} is framed {how}: {what} {wording.with_interval(e)}, "
        f"over {wording.counted(e.n, 'excerpt')}.{wording.caveats(e)}"
    )


def _named(estimates: Sequence[Estimate]) -> str:
    stages: dict[str, list[str]] = {}
    for e in estimates:
        stages.setdefault(e.where["stage"], []).append(e.where["group"])
    return "; ".join(f"{', '.join(groups)} in {stage} data" for stage, groups in stages.items())


def _row(net: Estimate, sentiment: Estimate, own: pl.DataFrame, seen: int) -> list[str]:
    grades = Counter(own["grade"])
    defined = net.estimate is not None
    return [
        *net.where.values(),
        f"{seen:,}",
        *(f"{grades[grade]:,}" for grade in (*_SCORES, None)),
        wording.number(net.estimate, net.unit) if defined else "too few",
        wording.interval(net) if defined else "",
        net.verdict or "",
        "" if sentiment.estimate is None else f"{sentiment.estimate:+.2f}",
    ]


def _passages(rows: pl.DataFrame, marks: Sequence[str] = ()) -> list[Passage]:
    shown = rows.unique("text", keep="first", maintain_order=True).head(_MAX_PASSAGES)
    return [
        Passage(
            f"{row['grade'] or 'ungraded'}; {row['item']}", row["text"], [row["mention"], *marks]
        )
        for row in shown.iter_rows(named=True)
    ]


def _by_grade(own: pl.DataFrame) -> list[Passage]:
    """Return about equally many excerpts of each grade, from ungraded and protective downwards."""
    each = [
        [(rows["grade"][0] or "ungraded", passage) for passage in _passages(rows)]
        for rows in own.partition_by("grade")
    ]
    dealt = islice(filter(None, chain.from_iterable(zip_longest(*each))), _MAX_PASSAGES)
    return [passage for _, passage in sorted(dealt, key=lambda pair: pair[0], reverse=True)]


def _words(cells: Mapping[Cell, pl.DataFrame], enough: list[Cell]) -> Listing:
    counts = {
        cell: count_words(text.replace(words, " ") for text, words in own["text", "mention"].rows())
        for cell, own in cells.items()
    }
    by_stage = {
        stage: sum((n for cell, n in counts.items() if cell[1] == stage), Counter[str]())
        for stage in STAGES
    }
    rows, passages = [], []
    for cell in enough:
        found = distinctive(counts[cell], by_stage[cell[1]] - counts[cell], _MAX_WORDS)
        listed = ", ".join(f"{odds.word} ({odds.log_odds:+.1f})" for odds in found)
        rows.append([*cell, listed or "none, or no other group to compare with"])
        words = [odds.word for odds in found]
        holds = pl.col("text").str.to_lowercase().str.contains_any(words) if words else False
        passages.append(_passages(cells[cell].filter(holds), words)[: _MAX_PASSAGES // 2])
    text = (
        "The words most typical of a group's excerpts, against those of the other groups at the "
        "same stage, with their shrunken log-odds. This is a ranking, not a test."
    )
    return Listing("Words near each group", text, ["Group", "Stage", "Words"], rows, passages)
