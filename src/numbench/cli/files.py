"""The commands that read one file and need no workspace."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from numbench.cli.options import (
    AnswerColumn,
    AsJson,
    ContextColumns,
    DecimalMark,
    Encoding,
    Group,
    Header,
    Label,
    Locale,
    QuestionColumn,
    Separator,
    SheetName,
    Text,
    Texts,
    Tolerance,
    given,
    print_json,
    print_table,
)
from numbench.io.errors import UserError, say

_BINS = ("below 1", "1 to 10", "10 to 100", "100 to 1,000", "1,000 to 10,000", "10,000 to 100,000")


def stats(
    file: Annotated[Path, Argument(help="A table, a text file, questions, or a folder.")],
    text: Text = None,
    label: Label = None,
    plot: Annotated[Path | None, Option(help="Save the digit plot as .png, .pdf or .svg.")] = None,
    encoding: Encoding = None,
    separator: Separator = None,
    sheet: SheetName = None,
    header: Header = None,
    group: Group = None,
    as_json: AsJson = False,
    locale: Locale = None,
) -> None:
    """Describe a corpus: its numerals, duplicates and labels."""
    from numbench.config.corpora import CorpusFile
    from numbench.corpora.files.corpus import read_user_corpus
    from numbench.corpora.files.describe import describe_corpus

    if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise UserError(f"--plot: {plot} must end in .png, .pdf or .svg.")
    dialect = {"encoding": encoding, "separator": separator, "sheet": sheet, "header": header}
    columns = {"text": text, "label": label, "group": group, "locale": locale}
    source = CorpusFile.model_validate({"path": str(file), **columns, **dialect})
    described = describe_corpus(read_user_corpus(source), str(file))
    if plot:
        from numbench.io.outputs import guarded_output
        from numbench.report import figures

        if not described["numerals"]:
            raise UserError(f"{file} has no numeral to plot. Check the text column.")
        with guarded_output(plot, [file]) as draft:
            figures.save(figures.digit_distribution({file.name: described["distribution"]}), draft)
        say(f"Wrote {plot}.")
    (print_json if as_json else _print_statistics)(dict(described))


def rewrite(
    file: Annotated[Path, Argument(help="A table or a text file.")],
    output: Annotated[Path, Option("--output", "-o", help="A new file of the same format.")],
    arm: Annotated[
        Literal["mask", "delete", "shuffle", "augment", "whole", "shape", "magnitude"],
        Option(help="augment keeps each row, and adds one with shuffled numbers."),
    ] = "mask",
    text: Texts = None,
    seed: Annotated[int, Option(min=0, help="Of the shuffle.")] = 0,
    encoding: Encoding = None,
    separator: Separator = None,
    sheet: SheetName = None,
    header: Header = None,
    locale: Locale = None,
) -> None:
    """Write a file again with its numbers rewritten, to train a model that needs none."""
    from numbench.config.corpora import CorpusFile
    from numbench.inference.rewrite_file import rewrite_file

    how = given(encoding=encoding, separator=separator, sheet=sheet, header=header, locale=locale)
    rewrite_file(CorpusFile(path=str(file), **how), text or [], arm, seed, output)


def score(
    file: Annotated[
        Path,
        Argument(help="Columns gold and pred, or pred_1 up to pred_10; or a folder of `eval -o`."),
    ],
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A .jsonl file for each row's id, read and correct."),
    ] = None,
    question: QuestionColumn = None,
    answer: AnswerColumn = None,
    reply: Annotated[str | None, Option(help="The column of replies.")] = None,
    context: ContextColumns = None,
    tolerance: Tolerance = 0,
    decimal: DecimalMark = None,
    encoding: Encoding = None,
    separator: Separator = None,
    sheet: SheetName = None,
    header: Header = None,
    as_json: Annotated[
        bool, Option("--json/--table", help="A folder of `eval` can be printed as a table.")
    ] = True,
) -> None:
    """Score anyone's replies or predictions, as one JSON object.

    A folder that `eval` wrote is graded again, with no model, and brought up to date.
    """
    from numbench.corpora.files.question_columns import NamedColumns
    from numbench.corpora.files.sheet import Dialect
    from numbench.scoring.scale_slips import describe_scale_slips
    from numbench.tasks.given_replies import score_file

    if file.is_dir():
        from numbench.inference.records import records_in

        if records_in(file):
            flags = given(output=output, tolerance=tolerance or None, decimal=decimal)
            flags |= given(question=question, answer=answer, reply=reply, context=context or None)
            flags |= given(encoding=encoding, separator=separator, sheet=sheet, header=header)
            _score_folder(file, list(flags), as_json)
            return
    if not as_json:
        raise UserError(f"--table is for a folder that `eval` wrote, and {file} is none.")
    dialect = Dialect(encoding, separator, sheet, header)
    columns = NamedColumns(question, answer, context or (), reply)
    scores = score_file(file, dialect, columns, decimal, tolerance, output)
    print_json(scores)
    if slips := describe_scale_slips(scores):
        say(slips)


def _score_folder(folder: Path, flags: list[str], as_json: bool) -> None:
    """Grade a folder of `eval` again, and print what `eval` does. `flags` are those for files."""
    from numbench.cli.eval_results import print_results
    from numbench.inference.evaluation import score_folder

    if flags:
        raise UserError(
            f"--{flags[0]} is for a file, and {folder} is graded as `eval` was told to. Leave it "
            "out, or name one of the folder's transcripts."
        )
    by_model = score_folder(folder)
    if as_json:
        print_json({task: x for results in by_model.values() for task, x in results.items()})
    else:
        for model, results in by_model.items():
            print_results(model, results)


def _print_statistics(statistics: Mapping[str, Any]) -> None:
    described = dict(statistics)
    counts = described.pop("distribution")
    rows = []
    for key, value in described.items():
        parts = value.items() if isinstance(value, dict) else [("", value)]
        rows += [
            (f"{key}: {part}" if part else key, "n/a" if figure is None else f"{figure:,.12g}")
            for part, figure in parts
        ]
    print_table(["statistic", "value"], rows)
    print()
    print_table(
        ["value", "numerals", ""],
        [
            (name, f"{count:,}", "#" * round(40 * count / max(*counts, 1)))
            for name, count in zip([*_BINS, "100,000 and above"], counts, strict=True)
        ],
    )
