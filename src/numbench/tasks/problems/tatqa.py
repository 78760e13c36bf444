"""TAT-QA: arithmetic questions on a table and some paragraphs from a financial report."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from itertools import islice

from numbench.corpora.download import fetch_published
from numbench.io.files import digest_text
from numbench.tasks.documents.document import Document
from numbench.tasks.documents.questions import PLACES, Question, rounded
from numbench.tasks.documents.redrawing import redrawn
from numbench.tasks.documents.rescaling import rescaled
from numbench.tasks.item import Item
from numbench.tasks.problems.variants import Problem
from numbench.tasks.problems.word_problems import ProblemSet, WordProblems
from numbench.tasks.task import TaskOptions
from numbench.text.equations import Equation, parse_equation
from numbench.text.expected import scales_named_in

NOTE = "TAT-QA, by Zhu et al. 2021"
_TEST, _DEVELOPMENT = "tatqa_dataset_test_gold.json", "tatqa_dataset_dev.json"
_LONGEST_SOLVED = 700  # Characters of a document, so that five fit in a small model.
_SHOWN_IN_TURN = ("thousand", "percent", "million", "percent", "")  # The solved examples' scales.
# Test questions that can be read in two ways, or whose equation or scale is of something else, by
# the start of their ids. They are model-labelled, and get no variants.
_DISPUTED = tuple(
    """
    151b088f 22d19a40 3053dabc 3322bb65 40acacac 4478c71f 50d6a01b 597d5836 631f39ec 813141f8
    81f27f17 91add58b 941e08f0 a23b3dcb a3cfb44e aa1a4abf c068041c c10a228d ca10956c dfb916de
    e90582d9 f0b2fe06 fa9aaeae
    """.split()
)


@dataclass(frozen=True)
class TableProblem(Problem):
    """A question whose document can be redrawn or rescaled."""

    question: Question = field(kw_only=True)

    def changed(self, variant: str, seed: int = 0) -> Item | None:
        if self.item.id.startswith(_DISPUTED):
            return None
        is_rescaled = variant == "rescaled"
        if not (new := rescaled(self.question) if is_rescaled else redrawn(self.question, seed)):
            return None
        item = new.as_item()
        details = {**item.details, "equation": new.written_equation}
        return replace(item, details=details, wanted="scaled" if is_rescaled else "number")


class Tatqa(WordProblems):
    """TAT-QA's questions. Those on one document come together, so that it can be read once."""

    instruction = (
        'Show the calculation, and end with "The answer is" and the number. Give it to two '
        "decimal places if it is not whole, and with its scale (thousand, million or %) if it "
        "has one."
    )
    wording_tokens = 128

    def items(self, split: str) -> Iterator[Item]:
        if split == "train":
            return iter(self._problems.spare[split])
        by_document: dict[str, list[Item]] = {}
        for item in islice(super().items(split), self.options.limit):
            by_document.setdefault(item.group, []).append(item)
        return (item for items in by_document.values() for item in items)


def open_tatqa(name: str, options: TaskOptions) -> Tatqa:
    development = list(_read(_DEVELOPMENT))
    spare = {
        "train": _solved_examples(x for x in development if _split_of(x) == "train"),
        "validation": [x.as_item() for x in development if _split_of(x) == "validation"],
    }
    tested = list(map(_problem, _read(_TEST)))
    return Tatqa(name, options, ProblemSet(tested, spare, NOTE, read_split=_read_spare))


def _read_spare(split: str) -> list[TableProblem]:
    return [_problem(x) for x in _read(_DEVELOPMENT) if _split_of(x) == split]


def _problem(question: Question) -> TableProblem:
    return TableProblem(question.as_item(), question.equation, question=question)


def _split_of(question: Question) -> str:
    """Keep a fifth of the development documents for choosing a style."""
    return "train" if int(digest_text(question.group), 16) % 5 else "validation"


def _solved_examples(questions: Iterable[Question]) -> list[Item]:
    """Choose plain questions on short documents, one on each, that show every scale in turn."""
    short = [x for x in questions if len(x.document.text) <= _LONGEST_SOLVED and x.is_plain()]
    # An example must not teach a scale that its document does not give.
    left = [
        x
        for x in sorted(short, key=lambda x: digest_text(x.id))
        if x.scale == "percent" or bool(x.scale) == bool(scales_named_in(x.document.text))
    ]
    chosen: list[Question] = []
    while left:
        scale = _SHOWN_IN_TURN[len(chosen) % len(_SHOWN_IN_TURN)]
        chosen.append(next((x for x in left if x.scale == scale), left[0]))
        left = [x for x in left if x.group != chosen[-1].group]
    return [question.as_item() for question in chosen]


def _read(file: str) -> Iterator[Question]:
    """Yield the arithmetic questions of one of the published files."""
    text = fetch_published("tatqa", file).read_text(encoding="utf-8")
    for entry in json.loads(text, parse_float=Decimal):
        paragraphs = tuple(_on_one_line(x["text"]) for x in entry["paragraphs"])
        rows = tuple(tuple(map(_on_one_line, row)) for row in entry["table"]["table"])
        document, group = Document(paragraphs, rows), entry["table"]["uid"]
        for asked in entry["questions"]:
            if asked["answer_type"] != "arithmetic":
                continue
            answer, scale = Decimal(asked["answer"]), asked["scale"]
            if equation := _equation(asked["derivation"], answer, scale):
                # The file has 17.7 for 17.70, which would let 17.74 pass.
                answer = answer.quantize(rounded(equation.answer, scale))
            question = asked["question"].strip()
            yield Question(asked["uid"], group, document, question, answer, scale, equation)


def _equation(derivation: str, answer: Decimal, scale: str) -> Equation | None:
    """Parse a derivation so that it gives the answer in its scale. It is None if it does not."""
    if "%" in derivation:  # `(32% - 31%) * 100` is 32 - 31.
        derivation = re.sub(r"%|\* *100 *\Z", "", derivation)
    forms = [derivation, f"({derivation}) * 100"] if scale == "percent" else [derivation]
    for equation in map(parse_equation, forms):
        if equation and 2 * 10**PLACES * abs(equation.answer - Fraction(answer)) <= 1:
            return equation
    return None


def _on_one_line(text: str) -> str:
    return " ".join(text.split())
