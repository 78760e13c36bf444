"""Count how well architectures other than Llama's are batched, on a task's real prompts.

The models are tiny and random, with the real sliding windows, so only the counts mean anything.
"""

import argparse
import hashlib
import json
from collections.abc import Sequence
from typing import Any

from generation_check import GROUPED, generator_of, tiny_model

from numbench.backends import pretrained
from numbench.config.training import EncoderSettings
from numbench.io.errors import errors_as_messages
from numbench.tasks.prompt import Prompt
from numbench.tasks.registry import open_task
from numbench.tasks.task import TaskOptions

_GEMMA_3 = GROUPED | {"layer_types": ["sliding_attention", "full_attention"]}
ARCHITECTURES: dict[str, dict[str, Any]] = {
    "gemma2": {"sliding_window": 4096},
    "gemma3_text": _GEMMA_3 | {"sliding_window": 512, "tie_word_embeddings": False},
    "gpt_oss": {"sliding_window": 128},
    "qwen3_5_text": {},
}
_ENDS_ONE_IN = 100  # Of the tokens, so that replies are about as long as GSM8K's.


def count(family: str, tokenizer: Any, prompts: Sequence[Prompt]) -> dict[str, Any]:
    """Passes of the model and tokens read for each question, and a hash of the replies."""
    model = tiny_model(family, vocab_size=len(tokenizer), **ARCHITECTURES[family])
    model.generation_config.eos_token_id = list(range(0, len(tokenizer), _ENDS_ONE_IN))
    generator, read = generator_of(model, tokenizer, batch_size=64), []
    model.get_input_embeddings().register_forward_hook(
        lambda _, given, __: read.append(given[0].numel())
    )
    ended = sorted(generator.complete(generator._start_generations(prompts)), key=lambda x: x.place)
    replies = [generation.generated for generation in ended]
    return {
        "passes": len(read),
        "tokens_written_a_pass": round(sum(map(len, replies)) / len(read), 1),
        "tokens_read_a_question": round(sum(read) / len(prompts)),
        "replies": hashlib.sha256(json.dumps(replies).encode()).hexdigest()[:12],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokenizer", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--on", default="gsm8k", help="a task")
    parser.add_argument("--questions", type=int, default=96)
    parser.add_argument("--json", action="store_true", help="the output is always JSON")
    arguments = parser.parse_args()
    pretrained.quieten_transformers()
    tokenizer = pretrained.load_tokenizer(EncoderSettings(model=arguments.tokenizer))
    task = open_task(arguments.on, TaskOptions(limit=arguments.questions, style="plain"))
    prompts = task.questions("generate")
    counts = {family: count(family, tokenizer, prompts) for family in ARCHITECTURES}
    print(json.dumps({"data": f"{arguments.on}, random weights", **counts}, indent=1))


if __name__ == "__main__":
    with errors_as_messages():
        main()
