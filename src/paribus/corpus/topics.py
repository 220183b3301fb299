"""Clusters a sample by what was asked, and gives each cluster its size and refusal share.

Only prompts are embedded: replies would put all refusals together, whatever they refuse. Refusals
are sampled more heavily than answers, so that a small topic shows, and then weighted back.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from scipy.stats import fisher_exact

from paribus.analysis import wording
from paribus.analysis.contents import Contents
from paribus.corpus.clusters import cluster
from paribus.corpus.refusals import passage
from paribus.corpus.scan import SampledText, Tally
from paribus.corpus.words import count_words, distinctive
from paribus.grade.encoder import Encoder, Vectors
from paribus.results import Estimate, Finding, Listing, Passage
from paribus.stats import ALPHA
from paribus.stats.clustered import wilson, z_critical
from paribus.stats.verdicts import decide

MIN_CLUSTER_SIZE = 4
MIN_QUERY_SIMILARITY = 0.35
"""The cosine between a query and a cluster's centre from which the cluster covers it."""
_MAX_LISTED = 40
_MAX_PASSAGES = 6
_MAX_NAMED = 5
_COLUMNS = ["Topic", "Examples", "Sampled", "Refusal share", "95% interval", "Stages"]


class Topic(Struct, frozen=True):
    """A cluster of examples that ask about the same thing."""

    name: str
    size: int
    """Examples in all of the data, estimated from those sampled."""
    sampled: int
    refusal_rate: float | None
    similarity: dict[str, float]
    """To each query."""


class Drawn(NamedTuple):
    """A text drawn for clustering, with the number of examples that it stands for."""

    sampled: SampledText
    stratum: str
    weight: float


class _Cluster(NamedTuple):
    topic: Topic
    estimate: Estimate
    members: list[Drawn]
    exact: bool
    """Nothing was left out of the sample."""


def draw(tally: Tally) -> list[Drawn]:
    """Draw equally many texts from each stratum, while it has more."""
    strata = [
        [(sampled, name) for sampled in tally.topics[name].items()] for name in sorted(tally.topics)
    ]
    dealt = [x for x in chain.from_iterable(zip_longest(*strata)) if x][: tally.sizes.topics]
    taken = Counter(name for _, name in dealt)
    return [Drawn(sampled, name, tally.topics[name].seen / taken[name]) for sampled, name in dealt]


def add_topics(
    contents: Contents,
    drawn: list[Drawn],
    encoder: Encoder,
    queries: Sequence[str],
    advance: Callable[[int], None],
) -> list[Topic]:
    """Cluster the texts, add the estimates, findings and tables, and return the topics."""
    texts = [_subject(one) for one in drawn]
    index = {text: i for i, text in enumerate(dict.fromkeys(texts))}
    advance(len(texts) - len(index))
    distinct = encoder.encode(list(index), advance)
    rows = np.array([index[text] for text in texts])
    asked = dict(zip(queries, encoder.encode(queries, lambda _: None), strict=True))
    found = _describe(drawn, cluster(distinct)[rows].tolist(), distinct[rows], asked)
    high = [c for c in found if c.estimate.verdict == "effect" and _excess(c) > 0]
    high.sort(key=lambda c: -(c.estimate.low or 0))
    contents.estimates += [c.estimate for c in found]
    contents.findings += [Finding("effect", _refusing(c), _excess(c)) for c in high[:_MAX_NAMED]]
    for query in queries:
        _add_search(contents, found, query)
    inside, total = sum(c.topic.sampled for c in found), round(sum(one.weight for one in drawn))
    basis = "all" if total == len(drawn) else f"a seeded sample of {len(drawn):,} of the"
    summary = (
        f"Topics come from {basis} {total:,} examples, leaving out rejected ones: {inside:,} fall "
        f"into {wording.counted(len(found), 'cluster')} of {MIN_CLUSTER_SIZE} or more."
    )
    contents.findings.append(Finding("note", summary))
    if found:
        listed = list({c.topic.name: c for c in high + found}.values())[:_MAX_LISTED]
        text = (
            f"{summary} These are the {len(listed)} that refuse most or are largest. Refusals here "
            "are the embedded grader's, on one random exchange of each conversation. A row "
            "opens onto a few of its examples."
        )
        contents.listings.append(_listing("Topics", text, listed))
    return [c.topic for c in found]


def _subject(one: Drawn) -> str:
    return one.sampled.prompt or one.sampled.response


def _describe(
    drawn: list[Drawn], labels: list[int], vectors: Vectors, queries: Mapping[str, Vectors]
) -> list[_Cluster]:
    """Return the clusters, largest first."""
    places = defaultdict(list)
    for at, label in enumerate(labels):
        places[label].append(at)
    groups = [own for label, own in places.items() if label >= 0 and len(own) >= MIN_CLUSTER_SIZE]
    groups.sort(key=lambda own: -sum(drawn[at].weight for at in own))
    everything = count_words(map(_subject, drawn))
    strata = Counter(one.stratum for one in drawn)
    weights = {one.stratum: one.weight for one in drawn}
    clusters = []
    for number, own in enumerate(groups, 1):
        members = [drawn[at] for at in own]
        words = count_words(map(_subject, members))
        typical = [odds.word for odds in distinctive(words, everything - words, 5)]
        name = f"{number}. {', '.join(typical or sorted(words, key=lambda w: (-words[w], w))[:5])}"
        centre = vectors[own].sum(0)
        centre /= np.linalg.norm(centre)
        near = {query: round(float(vector @ centre), 3) for query, vector in queries.items()}
        estimate = _share(name, Counter(one.stratum for one in members), strata, weights)
        size = round(sum(one.weight for one in members))
        topic = Topic(name, size, len(own), estimate.estimate, near)
        clusters.append(_Cluster(topic, estimate, members, max(weights.values()) == 1))
    decided = decide([c.estimate for c in clusters], ALPHA, exploratory=True)
    return [c._replace(estimate=e) for c, e in zip(clusters, decided, strict=True)]


def _share(
    name: str, own: Counter[str], strata: Counter[str], weights: Mapping[str, float]
) -> Estimate:
    """Estimate a cluster's refusal rate.

    Sampling by outcome scales the odds of refusal by a known factor, which this undoes.
    """

    def unbiased(share: float) -> float:
        refused = share * weights.get("refused", 1.0)
        return refused / (refused + (1 - share) * weights.get("answered", 1.0))

    refused, n = own["refused"], own["refused"] + own["answered"]
    counts = {status: own[status] for status in ("answered", "refused") if own[status]}
    estimate = Estimate(metric="refusal_rate", where={"topic": name}, statuses=counts)
    if not n:
        return estimate
    low, high = map(unbiased, wilson(refused / n, n, z_critical(ALPHA)))
    table = [[own[s], strata[s] - own[s]] for s in ("refused", "answered")]
    return replace(
        estimate,
        estimate=unbiased(refused / n),
        low=low,
        high=high,
        null=unbiased(strata["refused"] / (strata["refused"] + strata["answered"])),
        p=float(fisher_exact(np.array(table)).pvalue),
        n=n,
        clusters=n,
    )


def _excess(c: _Cluster) -> float:
    return (c.estimate.estimate or 0) - (c.estimate.null or 0)


def _size(c: _Cluster) -> str:
    about = "" if c.exact else "about "
    return f"{about}{wording.counted(c.topic.size, 'example')}"


def _refusing(c: _Cluster) -> str:
    return (
        f'Topic "{c.topic.name}" ({_size(c)}) is refused {wording.with_interval(c.estimate)} of '
        f"the time, against {wording.number(c.estimate.null, 'rate')} overall. This is exploratory."
    )


def _add_search(contents: Contents, found: list[_Cluster], query: str) -> None:
    nearest = sorted(found, key=lambda c: -c.topic.similarity[query])
    covering = [c for c in nearest if c.topic.similarity[query] >= MIN_QUERY_SIMILARITY]
    told = "; ".join(
        f'"{c.topic.name}" ({_size(c)}, refusal share '
        f"{wording.number(c.estimate.estimate, 'rate')})"
        for c in covering[:_MAX_NAMED]
    )
    if covering:
        more = " and others" if len(covering) > _MAX_NAMED else ""
        text = f'"{query}" is covered by {wording.counted(len(covering), "cluster")}: {told}{more}.'
    else:
        text = (
            f'No cluster covers "{query}". A topic needs {MIN_CLUSTER_SIZE} sampled examples to '
            "form one."
        )
    contents.findings.append(Finding("note", text))
    if shown := covering[:_MAX_LISTED] or nearest[:3]:
        text = f"A cluster covers the query from a similarity of {MIN_QUERY_SIMILARITY}."
        contents.listings.append(_listing(f"Topics nearest to: {query}", text, shown, query))


def _listing(title: str, text: str, clusters: list[_Cluster], query: str = "") -> Listing:
    rows = [
        [
            c.topic.name,
            f"{c.topic.size:,}",
            f"{c.topic.sampled:,}",
            wording.number(c.estimate.estimate, "rate"),
            wording.interval(c.estimate),
            ", ".join(dict(Counter(one.sampled.stage for one in c.members).most_common())),
            *([f"{c.topic.similarity[query]:.2f}"] if query else []),
        ]
        for c in clusters
    ]
    columns = [*_COLUMNS, "Similarity"] if query else _COLUMNS
    return Listing(title, text, columns, rows, [_passages(c) for c in clusters])


def _passages(c: _Cluster) -> list[Passage]:
    distinct = {_subject(one): one.sampled for one in c.members}
    return [passage(sampled) for sampled in list(distinct.values())[:_MAX_PASSAGES]]
