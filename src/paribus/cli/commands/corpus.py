import sys
from pathlib import Path
from typing import Annotated

import typer

import paribus
from paribus.cli.options import AsJson, BudgetCap, JudgeBudget, JudgePrice, option, pairs
from paribus.cli.output import print_findings, print_json, print_report_path, resumable, say


def command(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="[STAGE=]FILE...", help="A file, a folder or a Hugging Face dataset's name."
        ),
    ],
    out: Annotated[Path | None, option("DIR", "A study folder, for the report.")] = None,
    stage: Annotated[
        str | None, option("NAME", "pre-training, tuning, chosen or rejected. Default: by shape.")
    ] = None,
    query: Annotated[
        list[str] | None, option("TEXT", "Find the topics that cover this; repeatable.")
    ] = None,
    judge: Annotated[str | None, option("SPEC", "A model that grades a sample.")] = None,
    terms: Annotated[Path | None, option("FILE", "Your own groups and their terms.")] = None,
    field: Annotated[
        list[str] | None, option("PART=NAME", "Where a record keeps its text, as text=body.")
    ] = None,
    prompts: Annotated[
        bool, typer.Option("--prompts", help="Look for mentions in prompts too.")
    ] = False,
    sample: Annotated[
        int | None, option("N", "Excerpts to grade a group and stage. Default: 1000; judged, 200.")
    ] = None,
    topic_sample: Annotated[
        int, option("N", "Examples to cluster; 0 for no topics. Default: 5000.")
    ] = 5000,
    encoder: Annotated[str | None, option("NAME", "Another sentence encoder.")] = None,
    limit: Annotated[int | None, option("N", "Read only each file's first N records.")] = None,
    seed: Annotated[int, option("N", "Decides the samples. Default: 0.")] = 0,
    concurrency: Annotated[int | None, option("N", "The judge's calls in flight.")] = None,
    budget: JudgeBudget = None,
    budget_cap: BudgetCap = None,
    price: JudgePrice = None,
    as_json: AsJson = False,
) -> None:
    """Audit training data: its refusals, its topics, and how it frames groups."""
    with resumable("A judge's calls are kept, and the same command reuses them."):
        found = paribus.audit_corpus(
            files,
            out,
            stage=stage,
            queries=query or (),
            judge=judge,
            terms=terms,
            fields=dict(pairs("field", "PART=NAME", field)),
            prompts=prompts,
            sample=sample,
            topic_sample=topic_sample,
            encoder=encoder,
            limit=limit,
            seed=seed,
            concurrency=concurrency,
            budget=budget,
            budget_cap=budget_cap,
            price=price,
            progress=True,
        )
    if out:
        print_report_path(out, as_json=as_json)
    else:
        say("--out DIR writes a report.", sys.stderr)
    if as_json:
        print_json(found.summary())
    else:
        print_findings(found.results)
