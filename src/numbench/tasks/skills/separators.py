"""A skill's own questions, with thousands separators in their numbers."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Self

from numbench.io.errors import UserError
from numbench.tasks.item import Item
from numbench.tasks.task import TaskOptions
from numbench.tasks.written import WrittenTask

# Nobody writes them after a point, or in a fraction.
_LONG_WHOLE_PART = re.compile(r"(?<![0-9./])[0-9]{4,}+(?!/)")


class WithSeparators(WrittenTask):
    """Asks those of a skill's test items that change, under their ids, so that the two pair up.

    The solved examples are the skill's own, with separators in their answers too.
    """

    note, is_generated = "generated", True

    def __init__(self, name: str, skill: WrittenTask) -> None:
        super().__init__(name, skill.options)
        self._skill, self.original = skill, skill.name
        self.instruction, self.chance = skill.instruction, skill.chance

    def items(self, split: str) -> Iterator[Item]:
        skill = self._skill
        if split != (self.options.split or "test"):
            return map(_separated, skill.items(split))
        examples = zip(skill.asked, skill.examples["id"].to_pylist(), strict=True)
        changed = [
            replace(_separated(item), id=key, group=item.question)
            for item, key in examples
            if _LONG_WHOLE_PART.search(item.question)
        ]
        if not changed:
            raise UserError(f"{self.name}: no question has a number of 4 digits. Raise --limit.")
        return iter(changed)

    def held_out(self, split: str) -> Iterator[Item]:
        return self.items(split)

    def _with(self, options: TaskOptions) -> Self:
        return type(self)(self.name, self._skill._with(options))


def _separated(item: Item) -> Item:
    question, answer = (
        _LONG_WHOLE_PART.sub(lambda digits: f"{int(digits[0]):,}", str(text))
        for text in (item.question, item.answer)
    )
    return replace(item, question=question, working=answer)
