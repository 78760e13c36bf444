"""A task for lm-eval that asks for no more tokens than fit after its prompt.

lm-eval makes room for a reply by cutting the prompt's start, and a task file's number is fixed.
"""

import re
from typing import Any

from lm_eval.api.task import ConfigurableTask

from numbench.harnesses.offered import MOST_TOKENS, PLAIN_TOKENS, USUAL_TOKENS

_DEFAULT_LENGTH = 2048  # lm-eval's, of a prompt with its reply.
_STEP = 128  # Requests share a batch only if they ask for as many tokens.
# A task is not given the tokenizer. These pieces outnumber the tokens of English with numbers.
_PIECE = re.compile(r" ?[A-Za-z]{1,6}|.", re.DOTALL)


class FittedTask(ConfigurableTask):
    """A task that sets each request's `max_gen_toks` to what fits, unless the user has set it."""

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__(config={key: value for key, value in config.items() if key != "class"})

    def construct_requests(self, doc: dict[str, Any], ctx: Any, **options: Any) -> Any:
        request = super().construct_requests(doc, ctx, **options)
        _, settings = request.args
        settings.setdefault("max_gen_toks", self._room_after(ctx))
        return request

    def _room_after(self, prompt: Any) -> int:
        model_args = self.config.metadata
        length = model_args.get("max_length") or model_args.get("max_model_len")
        if not isinstance(prompt, str):  # Turns for a chat API, which lm-eval never cuts.
            if not length:
                return USUAL_TOKENS
            prompt = str(prompt)
        left = int(length or _DEFAULT_LENGTH) - 1 - len(_PIECE.findall(prompt))
        return min(max(left - left % _STEP, PLAIN_TOKENS), MOST_TOKENS)
