"""How often our grading of real replies agrees with that of their publishers.

Each file of the folder has `id`, `question`, `answer`, `reply` and `graded_right` on every line.
    python analyses/reader_agreement.py FOLDER > analyses/results/reader_agreement.md
"""

import json
import sys
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

from numbench.corpora.files.sheet import Dialect
from numbench.io.errors import errors_as_messages
from numbench.tasks.given_replies import read_predictions


class ReplyFile(NamedTuple):
    """A file of replies, and the least agreement that we accept on it, in percent."""

    title: str
    floor: float
    tolerance: Fraction = Fraction(0)


SOURCES = {
    "gsm8k-gpt-3.5": ReplyFile("GPT-3.5 on GSM8K", 99),
    "gsm8k-gpt-4": ReplyFile("GPT-4 on GSM8K", 99.5),
    "gsm8k-metamath": ReplyFile("MetaMath on GSM8K", 99.5),
    "gsm8k-llama-json": ReplyFile("Llama 3.1 8B on GSM8K, in JSON", 99.5),
    "svamp-davinci": ReplyFile("text-davinci-003 on SVAMP", 97.5),
    "finance": ReplyFile("GPT-4 and Claude 2 on FinanceBench, within 1%", 92, Fraction(1, 100)),
}


class Agreement(NamedTuple):
    """The number of replies, and the percentages that each side calls right and that agree."""

    replies: int
    theirs: float
    ours: float
    agreed: float


def agreement(folder: Path, name: str) -> Agreement:
    file = folder / f"{name}.jsonl"
    lines = file.read_text(encoding="utf-8").splitlines()
    theirs = [json.loads(line)["graded_right"] for line in lines]
    ours = read_predictions(file, Dialect(), tolerance=SOURCES[name].tolerance).records["correct"]
    counts = sum(theirs), ours.sum(), (ours == theirs).sum()
    return Agreement(len(theirs), *(100 * count / len(theirs) for count in counts))


def as_table(agreements: dict[str, Agreement]) -> str:
    header = ["Replies of", "n", "Right, they say", "Right, we say", "Agreement", "Floor"]
    rows = [(SOURCES[name].title, *row, SOURCES[name].floor) for name, row in agreements.items()]
    return tabulate(rows, header, "pipe", floatfmt=".1f")


if __name__ == "__main__":
    with errors_as_messages():
        print(as_table({name: agreement(Path(sys.argv[1]), name) for name in SOURCES}))
