"""What every harness is given: a task's prompts, and the grade of a reply to one."""

from functools import cache

from numbench.config.evaluated import ModelEntry
from numbench.tasks.prompt import Prompt, Reply, Style
from numbench.tasks.registry import PROBLEM_SETS, expand_names, open_tasks
from numbench.tasks.task import TaskOptions
from numbench.tasks.written import GradedReply, WrittenTask

SKILLS = expand_names(["skills"])
PROBLEMS = expand_names([f"{name}/all" for name in PROBLEM_SETS])
PLAIN_TOKENS = 384  # The room of the longest plain answer, which is a working of GSM8K's.
USUAL_TOKENS = 2048  # What a chat API is asked for at first.
MOST_TOKENS: int = ModelEntry.model_fields["max_tokens"].default  # As in `numbench eval`.


@cache
def offered_task(name: str, limit: int | None = None, shots: int = 5) -> WrittenTask:
    """Open a task once, however many replies a harness has graded."""
    task = open_tasks([name], TaskOptions(limit=limit, shots=shots))[name]
    assert isinstance(task, WrittenTask)
    return task


def prompts_of(task: WrittenTask, style: Style) -> list[Prompt]:
    """Return a task's prompts in one style."""
    return task.varied(style=style).questions("generate")


def grade(task: WrittenTask, place: int, reply: Reply) -> GradedReply:
    """Grade the reply to the item at `place`, as `numbench eval` does."""
    return task.grade_reply(reply, task.asked[place])
