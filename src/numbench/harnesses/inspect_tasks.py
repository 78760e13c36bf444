"""The tasks for Inspect, which finds this module by its `inspect_ai` entry point.

Inspect imports it for every command, so each task imports the rest of numbench when it is made.
"""

from collections.abc import Iterator
from itertools import chain, zip_longest

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, GenerateConfig
from inspect_ai.scorer import (
    CORRECT,
    INCORRECT,
    Score,
    Scorer,
    Target,
    accuracy,
    grouped,
    scorer,
    stderr,
)
from inspect_ai.solver import TaskState

_MESSAGES = {"user": ChatMessageUser, "assistant": ChatMessageAssistant}


@task
def skills(skill: str | None = None, limit: int | None = None, shots: int = 5) -> Task:
    """The eleven number skills, or one `skill`. `limit` is the number of questions for each."""
    from numbench.harnesses.offered import SKILLS

    names = [name for name in SKILLS if skill in (None, name, name.removeprefix("skills/"))]
    if not names:
        raise ValueError(f"'{skill}' is no skill. They are {', '.join(SKILLS)}.")
    return _task(names, limit, shots)


@task
def svamp(limit: int | None = None, shots: int = 5) -> Task:
    """SVAMP's word problems."""
    return _task(["svamp"], limit, shots)


@task
def svamp_redrawn(limit: int | None = None, shots: int = 5) -> Task:
    """SVAMP with other numbers of the same size."""
    return _task(["svamp/redrawn"], limit, shots)


@task
def svamp_larger(limit: int | None = None, shots: int = 5) -> Task:
    """SVAMP with numbers a thousand times larger."""
    return _task(["svamp/larger"], limit, shots)


@task
def svamp_words(limit: int | None = None, shots: int = 5) -> Task:
    """SVAMP with its numbers in words."""
    return _task(["svamp/words"], limit, shots)


@task
def gsm8k(limit: int | None = None, shots: int = 5) -> Task:
    """GSM8K's word problems, after solved ones that show their working."""
    return _task(["gsm8k"], limit, shots)


@task
def gsm8k_redrawn(limit: int | None = None, shots: int = 5) -> Task:
    """GSM8K with other numbers of the same size."""
    return _task(["gsm8k/redrawn"], limit, shots)


@task
def gsm8k_larger(limit: int | None = None, shots: int = 5) -> Task:
    """GSM8K with numbers a thousand times larger."""
    return _task(["gsm8k/larger"], limit, shots)


@task
def tatqa(limit: int | None = None, shots: int = 5) -> Task:
    """TAT-QA's arithmetic questions on tables from financial reports."""
    return _task(["tatqa"], limit, shots)


@task
def tatqa_redrawn(limit: int | None = None, shots: int = 5) -> Task:
    """TAT-QA with other numbers in the tables."""
    return _task(["tatqa/redrawn"], limit, shots)


@task
def tatqa_rescaled(limit: int | None = None, shots: int = 5) -> Task:
    """TAT-QA with millions for thousands, or the reverse."""
    return _task(["tatqa/rescaled"], limit, shots)


@scorer(metrics=[accuracy(), stderr(cluster="group"), grouped(accuracy(), "task", all=False)])
def exact(limit: int | None = None, shots: int = 5) -> Scorer:
    """Grade with numbench's reader. Inspect's own numeric match keeps only five digits."""
    from numbench.harnesses.offered import grade, offered_task
    from numbench.tasks.prompt import Ending, Reply

    endings: dict[str, Ending] = {
        "max_tokens": "cut_short",
        "model_length": "cut_short",
        "content_filter": "refused",
    }

    async def score(state: TaskState, target: Target) -> Score:
        output = state.output
        ending = endings.get(output.stop_reason, "finished") if output.choices else "finished"
        reply = Reply("" if ending == "refused" else output.completion, ending)
        asked = offered_task(state.metadata["task"], limit, shots)
        row = grade(asked, state.metadata["place"], reply)
        return Score(value=CORRECT if row["correct"] else INCORRECT, answer=row["read"])

    return score


def _task(names: list[str], limit: int | None, shots: int) -> Task:
    from numbench.harnesses.inspect_solver import greedy_with_room

    # In turns, so that Inspect's own --limit goes evenly round the skills.
    turns = zip_longest(*(_samples(name, limit, shots) for name in names))
    return Task(
        dataset=list(filter(None, chain.from_iterable(turns))),
        solver=greedy_with_room(),
        scorer=exact(limit, shots),
        config=GenerateConfig(temperature=0),
    )


def _samples(name: str, limit: int | None, shots: int) -> Iterator[Sample]:
    from numbench.harnesses.offered import offered_task, prompts_of

    asked = offered_task(name, limit, shots)
    rows = zip(asked.examples.to_pylist(), prompts_of(asked, "chat"), strict=True)
    for place, (example, prompt) in enumerate(rows):
        yield Sample(
            input=[_MESSAGES[turn["role"]](content=turn["content"]) for turn in prompt.as_turns()],
            target=example["gold"],
            id=f"{name}/{example['id']}",
            metadata={"task": name, "place": place, "group": example["group"]},
        )
