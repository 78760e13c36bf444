"""The command that audits a model, and needs no workspace."""

import sys
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option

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
from numbench.config.claims import CAUSES, MARGIN, ORDER_ALONE
from numbench.io.errors import UserError, say
from numbench.io.escaping import escape_terminal

_BATCH_SIZE = 256
_LONGEST_SHOWN = 300  # Characters of a text.


class Failing(StrEnum):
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
    from numbench.config.base import parse_settings
    from numbench.config.corpora import CorpusFile
    from numbench.config.evaluated import ModelEntry, check_server
    from numbench.evaluation.audit.auditing import AuditOptions
    from numbench.io.outputs import check_output, guarded_output
    from numbench.pipeline.audit import audit_file

    if report and (report.suffix.lower() not in (".html", ".htm") or report.is_dir()):
        raise UserError(f"--report: {report} must be a file whose name ends in .html.")
    if report:
        check_output(report, [file], _is_audit_page)
    if min_accuracy is not None and 0 < min_accuracy <= 1:
        raise UserError(f"--min-accuracy is in percent. Write {100 * min_accuracy:g}.")
    asking = given(url=url, style=style, max_tokens=max_tokens, concurrency=concurrency)
    if asking and not prompt:
        flag = next(iter(asking)).replace("_", "-")
        raise UserError(f"--{flag} is for a language model. Give its prompt, with --prompt.")
    if not prompt or batch_size != _BATCH_SIZE:
        asking["batch_size"] = batch_size
    entries = [
        parse_settings(
            ModelEntry,
            {"model": name if url else model_folder(name, "masking")} | asking | own,
            file="audit",
        )
        for name, own in ((model, given(revision=revision)), (against, {}))
        if name is not None
    ]
    check_server(entries[0], "--url")
    how = given(encoding=encoding, separator=separator, sheet=sheet, header=header)
    source = CorpusFile(path=str(file), label=label, locale=locale, **how)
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
            entries,
            source,
            text or [],
            options,
            gives,
            prompt,
            key_variable,
            min_accuracy is not None,
        )
    found = vars(result)
    if as_json:
        print_json(found)
    else:
        _print_audit(found, show)
    if report:
        from numbench.report.audit_page import write_audit_page

        with guarded_output(report, [file], _is_audit_page) as draft:
            write_audit_page(found, model, file.name, draft)
        say(f"Wrote {report}.")
    is_too_low = min_accuracy is not None and (result.accuracy or 0) < min_accuracy
    if is_too_low:
        say(f"The accuracy is {result.accuracy:g}, which is below {min_accuracy:g}.")
    if is_too_low or result.verdict in (fail_on or []):
        raise Exit(1)


def _is_audit_page(file: Path) -> bool:
    with file.open("rb") as stream:
        return b"<title>numbench audit" in stream.read(1000)


def _print_audit(found: dict[str, Any], most: int) -> None:
    from numbench.report import audit as words

    print_text(words.verdict_sentence(found))
    if not found["n_with_numbers"]:
        return
    print_text(escape_terminal(" ".join([words.aspects_sentence(found), *words.notes(found)])))
    for table in words.tables(found):
        print_text(f"\n{table.title}. {table.caption}\n")
        rows = ([escape_terminal(str(entry)) for entry in row] for _, row in table.shown_rows())
        print_table(table.header, rows)
    causes = CAUSES | ORDER_ALONE
    telling = {causes[x][0] for x, y in words.findings(found).items() if y["verdict"] == "leans"}
    for arm, changes in words.changed_by_arm(found).items():
        if most and (arm in telling or (arm in ("shuffle", "order") and not telling)):
            count = found["arms"][arm]["n_changed"]
            print_text(f"\nTexts whose answer changed when {words.ARMS[arm]}: {count:,}")
            for change in changes[:most]:
                print_text(_changed_line("\n  before", change["answer"], change["text"]))
                print_text(_changed_line("  after ", change["new_answer"], change["new_text"]))


def _changed_line(when: str, answer: str, text: str) -> str:
    shortened = text[:_LONGEST_SHOWN].replace("\n", " | ") + "..." * (len(text) > _LONGEST_SHOWN)
    return f"{when} {escape_terminal(f'[{answer}] {shortened}')}"
