"""Choose the writer for a file's format."""

from pathlib import Path

from numbench.corpora.files.rewriting.changes import Changes
from numbench.corpora.files.rewriting.json_strings import edit_json
from numbench.corpora.files.rewriting.lines import edit_lines
from numbench.corpora.files.rewriting.parquet import write_parquet
from numbench.corpora.files.rewriting.splicing import write_edited
from numbench.corpora.files.unpacking import PARQUET, WORKBOOK, unpacking
from numbench.io.errors import UserError


def write_changed_file(changes: Changes, target: Path) -> None:
    """Write the changed file at `target`, in the format of its source."""
    source = changes.source
    with unpacking() as unpacker:
        file = unpacker.open(source, str(source)) if source.is_file() else None
    if file is None or file.path != source:
        raise UserError(f"{source} is a folder or an archive. Unpack it, and rewrite each file.")
    if file.kind == WORKBOOK:
        # openpyxl is slow to import.
        from numbench.corpora.files.rewriting.workbook import write_workbook

        write_workbook(changes, target)
    elif file.kind == PARQUET:
        write_parquet(changes, target)
    else:
        write_edited(changes, edit_json if changes.sheet.unit == "record" else edit_lines, target)
