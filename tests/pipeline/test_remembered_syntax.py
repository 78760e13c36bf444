"""Stages pass on to each other what they have parsed, and that changes no fingerprint."""

import ast
import json
from pathlib import Path

import pytest

from numbench.steps import imports
from numbench.steps.imports import read_source, remembering_syntax

SOURCE = b"from . import a\nb = 'numbench.c \\ud800'"
FILE = Path("syntax.json")


@pytest.fixture
def stage(here, monkeypatch):
    """Reads a source as a new process would, and also says whether it had to parse it."""
    parse = ast.parse

    def read(source=SOURCE, package="p", afresh=False):
        parsed = []
        with monkeypatch.context() as patch, remembering_syntax(FILE, afresh):
            patch.setattr(ast, "parse", lambda text: parsed.append(text) or parse(text))
            found = read_source(source, package)
        imports._parsed.clear()
        return found, bool(parsed)

    monkeypatch.setattr(imports, "_parsed", {})
    return read


def test_a_file_is_parsed_once_unless_it_is_edited_or_moved(stage):
    first, _ = stage()
    assert first.imports == {"p.a"} and stage() == (first, False)
    assert stage(SOURCE.replace(b"b =", b"d ="))[0].digest != first.digest
    assert stage(package="q")[0].imports == {"q.a"}
    assert stage(afresh=True) == (first, True)


@pytest.mark.parametrize(
    "damage", [lambda text: text[:20], lambda _: "[]", lambda t: '{"0' + t[2:]]
)
def test_a_damaged_memory_or_that_of_another_version_is_passed_over(stage, damage):
    first, _ = stage()
    FILE.write_text(damage(FILE.read_text()))
    assert stage() == (first, True) and json.loads(FILE.read_text())
