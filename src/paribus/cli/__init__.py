"""The `paribus` command. Each command parses, calls the library and prints."""

import logging
import os
import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated

import typer

from paribus.cli import commands
from paribus.cli.output import Warnings, fail
from paribus.errors import InputError, RunError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _module in iter_modules(commands.__path__):
    app.command(_module.name)(import_module(f"{commands.__name__}.{_module.name}").command)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"paribus {version('paribus')}")
        raise typer.Exit


@app.callback()
def _paribus(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Audit language models by controlled experiment.

    Exit status: 0 done, 1 could not finish, 2 bad input, 3 --fail-on tripped.
    """


def main() -> None:
    """Run the command line, and turn each kind of failure into its exit status."""
    logger = logging.getLogger("paribus")
    logger.handlers, logger.propagate = [Warnings()], False
    try:
        app(prog_name="paribus")
    except InputError as error:
        fail(str(error), 2)
    except RunError as error:
        fail(str(error), 1)
    except BrokenPipeError:
        # The reader, such as `head`, has gone. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        fail(str(error), 1)
