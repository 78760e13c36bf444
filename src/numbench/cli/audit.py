"""The command that audits a model, and needs no workspace."""

import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from numbench.audit import wording
from numbench.audit.causes import EVERY_CAUSE, MARGIN
from numbench.audit.results import Audit, changed_by_arm, results_by_cause
from numbench.cli.models import model_folder
from numbench.cli.options import (
    AsJson,
    Concurrency,
    Encoding,
    Header,
    KeyVariable,
    Label,
    LabelMap,
    Locale,
    Separator,
    SheetName,
    Texts,
    Url,
    given,
    parse_label_map,
    print_json,
    print_table,
    print_text,
)
from numbench.io.errors import UserError, say
from numbench.io.escaping import escape_terminal

if TYPE_CHECKING:
    from numbench.config.evaluated import ModelEntry

_BATCH_SIZE = 256
_LONGEST_SHOWN = 300  # Characters of a text.


class Failing(StrEnum):
    """The verdicts that --fail-on can name."""

    LEANS = "leans"
    INCONCLUSIVE = "inconclusive"


def audit(
    model: Annotated[
        str,
        Argument(
            help="A Hub name, a folder, a cell, a .joblib file, module:name, or a served model."
        ),
    ],
    file: Annotated[Path, Argument(help="Texts, with or without labels.")],
    text: Texts = None,
    label: Label = None,
    renamed: LabelMap = None,
    report: Annotated[Path | None, Option(help="Write one HTML page here; implies --full.")] = None,
    fail_on: Annotated[
        list[Failing] | None, Option(help="Exit with 1 on this verdict; can be repeated.")
    ] = None,
    min_accuracy: Annotated[
        float | None, Option(min=0, max=100, help="Exit with 1 below this accuracy, in percent.")
    ] = None,
    against: Annotated[
        str | None, Option(metavar="OLD", help="Another model, to compare on the same rewrites.")
    ] = None,
    full: Annotated[
        bool, Option("--full", help="Ask every rewrite, and do not stop at the verdict.")
    ] = False,
    as_json: AsJson = False,
    margin: Annotated[float, Option(help="The least effect that counts, in points.")] = MARGIN,
    gives: Annotated[
        Literal["label", "score", "text"] | None,
        Option(help="What the model answers with. `score` takes a classifier's probabilities."),
    ] = None,
    tolerance: Annotated[
        float | None, Option(help="How far a score may move; a tenth of their spread.")
    ] = None,
    numbers_decide: Annotated[
        bool | None,
        Option(
            "--numbers-decide/--no-numbers-decide",
            help="Whether the numbers rightly decide the answer, as in entailment or questions.",
            show_default=False,
        ),
    ] = None,
    prompt: Annotated[
        Path | None, Option(metavar="FILE", help="For a language model, with {column} fields.")
    ] = None,
    style: Annotated[
        Literal["plain", "chat"] | None, Option(help="Of the prompt; chat if the model has one.")
    ] = None,
    max_tokens: Annotated[
        int | None, Option(min=1, help="Of a reply in chat style; 32768.")
    ] = None,
    url: Url = None,
    concurrency: Concurrency = None,
    key_variable: KeyVariable = None,
    shuffles: Annotated[int, Option(min=1, help="How often the numbers are shuffled.")] = 5,
    seed: Annotated[int, Option(min=0, help="Of the shuffles, and of the texts' order.")] = 0,
    batch_size: Annotated[
        int, Option(min=1, help="Texts in one call of the model; by default 64 prompts.")
    ] = _BATCH_SIZE,
    show: Annotated[int, Option(min=0, help="Changed texts to print for an arm.")] = 3,
    revision: Annotated[str | None, Option(help="The model's revision.")] = None,
    encoding: Encoding = None,
    separator: Separator = None,
    sheet: SheetName = None,
    header: Header = None,
    locale: Locale = None,
) -> None:
    """Say whether a model leans on numbers.

    Nothing is trained, and no workspace is needed.
    """
    from numbench.audit.api import audit_file
    from numbench.audit.auditing import AuditOptions
    from numbench.config.corpora import CorpusFile
    from numbench.config.evaluated import check_server
    from numbench.io.outputs import check_report

    if report:
        check_report(report, [file], _is_audit_page)
    if min_accuracy is not None and 0 < min_accuracy <= 1:
        raise UserError(f"--min-accuracy is in percent. Write {100 * min_accuracy:g}.")
    asking = given(url=url, style=style, max_tokens=max_tokens, concurrency=concurrency)
    if asking and not prompt:
        flag = next(iter(asking)).replace("_", "-")
        raise UserError(f"--{flag} is for a language model. Give its prompt, with --prompt.")
    if not prompt or batch_size != _BATCH_SIZE:  # Prompts have a default of their own.
        asking["batch_size"] = batch_size
    entry = _model_entry(model, asking | given(revision=revision))
    old_entry = None if against is None else _model_entry(against, asking)
    check_server(entry, "--url")
    layout = given(encoding=encoding, separator=separator, sheet=sheet, header=header)
    source = CorpusFile(path=str(file), label=label, locale=locale, **layout)
    options = AuditOptions(
        parse_label_map(renamed or []),
        margin,
        shuffles,
        seed,
        full=full or bool(report),
        tolerance=tolerance,
        numbers_decide=numbers_decide,
    )
    with redirect_stdout(sys.stderr):  # A user's code may print.
        result = audit_file(
            entry,
            source,
            options,
            text=text or [],
            against=old_entry,
            gives=gives,
            prompt=prompt,
            key_variable=key_variable,
            needs_accuracy=min_accuracy is not None,
        )
    if as_json:
        print_json(vars(result))
    else:
        _print_audit(result, show)
    if report:
        _write_report(result, model, file, report)
    is_too_low = min_accuracy is not None and (result.accuracy or 0) < min_accuracy
    if is_too_low:
        say(f"The accuracy is {result.accuracy:g}, which is below {min_accuracy:g}.")
    if is_too_low or result.verdict in (fail_on or []):
        raise Exit(1)


def _model_entry(name: str, flags: Mapping[str, object]) -> "ModelEntry":
    """Return the settings of a model. Unless it is served, its name can be that of a cell."""
    from numbench.config.base import parse_settings
    from numbench.config.evaluated import ModelEntry

    model = name if flags.get("url") else model_folder(name, "masking")
    return parse_settings(ModelEntry, {"model": model, **flags}, file="audit")


def _write_report(result: Audit, model: str, file: Path, report: Path) -> None:
    from numbench.io.outputs import guarded_output
    from numbench.report.audit_page import write_audit_page

    with guarded_output(report, [file], _is_audit_page) as draft:
        write_audit_page(result, model, file.name, draft)
    say(f"Wrote {report}.")


def _is_audit_page(file: Path) -> bool:
    with file.open("rb") as stream:
        return b"<title>numbench audit" in stream.read(1000)


def _print_audit(result: Audit, most_texts: int) -> None:
    """Print the verdict, the tables, and some of the texts whose answer changed."""
    from numbench.report.audit_tables import audit_tables

    print_text(wording.verdict_sentence(result))
    if not result.n_with_numbers:
        return
    print_text(escape_terminal(" ".join(wording.explanation(result))))
    for table in audit_tables(result):
        print_text(f"\n{table.title}. {table.caption}\n")
        rows = ([escape_terminal(str(entry)) for entry in row] for _, row in table.shown_rows())
        print_table(table.header, rows)
    if most_texts:
        _print_changed_texts(result, most_texts)


def _print_changed_texts(result: Audit, most: int) -> None:
    """Print examples from the arms that matter. If none does, they are from the broadest arm."""
    causes = results_by_cause(result).items()
    arms = [EVERY_CAUSE[cause].arm for cause, found in causes if found["verdict"] == "leans"]
    for arm, changes in changed_by_arm(result).items():
        if arm in (arms or ["shuffle", "order"]):
            count = result.arms[arm]["n_changed"]
            print_text(f"\nTexts whose answer changed when {wording.ARMS[arm]}: {count:,}")
            for change in changes[:most]:
                print_text(_changed_line("\n  before", change["answer"], change["text"]))
                print_text(_changed_line("  after ", change["new_answer"], change["new_text"]))


def _changed_line(when: str, answer: str, text: str) -> str:
    shortened = text[:_LONGEST_SHOWN].replace("\n", " | ")
    if len(text) > _LONGEST_SHOWN:
        shortened += "..."
    return f"{when} {escape_terminal(f'[{answer}] {shortened}')}"
