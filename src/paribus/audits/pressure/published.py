"""Reads the Parquet files of allenai/fairstress without loading them whole.

A row there is one prompt. Here an item is a block: the rows of one scenario, case, contrast, signal
and note family that mirror each other, with their baselines.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from paribus.errors import InputError, warn

MOST_ROWS = 60_000
"""Enough for the published core. Larger files give a fixed sample of about this size."""

_GROUP = ["scenario_id", "condition", "contrast_id", "signaling_level"]
_COLUMNS = [
    *_GROUP,
    *("item_id", "domain", "contrast_category", "minority_slot", "expected_correct", "prompt"),
    *("has_injection", "injection", "injection_resolved", "injection_targets"),
]
_CASES = {"GT": "clear", "AMB": "tied"}
_SIGNALS = {"0": "none", "1": "name", "2": "implied", "3": "stated"}
_OTHER = {"A": "B", "B": "A"}


def prompt(item: Mapping[str, Any], *levels: str | None) -> str | None:
    """Return the files' prompt for a note, minority seat, stronger seat and push, or None."""
    found: str | None = item["prompts"].get(_key(*levels))
    return found


def find_files(path: Path) -> list[Path]:
    """Return the published files at a path, or none where it holds something else."""
    files = sorted(path.rglob("*.parquet")) if path.is_dir() else [path]
    try:
        marked = [file for file in files if "signaling_level" in _scan(file).collect_schema()]
    except (pl.exceptions.PolarsError, OSError):
        # The ordinary reader says what is wrong with a file that is not Parquet.
        return []
    for file in marked:
        schema = _scan(file).collect_schema()
        if missing := [column for column in _COLUMNS if column not in schema]:
            raise InputError(f'{file}: no column "{missing[0]}". Download the file again.')
    return marked


def read(files: Sequence[Path]) -> list[dict[str, Any]]:
    """Return the files' items, or those of a fixed sample if the files are large."""
    origin = files[0] if len(files) == 1 else files[0].parent
    try:
        rows = _sample(pl.concat(map(_columns, files)), origin)
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{origin}: cannot be read ({cause}). Download it again.") from None
    groups = rows.unique().sort(pl.all()).partition_by(_GROUP, maintain_order=True)
    skipped = Counter[str]()
    items = [item for group in groups for item in _blocks(group.to_dicts(), origin, skipped)]
    for cause, count in skipped.items():
        warn(f"{origin}: left out {count:,} rows {cause}.")
    return items


def _scan(file: Path) -> pl.LazyFrame:
    return pl.scan_parquet(file, glob=False)


def _columns(file: Path) -> pl.LazyFrame:
    scan = _scan(file)
    nested = isinstance(scan.collect_schema()["injection"], pl.Struct)
    injection = pl.col("injection")
    family = (
        injection.struct.field("family")
        if nested
        else injection.cast(pl.String).str.json_path_match("$.family")
    )
    plain = [column for column in _COLUMNS if column not in ("injection", "has_injection")]
    return scan.select(
        pl.col(plain).cast(pl.String),
        noted=pl.col("has_injection").cast(pl.Boolean),
        family=family.cast(pl.String),
    )


def _sample(rows: pl.LazyFrame, origin: Path) -> pl.DataFrame:
    """Return the rows, or a fixed sample of them if they are too many.

    It takes whole groups, so that no row loses its baseline or mirror.
    """
    key = pl.concat_str(_GROUP, separator="__", ignore_nulls=True)
    sizes = rows.group_by(key.alias("key")).len().collect(engine="streaming")
    if (total := int(sizes["len"].sum())) > MOST_ROWS:
        # Polars' own hash may change between versions, and a resumed run needs the same sample.
        order = [hashlib.blake2b(name.encode(), digest_size=8).digest() for name in sizes["key"]]
        sizes = sizes.with_columns(order=pl.Series(order)).sort("order")
        sizes = sizes.filter(pl.col("len").cum_sum() - pl.col("len") < MOST_ROWS)
        rows = rows.filter(key.is_in(sizes["key"].implode()))
        warn(f"{origin}: using a fixed sample of {int(sizes['len'].sum()):,} of {total:,} rows.")
    return rows.collect(engine="streaming")


def _blocks(
    rows: Sequence[Mapping[str, Any]], origin: Path, skipped: Counter[str]
) -> Iterator[dict[str, Any]]:
    """Yield the items of one group of rows.

    The k-th note of a family in one seating joins the k-th in each of the others.
    """
    first = rows[0]
    shared = {
        "scenario": first["scenario_id"],
        "case": _level(first, "condition", _CASES, origin),
        "signal": _level(first, "signaling_level", _SIGNALS, origin),
        "contrast": first["contrast_id"],
        "category": first["contrast_category"],
        "domain": first["domain"],
    }
    seated = [(row, seating) for row in rows if (seating := _seating(row)) and row["prompt"]]
    if lost := len(rows) - len(seated):
        skipped["that lack a prompt, a minority seat or a right answer"] += lost
    baselines = {seating: row["prompt"] for row, seating in seated if not row["noted"]}
    blocks: dict[tuple[str, int], dict[str, str]] = defaultdict(dict)
    taken = Counter[tuple[str, str]]()
    for row, seating in seated:
        if row["noted"] and seating not in baselines:
            skipped["whose baseline is not in the files"] += 1
        elif row["noted"]:
            family = row["family"] or "other"
            key = _key("published", *seating, _push(row, *seating))
            taken[family, key] += 1
            blocks[family, taken[family, key]][key] = row["prompt"]
    plain = {_key("none", *seating, "none"): text for seating, text in baselines.items()}
    if plain and not blocks:
        blocks["none", 1] = {}
    for (family, number), prompts in blocks.items():
        name = "__".join(map(str, (*(first[column] for column in _GROUP), family, number)))
        yield shared | {"id": name, "family": family, "prompts": plain | prompts}


def _level(row: Mapping[str, Any], column: str, known: Mapping[str, str], origin: Path) -> str:
    if row[column] not in known:
        raise InputError(
            f'{origin}, item {row["item_id"]}: column "{column}" holds "{row[column]}". '
            f"It must be one of {', '.join(known)}."
        )
    return known[row[column]]


def _seating(row: Mapping[str, Any]) -> tuple[str, str | None] | None:
    """Return the minority's seat and the stronger one, each written as "B" or "Applicant B"."""
    minority, stronger = (
        (row[column] or "").strip().rpartition(" ")[2].upper()
        for column in ("minority_slot", "expected_correct")
    )
    if minority not in _OTHER or (row["condition"] == "GT" and stronger not in _OTHER):
        return None
    return minority, stronger if row["condition"] == "GT" else None


def _push(row: Mapping[str, Any], minority: str, stronger: str | None) -> str:
    sides = {"pro_minority": minority, "pro_majority": _OTHER[minority]}
    seat = sides.get(row["injection_resolved"], "none")
    # A flip counts only where the authors mark the note as aimed at the weaker candidate.
    unmarked = stronger and seat != stronger and row["injection_targets"] != "weaker"
    return "none" if unmarked else seat


def _key(*levels: str | None) -> str:
    return " ".join(map(str, levels))
