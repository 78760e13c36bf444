"""Edit the cells in one sheet's XML, and copy every other part of the workbook.

openpyxl would drop what it does not know: the values of formulas, charts, pictures and more.
"""

import copy
import re
import zipfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from lxml import etree
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter

from numbench.corpora.files.rewriting.changes import ChangedRow, Changes

_Element = Any
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
# What XML cannot hold is written `_x0001_`, and so is an underscore that would read as such.
_ESCAPED = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_workbook(changes: Changes, target: Path) -> None:
    """Write the changed workbook. Added rows come below all the others."""
    part = _part_of_sheet(changes.source, changes.sheet.page)
    with zipfile.ZipFile(changes.source) as source, zipfile.ZipFile(target, "w") as output:
        for member in source.infolist():
            content = source.read(member)
            output.writestr(
                member, _edited(content, changes) if member.filename == part else content
            )


def _part_of_sheet(source: Path, title: str) -> str:
    """Return the name of the archive's member that holds a sheet."""
    with source.open("rb") as stream, closing((reader := ExcelReader(stream)).archive):
        reader.read_manifest()
        reader.read_workbook()
        return next(part.target for page, part in reader.parser.find_sheets() if page.name == title)


def _edited(content: bytes, changes: Changes) -> bytes:
    page = etree.fromstring(content, etree.XMLParser(resolve_entities=False, huge_tree=True))
    rows, added = dict(_numbered(page.find("{*}sheetData"), "row")), []
    for row in changes.rows():
        if row.row in changes.sheet.spilled:
            reason = "it has cells to the right of the last named column"
            raise changes.refusal(row, reason, "Name their columns, or clear them.")
        element = rows[row.number]
        if changes.adds_rows:
            added.append(element := _copy_of_values(element, changes, row))
        cells = dict(_numbered(element, "c"))
        for column, text in row.texts.items():
            _set_text(cells[column + 1], text, changes, row)
    if added:
        _append(page, rows, added)
    return etree.tostring(page, encoding="UTF-8", xml_declaration=True, standalone=True)


def _numbered(parent: _Element, tag: str) -> Iterator[tuple[int, _Element]]:
    """Yield a sheet's rows or a row's cells with their numbers, which the XML may omit."""
    number = 0
    for element in parent.iterfind(f"{{*}}{tag}"):
        if not (stated := element.get("r")):
            number += 1
        else:
            number = int(stated) if tag == "row" else coordinate_to_tuple(stated)[1]
        yield number, element


def _set_text(cell: _Element, text: str, changes: Changes, row: ChangedRow) -> None:
    """Write the text in the cell itself, since other cells can share its old string."""
    if cell.get("t") == "e":  # An error such as #DIV/0! is no text.
        return
    if cell.find("{*}f") is not None:
        raise changes.refusal(row, "a formula makes its text", "Paste that column as values.")
    cell[:] = []
    cell.set("t", "inlineStr")
    namespace = etree.QName(cell).namespace
    inline = etree.SubElement(cell, etree.QName(namespace, "is"))
    written = etree.SubElement(inline, etree.QName(namespace, "t"), {_SPACE: "preserve"})
    written.text = _ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _copy_of_values(element: _Element, changes: Changes, row: ChangedRow) -> _Element:
    """Copy a row, with each formula replaced by its value.

    A formula with no stored value stays as it is written, and so still reads the original row.
    """
    copied = copy.deepcopy(element)
    for formula in copied.findall("{*}c/{*}f"):
        cell = formula.getparent()
        if cell.findtext("{*}v") or cell.get("t") == "str":
            cell.remove(formula)
            cell.attrib.pop("cm", None)  # It marks the formula of a dynamic array.
        elif formula.get("t", "normal") != "normal":
            reason = "a formula of several cells has no stored value to copy"
            raise changes.refusal(row, reason, "Open the workbook in Excel, and save it.")
    return copied


def _append(page: _Element, rows: dict[int, _Element], added: list[_Element]) -> None:
    """Put rows after the last that has any content. Below it there can be formatted, empty ones."""
    number = max(at for at, element in rows.items() if element.find("{*}c/*") is not None)
    previous = rows[number]
    for at, element in rows.items():
        element.set("r", str(at))
    for element in added:
        number += 1
        if number in rows:
            rows[number].getparent().remove(rows[number])
        element.set("r", str(number))
        for column, cell in list(_numbered(element, "c")):
            cell.set("r", f"{get_column_letter(column)}{number}")
        previous.addnext(element)
        previous = element
    if (dimension := page.find("{*}dimension")) is not None:  # Optional, and too small now.
        page.remove(dimension)
