"""The commands that read one file and need no workspace."""

from fractions import Fraction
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
    (print_json if as_json else _print_statistics)(described)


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
    from numbench.pipeline.rewrite import rewrite_file

    how = given(encoding=encoding, separator=separator, sheet=sheet, header=header, locale=locale)
    rewrite_file(CorpusFile(path=str(file), **how), text or [], arm, seed, output)


def score(
    file: Annotated[Path, Argument(help="Columns gold and pred, or pred_1 up to pred_10.")],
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
    as_json: Annotated[bool, Option("--json", help="The output is always JSON.")] = True,
) -> None:
    """Score anyone's replies or predictions, as one JSON object."""
    from numbench.corpora.files.dialect import Dialect
    from numbench.corpora.files.question_columns import Named
    from numbench.io.files import write_json_lines
    from numbench.io.outputs import check_output, guarded_output
    from numbench.scoring.scale_slips import describe_scale_slips
    from numbench.scoring.summary import summarise
    from numbench.tasks.given_replies import graded_rows, read_predictions

    if output:
        if output.suffix.lower() != ".jsonl":
            raise UserError(f"--output: {output} must end in .jsonl.")
        check_output(output, [file])
    dialect = Dialect(encoding, separator, sheet, header)
    named = Named(question, answer, context or (), reply)
    run = read_predictions(file, dialect, decimal, Fraction(str(tolerance)), named)
    if output:
        with guarded_output(output, [file]) as draft:
            write_json_lines(draft, graded_rows(run))
        say(f"Wrote what was read in each row to {output}.")
    scores = summarise({"file": [run]})["file"]
    print_json(scores | run.provenance.get("left_out", {}))
    if slips := describe_scale_slips(scores):
        say(slips)


def _print_statistics(described: dict[str, Any]) -> None:
    counts = described.pop("distribution")
    rows = []
    for key, value in described.items():
        parts = value.items() if isinstance(value, dict) else [("", value)]
        rows += [
            (key + f": {part}" * bool(part), "n/a" if figure is None else f"{figure:,.12g}")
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
