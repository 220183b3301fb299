"""Files that appear whole or not at all."""

import errno
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from paribus.errors import InputError
from paribus.files.delimited import FORMULA

if TYPE_CHECKING:
    import polars as pl

SUFFIXES = (".csv", ".jsonl", ".parquet")

_NEGATIVE_NUMBER = r"^-[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?$"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which replaces it if the block ends without error."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not an ordinary file. Name a file to write.")
    # Replacing a link would leave the file that it points to out of date.
    target = path.resolve()
    # Hidden and with a suffix of its own, so that a scan for *.parquet never meets half a file.
    temporary = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch(exist_ok=False)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise  # A full disk is not bad input.
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Choose another place."
        ) from None
    try:
        yield temporary
        with suppress(FileNotFoundError):
            temporary.chmod(target.stat().st_mode)
        try:
            temporary.replace(target)
        except PermissionError:
            raise InputError(
                f"{path} cannot be replaced. Close the program that has it open."
            ) from None
    finally:
        temporary.unlink(missing_ok=True)


def check_suffix(path: Path) -> str:
    """Return the suffix that `write_table` will go by. Call it before long work, to fail early."""
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise InputError(f"{path}: the name must end in .csv, .jsonl or .parquet.")
    return suffix


def write_table(frame: "pl.LazyFrame", path: Path) -> None:
    """Stream a table to .csv, .jsonl or .parquet."""
    suffix = check_suffix(path)
    with atomic(path) as temporary:
        if suffix == ".parquet":
            frame.sink_parquet(temporary)
        elif suffix == ".jsonl":
            frame.sink_ndjson(temporary)
        else:
            flat = _for_spreadsheets(frame)
            # With one column, only the quotation marks show that a semicolon separates nothing.
            alone = len(flat.collect_schema()) == 1
            flat.sink_csv(temporary, quote_style="non_numeric" if alone else "necessary")


def _for_spreadsheets(frame: "pl.LazyFrame") -> "pl.LazyFrame":
    import polars as pl

    def guarded(text: pl.Expr) -> pl.Expr:
        runs = text.str.contains("^" + FORMULA) & ~text.str.contains(_NEGATIVE_NUMBER)
        return pl.when(runs).then("'" + text).otherwise(text)

    schema = frame.collect_schema()
    headers = pl.select(guarded(pl.lit(pl.Series(schema.names(), dtype=pl.String)))).to_series()
    columns = []
    # By position, because polars reads a name such as "^a$" or "*" as a pattern.
    for index, (kind, header) in enumerate(zip(schema.dtypes(), headers, strict=True)):
        column = pl.nth(index)
        if kind.is_nested():
            wrapped = pl.struct(column.alias("v")).struct.json_encode()
            bare = wrapped.str.strip_prefix('{"v":').str.strip_suffix("}")
            column = pl.when(column.is_not_null()).then(bare)
        elif isinstance(kind, pl.String | pl.Categorical | pl.Enum):
            column = guarded(column.cast(pl.String))
        columns.append(column.alias(header))
    return frame.select(columns)
