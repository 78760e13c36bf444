"""A command does not wait for libraries that it has no use for."""

import json
import sys
from pathlib import Path

import pytest
from helpers.support import call

pytestmark = pytest.mark.slow

_LISTING_IMPORTS = (
    "import atexit, sys; from numbench.cli.main import main; "
    "atexit.register(lambda: print(*sys.modules)); main()"
)
_FOR_MODELS_AND_PLOTS = {"torch", "transformers", "sklearn", "matplotlib", "openpyxl", "dvc"}


def imported_by(*arguments):
    return set(call(sys.executable, "-c", _LISTING_IMPORTS, *arguments).stdout.split())


def test_help_imports_no_library_of_numbers():
    assert not imported_by("--help") & {"numpy", "pandas", "pyarrow", *_FOR_MODELS_AND_PLOTS}


@pytest.mark.parametrize(
    "command", ["score a.jsonl", "compare a.jsonl a.jsonl", "eval zero:Zero --on a.jsonl"]
)
def test_grading_imports_no_library_of_models_or_plots(here, command):
    Path("a.jsonl").write_text(json.dumps({"question": "1 + 1?", "answer": "2", "reply": "2"}))
    Path("zero.py").write_text("class Zero:\n def generate(self, x): return ['0'] * len(x)")
    assert not imported_by(*command.split()) & _FOR_MODELS_AND_PLOTS
