"""The base of causal and sequence-to-sequence generators, which checks and orders the prompts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from numbench.backends.generation.budget import token_budget
from numbench.backends.generation.stopping import Generation, opened_thinking
from numbench.backends.generation.tokenizer import Fields, PromptTokenizer
from numbench.io.errors import UserError
from numbench.tasks.prompt import Prompt, Reply

_HELD = 512  # Prompts whose tokens are in memory at once, besides those being answered.
_MOST_ADDED = 8  # Tokens that a tokenizer may put round a text.


class TextGenerator:
    """Generates replies greedily, whatever the model's generation config says."""

    def __init__(
        self, model: Any, tokenizer: Any, batch_size: int, max_tokens: int, fields: Fields = None
    ) -> None:
        self.model, self.batch_size, self.max_tokens = model, batch_size, max_tokens
        self.budget = token_budget(model)  # In cached tokens. Only a lone row may exceed it.
        self.prompt_tokenizer = PromptTokenizer(
            tokenizer, is_causal=not model.config.is_encoder_decoder, fields=fields
        )
        self.has_chat = self.prompt_tokenizer.has_chat
        ends = model.generation_config.eos_token_id
        self._ends = {tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}

    def render(self, prompt: Prompt) -> str:
        """Return the prompt as the text that the model reads."""
        return self.prompt_tokenizer.render(prompt)

    def generate(self, prompts: Sequence[Prompt]) -> Iterator[tuple[int, Reply]]:
        """Yield each prompt's index and its reply, as replies end. Check all prompts first."""
        for prompt in sorted(prompts, key=lambda prompt: -len(prompt.as_lines())):
            self._check(prompt)
        return (
            (generation.place, generation.reply())
            for generation in self.complete(self._start_generations(prompts))
        )

    def require_room(self, prompts: Sequence[Prompt]) -> None:
        """Refuse prompts that do not fit. One that would with a token for each byte is not read."""
        if prompts:
            self.prompt_tokenizer.require_system_prompt_read(prompts[0])
        answer = max((prompt.answer_tokens for prompt in prompts), default=0)
        for prompt in sorted(prompts, key=lambda prompt: -_bytes_in(prompt.as_lines())):
            if self.room_after(_bytes_in(self.render(prompt)) + _MOST_ADDED) >= answer:
                return
            self._check(prompt)

    def room_after(self, prompt_length: int) -> int:
        """Return how many tokens the model can generate after a prompt of this length."""
        raise NotImplementedError

    def complete(self, groups: Iterable[list[Generation]]) -> Iterator[Generation]:
        """Run each generation to its end and yield it. A group shares its few-shot examples."""
        raise NotImplementedError

    def _check(self, prompt: Prompt) -> None:
        length = len(self.prompt_tokenizer.encode(prompt))
        if self.room_after(length) < prompt.answer_tokens:
            what = "document" if prompt.context else "question"
            raise UserError(
                f"{self.model.name_or_path} cannot hold a prompt of {length:,} tokens with an "
                f"answer of {prompt.answer_tokens:,}. Give fewer --shots, or shorten the {what} "
                f"that begins {prompt.question[:40]!r}."
            )

    def _start_generations(self, prompts: Sequence[Prompt]) -> Iterator[list[Generation]]:
        """Yield empty generations in groups that share their style, instruction and examples.

        Long questions come first, so that none of them is left to finish alone. Those on one
        document stay together.
        """
        groups = defaultdict(list)
        for place, prompt in enumerate(prompts):
            groups[prompt.style, prompt.instruction, prompt.solved].append(place)
        for (style, *_), places in groups.items():
            ends, opening = self._ends, ""
            if style == "chat":
                ends = ends | {*self.prompt_tokenizer.end_of_turn}
                opening = opened_thinking(self.prompt_tokenizer.before_a_reply)
            places.sort(key=lambda place: -len(prompts[place].question))
            places.sort(key=lambda place: (-len(prompts[place].context), prompts[place].context))
            for first in range(0, len(places), _HELD):
                held = places[first : first + _HELD]
                yield [self._new_generation(place, prompts[place], ends, opening) for place in held]

    def _new_generation(
        self, place: int, prompt: Prompt, ends: set[int], opening: str
    ) -> Generation:
        prompt_ids = self.prompt_tokenizer.encode(prompt)
        least = prompt.answer_tokens if prompt.style == "plain" else 0
        most = min(max(self.max_tokens, least), self.room_after(len(prompt_ids)))
        return Generation(place, prompt, prompt_ids, self.prompt_tokenizer, ends, most, opening)


def _bytes_in(text: str) -> int:
    return len(text.encode("utf-8", "surrogatepass"))
