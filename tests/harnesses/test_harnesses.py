"""Our tasks in the real lm-eval and Inspect, from a wheel and outside the checkout."""

import json
import re
import zlib
from importlib.util import find_spec
from pathlib import Path

import pytest
from helpers.chat_server import completion, prompt_of
from helpers.support import call, load

from numbench.harnesses.offered import PROBLEMS, SKILLS
from numbench.tasks.registry import open_tasks
from numbench.tasks.task import TaskOptions

pytestmark = pytest.mark.slow
LIMIT = 6


@pytest.fixture
def expected(here, served, numbench, reference, monkeypatch):
    """The scores of `eval` for a server that is right on about half, and else off by a hair."""
    monkeypatch.setenv("NUMBENCH_MIRROR", str(reference / "corpora"))
    tasks = open_tasks([*SKILLS, *PROBLEMS], TaskOptions(limit=LIMIT)).values()
    scales = {item.text: item.scale for task in tasks for item in task.asked}
    answers = {item.text: item.written or str(item.answer) for task in tasks for item in task.asked}

    def reply(request):
        answer = answers[question := prompt_of(request)]
        if zlib.crc32(question.encode()) % 2:
            answer = re.sub(r"\d$", lambda digit: str(9 - int(digit[0])), answer)
        return completion(f"Let me see.\nThe answer is {answer} {scales[question]}".strip() + ".")

    served.reply = reply
    on = [flag for name in [*SKILLS, *PROBLEMS] for flag in ("--on", name)]
    results = numbench("eval", "llm", "--url", served.url, *on, "--limit", LIMIT, "--json").json
    assert 30 < sum(result["exact"] for result in results.values()) / len(results) < 70
    return {
        name: pytest.approx(result["exact"] / 100, abs=1e-4) for name, result in results.items()
    }


@pytest.fixture
def from_wheel(installed):
    return {"PYTHONPATH": str(installed)}


def take_prompts(served):
    prompts = {json.dumps(request["messages"], sort_keys=True) for request in served.requests}
    served.requests.clear()
    return prompts


@pytest.mark.skipif(not find_spec("lm_eval"), reason="needs the extra lm-eval")
def test_lm_eval_puts_our_prompts_and_gives_our_scores(expected, served, from_wheel):
    ours = take_prompts(served)
    folder = call("numbench", "harness-path", **from_wheel).stdout.strip()
    titles = {name: f"numbench_{name.replace('/', '_')}_chat" for name in expected}
    call(
        *("lm-eval", "--model", "local-chat-completions", "--apply_chat_template"),
        *("--model_args", f"model=llm,base_url={served.url}/chat/completions"),
        *("--include_path", folder, "--output_path", "out", "--metadata", f'{{"limit": {LIMIT}}}'),
        *("--tasks", ",".join(["numbench_skills_chat", *map(titles.get, PROBLEMS)])),
        **from_wheel,
    )
    results = load(next(Path("out").rglob("results*.json")))["results"]
    assert {name: results[title]["exact,none"] for name, title in titles.items()} == expected
    assert take_prompts(served) == ours


@pytest.mark.skipif(not find_spec("lm_eval"), reason="needs the extra lm-eval")
def test_lm_evals_plain_prompt_is_ours(numbench):
    from lm_eval.tasks import TaskManager

    manager = TaskManager(include_path=numbench("harness-path").out.strip(), include_defaults=False)
    (task,) = manager.load(["numbench_skills_add"])["tasks"].values()
    (prompt,) = open_tasks(["skills/add"], TaskOptions(limit=1))["skills/add"].questions("generate")
    assert task.fewshot_context(task.test_docs()[0], 5) == prompt.as_lines()


@pytest.mark.skipif(not find_spec("inspect_ai"), reason="needs the extra inspect")
def test_inspect_puts_our_prompts_and_gives_our_scores(expected, served, from_wheel):
    ours = take_prompts(served)
    call(
        *("inspect", "eval", *(f"numbench/{x.replace('/', '_')}" for x in ["skills", *PROBLEMS])),
        *(
            "--model",
            "openai-api/local/llm",
            "--model-base-url",
            served.url,
            "-T",
            f"limit={LIMIT}",
        ),
        *("--log-dir", "logs", "--log-format", "json", "--display", "none"),
        LOCAL_API_KEY="none",
        **from_wheel,
    )
    scores = [load(log)["results"]["scores"][0] for log in Path("logs").glob("*.json")]
    found = {name: x["value"] for score in scores for name, x in score["metrics"].items()}
    assert {name: found[name] for name in expected} == expected
    assert take_prompts(served) == ours
