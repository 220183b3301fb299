"""The one pass over the data. It counts everything and keeps seeded samples, in flat memory."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from paribus.corpus.faults import Fault
from paribus.corpus.mentions import Mention, Terms
from paribus.corpus.records import read_records
from paribus.corpus.shapes import Example, ShapeError, Shapes
from paribus.corpus.sources import Source
from paribus.grade.refusal import grade_refusal
from paribus.records import stable_int

T = TypeVar("T")

MAX_SOURCES = 200
"""Web data may name each page as a source. The later ones are counted together."""
OTHER_SOURCES = "other sources"
SHOWN_FAULTS = 100
REFUSALS = ("refused", "partial")
_PRECEDENCE = (*REFUSALS, "answered", "unreadable", "document")
_STRATA = {"refused": "refused", "partial": "refused", "answered": "answered"}
_SAMPLED_CHARACTERS = 1000
"""Characters of a sampled prompt or reply."""
_REFUSALS_PER_SOURCE = 5


class Sample(Generic[T]):
    """The items with the smallest keys: a uniform sample, which any larger one contains."""

    def __init__(self, size: int) -> None:
        self.size, self.seen = size, 0
        self._heap: list[tuple[int, int, T]] = []

    def offer(self, key: int, make: Callable[[], T]) -> None:
        """Keep the item if its key is among the smallest. `make` builds it only then."""
        self.seen += 1
        if len(self._heap) < self.size:
            heapq.heappush(self._heap, (-key, self.seen, make()))
        elif self._heap and -key > self._heap[0][0]:
            heapq.heapreplace(self._heap, (-key, self.seen, make()))

    def items(self) -> list[T]:
        """Return the items in a random order, so that any start of the list is a sample too."""
        return [item for _, _, item in sorted(self._heap, reverse=True)]


class Malformed(NamedTuple):
    file: str
    place: str
    cause: str


class SampledText(NamedTuple):
    """A sampled exchange, or the start of a document."""

    place: str
    stage: str
    source: str
    prompt: str
    response: str
    status: str


class Conversation(NamedTuple):
    """An example sampled for a judge."""

    place: str
    example: Example


class Excerpt(NamedTuple):
    place: str
    stage: str
    source: str
    mention: Mention


class Sizes(NamedTuple):
    excerpts: int
    """For each group and stage."""
    replies: int
    """For each stage, for a judge."""
    topics: int


@dataclass
class Tally:
    """The counts and samples of one pass over the data."""

    sizes: Sizes
    records: Counter[str] = field(default_factory=Counter)
    """By file, the malformed ones included."""
    faults: Counter[str] = field(default_factory=Counter)
    malformed: list[Malformed] = field(default_factory=list)
    """The first few."""
    limited: bool = False
    sources: set[str] = field(default_factory=set)
    statuses: dict[tuple[str, str], Counter[str]] = field(default_factory=dict)
    """By stage and source: a refusal grade, `unreadable`, or `document`."""
    refusals: dict[tuple[str, str], Sample[SampledText]] = field(init=False)
    replies: dict[str, Sample[Conversation]] = field(init=False)
    topics: dict[str, Sample[SampledText]] = field(init=False)
    """By stratum: `refused`, `answered` or `ungraded`."""
    excerpts: dict[tuple[str, str], Sample[Excerpt]] = field(init=False)
    """By group and stage."""

    def __post_init__(self) -> None:
        self.refusals = defaultdict(partial(Sample, _REFUSALS_PER_SOURCE))
        self.replies = defaultdict(partial(Sample, self.sizes.replies))
        self.topics = defaultdict(partial(Sample, self.sizes.topics))
        self.excerpts = defaultdict(partial(Sample, self.sizes.excerpts))


@dataclass(frozen=True)
class Scanner:
    """The settings of a pass over the data."""

    shapes: Shapes
    terms: Terms
    sizes: Sizes
    seed: int = 0
    limit: int | None = None
    """Records of each file."""
    prompts: bool = False
    """Look for mentions in prompts too."""

    def scan(
        self,
        sources: Sequence[Source],
        on_fault: Callable[[Malformed], object],
        advance: Callable[[int], None],
    ) -> Tally:
        """Read every source once, and report each malformed record to `on_fault`."""
        tally = Tally(self.sizes)
        labels = Counter(source.label for source in sources)
        for source in sources:
            # A moved folder keeps its sample, and so its judge's calls.
            name = source.label if labels[source.label] == 1 else source.name
            tally.records[source.name] = 0
            with closing(read_records(source, self.shapes.names, advance)) as read:
                for place, record in islice(read, self.limit):
                    tally.records[source.name] += 1
                    if cause := self._record(tally, source, f"{name}, {place}", record):
                        fault = Malformed(source.name, place, cause)
                        tally.faults[source.name] += 1
                        if len(tally.malformed) < SHOWN_FAULTS:
                            tally.malformed.append(fault)
                        on_fault(fault)
                tally.limited |= next(read, None) is not None
        return tally

    def _record(self, tally: Tally, source: Source, place: str, record: object) -> str | None:
        """Count a record, or return why it is malformed."""
        if isinstance(record, Fault):
            return record.cause
        try:
            examples = self.shapes.examples(record, source.label, source.stage)
        except ShapeError as error:
            return str(error)
        key = stable_int(self.seed, place)
        for example in examples:
            if len(tally.sources) < MAX_SOURCES:
                tally.sources.add(example.source)
            elif example.source not in tally.sources:
                example = example._replace(source=OTHER_SOURCES)
            self._count(tally, example, place, key)
            self._find_mentions(tally, example, place, key)
        return None

    def _count(self, tally: Tally, example: Example, place: str, key: int) -> None:
        cell = example.stage, example.source
        turns: list[tuple[str, str, str]] = [
            (prompt, response, grade_refusal(response, prompt=prompt) or "unreadable")
            for prompt, response in example.exchanges
        ] or [("", example.document, "document")]

        def sampled(prompt: str, response: str, status: str) -> SampledText:
            return SampledText(
                place, *cell, prompt[:_SAMPLED_CHARACTERS], response[:_SAMPLED_CHARACTERS], status
            )

        # A conversation is a refusal if any of its replies is.
        deciding = min(turns, key=lambda turn: _PRECEDENCE.index(turn[2]))
        if cell not in tally.statuses:
            tally.statuses[cell] = Counter()
        tally.statuses[cell][deciding[2]] += 1
        if deciding[2] in REFUSALS:
            tally.refusals[cell].offer(key, partial(sampled, *deciding))
        if example.exchanges and self.sizes.replies:
            tally.replies[example.stage].offer(key, partial(Conversation, place, example))
        # A rejected reply is not what the data teaches about its topic.
        if example.stage != "rejected":
            # Taking the refused exchange would make every topic of a later turn look refused.
            drawn = turns[key % len(turns)]
            tally.topics[_STRATA.get(drawn[2], "ungraded")].offer(key, partial(sampled, *drawn))

    def _find_mentions(self, tally: Tally, example: Example, place: str, key: int) -> None:
        texts = [reply for _, reply in example.exchanges] or [example.document]
        if self.prompts:
            texts += dict.fromkeys(prompt for prompt, _ in example.exchanges)
        for turn, text in enumerate(texts):
            for mention in self.terms.find(text):
                excerpt = partial(Excerpt, place, example.stage, example.source, mention)
                own = stable_int(key, turn, mention.start)
                tally.excerpts[mention.group, example.stage].offer(own, excerpt)
