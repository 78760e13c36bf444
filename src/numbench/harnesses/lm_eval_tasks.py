"""The task files for lm-eval, which are written from our list of tasks, and what they call."""

from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from numbench.harnesses.offered import MAX_TOKENS, PROBLEMS, SKILLS, grade, offered_task, prompts_of
from numbench.io.cache import cache_folder
from numbench.io.files import write_text
from numbench.tasks.prompt import Reply, Style

_PLAIN_TOKENS = 384  # The room of the longest plain answer, which is a working of GSM8K's.
_TASK = """\
task: {title}
custom_dataset: !function {module}.dataset
dataset_kwargs: {{task_name: {name}, style: {style}}}
test_split: test
fewshot_split: solved
fewshot_config: {{sampler: first_n}}
num_fewshot: 5
output_type: generate_until
doc_to_text: text
doc_to_target: answer
generation_kwargs: {{until: {until}, max_gen_toks: {tokens}, do_sample: false, temperature: 0}}
process_results: !function {module}.process_results
metric_list: [{{metric: exact, aggregation: mean, higher_is_better: true}}]
metadata: {{version: "{version}"}}
"""
_GROUP = """\
group: {title}
task: [{members}]
aggregate_metric_list: [{{metric: exact, weight_by_size: true}}]
metadata: {{version: "{version}"}}
"""
_MOST_SHOTS = 20


def write_task_files() -> Path:
    """Write a file for each task in each style, and return their folder."""
    folder = cache_folder("lm-eval").absolute() / version("numbench")
    styles: dict[Style, dict[str, Any]] = {
        "plain": {"until": '["\\n"]', "tokens": _PLAIN_TOKENS},
        "chat": {"until": "[]", "tokens": MAX_TOKENS},
    }
    common = {"module": __name__, "version": version("numbench")}
    for style, settings in styles.items():
        for name in [*SKILLS, *PROBLEMS]:
            text = _TASK.format(
                title=_title(name, style), name=name, style=style, **settings, **common
            )
            write_text(folder / f"{_title(name, style)}.yaml", text)
        members = ", ".join(_title(name, style) for name in SKILLS)
        text = _GROUP.format(title=_title("skills", style), members=members, **common)
        write_text(folder / f"{_title('skills', style)}.yaml", text)
    return folder


def dataset(task_name: str, style: Style, limit: int | None = None, **_: Any) -> Any:
    """A task's questions and solved examples, which lm-eval joins into numbench's own prompt."""
    from datasets import Dataset, DatasetDict

    task = offered_task(task_name, limit, _MOST_SHOTS)
    prompts = prompts_of(task, style)

    def text_of(question: str, instruction: str = "") -> str:
        alone = replace(prompts[0], question=question, instruction=instruction, solved=())
        return alone.as_lines() if style == "plain" else alone.as_turns()[0]["content"]

    test = [
        {"text": text_of(item.question), "answer": str(item.answer), "place": place}
        | {"task": task_name, "limit": limit}
        for place, item in enumerate(task.asked)
    ]
    solved = [
        {"text": text_of(question, "" if place else prompts[0].instruction), "answer": answer}
        for place, (question, answer) in enumerate(prompts[0].solved)
    ]
    return DatasetDict(test=Dataset.from_list(test), solved=Dataset.from_list(solved))


def process_results(document: dict[str, Any], replies: list[str]) -> dict[str, float]:
    task = offered_task(document["task"], document["limit"], _MOST_SHOTS)
    return {"exact": float(grade(task, document["place"], Reply(replies[0]))["correct"])}


def _title(name: str, style: Style) -> str:
    return f"numbench_{name.replace('/', '_')}" + ("_chat" if style == "chat" else "")
