"""Read predictions that were made outside numbench, from any tabular format."""

import re
from collections import Counter
from collections.abc import Set
from pathlib import Path

import numpy as np
import pandas as pd

from numbench.corpora.files.formats import open_sheet
from numbench.corpora.files.sheet import Dialect, Sheet, as_text, column_key
from numbench.io.errors import UserError, say
from numbench.io.predictions import FORMAT_VERSION, RANKS, REPLY_FAULTS
from numbench.io.runs import Run, run_without_header
from numbench.text.guesses import read_guess
from numbench.text.parsing import decimal_marks, parse_number

ROW_ID = "{:09d}"  # Of a file that has no ids.
FIRST_ROW_ID = ROW_ID.format(0)
_KNOWN = {"gold", "pred1", "pred", "id", "answer", "reply", "response", "prediction"}
_TOTALS = {"total", "totals", "grandtotal", "sum", "average", "mean"}
_FLAGS = ("year", "visible", "seen", "apostrophe", "near_duplicate", "proposed", *REPLY_FAULTS)


def open_predictions(path: Path, dialect: Dialect, also_known: Set[str] = frozenset()) -> Sheet:
    """Open a file of predictions as a table. Refuse a last row of totals."""
    sheet = open_sheet(path, {*_KNOWN, *also_known}, dialect)
    sheet.refuse_spill()
    if any(column_key(as_text(cell)) in _TOTALS for cell in sheet.records[-1][1][:1]):
        raise UserError(f"{sheet.place(-1)} is a row of totals, not an example. Delete it.")
    return sheet


def read_rankings(path: Path, sheet: Sheet, decimal: str | None) -> Run:
    """Read a table of ranked numerals with their answers, or a run that names no task."""
    if {"id", "group", "format_version"} <= {*sheet.columns}:
        version = sheet.cells(sheet.require("format_version"))[0]
        if parse_number(version) > FORMAT_VERSION:
            raise UserError(f"{path} was written by a newer numbench. Upgrade to read it.")
        if "pred_1" not in sheet.columns and isinstance(version, int):  # Its types are intact.
            records = pd.DataFrame([cells for _, cells in sheet.records], columns=sheet.columns)
            return run_without_header(str(path), records.drop(columns="format_version"))
    answers = sheet.cells(sheet.require("gold"))
    decimal = decimal or _decimal_mark(sheet)
    gold = np.array([parse_number(cell, decimal) for cell in answers])
    if np.isnan(gold).any():
        row = int(np.isnan(gold).argmax())
        raise UserError(f"{sheet.place(row)}: gold is {answers[row]!r}. It must be a number.")
    has_ids = sheet.find("id") is not None
    ids = distinct_ids(sheet) if has_ids else list(map(ROW_ID.format, range(len(gold))))
    groups = ids if (at := sheet.find("group")) is None else map(str.strip, sheet.texts(at))
    columns = {
        "id": ids,
        "group": [group or f"row {key}" for group, key in zip(groups, ids, strict=True)],
        "gold": gold,
        **ranked_numbers(sheet, decimal),
    }
    for flag in _FLAGS:
        if flag in sheet.columns:
            cells = sheet.cells(sheet.require(flag))
            if all(isinstance(cell, bool) for cell in cells):
                columns[flag] = cells
    return Run(str(path), "numerals", pd.DataFrame(columns))


def distinct_ids(sheet: Sheet) -> list[str]:
    """Return the `id` column. Refuse a missing or repeated id."""
    ids = [text.strip() for text in sheet.texts(sheet.require("id"))]
    if "" in ids:
        raise UserError(f"{sheet.place(ids.index(''))} has no id. Give each row its example's.")
    if repeated := [key for key, count in Counter(ids).items() if count > 1]:
        again = ids.index(repeated[0], ids.index(repeated[0]) + 1)
        raise UserError(
            f"{sheet.place(again)}: {len(repeated)} ids are repeated ({list_first_few(repeated)}). "
            "Keep one row for each."
        )
    return ids


def list_first_few(names: list[str]) -> str:
    return ", ".join(names[:5]) + (", ..." if len(names) > 5 else "")


def ranked_numbers(sheet: Sheet, decimal: str | None) -> dict[str, np.ndarray]:
    """Read the columns `pred_1` to `pred_10`, with NaN for an answer that is not one number."""
    decimal = decimal or _decimal_mark(sheet)
    columns = {
        name: np.array([read_guess(cell, decimal) for cell in sheet.column(index)])
        for name, index in _ranks(sheet).items()
    }
    if (missed := np.isnan(columns["pred_1"])).any():
        say(
            f"{missed.sum()} first answers hold no number, or several, and count as misses "
            f"(the first: {sheet.place(int(missed.argmax()))})."
        )
    return columns


def _ranks(sheet: Sheet) -> dict[str, int]:
    ranks = {"pred_1": sheet.require("pred_1")}
    while len(ranks) < RANKS and (index := sheet.find(f"pred_{len(ranks) + 1}")) is not None:
        ranks[f"pred_{len(ranks) + 1}"] = index
    for index, name in enumerate(sheet.columns):
        match = re.fullmatch(r"pred([0-9]{1,2})", column_key(name))
        if match and index not in ranks.values() and int(match[1]) <= RANKS:
            raise UserError(f"{sheet.name} has {name}. Number the ranks from pred_1, with no gap.")
    return ranks


def _decimal_mark(sheet: Sheet) -> str:
    """Find the file's decimal mark: from the answers, or else from a model's guesses."""
    gold = sheet.find("gold")
    marks = ({} if gold is None else decimal_marks(sheet.cells(gold))) or decimal_marks(
        cell for index in _ranks(sheet).values() for cell in sheet.cells(index)
    )
    if len(marks) > 1:
        raise UserError(
            f"{sheet.name} has both {marks['point']!r} and {marks['comma']!r}. Set --decimal "
            "(`decimal` in params.yaml) to point or comma."
        )
    if "comma" in marks:
        say(f"{sheet.name} has {marks['comma']!r}, so its comma is read as the decimal mark.")
    return next(iter(marks), "point")
