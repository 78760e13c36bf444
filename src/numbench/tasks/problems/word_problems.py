"""The base of the tasks that ask a fixed set of problems, or a variant of it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Self

from tqdm import tqdm

from numbench.io.errors import UserError
from numbench.io.files import digest_text
from numbench.scoring.scale_slips import SLIP_FACTORS
from numbench.tasks.item import Item
from numbench.tasks.problems.stock import stock_items
from numbench.tasks.problems.variants import Problem, variants_of
from numbench.tasks.prompt import Reply
from numbench.tasks.task import TaskOptions
from numbench.tasks.written import MOST_QUESTIONS, GradedReply, WrittenTask
from numbench.text.expected import scales_named_in
from numbench.text.numerals import format_exact
from numbench.text.reader import read_reply
from numbench.text.thinking import without_thinking


@dataclass(frozen=True)
class ProblemSet:
    """The problems that are scored, and any others by their split."""

    tested: Sequence[Problem]
    spare: Mapping[str, Sequence[Item]] = field(default_factory=dict)
    note: str = ""
    left_out: Mapping[str, int] = field(default_factory=dict)
    # Reads a whole published split, of which `spare` may hold only the short problems.
    read_split: Callable[[str], Sequence[Problem]] | None = None


class GradedWithSlips(GradedReply):
    """A graded reply, with whether it is right but for its sign, or but for its scale."""

    wrong_sign: bool
    wrong_scale: bool


class WordProblems(WrittenTask):
    """Asks the problems in their order or, under a limit, a seeded sample of them.

    A reply may give its answer in any scale, sign and precision that `Expected` allows.
    """

    def __init__(
        self, name: str, options: TaskOptions, problems: ProblemSet, variant: str = ""
    ) -> None:
        super().__init__(name, options)
        self._problems, self._variant, self.note = problems, variant, problems.note
        self.original = name.removesuffix(f"/{variant}") if variant else ""

    @property
    def variant_names(self) -> list[str]:
        """The names of its variants. It has none without equations."""
        has_equations = any(problem.has_working for problem in self._problems.tested)
        return variants_of(self.name) if has_equations else []

    def variant(self, name: str) -> Self:
        """Return the task of one of `variant_names`."""
        if not (known := self.variant_names):
            raise UserError(f"{name}: {self.name} has no equations, so it has no variants.")
        if name not in known:
            raise UserError(f"there is no {name}. Name {' or '.join(known)}.")
        return type(self)(name, self.options, self._problems, name.rpartition("/")[2])

    @property
    def has_items(self) -> bool:
        return bool(self._tested[0])

    @property
    def n_available(self) -> int:
        if self.options.split == "validation":
            return len(self.examples)
        return len(self._problems.tested) - self._tested[1]

    @property
    def left_out(self) -> dict[str, int]:
        return {"n_not_changed": self._tested[1]} if self._variant else {**self._problems.left_out}

    def read(self, reply: Reply, item: Item) -> str | None:
        answer = read_reply(reply.text, item.asked, reply.ending == "cut_short", has_steps=True)
        if not answer:
            return None
        # Where a reply must give its scale, `412 (in millions)` does.
        named = scales_named_in(without_thinking(reply.text)) if item.wanted == "scaled" else ()
        return format_exact(item.expected.in_its_terms(answer[0], named if len(named) == 1 else ()))

    def is_correct(self, read: str, item: Item) -> bool:
        return item.expected.agrees_with(Fraction(read), self.options.tolerance)

    @cached_property
    def reports_slips(self) -> bool:
        """Whether wrong signs and scales are counted apart, as they are if answers have scales."""
        return any(problem.item.scale for problem in self._problems.tested)

    def grade_reply(self, reply: Reply, item: Item) -> GradedReply:
        graded = super().grade_reply(reply, item)
        if not self.reports_slips:
            return graded
        read = None if graded["correct"] else graded["read"]

        def is_right_times(factor: Fraction) -> bool:
            tolerance = self.options.tolerance
            return item.expected.agrees_with(Fraction(read or 0) * factor, tolerance)

        may_be_slip = read is not None and item.expected.value != 0
        return GradedWithSlips(
            **graded,
            wrong_sign=may_be_slip and is_right_times(Fraction(-1)),
            wrong_scale=may_be_slip and any(map(is_right_times, SLIP_FACTORS)),
        )

    def on_split(self, split: str) -> Self:
        """Return the task with the problems of another split as those that it asks and changes."""
        if not self._problems.read_split:
            raise UserError(f"{self.name} has no {split} problems that can be changed.")
        problems = replace(self._problems, tested=self._problems.read_split(split))
        return type(self)(self.name, self.options, problems, self._variant)

    def items(self, split: str) -> Iterator[Item]:
        if split in ("test", "all"):
            if not self.has_items:
                raise UserError(f"{self.name}: no problem can be changed. Check the equations.")
            return iter(self._tested[0])
        if spare := self._problems.spare.get(split):
            return iter(sorted(spare, key=lambda item: digest_text(item.text)))
        return islice(stock_items(split), 200)

    def held_out(self, split: str) -> Iterator[Item]:
        tested = {problem.item.text for problem in self._problems.tested}
        return (item for item in self.items(split) if item.text not in tested)

    def for_training(self) -> Self:
        """Make any split that the set lacks from a tenth of its groups."""
        tested, spare = self._problems.tested, dict(self._problems.spare)
        if self._problems.read_split:
            spare["train"] = [x.item for x in self._problems.read_split("train")]
        if not spare.get("train"):
            spare["train"] = [x.item for x in tested if _tenth_of(x.item) != 0]
            tested = [x for x in tested if _tenth_of(x.item) == 0]
        if not spare.get("validation"):
            spare["validation"] = [item for item in spare["train"] if _tenth_of(item) == 1]
            spare["train"] = [item for item in spare["train"] if _tenth_of(item) != 1]
        if not (tested and spare["train"] and spare["validation"]):
            raise UserError(f"{self.name} has too few questions to train, validate and test on.")
        problems = replace(self._problems, tested=tested, spare=spare)
        return type(self)(self.name, self.options, problems, self._variant)

    def _with(self, options: TaskOptions) -> Self:
        task = type(self)(self.name, options, self._problems, self._variant)
        if (options.limit, options.seed) == (self.options.limit, self.options.seed):
            task._tested = self._tested  # Redrawing takes time.
        return task

    @cached_property
    def _tested(self) -> tuple[list[Item], int]:
        """The items, and how many problems were passed over since they could not be changed."""
        problems, limit = self._problems.tested, self.options.limit
        if limit and limit < len(problems):
            problems = sorted(problems, key=lambda problem: digest_text(problem.item.id))
        if not self._variant:
            return [problem.item for problem in problems], 0
        items: list[Item] = []
        passed_over = 0
        for problem in tqdm(problems, self.name, delay=3, leave=False):
            if item := problem.changed(self._variant, self.options.seed):
                items.append(item)
            else:
                passed_over += 1
            if len(items) == (limit or MOST_QUESTIONS + 1):
                break
        return items, passed_over


def _tenth_of(item: Item) -> int:
    return int(digest_text(item.group or item.context or item.question), 16) % 10
