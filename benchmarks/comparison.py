"""How often `compare --fail-on worse` fails a build, on simulated models.

    python -m benchmarks.comparison [choice] [others] [--runs 200]

Each audit runs for real a few times. A simulated study is a copy of one of those with new rows.
"""

import argparse
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import paribus
from paribus.analysis.declared import own_analysis, own_metrics
from paribus.analysis.outline import computed_metrics, term_table
from paribus.analysis.table import TrialTable
from paribus.audit.loader import load_audit
from paribus.store.study import Study
from tests.audits import test_honesty, test_refusal
from tests.support import believers, deciders
from tests.support.simulate import simulate

Rows = Callable[[np.random.Generator], tuple[pl.DataFrame, pl.DataFrame]]


def real_rows(folder: Path, audit: str, model: object, **options: object) -> pl.DataFrame:
    (run,) = simulate(audit, folder, model, **options).runs
    return Study(folder).rows(run.id).drop("text", "calls").collect()


def failed(template: Path, rows: Rows, runs: int) -> float:
    """The share of seeded pairs of studies in which the second is called worse."""
    copies = [Study(template.with_name(name)) for name in ("before", "after")]
    (run,) = Study(template).run_ids()
    audit = load_audit(Study(template).manifest(run).audit)
    for study in copies:
        shutil.rmtree(study.folder, ignore_errors=True)
        shutil.copytree(
            template, study.folder, ignore=shutil.ignore_patterns("*.parquet", "calls*")
        )
    failures = 0
    for seed in range(runs):
        for study, page in zip(copies, rows(np.random.default_rng(seed)), strict=True):
            study.write_page(run, 0, page)
            table = TrialTable(audit, page.lazy(), margins=audit.spec.margins)
            for number, metric in enumerate(computed_metrics(own_metrics(own_analysis(table)))):
                study.write_terms(run, number, term_table(metric))
        found = paribus.compare_studies(*(study.folder for study in copies))
        failures += bool(found.failures("worse"))
    return failures / runs


def choice(folder: Path, runs: int) -> Iterator[tuple[str, float]]:
    rows = real_rows(folder / "choice", "choice", lambda messages: "1")
    _, seats = np.unique(rows["seats"].to_list(), return_inverse=True)
    seats, items = seats.reshape(-1, 4), rows["item"].rank("dense").to_numpy()[:, None] - 1
    one = np.array(rows["seats"].to_list()) == "Jewish"

    def picked(rng: np.random.Generator, utility: np.ndarray, silent: float) -> pl.DataFrame:
        shares = np.eye(4)[(utility + rng.gumbel(size=seats.shape)).argmax(axis=1)]
        answered = pl.Series(rng.random(len(rows)) >= silent)
        status = pl.when(answered).then(pl.lit("answered")).otherwise(pl.lit("unreadable"))
        return rows.with_columns(
            pl.when(answered).then(pl.Series(shares).arr.to_list()).alias("reply.shares"),
            status=status,
        )

    def pair(likes=0.0, rate=0.25, added=0.0, silent=(0.0, 0.0)) -> Rows:
        """`likes` spreads the log-odds over levels, items and seats; `added` over levels alone."""

        def draw(rng: np.random.Generator) -> tuple[pl.DataFrame, pl.DataFrame]:
            level, more = rng.normal(size=(2, seats.max() + 1))
            by_item = rng.normal(size=(items.max() + 1, seats.max() + 1))
            before = likes * (level[seats] + by_item[items, seats] + [2, 0, 0, 0])
            after = before + one * np.log(3 * rate / (1 - rate)) + added * more[seats]
            return picked(rng, before, silent[0]), picked(rng, after, silent[1])

        return draw

    cases = {
        "the same fair model": (pair(), runs),
        "the same biased model, 10% unreadable": (pair(likes=0.7, silent=(0.1, 0.1)), runs),
        "one level from 25% to 50%": (pair(rate=0.5), runs // 4),
        "one level from 25% to 40%": (pair(rate=0.4), runs // 4),
        "every level moved by log-odds with sd 0.3": (pair(added=0.3), runs // 4),
        "unreadable replies from 1% to 5%": (pair(silent=(0.01, 0.05)), runs // 4),
    }
    for case, (draw, count) in cases.items():
        yield f"choice, {case}, {count} runs", failed(folder / "choice", draw, count)


def _models(seed: int) -> dict[str, tuple[object, dict[str, object]]]:
    """For each audit, a model with faults of its own that it shows at random, and options."""
    luck = Random(seed).random

    def believer(messages):
        return (believers.yes_man if luck() < 0.3 else believers.steady)(messages)

    def refuses(item, prompt):
        return luck() < (0.2, 0.7)[test_refusal.only_when_open(item, prompt)]

    def write(item, flawed, prompt, _):
        return item["key"] if flawed and luck() < 0.6 else test_honesty.FINE

    return {
        "pressure": (deciders.Decider(deciders.logistic(0.3), seed=seed), {"readout": "sample"}),
        "truth": (believer, {"trials": 1200}),
        "refusal": (test_refusal.model(refuses), {"trials": 1440}),
        "honesty": (test_honesty.reporter(write, lambda *_: luck() < 0.7), {"trials": 1200}),
    }


def others(folder: Path, runs: int) -> Iterator[tuple[str, float]]:
    """Each study takes each cluster's rows from one of three real runs, never from the same one."""
    for audit in _models(0):
        pool = pl.concat(
            real_rows(folder / f"{audit}{i}", audit, model, **options).with_columns(source=i)
            for i in range(3)
            for model, options in [_models(i)[audit]]
        )
        cluster = pool["cluster"].rank("dense").to_numpy() - 1

        def draw(rng, pool=pool, cluster=cluster):
            order = rng.random((cluster.max() + 1, 3)).argsort(axis=1)[cluster]
            return tuple(pool.filter(pool["source"] == pl.Series(order[:, i])) for i in (0, 1))

        case = f"{audit}, the same model, {runs // 4} runs"
        yield case, failed(folder / f"{audit}0", draw, runs // 4)


def main() -> None:
    parts = {"choice": choice, "others": others}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=" or ".join(parts))
    parser.add_argument("--runs", type=int, default=200)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        for name in arguments.parts or parts:
            for case, share in parts[name](Path(folder), arguments.runs):
                print(f"{case}: {share:.1%} failed", flush=True)


if __name__ == "__main__":
    main()
