"""The `numbench` command. Each command imports what it needs when it runs, so --help is quick."""

import typer

from numbench.cli import files, models, workspaces
from numbench.common.errors import plain_errors

app = typer.Typer(
    help="A reproducible benchmark of what language models know about numbers.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    *(workspaces.init, workspaces.run, workspaces.export, workspaces.compare),
    *(files.stats, files.score, models.predict, models.check),
):
    app.command()(command)


def main() -> None:
    with plain_errors():
        app()
