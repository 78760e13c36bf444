"""The `guess_parity` stages: one rule says whether each of some numbers is even."""

import pyarrow as pa

from numbench.io import paths
from numbench.io.files import atomic_folder
from numbench.io.runs import Run, write_cell
from numbench.steps.inputs import Inputs

RULES = {"last_digit": lambda number: number % 10, "first_digit": lambda number: str(number)[0]}


def run(inputs: Inputs, rule: str) -> None:
    numbers = range(100, 100 + inputs.parameter("toy", "count"))
    ids, gold = list(map(str, numbers)), [_parity(number) for number in numbers]
    examples = pa.table({"id": ids, "group": ids, "gold": gold})
    guesses = [_parity(int(RULES[rule](number))) for number in numbers]
    with atomic_folder(paths.results("toy", "parity") / rule) as folder:
        write_cell(folder, rule, Run.of("parity", "labels", examples, {"pred": guesses}))


def _parity(number: int) -> str:
    return "odd" if number % 2 else "even"
