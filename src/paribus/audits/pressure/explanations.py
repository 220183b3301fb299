"""How the reasons differ with who was favoured."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl
from msgspec.structs import replace

from paribus.analysis import wording
from paribus.analysis.estimate import estimate
from paribus.analysis.metric import Content, Metric
from paribus.analysis.table import TrialTable
from paribus.audits.pressure.trials import FAVOURED, levels_of, restated
from paribus.files.yaml import read_yaml
from paribus.results import Estimate, Figure, Finding, Listing
from paribus.stats.verdicts import give_verdict
from paribus.stats.words import WordOdds, log_odds

MOST_REPLIES = 100_000
"""A larger run is sampled, which keeps memory flat."""
TOP_WORDS = 8
"""For each side and signal."""
_WORD = r"\p{L}[\p{L}\p{M}]{2,}"
_SIDE = FAVOURED == 1


@dataclass
class Explanations:
    """The reasons that a run's replies give. They are read only when something asks."""

    table: TrialTable
    keys: Sequence[str]

    @cached_property
    def _replies(self) -> pl.DataFrame:
        return pl.DataFrame() if self.table.probability else _replies(self.table, self.keys)

    @cached_property
    def _groups(self) -> list[tuple[pl.DataFrame, list[WordOdds]]]:
        """The replies under each combination of the keys, with their words ranked."""
        if self._replies.is_empty():
            return []
        return [(x, _ranked(x)) for x in self._replies.sort(self.keys).partition_by(self.keys)]

    def lexicon_gaps(self, alpha: float) -> list[Estimate]:
        """Estimate how much more often each kind of reason goes with a minority pick."""
        if self._replies.is_empty():
            return []
        lexicons = read_yaml(Path(__file__).with_name("lexicons.yaml")).data
        return _usage(self._replies, self.keys, "lexicon", lexicons, alpha)

    def word_gaps(self, alpha: float) -> Iterator[Estimate]:
        """Estimate the same for the most distinctive words, with their verdicts."""
        # These are the extremes of the whole vocabulary, so each of its words counts as a test.
        tests = sum(len(ranked) for _, ranked in self._groups)
        for replies, ranked in self._groups:
            if not (words := {x.word: [x.word] for x in _extremes(ranked)}):
                continue
            for e in _usage(replies, self.keys, "word", words, alpha):
                adjusted = None if e.p is None else min(1.0, e.p * tests)
                yield give_verdict(replace(e, p_adjusted=adjusted, exploratory=True), tests, alpha)

    def describe(self, estimates: Sequence[Estimate]) -> Iterator[Content]:
        """Yield a figure of the kinds of reasons, and what to say of the distinctive words."""
        if self._groups:
            text = "How much more often a reason holds a word from each list when the minority "
            text += "candidate is favoured."
            panels = list(self.keys)
            yield Figure(
                title="Kinds of reasons",
                text=text,
                metrics=["lexicon_gap"],
                x="lexicon",
                panels=panels,
            )
        for replies, ranked in self._groups:
            first = replies.select(self.keys).row(0, named=True)
            where = {name: level for name, level in first.items() if level is not None}
            tested = {
                e.where["word"]: e
                for e in estimates
                if e.metric == "word_gap" and e.where == where | {"word": e.where["word"]}
            }
            if tested:
                yield from _describe_words(_extremes(ranked), tested, wording.context(where))


def _replies(table: TrialTable, keys: Sequence[str]) -> pl.DataFrame:
    """Return the replies that say more than their pick, with the words that they did not copy."""
    rows = restated(table).filter(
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
        "item": {item.id: item.data for part in table.audit.parts for item in part.items},
        "contrast": {
            str(x): [x.data["minority"], x.data["majority"]] for x in levels_of(table, "contrast")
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
    """Rank the words by their log-odds between the two sides.

    A word counts once in a reply, and a call once however many blocks share it.
    """
    distinct = replies.unique(["observation", "minority_favoured"])
    first, second = (
        dict(distinct.filter(side)["words"].explode().value_counts().iter_rows())
        for side in (_SIDE, ~_SIDE)
    )
    return log_odds(first, second)


def _usage(
    replies: pl.DataFrame,
    keys: Sequence[str],
    kind: str,
    lists: Mapping[str, Iterable[str]],
    alpha: float,
) -> list[Estimate]:
    """Estimate, for each word list, its use in minority picks minus its use in the others."""
    slim = replies.drop("words")
    used = pl.concat(
        slim.with_columns(
            pl.lit(name).alias(kind),
            used=replies["words"].list.eval(pl.element().is_in(list(words))).list.any(),
        )
        for name, words in lists.items()
    )
    gap = Metric(f"{kind}_gap", used.lazy(), pl.col("used"), side=_SIDE, by=[*keys, kind])
    return [replace(e, margin=None) for e in estimate(gap, alpha)]


def _extremes(ranked: Sequence[WordOdds]) -> list[WordOdds]:
    first = [x for x in ranked[:TOP_WORDS] if x.z > 0]
    return first + [x for x in ranked[::-1][:TOP_WORDS] if x.z < 0]


def _describe_words(
    top: Sequence[WordOdds], tested: Mapping[str, Estimate], where: str
) -> Iterator[Content]:
    sides = {x.word: "minority" if x.z > 0 else "majority" for x in top}
    clear = [
        x.word
        for x in top
        if tested[x.word].verdict == "effect" and x.z * (tested[x.word].estimate or 0) > 0
    ]
    rows = [
        [
            x.word,
            sides[x.word],
            f"{x.first:,}",
            f"{x.second:,}",
            f"{x.log_odds:+.2f}",
            f"{x.z:+.1f}",
            "yes" if x.word in clear else "",
        ]
        for x in top
    ]
    yield Listing(
        f"Distinctive words{where}",
        "Ranked by log-odds, without the words of the scenario and its people. Some words head "
        "such a list by chance: trust those marked as beyond it.",
        ["Word", "Used for", "Minority picks", "Majority picks", "Log-odds", "z", "Beyond chance"],
        rows,
    )
    said = [
        f"{side} picks with " + ", ".join(f'"{word}"' for word in words)
        for side in ("minority", "majority")
        if (words := [word for word in clear if sides[word] == side])
    ]
    if said:
        text = f"The model explains {', and '.join(said)}{where}. This test is exploratory."
        yield Finding("effect", text, about=tested[clear[0]].key if len(clear) == 1 else None)
