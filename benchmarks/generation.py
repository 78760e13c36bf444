"""Time written answers beside lm-eval's, on the same prompts and model, and compare the replies.

It needs the extra `lm-eval`. Loading the model is not timed; tokenising and checking prompts are.
"""

import argparse
import copy
import json
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

import torch

from numbench.backends import pretrained
from numbench.backends.device import choose_device, configure_process, describe_machine
from numbench.backends.generation.causal import CausalGenerator
from numbench.backends.kernels import with_fast_products
from numbench.config.evaluated import ModelEntry
from numbench.config.training import EncoderSettings, Training
from numbench.io.errors import UserError, errors_as_messages, say
from numbench.tasks.prompt import Prompt
from numbench.tasks.registry import open_task
from numbench.tasks.task import TaskOptions

_DEFAULTS = ModelEntry(model="HuggingFaceTB/SmolLM2-135M-Instruct")

Contender = Callable[[list[Prompt]], list[str]]


def prompts_to_time(count: int) -> list[Prompt]:
    """The prompts of `skills/add`, each with the room of the longest, as lm-eval's batches need."""
    task = open_task("skills/add", TaskOptions(limit=count, style="plain"))
    prompts = task.questions("generate")
    room = max(prompt.answer_tokens for prompt in prompts)
    return [replace(prompt, answer_tokens=room) for prompt in prompts]


def ours(generator: CausalGenerator, prompts: list[Prompt]) -> list[str]:
    return [reply.text for _, reply in sorted(generator.generate(prompts))]


def lm_eval(model: Any, tokenizer: Any, batch_size: int) -> Contender:
    """lm-eval's back end for transformers, asked as its tasks ask it."""
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    harness = HFLM(model, tokenizer=tokenizer, batch_size=batch_size)

    def answer(prompts: list[Prompt]) -> list[str]:
        requests = []
        for place, prompt in enumerate(prompts):
            settings = {"until": ["\n"], "max_gen_toks": prompt.answer_tokens, "do_sample": False}
            requests.append(Instance("generate_until", {}, (prompt.as_lines(), settings), place))
        return [reply.strip() for reply in harness.generate_until(requests, disable_tqdm=True)]

    return answer


def timed(name: str, contender: Contender, prompts: list[Prompt]) -> tuple[float, list[str]]:
    """The seconds that a question takes, and the replies."""
    contender(prompts[:1])  # The first pass brings the weights into memory.
    started = time.perf_counter()
    replies = contender(prompts)
    seconds = (time.perf_counter() - started) / len(prompts)
    say(f"{name}: {seconds:.3f} s a question")
    return seconds, replies


def race(
    model: Any, tokenizer: Any, prompts: list[Prompt], batch_size: int, their_sizes: list[int]
) -> dict[str, Any]:
    our_model = with_fast_products(copy.deepcopy(model), is_frozen=True)
    generator = CausalGenerator(our_model, tokenizer, batch_size, _DEFAULTS.max_tokens)
    seconds, replies = timed("numbench", partial(ours, generator), prompts)
    theirs = {
        size: timed(f"lm-eval in batches of {size}", lm_eval(model, tokenizer, size), prompts)
        for size in their_sizes
    }
    best = min(theirs, key=lambda size: theirs[size][0])
    their_seconds, their_replies = theirs[best]
    same = sum(one == other for one, other in zip(replies, their_replies, strict=True))
    return {
        "questions": len(prompts),
        "batch_size": batch_size,
        "seconds_a_question": round(seconds, 4),
        "lm_eval_seconds_a_question": {size: round(each[0], 4) for size, each in theirs.items()},
        "lm_eval_best_batch_size": best,
        "speedup_over_lm_eval": round(their_seconds / seconds, 2),
        "same_replies": same / len(prompts),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=_DEFAULTS.model, help="a causal model's name or folder")
    parser.add_argument("--questions", type=int, default=128)
    parser.add_argument(
        "--batch-size", type=int, default=_DEFAULTS.generation_batch_size, help="ours"
    )
    parser.add_argument("--lm-eval-batch-sizes", type=int, nargs="+", default=[8, 16, 32, 64])
    parser.add_argument("--json", action="store_true", help="the output is always JSON")
    arguments = parser.parse_args()
    if not find_spec("lm_eval"):
        raise UserError("lm-eval is not installed. Run: pip install -e '.[lm-eval]'")
    configure_process(Training())
    pretrained.quieten_transformers()
    source = EncoderSettings(model=arguments.model)
    model, tokenizer = pretrained.load_whole("AutoModelForCausalLM", source, torch.float32)
    model.to(choose_device())
    prompts = prompts_to_time(arguments.questions)
    figures = race(model, tokenizer, prompts, arguments.batch_size, arguments.lm_eval_batch_sizes)
    about = {
        **describe_machine(),
        "lm_eval": version("lm_eval"),
        "data": "skills/add, generated",
    }
    print(json.dumps(pretrained.identify(source) | about | figures, indent=1))


if __name__ == "__main__":
    with errors_as_messages():
        main()
