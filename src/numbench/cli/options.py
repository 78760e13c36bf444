"""Options that several commands have, and how results are printed."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import BadParameter, Option

from numbench.io.errors import UserError
from numbench.io.escaping import escape_controls
from numbench.text.parsing import parse_number

AsJson = Annotated[bool, Option("--json", help="Print JSON, and nothing else, on standard output.")]
Report = Annotated[Path | None, Option(metavar="FILE", help="Write one HTML page here.")]
Text = Annotated[str | None, Option(help="The text column, if it is not obvious.")]
Texts = Annotated[
    list[str] | None, Option("--text", help="A text column, if not obvious; can be repeated.")
]
Label = Annotated[str | None, Option(help="The label column, or `none` to use no labels.")]
Group = Annotated[
    str | None, Option(help="The column whose rows stay in one split, such as a document's id.")
]
QuestionColumn = Annotated[str | None, Option(help="The column of questions, if not obvious.")]
AnswerColumn = Annotated[str | None, Option(help="The column of their right answers.")]
ContextColumns = Annotated[
    list[str] | None,
    Option(help="A column that stands before each question, or `none`; can be repeated."),
]
Header = Annotated[
    bool | None,
    Option(
        "--header/--no-header", help="Whether the first row names the columns.", show_default=False
    ),
]
Encoding = Annotated[str | None, Option(help="The file's encoding, if it is not found rightly.")]
Locale = Annotated[
    str | None, Option(help="Whose decimal and thousands marks the texts have, such as de or fr.")
]
Separator = Annotated[str | None, Option(help="One character, or `tab`.")]
SheetName = Annotated[str | None, Option(help="The sheet of an xlsx workbook.")]
Url = Annotated[
    str | None, Option(help="The model is served here, such as http://localhost:8000/v1.")
]
Concurrency = Annotated[int | None, Option(min=1, help="With --url: requests at once; 4.")]
KeyVariable = Annotated[
    str | None, Option(help="With --url: the variable that holds this server's key.")
]
LabelMap = Annotated[
    list[str] | None,
    Option("--map", help="The model's label and the file's, as LABEL_1=spam; can be repeated."),
]
DecimalMark = Annotated[
    Literal["point", "comma"] | None,
    Option(help="The decimal mark. By default a point, unless the file shows otherwise."),
]


def _parse_tolerance(text: str) -> float:
    """Read a share below 1, written as `0.01` or as `1%`."""
    value = parse_number(text) / (100 if str(text).endswith("%") else 1)
    if not 0 <= value < 1:
        raise BadParameter(f"it is {text}. Give a share below 1, such as 0.01 or 1%.")
    return float(f"{value:.12g}")


Tolerance = Annotated[
    float,
    Option(
        parser=_parse_tolerance,
        metavar="SHARE",
        help="How far a written answer may be off, as a share of the right one, such as 0.01.",
    ),
]


def parse_label_map(entries: list[str]) -> dict[str, str]:
    """Read the values of --map. One can hold several pairs, with commas between them."""
    renaming: dict[str, str] = {}
    for entry in entries:
        parts = entry.split(",")
        for pair in parts if all("=" in part for part in parts) else [entry]:
            old, _, new = map(str.strip, pair.partition("="))
            if not old or not new:
                raise UserError(f"--map: '{pair}' is no pair. Write it as LABEL_1=spam.")
            if renaming.setdefault(old, new) != new:
                raise UserError(f"--map: {old} is given two names. Keep one.")
    return renaming


def given(**options: Any) -> dict[str, Any]:
    """Return the options that the user gave, which are those that are not None."""
    return {name: value for name, value in options.items() if value is not None}


def print_json(content: object) -> None:
    """Print a result as strict JSON, which has no NaN."""
    print(json.dumps(content, indent=1, allow_nan=False))


def print_text(text: str) -> None:
    """Print a result, with any escape codes in a user's words written out."""
    print(escape_controls(text, keep="\n\t"))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a table in aligned columns, with any escape codes in it written out."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(
        *map(escape_controls, header), box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False
    )
    for row in rows:
        table.add_row(*map(escape_controls, row))
    # Wide, since a figure that is cut short misleads.
    Console(markup=False, emoji=False, highlight=False, width=200).print(table)
