"""Training's fingerprint changes with all that can move its result, and with no mere wording.

Each test edits a copy of the real package.
"""

import ast
import random

import pytest
from support import append, copy_of_the_code

STEP = "train_numerals"
# Training imports the first module. In each case it is then made to call `probe` there.
PROBED, CALLER = "training/search.py", f"pipeline/verbs/{STEP}.py"
PREAMBLE = """
from numbench.io.errors import UserError, say
from tqdm import tqdm
"""


@pytest.fixture
def code(tmp_path):
    return copy_of_the_code(tmp_path)


@pytest.fixture(scope="module")
def fingerprint_with(tmp_path_factory):
    """The fingerprint once some statements are added, and maybe a file beside them."""
    code = copy_of_the_code(tmp_path_factory.mktemp("probed"))
    append(code.package / CALLER, "from numbench.training.search import probe\nprobe()\n")
    original = (code.package / PROBED).read_text() + PREAMBLE + "def _use(): UserError, say, tqdm\n"

    def fingerprint(text):
        added, _, beside = text.partition("\n--\n")
        (code.package / PROBED).write_text(original + added + "\n")
        for name in ("beside.py", "beside.json"):
            (code.package / PROBED).with_name(name).write_text(beside)
        return code.of_step(STEP)

    return fingerprint


def both_readings(case):
    """`a «b|c»` is `a b`, and then `a c`."""
    before, _, rest = case.partition("«")
    options, _, after = rest.partition("»")
    return [before + option + after for option in options.split("|")]


CAN_MOVE_A_RESULT = {
    "a default": "def probe(x=«1|2»): return x",
    "a constant": "K = «1|2»\ndef probe(): return K",
    "a constant that is bound again": "K = 1\ndef probe(): return K\nK = «1|2»",
    "one of several constants": "J, K = 0, «1|2»\ndef probe(): return K",
    "the order of bindings": "«K = 1\nK = 2|K = 2\nK = 1»\ndef probe(): return K",
    "a helper's helper": "def g(): return «1|2»\ndef f(): return g()\ndef probe(): return f",
    "a base class": "class A:\n def f(self): return «1|2»\nclass probe(A): ...",
    "what a name is imported from": "from «math|cmath» import exp\ndef probe(): return exp",
    "a call on import": "import torch\ntorch.manual_seed(«1|2»)",
    "a call in an unused constant": "import torch\n_ = torch.manual_seed(«1|2»)",
    "a call in an unused default": "import torch\ndef f(x=torch.manual_seed(«1|2»)): ...",
    "a call in an unused class": "import torch\nclass A:\n x = torch.manual_seed(«1|2»)",
    "a call in an annotation": "import torch\ndef f(x: torch.manual_seed(«1|2»)): ...",
    "a function called on import": "def f(): print(«1|2»)\n_ = f()",
    "a stored item": "import os\nos.environ['A'] = '«1|2»'",
    "a list that grows": "K = []\nL = K\nL += [«1|2»]\ndef probe(): return K",
    "an iterator that is used up": "K = iter('ab')\n_ = [«*K|K»]\ndef probe(): return K",
    "a registering decorator": "import atexit\n@atexit.register\ndef f(): return «1|2»",
    "a subclass": "class probe: ...\nclass B(probe):\n x = «1|2»",
    "a metaclass": "class B(metaclass=type):\n x = «1|2»",
    "a library that is imported": "import «scipy|sklearn»\ndef f(): return scipy, sklearn",
    "a part of a library": "import torch.«fx|onnx»\ndef f(): return torch",
    "a future": "«from __future__ import annotations|pass»",
    "the module's __getattr__": "def __getattr__(name): return «1|2»",
    "a name in globals()": "def f(): return «1|2»\ndef probe(x): return globals()[x]",
    "a class named by its module": "class A:\n x = «1|2»\ndef probe(): return f'{__name__}:A'",
    "the condition of a raise": "def probe(x):\n if x > «1|2»: raise UserError('a')",
    "a raise": "def probe(x):\n if x: «raise |»UserError('a')",
    "the kind of error": "def probe(): raise «ValueError|TypeError»('a')",
    "an error that carries data": "class Found(Exception): ...\ndef probe(): raise Found('«a|b»')",
    "an error that handlers read": "def probe(): raise RuntimeError('«out of memory|other»')",
    "a call in a message": "def probe(x): say(f'a {x.pop(«0|1»)}')",
    "when a message calls": "def probe(x): say(x.pop() if «x|not x» else 'a')",
    "what a message calls": "def f(): print(«1|2»)\ndef probe(): say('a' + f())",
    "what a bar goes through": "def probe(): return [*tqdm('«ab|cd»', 'a')]",
    "another say": "def probe(say): return say('«a|b»')",
    "a say that is replaced": "def say(x): return x\ndef probe(): return say('«a|b»')",
    "a field's type": "import pydantic\nclass probe(pydantic.BaseModel):\n x: «int|float» = 1",
    "a field's later type": "class probe:\n x: 'list[K]'\nK = «int|float»",
    "whether it is a field": "class probe:\n x«: int|» = 1",
    "a decorated function's type": "import pydantic\n@pydantic.validate_call\n"
    "def probe(x: «int|float»): ...",
    "a type that is looked up": "import typing\ndef f(x: «int|float»): ...\n"
    "def probe(): return typing.get_type_hints(f)",
    "a data file": "def probe(): return open('beside.json')\n--\n«1|2»",
    "a script beside it": "def probe(): return 'beside.py'\n--\nK = «1|2»",
    "an import in a function": "def probe():\n from .beside import K\n--\nK = «1|2»",
    "a module's attribute": "from . import beside\ndef probe(): return beside.K\n--\nK = «1|2»",
    "a full name": "import numbench.training.beside\n"
    "def probe(): return numbench.training.beside.K\n--\nK = «1|2»",
    "a module that is handed round": "from . import beside\n"
    "def probe(x): return getattr(beside, x)\n--\nK = «1|2»",
    "a package that is handed round": "from numbench import training\n"
    "def probe(x): return getattr(training, x)\n--\nK = «1|2»",
    "an import of everything": "from .beside import *\ndef probe(): return K\n--\nK = «1|2»",
    "an import that is never mentioned": "from . import beside\n--\nK = «1|2»",
    "an import path": "def probe(): return 'numbench.training.beside:K'\n--\nK = «1|2»",
    "a module imported for something else": "from .beside import K\ndef f(): K\n--\nprint(«1|2»)",
}
CANNOT = {
    "an error's wording": "def probe(x): raise UserError(«'a'|f'b {x!r}, ' + 'c' if x else 'd'»)",
    "a note's wording": "def probe(x): say(f'«a|b» {len(x):,}')",
    "advice in a constant": "ADVICE = '«a|b»'\ndef probe(): raise ValueError(f'a {ADVICE}')",
    "a bar's title": "def probe(x): return tqdm(x, '«a|b»', unit='c')",
    "a parameter's type": "def probe(x«|: int») -> None: ...",
    "a method's type": "class probe:\n @property\n def f(self)«| -> int»: ...",
    "a variable's type": "def probe():\n x«|: int» = 1",
    "a type that only annotates": "K = «int|float»\ndef probe(x: K): ...",
    "a function that is not called": "def probe(): ...\n«|def f(): print(1)»",
    "a constant that is not used": "import re\nK = re.compile('«a|b»')",
    "a class that is not used": "import dataclasses\n@dataclasses.dataclass\nclass A:\n x = «1|2»",
    "an import for another function": "«|import shlex\nfrom .beside import K\ndef f(): shlex, K»",
    "a module's other attribute": "from . import beside\n"
    "def probe(): return beside.K\n--\nK = 0\nL = «1|2»",
    "a file that is not named": "def probe(): ...\n--\n«1|2»",
}


@pytest.mark.slow
@pytest.mark.parametrize("case", CAN_MOVE_A_RESULT)
def test_what_can_move_a_result_counts(fingerprint_with, case):
    first, second = both_readings(CAN_MOVE_A_RESULT[case])
    assert fingerprint_with(first) != fingerprint_with(second)


@pytest.mark.parametrize("case", CANNOT)
def test_what_cannot_move_a_result_does_not_count(fingerprint_with, case):
    first, second = both_readings(CANNOT[case])
    assert first != second and fingerprint_with(first) == fingerprint_with(second)


@pytest.mark.slow
def test_rewording_every_error_and_note_reruns_nothing(code):
    before, reworded = code.fingerprints(), 0
    for file in code.package.rglob("*.py"):
        tree = ast.parse(file.read_bytes())
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and ast.unparse(node.func) in ("UserError", "say"):
                message, reworded = node.args[0], reworded + 1
                for part in message.values if isinstance(message, ast.JoinedStr) else [message]:
                    if isinstance(part, ast.Constant):
                        part.value = f"Sorry, {part.value}"
        file.write_text(ast.unparse(tree))
    assert reworded > 100 and code.fingerprints() == before


def test_any_number_in_the_training_loop_or_its_model_counts(code):
    files = [code.package / "training" / name for name in ("fit.py", "steps.py", "graphs.py")]
    files += [code.package / "backends/masked" / name for name in ("passages.py", "rows.py")]
    before, draw = code.of_step(STEP), random.Random(0)
    for file in files:
        tree = ast.parse(original := file.read_text())
        in_messages = {x for y in ast.walk(tree) if type(y) is ast.JoinedStr for x in ast.walk(y)}
        constants = (x for x in ast.walk(tree) if type(x) is ast.Constant and x not in in_messages)
        numbers = [node for node in constants if type(node.value) in (int, float)]
        for node in draw.sample(numbers, min(6, len(numbers))):
            node.value += 1
            file.write_text(ast.unparse(tree))
            assert code.of_step(STEP) != before, f"{file.name}:{node.lineno}"
            node.value -= 1
        file.write_text(original)
    assert code.of_step(STEP) == before
