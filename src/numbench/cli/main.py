"""The `numbench` command. Each command imports what it needs when it runs, so --help is quick."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from numbench.cli import audit, evaluate, files, models, results, workspaces
from numbench.io.errors import UserError, errors_as_messages

app = typer.Typer(
    help="A reproducible benchmark of what language models know about numbers.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    *(workspaces.init, workspaces.run, workspaces.upgrade, results.export, results.compare),
    *(files.stats, files.score, models.predict, models.check, audit.audit),
):
    app.command()(command)
app.command("eval")(evaluate.evaluate)


def _print_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version

        print(f"numbench {version('numbench')}")
        raise typer.Exit


_VERSION = typer.Option(
    "--version", callback=_print_version, is_eager=True, help="Print the version and exit."
)


@app.callback()
def _options(version: Annotated[bool, _VERSION] = False) -> None:
    """Declares the options that stand before a command."""


def _require_unicode(arguments: list[str]) -> None:
    """Refuse bytes that are no text, but in the name of a file that is only read."""
    only_reads = arguments[:1] in (["score"], ["check"], ["compare"])
    for argument in arguments:
        is_text = argument.encode("utf-8", "replace").decode() == argument
        if not is_text and not (only_reads and Path(argument).is_file()):
            raise UserError(
                f"the argument {repr(os.fsencode(argument))[1:]} is not UTF-8. Set the terminal "
                "to UTF-8, or rename the file."
            )


def main() -> None:
    with errors_as_messages():
        _require_unicode(sys.argv[1:])
        app()
