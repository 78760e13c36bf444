"""A fingerprint follows each way of importing a module, and nothing that is not imported."""

import pytest

from numbench.io.files import write_text
from numbench.steps.fingerprints import Code

# In each case `a/root.py` is fingerprinted. `a «b|c»` is `a b` before an edit, and `a c` after it.
EDITED = "K = «1|2»"
EXPORTING = "from numbench.b.edited import K\n__all__ = ['K']\n"
COUNTS = {
    "its own statement": {"a/root.py": "def f(x=«1|2»): ..."},
    "a message": {"a/root.py": "raise ValueError('«a|b»')"},
    "a type": {"a/root.py": "class A:\n x: «int|float»"},
    "a library that is imported": {"a/root.py": "import «scipy|sklearn»"},
    "a name of a module": {"a/root.py": "from numbench.b.edited import L", "b/edited.py": EDITED},
    "a module of a package": {"a/root.py": "from numbench.b import edited", "b/edited.py": EDITED},
    "a full name": {"a/root.py": "import numbench.b.edited as x", "b/edited.py": EDITED},
    "everything": {"a/root.py": "from numbench.b.edited import *", "b/edited.py": EDITED},
    "a neighbour": {"a/root.py": "from . import edited", "a/edited.py": EDITED},
    "a cousin": {"a/root.py": "from ..b.edited import K", "b/edited.py": EDITED},
    "a package's neighbour": {"a/__init__.py": "from .edited import K", "a/edited.py": EDITED},
    "an import in a function": {
        "a/root.py": "def f():\n import numbench.b.edited",
        "b/edited.py": EDITED,
    },
    "an import's import, in a cycle": {
        "a/root.py": "from . import between",
        "a/between.py": "from . import edited, root",
        "a/edited.py": EDITED,
    },
    "a module in a string": {"a/root.py": "x = 'numbench.b.edited'", "b/edited.py": EDITED},
    "an import path": {"a/root.py": "x = 'numbench.b.edited:K'", "b/edited.py": EDITED},
    "a data file": {"a/root.py": "x = 'table.yaml'", "a/table.yaml": EDITED},
    "a script beside it": {"a/root.py": "x = 'edited.py'", "a/edited.py": EDITED},
    "what a package does": {
        "a/root.py": "from numbench.b import other",
        "b/__init__.py": f"{EXPORTING}import os\nos.environ['A'] = '«1|2»'",
    },
    "a re-export that is imported": {
        "a/root.py": "from numbench.b import K",
        "b/__init__.py": EXPORTING,
        "b/edited.py": EDITED,
    },
    "a package that is handed round": {
        "a/root.py": "import numbench.b.other",
        "b/__init__.py": EXPORTING,
        "b/edited.py": EDITED,
    },
    "a re-export that its package uses": {
        "a/root.py": "from numbench.b import other",
        "b/__init__.py": f"{EXPORTING}print(K)",
        "b/edited.py": EDITED,
    },
}
DOES_NOT_COUNT = {
    "a comment": {"a/root.py": "x = 1  # «a|b»"},
    "a docstring": {"a/root.py": "def f():\n «pass|'Do nothing.'»"},
    "a module that is not imported": {"a/edited.py": EDITED},
    "a file that is not named": {"a/table.yaml": EDITED},
    "a name without its prefix": {"a/root.py": "x = 'b.edited:K'", "b/edited.py": EDITED},
    "a computed name": {"a/root.py": "x = f'numbench.b.{y}:K'", "b/edited.py": EDITED},
    "a re-export beside what is imported": {
        "a/root.py": "from numbench.b import other",
        "b/__init__.py": EXPORTING,
        "b/edited.py": EDITED,
    },
    "a new re-export": {
        "a/root.py": "from numbench.b import other",
        "b/__init__.py": f"«|{EXPORTING}»",
    },
}


def fingerprints_round_the_edit(folder, files):
    empty = ["__init__.py", "a/__init__.py", "a/root.py", "b/__init__.py", "b/other.py"]
    for reading in (0, 1):
        for name, text in (dict.fromkeys(empty, "") | files).items():
            start, _, rest = text.partition("«")
            options, _, end = rest.partition("»")
            write_text(folder / name, start + (options or "|").split("|")[reading] + end)
        yield Code(folder).exact().of_module("numbench.a.root")


@pytest.mark.parametrize("case", COUNTS)
def test_what_is_imported_counts(tmp_path, case):
    before, after = fingerprints_round_the_edit(tmp_path, COUNTS[case])
    assert before != after


@pytest.mark.parametrize("case", DOES_NOT_COUNT)
def test_nothing_else_counts(tmp_path, case):
    before, after = fingerprints_round_the_edit(tmp_path, DOES_NOT_COUNT[case])
    assert before == after
