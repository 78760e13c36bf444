"""Accents in texts, arguments and file names, on a machine whose locale is ASCII."""

from pathlib import Path

import pytest
from helpers.support import ROOT, call, load

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "ascii"}
MODEL = """
class Wrong:
    def generate(self, prompts):
        return [open("reply.txt").read() for _ in prompts]
"""
PARAMS = """
evaluation: {tasks: [café.csv], models: {m: {model: "wrong:Wrong"}}, files: {q: café.csv}}
"""

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def accented(here):
    files = {"café.csv": "question,answer\nZoë has 4 and 5. Sum?,9\n", "reply.txt": "Voilà: 6 €"}
    for name, text in (files | {"wrong.py": MODEL, "params.yaml": PARAMS}).items():
        Path(name).write_text(text, encoding="utf-8")


def test_a_command_reads_prints_and_writes_accents():
    printed = call(
        "numbench", "eval", "wrong:Wrong", "--on", "café.csv", "-o", "été", **ASCII
    ).stdout
    assert "Zoë" in printed and "Voilà: 6 €" in printed
    assert load("été/café_csv.jsonl")["reply"] == "Voilà: 6 €"


def test_a_stage_does():
    for verb in ("prepare", "predict", "grade"):
        call("sh", ROOT / "stages/run.sh", verb, "tasks", "m", **ASCII)
    assert load("data/transcripts/m/café_csv.jsonl")["reply"] == "Voilà: 6 €"
