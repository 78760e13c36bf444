"""The two files between the stages that list questions, ask a model, and grade its replies.

A question list says what is to be asked, by digests. The model's stage depends on that file and on
the back ends, so it reruns when a question changes, and not when a task's grading does.

A replies file holds the list and what the model gave back, before anything has read it. git keeps
it. Replies that could quote a text which may not be passed on lie under data/ instead, and the
file has only their digest. They are no output of a stage, or a clone would ask the model again.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, NotRequired, TypedDict

from numbench.io import paths
from numbench.io.errors import UserError
from numbench.io.files import atomic_folder, digest_text, write_json_lines, write_text
from numbench.io.provenance import Provenance, StoredSettings
from numbench.io.usage import Usage
from numbench.runs.journals import Kept
from numbench.tasks.prompt import Reply, Request, Style
from numbench.text.question import Ranking

FORMAT_VERSION = 1
REPLIES = paths.PREDICTIONS / "replies"
PRIVATE_REPLIES = Path("data/replies")
_FILE = "replies.jsonl"


class ListedTask(TypedDict):
    """A task of a question list."""

    is_public: bool  # Whether git may keep the replies.
    digests: dict[str, str]  # Of its questions, for each way in which it could be asked.


class QuestionList(TypedDict):
    """All that decides what one stage asks, and of which model. It holds no text of a corpus."""

    stage: str  # The name of that stage in DVC, for messages.
    tasks: dict[str, ListedTask]
    settings: StoredSettings  # As they are recorded with the results, but for the `tolerance`.
    model: NotRequired[StoredSettings]  # The keys of a `ModelEntry` that the user has set.
    training: NotRequired[StoredSettings]  # Those of a `Training`.
    sources: NotRequired[dict[str, str]]  # The fingerprint of each file that a model is made of.
    abilities: NotRequired[list[Request]]  # The model's, which decide how a user's file is asked.
    seeds: NotRequired[dict[str, Provenance]]  # How each decoder that was asked was trained.
    is_probes: NotRequired[bool]  # Whether a corpus of the prediction study is a set of probes.


class Answers(NamedTuple):
    """A model's answers to some questions, and the digest of those questions."""

    questions: str
    values: Sequence[Any]


@dataclass(frozen=True)
class TaskReplies:
    """What a model gave for one task, and how it was asked."""

    request: Request
    style: Style | None  # None unless the answers were generated.
    answers: Answers
    provenance: Provenance  # Of the model and the machine.
    served: Provenance  # What a server said of its replies.
    trials: Mapping[Style, Answers] = field(default_factory=dict)  # They chose the style.


class _StoredAnswers(TypedDict):
    questions: str
    values: list[Kept]
    # Each reply's tokens in, out and of thinking. Its seconds would make two runs' files differ.
    tokens: NotRequired[list[list[int | None]]]


class _Content(TypedDict):
    """The part of a task's replies that can quote a text."""

    answers: _StoredAnswers
    trials: dict[Style, _StoredAnswers]


class _Line(TypedDict):
    """A task's line in a replies file. It has its `content`, or else the digest of that."""

    task: str
    request: Request
    style: Style | None
    provenance: Provenance
    served: Provenance
    content: NotRequired[_Content]
    private: NotRequired[str]


def questions_file(cell: Path) -> Path:
    """Return the path of the question list of a cell such as `evaluation/small`."""
    return Path("data/questions", cell, "questions.json")


def replies_folder(cell: Path) -> Path:
    """Return the folder in which git keeps a cell's replies."""
    return REPLIES / cell


def write_replies(
    cell: Path, listed: QuestionList, replies: Mapping[str, TaskReplies], is_public: set[str]
) -> None:
    """Store a cell's replies by their keys. git gets the content of those in `is_public`."""
    lines: list[object] = [{"format_version": FORMAT_VERSION, "asked": listed}]
    for key, task in replies.items():
        content = _Content(
            answers=_encoded(task.request, task.answers),
            trials={style: _encoded("generate", trial) for style, trial in task.trials.items()},
        )
        line = _Line(
            task=key,
            request=task.request,
            style=task.style,
            provenance=task.provenance,
            served=task.served,
        )
        if key in is_public:
            line["content"] = content
        else:
            text = json.dumps({"format_version": FORMAT_VERSION, **content})
            # Named by their content, so that each branch in git still finds its own.
            line["private"] = digest_text(text)
            write_text(_private_file(cell, line["private"]), text)
        lines.append(line)
    with atomic_folder(replies_folder(cell)) as folder:
        write_json_lines(folder / _FILE, lines)


class StoredReplies:
    """A cell's replies file, read back."""

    def __init__(self, cell: Path) -> None:
        self._cell, self.file = cell, replies_folder(cell) / _FILE
        try:
            header, *lines = map(json.loads, self.file.read_bytes().splitlines())
            is_newer = header["format_version"] > FORMAT_VERSION
            if not is_newer:
                self.listed: QuestionList = header["asked"]
                self._lines: dict[str, _Line] = {line["task"]: line for line in lines}
        except FileNotFoundError:
            raise UserError(f"{self.file} has not been made. Run `dvc repro`.") from None
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{self.file} is damaged. Restore it from git.") from None
        if is_newer:
            raise UserError(f"{self.file} was written by a newer numbench. Upgrade to read it.")

    @staticmethod
    def exist(cell: Path) -> bool:
        """Tell whether a cell has replies. One that an earlier release ran has none."""
        return (replies_folder(cell) / _FILE).is_file()

    @property
    def advice(self) -> str:
        """A sentence that tells the user how to get new replies."""
        return f"To ask the model again, run `dvc repro --force -s {self.listed['stage']}`."

    def provenance_of(self, key: str) -> Provenance:
        """Return what made a task's replies, which is known even where they are missing."""
        return self._line(key)["provenance"]

    def read(self, key: str) -> TaskReplies | None:
        """Return a task's replies, or None if they are private and not on this machine."""
        line = self._line(key)
        if (content := line.get("content") or self._read_private(line["private"])) is None:
            return None
        return TaskReplies(
            line["request"],
            line["style"],
            _decoded(line["request"], content["answers"]),
            line["provenance"],
            line["served"],
            {style: _decoded("generate", trial) for style, trial in content["trials"].items()},
        )

    def _line(self, key: str) -> _Line:
        if key not in self._lines:
            raise UserError(f"{self.file} has no replies for {key}. Restore it from git.")
        return self._lines[key]

    def _read_private(self, digest: str) -> _Content | None:
        if not (file := _private_file(self._cell, digest)).is_file():
            return None
        if digest_text(text := file.read_text("utf-8", errors="replace")) != digest:
            raise UserError(f"{file} is damaged. {self.advice}")
        return json.loads(text)


def _private_file(cell: Path, digest: str) -> Path:
    return PRIVATE_REPLIES / cell / f"{digest}.json"


def _encoded(request: Request, answers: Answers) -> _StoredAnswers:
    values = list(answers.values)  # JSON takes a label as it is.
    if request == "rank":
        values = [[list(ranking.values), ranking.is_every_candidate] for ranking in values]
    elif request == "generate":
        values = [[reply.text, reply.ending] for reply in values]
    stored = _StoredAnswers(questions=answers.questions, values=values)
    if request == "generate" and any(x.usage.output_tokens for x in answers.values):
        stored["tokens"] = [list(reply.usage[:3]) for reply in answers.values]
    return stored


def _decoded(request: Request, stored: _StoredAnswers) -> Answers:
    values = stored["values"]
    if request == "rank":
        values = [Ranking(ranked, is_every_candidate=is_every) for ranked, is_every in values]
    elif request == "generate":
        pairs = zip(values, stored.get("tokens", [[]] * len(values)), strict=True)
        values = [Reply(text, ending, Usage(*tokens)) for (text, ending), tokens in pairs]
    return Answers(stored["questions"], values)
