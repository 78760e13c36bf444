"""GSM8K: word problems of several steps, whose solved examples show their working."""

import json
import re
from dataclasses import replace
from typing import Self

from numbench.corpora.download import fetch_published
from numbench.tasks.item import Item
from numbench.tasks.problems.variants import Problem
from numbench.tasks.problems.word_problems import ProblemSet, WordProblems
from numbench.tasks.task import TaskOptions

NOTE = "GSM8K, by Cobbe et al. 2021"
_VALIDATION = 500  # The last problems of the training split.
_LONGEST_SOLVED = 400  # Characters, so that five fit in a small model.
_CALCULATION = re.compile("<<[^<>]*>>")


class Gsm8k(WordProblems):
    """GSM8K's problems. A solved example's working stands on one line, where a plain reply ends."""

    instruction = 'Work step by step, and end with "The answer is" and the number.'
    wording_tokens = 256

    def for_training(self) -> Self:
        spare = {**self._problems.spare, "train": _read_split("train")[:-_VALIDATION]}
        return type(self)(self.name, self.options, replace(self._problems, spare=spare))


def open_gsm8k(name: str, options: TaskOptions) -> Gsm8k:
    train = _read_split("train")
    short = [x for x in train[:-_VALIDATION] if len(x.question + x.working) <= _LONGEST_SOLVED]
    spare = {"train": short, "validation": train[-_VALIDATION:]}
    return Gsm8k(name, options, ProblemSet(list(map(Problem, _read_split("test"))), spare, NOTE))


def _read_split(split: str) -> list[Item]:
    items = []
    with fetch_published("gsm8k", f"{split}.jsonl").open(encoding="utf-8") as lines:
        for place, entry in enumerate(map(json.loads, lines)):
            steps, _, answer = _CALCULATION.sub("", entry["answer"]).rpartition("####")
            answer = answer.strip().replace(",", "")
            sentences = (f"{line.strip().rstrip('.')}." for line in steps.strip().split("\n"))
            working = " ".join([*sentences, f"The answer is {answer}."])
            items.append(Item(entry["question"], answer, working=working, id=f"{split}-{place}"))
    return items
