"""A task: what is asked and how it is graded, with no model."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, ClassVar, NotRequired, Self, TypedDict

import pyarrow as pa

from numbench.config.evaluated import Asking
from numbench.io.errors import UserError
from numbench.io.runs import Run
from numbench.scoring.metric import Grading
from numbench.tasks.prompt import Request, Style, read_system_prompt, read_template
from numbench.text.asked import Wanted

Columns = dict[str, Any]  # Each has one value for each example.


class TranscriptRow(TypedDict):
    """What was asked, replied and read for one example. An item's `details` follow these keys."""

    id: str
    context: NotRequired[str]
    question: str
    prompt: str
    reply: str
    read: str | None
    answer: str
    scale: NotRequired[str]
    correct: bool
    cut_short: bool
    wanted: NotRequired[Wanted]
    stretch: NotRequired[float]


@dataclass(frozen=True)
class TaskOptions:
    """Which of a task's examples are asked, and how they are put. A task uses those that apply."""

    limit: int | None = None
    split: str | None = None
    window: int = 128
    digits: int | None = None  # The longest numbers of a generated task.
    padded: bool = False  # Whether a drill's numbers are filled up with zeros.
    requests: tuple[Request, ...] = ("rank", "generate")  # For a gap, the preferred one first.
    shots: int = 5
    style: Style | None = None  # By default, the better one for the model.
    template: str = ""  # A user's own wording, round `{question}`.
    system: str = ""  # A system prompt. `runs.asking` adds it to the prompts of every task.
    tolerance: Fraction = Fraction(0)  # Of a written answer, as a share of the right one.
    reading: Mapping[str, Any] = field(default_factory=dict)  # How a user's file is read.
    label_map: Mapping[str, str] = field(default_factory=dict)  # From a model's labels to ours.
    seed: int = 0  # Of generated and redrawn numbers. Scores are always on those of 0.
    test_digits: int | None = None  # The longest numbers that a long drill is tested on.

    def seed_for(self, name: str) -> int:
        """Return the seed of one stream of random numbers, such as a split of a skill."""
        return zlib.crc32((f"{name} {self.seed}" if self.seed else name).encode())

    def as_for(self, entry: Asking) -> Self:
        """Take over the options that are set beside a model."""
        template = read_template(Path(entry.prompt)) if entry.prompt else ""
        return replace(
            self,
            limit=entry.limit,
            requests=_gap_requests(entry),
            shots=entry.shots,
            style=entry.style,
            template=template,
            system=read_system_prompt(Path(entry.system)) if entry.system else "",
            tolerance=Fraction(str(entry.tolerance)),
        )


def _gap_requests(entry: Asking) -> tuple[Request, ...]:
    requests: tuple[Request, ...] = ("rank", "generate")
    preferred = requests[::-1] if entry.wants_writing else requests
    return preferred[:1] if entry.guess else preferred


class Task(ABC):
    """Examples, the question that each puts to a model, and the grading of its answers."""

    grading: ClassVar[Grading]
    requests: tuple[Request, ...]  # The ways that it can be asked, the best first.
    note: str = ""  # What a reader of a score should know, such as that it is on a sample.
    is_generated = False  # Whether a program makes its items.
    original: str = ""  # The task whose examples this one changes, keeping their ids.

    def __init__(self, name: str, options: TaskOptions) -> None:
        self.name, self.options = name, options

    @property
    @abstractmethod
    def examples(self) -> pa.Table:
        """The examples that are asked, each with an `id`, a `group` and its answer, `gold`."""

    @property
    def n_available(self) -> int:
        """How many examples there are, of which those that are asked may be a sample."""
        return len(self.examples)

    @property
    def left_out(self) -> dict[str, int]:
        """How many of its source's rows cannot be asked, by a key for each reason."""
        return {}

    @abstractmethod
    def questions(self, request: Request) -> Sequence[Any]:
        """Return what the model is given for each example."""

    @abstractmethod
    def grade(self, request: Request, answers: Sequence[Any]) -> Columns:
        """Read the model's answers into the columns of a run. These hold no text of a corpus."""

    def baselines(self) -> dict[str, Columns]:
        """Return the columns of a run for each baseline, which is a rule that needs no model."""
        return {}

    def transcript(self, answers: Sequence[Any], run: Run) -> list[TranscriptRow]:
        """Return what was asked, replied and read for each example, if replies are generated."""
        return []

    def run_of(self, columns: Columns) -> Run:
        return Run.of(self.name, self.grading.name, self.examples, columns)

    def variant(self, name: str) -> "Task":
        """Return the variant with a name such as `svamp/redrawn`, whose numbers are changed."""
        raise UserError(f"{name}: {self.name} has no word problems, so it has no variants.")

    def trial(self, style: Style, size: int) -> Self | None:
        """Return the task on validation examples, for trying a style.

        It is None if there are none.
        """
        return self.varied(style=style, split="validation", limit=size)

    def varied(self, **options: Any) -> Self:
        """Return a copy of the task with other options."""
        return self._with(replace(self.options, **options))

    def _with(self, options: TaskOptions) -> Self:
        return type(self)(self.name, options)
