"""The mark on rows that the old reader of replies graded."""

import runpy
import shutil
from pathlib import Path

import pytest
from helpers.support import ROOT, load

from numbench.io.files import write_json
from numbench.report.findings import as_markdown
from numbench.report.formats import to_markdown
from numbench.report.old_reader import MEANING, is_by_old_reader
from numbench.studies.registry import load_workspace
from numbench.studies.reporting import all_findings, all_sections

SLICES = ("carries", "places", "reach", "lengths")


def tables_of(profile, version):
    """Make a published profile's tables as if its runs had been graded by `version`."""
    for name in ("params.yaml", "predictions", "metrics"):
        source = ROOT / "profiles" / profile / name
        if not Path(name).exists():
            (shutil.copytree if source.is_dir() else shutil.copy)(source, name)
    for file in Path("predictions").glob("**/provenance*.json"):
        record = load(file)
        for each in [record] if "versions" in record or "seeds" in record else record.values():
            each["versions"] = {"numbench": version}
        write_json(file, record)
    workspace = load_workspace()
    tables = (table for section in all_sections(workspace, []) for table in section.tables)
    findings = as_markdown(all_findings(workspace, []))
    return {table.name: to_markdown(table) for table in tables} | {"findings": findings}


@pytest.mark.parametrize(
    ("request_", "version", "is_old"),
    [("generate", "0.3.0", True), ("generate", "0.10.0", False), ("rank", "0.3.0", False)],
)
def test_the_provenance_decides(request_, version, is_old):
    assert is_by_old_reader({"request": request_, "versions": {"numbench": version}}) == is_old


@pytest.mark.parametrize(
    ("profile", "marked"),
    [
        (
            "skills",
            {"skills", "variants", "evaluation", "findings", *(f"evaluation_{x}" for x in SLICES)},
        ),
        ("problems", {"variants", "evaluation", "findings"}),
        ("leaderboard", {"leaderboard_written", "prediction_written", "findings"}),
        ("decoders", set()),  # The replies to drills are bare digits.
    ],
)
def test_every_table_with_such_rows_says_so_until_they_are_run_again(here, profile, marked):
    tables = tables_of(profile, "0.3.0")
    assert {name for name, text in tables.items() if "old reader" in text} == marked
    assert {name for name, text in tables.items() if MEANING in text} == marked - {"findings"}
    assert not any("ld reader" in text for text in tables_of(profile, "0.4.0").values())


def test_a_page_that_quotes_the_mark_explains_it_once(here):
    Path("rows.md").write_text("| gpt2 (old reader) | 5.9 |\n")
    Path("page.md").write_text("<!-- from rows.md -->\n<!-- end -->\n" * 2)
    filled = runpy.run_path(str(ROOT / "docs/fill_readme.py"))["filled"]
    assert filled(Path("page.md")).count(MEANING) == 1
