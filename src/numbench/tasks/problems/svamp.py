"""SVAMP: 1,000 word problems of one or two steps, each with its equation."""

from fractions import Fraction

from numbench.corpora.download import fetch_published
from numbench.io.errors import UserError
from numbench.io.files import read_json
from numbench.tasks.item import Item
from numbench.tasks.problems.variants import Problem
from numbench.tasks.problems.word_problems import ProblemSet, WordProblems
from numbench.tasks.task import TaskOptions
from numbench.text.equations import parse_equation
from numbench.text.numerals import format_exact

NOTE = "SVAMP, by Patel, Bhattamishra and Goyal 2021"


def open_svamp(name: str, options: TaskOptions) -> WordProblems:
    if options.split == "validation":
        raise UserError(f"--split: {name} has only test problems. Leave it out.")
    problems = []
    for entry in read_json(fetch_published("svamp", "SVAMP.json")):
        answer = format_exact(Fraction(str(entry["Answer"])))
        item = Item(_joined(entry["Body"], entry["Question"]), answer, id=entry["ID"])
        problems.append(Problem(item, parse_equation(entry["Equation"])))
    return WordProblems(name, options, ProblemSet(problems, note=NOTE))


def _joined(body: str, question: str) -> str:
    """Join the two. A body with no final stop mostly ends in a clause that begins with `If`."""
    body = body.strip()
    if body.endswith((".", "?", "!", ",")):
        return f"{body} {question}"
    if body.rpartition(". ")[2].startswith("If "):
        return f"{body}, {question[:1].lower()}{question[1:]}"
    return f"{body}. {question}"
