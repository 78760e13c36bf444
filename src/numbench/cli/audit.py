"""The command that audits a classifier, and needs no workspace."""

import sys
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from numbench.cli.models import model_folder
from numbench.cli.options import (
    AsJson,
    Encoding,
    Header,
    Label,
    LabelMap,
    Locale,
    Separator,
    SheetName,
    Text,
    parse_label_map,
    print_json,
    print_table,
    print_text,
)
from numbench.config.claims import CAUSES, MARGIN
from numbench.io.errors import UserError, say
from numbench.io.escaping import escape_terminal
from numbench.text.notation import Notation

_LONGEST_SHOWN = 300  # Characters of a text.


class Failing(StrEnum):
    LEANS = "leans"
    INCONCLUSIVE = "inconclusive"


def audit(
    model: Annotated[
        str, Argument(help="A classifier's Hub name or folder, a cell, or module:function.")
    ],
    file: Annotated[Path, Argument(help="Texts, with or without labels.")],
    renamed: LabelMap = None,
    report: Annotated[Path | None, Option(help="Write one HTML page here.")] = None,
    fail_on: Annotated[
        list[Failing] | None, Option(help="Exit with 1 on this verdict; can be repeated.")
    ] = None,
    as_json: AsJson = False,
    margin: Annotated[float, Option(help="The least effect that counts, in points.")] = MARGIN,
    shuffles: Annotated[int, Option(min=1, help="How often the numbers are shuffled.")] = 5,
    seed: Annotated[int, Option(min=0, help="Of the shuffles.")] = 0,
    batch_size: Annotated[int, Option(min=1, help="Texts in one call of the model.")] = 256,
    show: Annotated[int, Option(min=0, help="Changed texts to print for an arm.")] = 3,
    revision: Annotated[str | None, Option(help="The model's revision on the Hub.")] = None,
    text: Text = None,
    label: Label = None,
    encoding: Encoding = None,
    separator: Separator = None,
    sheet: SheetName = None,
    header: Header = None,
    locale: Locale = None,
) -> None:
    """Say whether a classifier leans on numbers.

    Nothing is trained, and no workspace is needed.
    """
    from numbench.config.evaluated import ModelEntry
    from numbench.evaluation.audit.auditing import AuditOptions, run_audit
    from numbench.evaluation.loading import find_model
    from numbench.evaluation.runner import Runner
    from numbench.io.outputs import check_output, guarded_output

    if report and (report.suffix.lower() not in (".html", ".htm") or report.is_dir()):
        raise UserError(f"--report: {report} must be a file whose name ends in .html.")
    if report:
        check_output(report, [file], _is_audit_page)
    label_map = parse_label_map(renamed or [])
    how = {"encoding": encoding, "separator": separator, "sheet": sheet, "header": header}
    texts, labels, notation = _read(file, {"text": text, "label": label, "locale": locale, **how})
    options = AuditOptions(label_map, margin, shuffles, seed, notation)
    entry = ModelEntry(
        model=model_folder(model, "masking"), revision=revision, batch_size=batch_size
    )
    # A user's code may print.
    with redirect_stdout(sys.stderr), Runner(find_model(entry), made_by="audit") as runner:
        runner.choose(["predict"], "An audit")
        result = run_audit(runner, texts, labels, options)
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
    if result.verdict in (fail_on or []):
        raise Exit(1)


def _is_audit_page(file: Path) -> bool:
    with file.open("rb") as stream:
        return b"<title>numbench audit</title>" in stream.read(1000)


def _read(file: Path, how: dict[str, Any]) -> tuple[list[str], list[str] | None, Notation]:
    """Read the texts as they are written, since that is how the model will meet them."""
    from numbench.config.corpora import CorpusFile
    from numbench.corpora.files.corpus import read_user_corpus
    from numbench.corpora.prepare import usable_rows
    from numbench.corpora.rows import Row

    source = CorpusFile.model_validate({"path": str(file), **how})
    corpus = read_user_corpus(source, as_written=True)
    if corpus.content == "questions":
        raise UserError(f"{file} holds questions. An audit needs texts to classify.")
    # Nothing is split here, so a text that two groups have is not to be left out.
    ungrouped = (row._replace(group=None) for row in corpus.rows if isinstance(row, Row))
    rows, dropped = usable_rows(ungrouped, corpus.content, source)
    if dropped:
        say(f"{file}: rows left out: {dict(dropped)}.")
    if not rows:
        raise UserError(f"{file} has no text to audit. Check the columns, with --text and --label.")
    labels = [str(row.label) for row in rows] if corpus.content == "labels" else None
    return [row.text for row in rows], labels, corpus.notation


def _print_audit(found: dict[str, Any], most: int) -> None:
    from numbench.report import audit as words

    print_text(words.verdict_sentence(found))
    if not found["n_with_numbers"]:
        return
    print_text(escape_terminal(words.aspects_sentence(found)))
    for table in (words.arms_table(found), words.aspects_table(found)):
        print_text(f"\n{table.title}. {table.caption}\n")
        rows = ([escape_terminal(str(entry)) for entry in row] for _, row in table.shown_rows())
        print_table(table.header, rows)
    telling = {CAUSES[x][0] for x, y in words.findings(found).items() if y["verdict"] == "leans"}
    for arm, changes in words.changed_by_arm(found).items():
        if most and (arm in telling or (arm == "shuffle" and not telling)):
            count = found["arms"][arm]["n_changed"]
            print_text(f"\nTexts whose answer changed when {words.ARMS[arm]}: {count:,}")
            for change in changes[:most]:
                print_text(_changed_line("\n  before", change["answer"], change["text"]))
                print_text(_changed_line("  after ", change["new_answer"], change["new_text"]))


def _changed_line(when: str, answer: str, text: str) -> str:
    shortened = text[:_LONGEST_SHOWN] + "..." * (len(text) > _LONGEST_SHOWN)
    return f"{when} {escape_terminal(f'[{answer}] {shortened}')}"
