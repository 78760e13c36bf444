"""GSM8K: word problems of several steps, whose solved examples show their working."""

import json
import re

from numbench.corpora.download import fetch_published
from numbench.tasks.item import Item
from numbench.tasks.problems.solutions import SolvedProblem
from numbench.tasks.problems.word_problems import ProblemSet, WordProblems
from numbench.tasks.task import TaskOptions

NOTE = "GSM8K, by Cobbe et al. 2021"
_VALIDATION = 500  # The last problems of the training split.
_LONGEST_SOLVED = 400  # Characters, so that five fit in a small model.
_CALCULATION = re.compile("<<[^<>]*>>")
# Test problems whose published solution is wrong, or is one reading among several. They are
# model-labelled, and get no variants.
_DISPUTED = {119, 182, 189, 255, 368, 454, 515, 552, 648, 649, 711, 749, 768, 782}
_DISPUTED |= {1048, 1059, 1213, 1309}


class Gsm8k(WordProblems):
    """GSM8K's problems. A solved example's working stands on one line, where a plain reply ends."""

    instruction = 'Work step by step, and end with "The answer is" and the number.'
    wording_tokens = 256


def open_gsm8k(name: str, options: TaskOptions) -> Gsm8k:
    train = [problem.item for problem in _read_file("train")]
    short = [x for x in train[:-_VALIDATION] if len(x.question + x.working) <= _LONGEST_SOLVED]
    spare = {"train": short, "validation": train[-_VALIDATION:]}
    return Gsm8k(name, options, ProblemSet(_read_file("test"), spare, NOTE, read_split=_read_spare))


def _read_spare(split: str) -> list[SolvedProblem]:
    problems = _read_file("train")
    return problems[:-_VALIDATION] if split == "train" else problems[-_VALIDATION:]


def _read_file(split: str) -> list[SolvedProblem]:
    problems = []
    with fetch_published("gsm8k", f"{split}.jsonl").open(encoding="utf-8") as lines:
        for place, entry in enumerate(map(json.loads, lines)):
            steps, _, answer = _CALCULATION.sub("", entry["answer"]).rpartition("####")
            answer = answer.strip().replace(",", "")
            sentences = (f"{line.strip().rstrip('.')}." for line in steps.strip().split("\n"))
            working = " ".join([*sentences, f"The answer is {answer}."])
            item = Item(entry["question"], answer, working=working, id=f"{split}-{place}")
            solution = "" if split == "test" and place in _DISPUTED else entry["answer"]
            problems.append(SolvedProblem(item, solution=solution))
    return problems
