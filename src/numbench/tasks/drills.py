"""Bare arithmetic on two whole numbers of one length, such as `372+945=`, for training decoders.

The test has the lengths of training, and longer ones up to twice the longest.
"""

import operator
import random
import zlib
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice

from numbench.io.errors import UserError
from numbench.io.runs import Run
from numbench.tasks.prompt import Prompt, Reply, Request
from numbench.tasks.task import Columns, Task
from numbench.tasks.written import MOST_QUESTIONS, Item, WrittenTask

DRILLS: dict[str, tuple[str, Callable[[int, int], int]]] = {
    "drills/add": ("+", operator.add),
    "drills/subtract": ("-", operator.sub),
    "drills/multiply": ("*", operator.mul),
    "drills/compare": (">", operator.gt),
}
_USUAL_DIGITS = 6
_SPLITS = ("test", "validation", *["train"] * 6)
_TRIES = 1000  # After so many draws that were asked already, a length has no more items.


class Drill(WrittenTask):
    """A drill of bare arithmetic.

    No pair of numbers is in two splits, in either order. Only training repeats an item.
    """

    note, is_generated = "generated", True
    wording_tokens = 4
    test_laps = 50

    @property
    def digits(self) -> int:
        return self.options.digits or _USUAL_DIGITS

    def items(self, split: str) -> Iterator[Item]:
        if split not in _SPLITS:
            raise UserError(f"{self.name} is generated, and has no split `{split}`. Leave it out.")
        draw = random.Random(self.options.seed_for(f"{self.name} {split}"))
        lengths = [*range(1, self.digits + 1)]
        if split == "train":
            return (self._item(*next(self._pairs(draw, x, split))) for x in cycle(lengths))
        if split == "validation":
            return self._distinct_items(draw, lengths, MOST_QUESTIONS, split)
        laps = MOST_QUESTIONS if self.options.limit else self.test_laps
        return self._distinct_items(draw, self._test_lap(), laps, split)

    def held_out(self, split: str) -> Iterator[Item]:
        return self.items(split)

    def longer_validation(self) -> Iterator[Item]:
        """Yield validation items of the lengths between the trained ones and twice the longest."""
        draw = random.Random(self.options.seed_for(f"{self.name} longer"))
        return self._distinct_items(draw, self._between, MOST_QUESTIONS, "validation")

    def questions(self, request: Request) -> list[Prompt]:
        style, template = self.options.style or "plain", self.options.template or "{question}"
        solved = tuple((item.question, str(item.answer)) for item in self._solved)
        return [
            Prompt(x.question, "", solved, style, self._room_for(x), template) for x in self.asked
        ]

    def grade(self, request: Request, answers: Sequence[Reply]) -> Columns:
        stretch = [item.details["digits"] / self.digits for item in self.asked]
        return super().grade(request, answers) | {"stretch": stretch}

    @property
    def _between(self) -> list[int]:
        return [*range(self.digits + 1, 2 * self.digits)]

    def _test_lap(self) -> list[int]:
        """List the lengths of one lap of the test. Those of the two scores come more often."""
        twice = 2 * self.digits
        return [self.digits, twice, *range(1, self.digits)] * 3 + [*self._between, twice, twice]

    def _distinct_items(
        self, draw: random.Random, lengths: list[int], laps: int, split: str
    ) -> Iterator[Item]:
        asked: set[tuple[int, int]] = set()
        used_up: set[int] = set()
        for digits in (x for _ in range(laps) for x in lengths if x not in used_up):
            tried = islice(self._pairs(draw, digits, split), _TRIES)
            if pair := next((pair for pair in tried if pair not in asked), None):
                asked.add(pair)
                yield self._item(*pair)
            else:
                used_up.add(digits)

    def _pairs(self, draw: random.Random, digits: int, split: str) -> Iterator[tuple[int, int]]:
        """Draw pairs of a split without end. Those to compare share any number of first digits."""
        least, is_compared = 10 ** (digits - 1) if digits > 1 else 0, DRILLS[self.name][0] == ">"
        while True:
            first, second = draw.randrange(least, 10**digits), draw.randrange(least, 10**digits)
            if is_compared and (own := 10 ** draw.randint(1, digits)) < 10**digits:
                second = first - first % own + second % own
            if split_of(first, second) == split and not (is_compared and first == second):
                yield first, second

    def _item(self, first: int, second: int) -> Item:
        (sign, work_out), digits = DRILLS[self.name], len(str(first))
        width = max(digits, self.digits) if self.options.padded else 1
        widest = len(str(int(work_out(10**width - 1, 0 if sign == "-" else 10**width - 1))))
        answer = int(work_out(first, second))
        written = f"{abs(answer):0{widest if self.options.padded else 1}}"
        return Item(
            f"{first:0{width}}{sign}{second:0{width}}=",
            f"-{written}" if answer < 0 else written,
            {"digits": digits, "operands": [str(first), str(second)]},
            "decimal",
        )


def split_of(first: int, second: int) -> str:
    """Return the split that a pair of numbers belongs to, in either order."""
    key = zlib.crc32(f"{min(first, second)} {max(first, second)}".encode())
    return _SPLITS[key % 1009 % len(_SPLITS)]


def is_built_in_drill(name: str) -> bool:
    """Tell whether a name stands for a drill of numbench's, or for a family of them."""
    return name in (*DRILLS, "drills", "long", "long/add", "long/subtract", "long/multiply")


def longest_trained(task: Task, examples: int = MOST_QUESTIONS) -> int | None:
    """Find the most digits in the training items of a user's own drill.

    A task is one if its items give their `digits`, and if some that are tested, but not all, are
    longer than any of the first `examples` of its training split. For any other, this is None.
    """
    if not isinstance(task, WrittenTask) or is_built_in_drill(task.name):
        return None
    tested = [x for item in task.asked if isinstance(x := item.details.get("digits"), int)]
    if len(tested) < len(task.asked):
        return None
    longest, longest_tested = 0, max(tested)
    for item in islice(task.items("train"), examples):
        digits = item.details.get("digits")
        if not isinstance(digits, int) or digits >= longest_tested:
            return None
        longest = max(longest, digits)
    return longest if longest >= max(min(tested), 1) else None


def with_stretch(run: Run, longest: int | None) -> Run:
    """Give each record its length over the `longest` of training, which sets longer ones apart."""
    if longest is None:
        return run
    return run.with_records(run.records.assign(stretch=run.records["digits"] / longest))
