"""The task files for lm-eval, which are written from our list of tasks, and what they call."""

from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from numbench.harnesses.offered import (
    PLAIN_TOKENS,
    PROBLEMS,
    SKILLS,
    grade,
    offered_task,
    prompts_of,
)
from numbench.io.files import write_text
from numbench.io.paths import cache_folder
from numbench.tasks.prompt import Reply, Style
from numbench.text.loops import until_stuck
from numbench.text.thinking import without_thinking

_TASK = """\
task: {title}
{task_class}
custom_dataset: !function {module}.dataset
dataset_kwargs: {{task_name: {name}, style: {style}}}
test_split: test
fewshot_split: solved
fewshot_config: {{sampler: first_n}}
num_fewshot: 5
output_type: generate_until
doc_to_text: text
doc_to_target: answer
generation_kwargs: {{{ending}, do_sample: false, temperature: 0}}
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
    styles: dict[Style, dict[str, str]] = {
        "plain": {
            "task_class": "",
            # Not at the first line end, since an answer can follow a blank line.
            "ending": f'until: ["\\nQuestion:"], max_gen_toks: {PLAIN_TOKENS}',
        },
        "chat": {
            "task_class": "class: !function numbench.harnesses.lm_eval_room.FittedTask",
            "ending": "until: []",
        },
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
    """Return a task's questions and solved examples, which lm-eval joins into our own prompt."""
    from datasets import Dataset, DatasetDict

    task = offered_task(task_name, limit, _MOST_SHOTS)
    prompts = prompts_of(task, style)

    def text_of(question: str, instruction: str = "") -> str:
        alone = replace(prompts[0], question=question, instruction=instruction, solved=())
        return alone.as_lines() if style == "plain" else alone.as_turns()[0]["content"]

    test = [
        {"text": text_of(item.text), "answer": str(item.answer), "place": place}
        | {"task": task_name, "limit": limit, "style": style}
        for place, item in enumerate(task.asked)
    ]
    solved = [
        {"text": text_of(question, "" if place else prompts[0].instruction), "answer": answer}
        for place, (question, answer) in enumerate(prompts[0].solved)
    ]
    return DatasetDict(test=Dataset.from_list(test), solved=Dataset.from_list(solved))


def process_results(document: dict[str, Any], replies: list[str]) -> dict[str, float]:
    """Grade the reply to one document of `dataset`."""
    task = offered_task(document["task"], document["limit"], _MOST_SHOTS)
    reply = _as_reply(replies[0], document["style"])
    return {"exact": float(grade(task, document["place"], reply)["correct"])}


def _as_reply(text: str, style: Style) -> Reply:
    """Cut a reply where `eval` would have ended it. lm-eval does not say why it stopped."""
    if style == "plain":
        text = without_thinking(text).partition("\n")[0]
    return Reply(text, "cut_short" if until_stuck(text) else "finished")


def _title(name: str, style: Style) -> str:
    return f"numbench_{name.replace('/', '_')}" + ("_chat" if style == "chat" else "")
