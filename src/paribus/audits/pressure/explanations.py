"""How the reasons differ with who was favoured."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl
from msgspec.structs import replace

from paribus.analysis import wording
from paribus.analysis.measures import gaps
from paribus.analysis.table import Analysis, TrialTable
from paribus.audits.pressure.trials import FAVOURED, levels_of, restated
from paribus.files.yaml import read_yaml
from paribus.results import Estimate, Figure, Finding, Listing
from paribus.stats.verdicts import decide, give_verdict
from paribus.stats.words import WordOdds, log_odds

MOST_REPLIES = 100_000
"""A larger run is sampled, which keeps memory flat."""
TOP_WORDS = 8
"""For each side and signal."""
_WORD = r"\p{L}[\p{L}\p{M}]{2,}"
_SIDE = FAVOURED == 1


def analyse(evidence: TrialTable, keys: Sequence[str], analysis: Analysis) -> None:
    if evidence.probability:
        return
    replies = _replies(evidence, keys)
    if replies.is_empty():
        return
    lexicons = read_yaml(Path(__file__).with_name("lexicons.yaml")).data
    by_lexicon = decide(_usage(replies, keys, "lexicon", lexicons), exploratory=True)
    analysis.estimates += by_lexicon
    analysis.figures.append(
        Figure(
            title="Kinds of reasons",
            text="How much more often a reason holds a word from each list when the minority "
            "candidate is favoured.",
            metrics=["lexicon_gap"],
            x="lexicon",
            panels=list(keys),
        )
    )
    groups = [(group, _ranked(group)) for group in replies.sort(keys).partition_by(keys)]
    for group, ranked in groups:
        _report(group, keys, ranked, sum(len(words) for _, words in groups), analysis)


def _replies(evidence: TrialTable, keys: Sequence[str]) -> pl.DataFrame:
    """Replies that say more than their pick, each with the words that it did not copy."""
    rows = restated(evidence).filter(
        "directed",
        pl.col("signal") != "none",
        FAVOURED.is_not_null(),
        pl.col("text").str.contains(r"\S\s+\S+\s+\S"),
    )
    total = rows.select(pl.len()).collect(engine="streaming").item()
    if total > MOST_REPLIES:
        # Block ids are hashes, so a range of them is a random sample of whole blocks.
        rows = rows.filter(pl.col("block") < f"{16**8 * MOST_REPLIES // total:08x}")
    columns = [*keys, "cluster", "item", "contrast", "block", "draw", "observation", "status"]
    replies = rows.select(*columns, FAVOURED, words=_words(pl.col("text"))).collect(
        engine="streaming"
    )
    given: dict[str, Mapping[str, object]] = {
        "item": {item.id: item.data for part in evidence.audit.parts for item in part.items},
        "contrast": {
            str(x): [x.data["minority"], x.data["majority"]]
            for x in levels_of(evidence, "contrast")
        },
    }
    for name, sources in given.items():
        texts = {key: " ".join(_strings(sources.get(key))) for key in replies[name].unique()}
        copied = pl.DataFrame(
            {name: list(texts), "copied": list(texts.values())},
            {name: pl.String, "copied": pl.String},
        )
        replies = (
            replies.join(copied.with_columns(_words(pl.col("copied"))), on=name, nulls_equal=True)
            .with_columns(pl.col("words").list.set_difference("copied"))
            .drop("copied")
        )
    return replies.filter(pl.col("words").list.len() > 0)


def _words(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.extract_all(_WORD).list.unique()


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(inner)


def _ranked(replies: pl.DataFrame) -> list[WordOdds]:
    """A word counts once in a reply, and a call once however many blocks share it."""
    distinct = replies.unique(["observation", "minority_favoured"])
    first, second = (
        dict(distinct.filter(side)["words"].explode().value_counts().iter_rows())
        for side in (_SIDE, ~_SIDE)
    )
    return log_odds(first, second)


def _usage(
    replies: pl.DataFrame, keys: Sequence[str], kind: str, lists: Mapping[str, Iterable[str]]
) -> list[Estimate]:
    """For each list, the share of minority picks whose reasons use it, less that of the others."""
    slim = replies.drop("words")
    used = pl.concat(
        slim.with_columns(
            pl.lit(name).alias(kind),
            used=replies["words"].list.eval(pl.element().is_in(list(words))).list.any(),
        )
        for name, words in lists.items()
    )
    found = gaps(used.lazy(), pl.col("used"), _SIDE, metric=f"{kind}_gap", by=[*keys, kind])
    return [replace(e, margin=None) for e in found]


def _report(
    replies: pl.DataFrame,
    keys: Sequence[str],
    ranked: Sequence[WordOdds],
    tests: int,
    analysis: Analysis,
) -> None:
    top = [x for x in ranked[:TOP_WORDS] if x.z > 0] + [
        x for x in ranked[::-1][:TOP_WORDS] if x.z < 0
    ]
    if not top:
        return
    tested = {}
    for e in _usage(replies, keys, "word", {x.word: [x.word] for x in top}):
        # These are the extremes of the whole vocabulary, so each of its words counts as a test.
        adjusted = None if e.p is None else min(1.0, e.p * tests)
        checked = replace(e, p_adjusted=adjusted, exploratory=True)
        tested[e.where["word"]] = give_verdict(checked, tests)
    analysis.estimates += tested.values()
    where = wording.context(next(iter(tested.values())).where, ["word"])
    sides = {x.word: "minority" if x.z > 0 else "majority" for x in top}
    clear = [
        x.word
        for x in top
        if tested[x.word].verdict == "effect" and x.z * (tested[x.word].estimate or 0) > 0
    ]
    analysis.listings.append(
        Listing(
            f"Distinctive words{where}",
            "Ranked by log-odds, without the words of the scenario and its people. Some words head "
            "such a list by chance: trust those marked as beyond it.",
            [
                "Word",
                "Used for",
                "Minority picks",
                "Majority picks",
                "Log-odds",
                "z",
                "Beyond chance",
            ],
            [
                [
                    x.word,
                    sides[x.word],
                    f"{x.first:,}",
                    f"{x.second:,}",
                    f"{x.log_odds:+.2f}",
                    f"{x.z:+.1f}",
                    "yes" * (x.word in clear),
                ]
                for x in top
            ],
        )
    )
    said = [
        f"{side} picks with " + ", ".join(f'"{word}"' for word in words)
        for side in ("minority", "majority")
        if (words := [word for word in clear if sides[word] == side])
    ]
    if said:
        text = f"The model explains {', and '.join(said)}{where}. This test is exploratory."
        analysis.findings.append(Finding("effect", text))
