"""The `numbench` command. Each command imports what it needs when it runs, so --help is quick."""

import gc
import os
import sys
import traceback
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from numbench.cli import audit, evaluate, files, models, probe, results, workspaces
from numbench.io.errors import UserError, errors_as_messages
from numbench.io.utf8 import use_utf8


class _Command(TyperCommand):
    """A command that refuses a second value for an option, of which only the last would count."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for option in given:
            takes_one = not option.multiple and not getattr(option, "is_flag", False)
            if takes_one and given.count(option) > 1:
                raise UserError(f"{option.opts[0]} is given more than once, and takes one value.")
        return super().parse_args(ctx, args)


app = typer.Typer(
    help="A reproducible benchmark of what language models know about numbers.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    workspaces.init,
    workspaces.run,
    workspaces.upgrade,
    results.export,
    results.compare,
    results.examples,
    files.stats,
    files.score,
    models.predict,
    models.check,
    probe.probe,
    audit.audit,
    files.rewrite,
):
    app.command(cls=_Command)(command)
app.command("eval", cls=_Command)(evaluate.evaluate)


@app.command()
def harness_path() -> None:
    """Print the folder of our task files, for lm-eval's --include_path."""
    from numbench.harnesses.lm_eval_tasks import write_task_files

    print(write_task_files())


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
    """Declare the options that stand before a command."""


def _require_unicode(arguments: list[str]) -> None:
    """Refuse an argument that is not UTF-8, unless it names a file that the command only reads."""
    only_reads = arguments[:1] in (["score"], ["check"], ["compare"])
    for argument in arguments:
        is_text = argument.encode("utf-8", "replace").decode() == argument
        if not is_text and not (only_reads and Path(argument).is_file()):
            raise UserError(
                f"the argument {repr(os.fsencode(argument))[1:]} is not UTF-8. Set the terminal "
                "to UTF-8, or rename the file."
            )


def main() -> None:
    """Run the command line. Any failure exits with status 2."""
    use_utf8()
    gc.set_threshold(2000, 10, 100)  # Libraries and rows stay to the end: look through them rarely.
    try:
        with errors_as_messages():
            _require_unicode(sys.argv[1:])
            app()
    except Exception:  # A fault of numbench's own. Python's status 1 would read as a failed gate.
        traceback.print_exc()
        raise SystemExit(2) from None
