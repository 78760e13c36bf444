"""In each harness a reply has room, its prompt stays whole, and a local model is greedy."""

from importlib.util import find_spec

import pytest
from generation_check import tiny_model, tiny_tokenizer

from numbench.harnesses.lm_eval_tasks import dataset, process_results, write_task_files
from numbench.harnesses.offered import offered_task, prompts_of

needs_lm_eval = pytest.mark.skipif(not find_spec("lm_eval"), reason="needs the extra lm-eval")
needs_inspect = pytest.mark.skipif(not find_spec("inspect_ai"), reason="needs the extra inspect")
ADD = offered_task("skills/add", 1)
ANSWER = str(ADD.asked[0].answer)


def room_in_lm_eval(prompt, gen_kwargs=None, **model_args):
    from lm_eval.tasks import TaskManager

    metadata = model_args | {"limit": 1}
    folder = str(write_task_files())
    manager = TaskManager(include_path=folder, include_defaults=False, metadata=metadata)
    (task,) = manager.load(["numbench_skills_add_chat"])["tasks"].values()
    task.set_config("generation_kwargs", gen_kwargs or {}, update=True)
    request = task.construct_requests(task.test_docs()[0], prompt, metadata=("task", 0, 1))
    return request.args[1]["max_gen_toks"]


@needs_lm_eval
def test_lm_eval_is_asked_for_what_fits_after_the_prompt(here):
    from lm_eval.models.api_models import JsonChatStr

    prompt = "1" * 700  # A token each. An API model's default length is 2,047.
    assert room_in_lm_eval(prompt) == 1280
    assert room_in_lm_eval(prompt, max_length=8192) == 7424
    assert room_in_lm_eval(prompt, max_model_len=131_072) == 32_768
    assert room_in_lm_eval(prompt, {"max_gen_toks": 64}) == 64
    assert room_in_lm_eval(JsonChatStr(prompt)) == 2048


@pytest.mark.parametrize(
    ("style", "reply", "exact"),
    [
        ("plain", f"\n\n{ANSWER}\nAnd 2 + 2 = 4.", 1),
        ("chat", " + ".join(["0"] * 60) + f" + {ANSWER} = {ANSWER}. The answer is {ANSWER}.", 1),
        ("chat", "Let me add 1 and 2. " + f"So 1 + 2 = {ANSWER}. " * 200, 0),
    ],
)
def test_a_reply_from_lm_eval_ends_as_it_would_in_eval(style, reply, exact):
    (document,) = dataset("skills/add", style, limit=1)["test"]
    assert process_results(document, [reply]) == {"exact": exact}


def sample_in_inspect(model, **options):
    import inspect_ai

    from numbench.harnesses.inspect_tasks import skills

    (log,) = inspect_ai.eval(skills("add", 1), model, display="none", log_dir="logs", **options)
    assert log.status == "success", log.error
    return log.samples[0]


@needs_inspect
@pytest.mark.slow
def test_a_local_model_in_inspect_is_greedy(here):
    model, tokenizer = tiny_model("llama"), tiny_tokenizer()
    model.generation_config.eos_token_id = 0
    model.save_pretrained("tiny")
    tokenizer.save_pretrained("tiny")
    turns = prompts_of(ADD, "chat")[0].as_turns()
    read = tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_tensors="pt")
    greedy = model.generate(**read, max_new_tokens=20)[0, read["input_ids"].shape[1] :]
    output = sample_in_inspect("hf/tiny", max_tokens=20).output
    assert output.completion == tokenizer.decode(greedy, skip_special_tokens=True)
    assert output.stop_reason == "max_tokens"


class TooMuchRoom(Exception):
    status_code = 400


@needs_inspect
@pytest.mark.parametrize(
    ("unfinished", "allowed", "rooms", "score"),
    [
        ("<think>Let me see", 32_768, [2048, 8192, 32_768], "C"),
        ("<think>Let me see", 8192, [2048, 8192, 32_768], "I"),
        ("<think>" + "Wait. " * 400, 32_768, [2048], "I"),
    ],
)
def test_inspect_gives_more_room_unless_a_reply_is_stuck(here, unfinished, allowed, rooms, score):
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    asked = []

    def reply(messages, tools, tool_choice, config):
        asked.append((config.max_tokens, config.temperature))
        if config.max_tokens > allowed:
            raise TooMuchRoom
        said = (ANSWER, "stop") if config.max_tokens > 9000 else (unfinished, "max_tokens")
        return ModelOutput.from_content("llm", *said).model_copy(update={"usage": ModelUsage()})

    sample = sample_in_inspect(get_model("mockllm/llm", custom_outputs=reply))
    assert asked == [(room, 0) for room in rooms] and sample.scores["exact"].value == score
