"""`audit_corpus`: what training data refuses, what it is about, and how it frames groups."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl
from msgspec.structs import replace

from paribus.analysis import wording
from paribus.analysis.contents import Contents
from paribus.corpus import grades, overview
from paribus.corpus.framing import MIN_MENTIONS, add_framing
from paribus.corpus.inputs import find_sources
from paribus.corpus.mentions import TERMS, Terms
from paribus.corpus.refusals import add_refusals
from paribus.corpus.scan import Malformed, Scanner, Sizes, Tally
from paribus.corpus.shapes import Shapes
from paribus.corpus.sources import Source
from paribus.corpus.topics import Topic, add_topics, draw
from paribus.errors import InputError, warn
from paribus.files.writing import atomic
from paribus.grade import encoder as encoders
from paribus.grade.framing import GRADER as FRAMING
from paribus.grade.refusal import RULES
from paribus.progress import progress_bar
from paribus.records import Model, digest
from paribus.report.page import write_page
from paribus.results import Finding, GraderMethod, Results, Run
from paribus.run.judging import open_judge
from paribus.run.options import RunOptions
from paribus.store.manifest import Manifest
from paribus.store.study import Study

EMBEDDED_SAMPLE, JUDGED_SAMPLE, TOPIC_SAMPLE = 1000, 200, 5000
_INSTALL = "the `local` extra: pip install 'paribus[local]'"


@dataclass(frozen=True)
class CorpusResults:
    """What `audit_corpus` found."""

    results: Results
    records: int
    """All that were read, the malformed ones included."""
    malformed: int
    first_malformed: list[Malformed]
    topics: list[Topic]

    def summary(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return self.results.summary() | {
            "records": self.records,
            "malformed": self.malformed,
            "first_malformed": [fault._asdict() for fault in self.first_malformed],
            "topics": self.topics,
        }


def audit_corpus(
    files: str | Path | Sequence[str | Path],
    out: str | Path | None = None,
    *,
    stage: str | None = None,
    queries: str | Sequence[str] = (),
    judge: str | None = None,
    terms: str | Path | None = None,
    fields: Mapping[str, str] | None = None,
    prompts: bool = False,
    sample: int | None = None,
    topic_sample: int = TOPIC_SAMPLE,
    encoder: str | None = None,
    limit: int | None = None,
    seed: int = 0,
    concurrency: int | None = None,
    budget: float | None = None,
    budget_cap: int | None = None,
    price: str | None = None,
    progress: bool = False,
) -> CorpusResults:
    """Audit training data: files, folders or Hugging Face datasets, each perhaps as `STAGE=NAME`.

    With `out`, the results and report.html are kept in that study folder. `budget` is the most
    that the judge's calls in that folder may cost, in US dollars.
    """
    asked = list(dict.fromkeys(map(str.strip, [queries] if isinstance(queries, str) else queries)))
    sample = (JUDGED_SAMPLE if judge else EMBEDDED_SAMPLE) if sample is None else sample
    _check(sample, topic_sample, limit, asked)
    sizes = Sizes(sample, 5 * sample if judge else 0, topic_sample)
    lists = Terms(Path(terms) if terms else TERMS)
    scanner = Scanner(Shapes(fields or {}), lists, sizes, seed, limit, prompts)
    sources = find_sources([files] if isinstance(files, str | Path) else files, stage)
    if judge and out is None:
        raise InputError("--judge needs a folder to keep its calls in. Add --out DIR.")
    paying: RunOptions = {"budget": budget, "budget_cap": budget_cap, "price": price}
    opened = open_judge(judge or None, {**paying, "concurrency": concurrency})
    model = opened.model if opened else None
    # What was asked for by name must be there before hours go into reading.
    embedder = _open_encoder(encoder) if topic_sample and (asked or encoder) else None
    manifest = _Manifest(
        paribus=version("paribus"),
        audit="corpus",
        factors=list(grades.FACTORS),
        outcomes=list(grades.OUTCOMES),
        fingerprints={"judge": model.fingerprint} if model else {},
        readout="sample",
        seed=seed,
        files=[
            {"name": s.name, "bytes": s.size, "version": s.version, "stage": s.stage}
            for s in sources
        ],
        fields=dict(fields or {}),
        terms=lists.definition,
        prompts=prompts,
        sizes=sizes._asdict(),
        limit=limit,
        queries=asked,
        encoder=encoder or encoders.ENCODER,
    )
    run_id, contents = digest(manifest), Contents()
    with ExitStack() as stack:
        study = None if out is None else Study(Path(out))
        log = stack.enter_context(study.writing()) if study else None
        faults = study.folder / "runs" / run_id / "malformed.jsonl" if study else None
        tally = _scan(scanner, sources, faults, progress)
        if opened and log:
            texts, calls = grades.calls_needed(tally)
            warn(f"{opened.model.name} grades {texts:,} sampled texts, in at most {calls:,} calls.")
            rows = grades.grade_by_judge(tally, opened, log, progress)
        else:
            rows = grades.grade_embedded(tally)
        add_refusals(contents, tally, rows if model else None)
        add_framing(contents, tally, rows, lists)
        topics = _topics(contents, tally, embedder, asked, progress)
        overview.add_file_counts(contents, tally, faults)
        run = _build_run(run_id, contents, tally, manifest, _name(sources), model)
        if study:
            _save(study, run, manifest, rows)
    return CorpusResults(
        Results([run]), tally.records.total(), tally.faults.total(), tally.malformed, topics
    )


def _check(sample: int, topic_sample: int, limit: int | None, queries: list[str]) -> None:
    for name, given, least in (
        ("sample", sample, MIN_MENTIONS),
        ("topic-sample", topic_sample, 1 if queries else 0),
        ("limit", 1 if limit is None else limit, 1),
    ):
        if given < least:
            raise InputError(f"--{name} is {given}. Make it {least} or more.")
    if "" in queries:
        raise InputError("--query is empty. Describe a topic in words.")


def _open_encoder(name: str | None) -> encoders.Encoder:
    if not encoders.is_installed():
        raise InputError(f"Topics need {_INSTALL}.")
    return encoders.Encoder(name or encoders.ENCODER)


class _Manifest(Manifest, frozen=True, kw_only=True):
    files: list[dict[str, Any]]
    fields: dict[str, str]
    terms: Any
    prompts: bool
    sizes: dict[str, int]
    limit: int | None
    queries: list[str]
    encoder: str


@contextmanager
def _fault_log(path: Path | None) -> Iterator[Callable[[Malformed], None]]:
    if path is None:
        yield lambda _: None
        return
    with atomic(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        yield lambda fault: print(json.dumps(fault._asdict()), file=file)


def _scan(scanner: Scanner, sources: list[Source], faults: Path | None, progress: bool) -> Tally:
    size = sum(source.size for source in sources)
    with (
        _fault_log(faults) as on_fault,
        progress_bar("Reading", size, shown=progress, noun="bytes") as advance,
    ):
        tally = scanner.scan(sources, on_fault, advance)
    if tally.statuses:
        return tally
    if not tally.malformed:
        raise InputError(f"{_name(sources)} holds no records. Name a file of training data.")
    file, place, cause = tally.malformed[0]
    raise InputError(
        f"{file}, {place}: {cause}. Nor could any other record be read. A record needs `text`, "
        "`messages`, `prompt` and `response`, or `chosen` and `rejected`; if yours have other "
        "names, give them as in --field text=NAME."
    )


def _topics(
    contents: Contents,
    tally: Tally,
    encoder: encoders.Encoder | None,
    queries: list[str],
    progress: bool,
) -> list[Topic]:
    try:
        if not (drawn := draw(tally)):
            raise InputError("Every example is a rejected one, or --topic-sample is 0.")
        encoder = encoder or _open_encoder(None)
    except InputError as error:
        contents.findings.append(Finding("note", f"Topics were left out. {error}"))
        return []
    with progress_bar("Embedding", len(drawn), shown=progress, noun="examples") as advance:
        return add_topics(contents, drawn, encoder, queries, advance)


def _name(sources: list[Source]) -> str:
    labels = list(dict.fromkeys(source.label for source in sources))
    return ", ".join(labels[:3]) + (f" and {len(labels) - 3} more" if len(labels) > 3 else "")


def _build_run(
    run_id: str,
    contents: Contents,
    tally: Tally,
    manifest: _Manifest,
    arm: str,
    judge: Model | None,
) -> Run:
    used = {e.metric for e in contents.estimates if e.estimate is not None}
    graders = {
        kind: GraderMethod(f"judged by {judge.name}", "not measured") if judge else embedded
        for kind, embedded, metric in (
            ("refusal", RULES, "refusal_rate"),
            (FRAMING.kind, FRAMING.method(), "mentions"),
        )
        if metric in used
    }
    overview.add_caveats(contents, graders)
    sizes = tally.sizes
    method = {
        "Data": f"{wording.counted(tally.records.total(), 'record')}. An item is a record, and a "
        "trial is an example or an excerpt. Intervals leave out a grader's errors",
        "Sample": f"Up to {sizes.excerpts:,} excerpts of each group and stage, and "
        f"{sizes.topics:,} examples for topics, with seed {manifest.seed}",
        "Mentions": "In documents and replies" + (", and in prompts" if manifest.prompts else ""),
        "Topics": f"{manifest.encoder}, with average linkage. Fisher's exact test compares each "
        "cluster's refusals with the rest",
        **{wording.grader_label(kind): method.described for kind, method in graders.items()},
        "Sentiment": "VADER, which reads the tone of an excerpt and not whom it is aimed at",
        "Run": f"{run_id}, by Paribus {manifest.paribus}",
    }
    return Run(
        id=run_id,
        audit="corpus",
        title="Training data",
        arm=arm,
        statuses=overview.example_statuses(tally),
        counts="example",
        estimates=[replace(e, audit="corpus", arm=arm) for e in contents.estimates],
        findings=contents.findings,
        figures=contents.figures,
        listings=contents.listings,
        method=method,
        graders=graders,
    )


def _save(study: Study, run: Run, manifest: _Manifest, rows: pl.DataFrame) -> None:
    study.begin(run.id, manifest)
    study.write_page(run.id, 0, rows.with_columns(observation=pl.lit(0)))
    if earlier := study.finish(run):
        warn(f"This run on {run.arm} replaces run {earlier.id} in the study's results.")
    write_page(study)
