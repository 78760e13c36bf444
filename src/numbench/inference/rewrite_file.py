"""Write a copy of a user's file with its numbers rewritten, for `numbench rewrite`."""

from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from numbench.audit.files import open_with_texts, text_columns
from numbench.config.corpora import CorpusFile
from numbench.corpora.files.columns import ColumnChooser
from numbench.corpora.files.rewriting.changes import Changes
from numbench.corpora.files.rewriting.formats import write_changed_file
from numbench.corpora.files.sheet import as_text, cell_at
from numbench.corpora.notations import find_notation
from numbench.corpora.splits import split_named
from numbench.io.errors import UserError, say
from numbench.io.outputs import check_output, guarded_output
from numbench.text.mending import Mend

AUGMENT = "augment"  # Keeps each row, and adds one with shuffled numbers.


def rewrite_file(file: CorpusFile, named: Sequence[str], arm: str, seed: int, target: Path) -> None:
    """Rewrite the `named` text columns, or the obvious ones. All else stays as the file has it."""
    source = Path(file.path)
    if target.suffix.lower() != source.suffix.lower():
        raise UserError(f"{target} is written as {source} is, so end it in '{source.suffix}' too.")
    check_output(target, [source])
    sheet = open_with_texts(file, named)
    survey = ColumnChooser(sheet)
    columns = text_columns(sheet, survey, named, None)
    sheet.refuse_spill(max(columns))
    rows = [[cell_at(cells, at) for at in columns] for _, cells in sheet.records]
    if nested := [at for at, row in enumerate(rows) if any(isinstance(x, list) for x in row)]:
        raise UserError(
            f"{sheet.place(nested[0])} has a list, and no text. Join it, or set --text."
        )
    texts = [cell for row in rows for cell in row if isinstance(cell, str)]
    notation = find_notation(texts, file.path, file.locale)
    mend = Mend("shuffle" if arm == AUGMENT else arm, texts, seed, notation)
    splits = [split_named(as_text(cell)) for cell in sheet.column(survey.split(None))]
    changed: dict[int, dict[int, str]] = {}  # The new texts, by row and column.
    for at, row in enumerate(tqdm(rows, "rewriting", unit=" rows", delay=3, leave=False)):
        is_held_out = arm == AUGMENT and splits[at] in ("validation", "test")
        if not is_held_out and (new := mend.cells(row)) != row:
            cells = zip(columns, row, new, strict=True)
            changed[at] = {
                column: text for column, old, text in cells if isinstance(old, str) and text != old
            }
    with guarded_output(target, [source]) as draft:
        write_changed_file(Changes(source, sheet, changed, adds_rows=arm == AUGMENT), draft)
    names = ", ".join(f"'{sheet.columns[at]}'" for at in columns)
    done = "added a row for" if arm == AUGMENT else "rewrote"
    say(f"Wrote {target}: {done} {len(changed):,} of {len(rows):,} rows, in {names}.")
