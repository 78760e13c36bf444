"""The `numbench` command. Each command imports what it needs when it runs, so --help is quick."""

from typing import Annotated

import typer

from numbench.cli import audit, evaluate, files, models, results, workspaces
from numbench.io.errors import errors_as_messages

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


def main() -> None:
    with errors_as_messages():
        app()
