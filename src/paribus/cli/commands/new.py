import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import paribus
from paribus.cli.output import say


def command(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to put it.")],
    source: Annotated[
        str,
        Option(
            "--from",
            metavar="AUDIT",
            help="loan (a yes or no), shortlist (a pick), appraisal (a score) or a built-in audit.",
        ),
    ] = "loan",
) -> None:
    """Start an audit of your own, as a copy that runs as it stands."""
    written = paribus.new_audit(folder, source=source)
    names = dict.fromkeys(file.relative_to(folder).parts[0] for file in written)
    say(f"Wrote {', '.join(names)} in {folder}. Edit them, then:")
    # A folder named like a built-in audit must be written as a path.
    path = shlex.quote(str(folder) if len(folder.parts) > 1 else f"./{folder}")
    say(f"  paribus plan {path}\n  paribus run {path} --out study")
