"""What causal and sequence-to-sequence writers share: checking prompts, and ordering them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from numbench.backends.writing.budget import token_budget
from numbench.backends.writing.draft import Draft, opened_thinking
from numbench.backends.writing.transcriber import Transcriber
from numbench.io.errors import UserError
from numbench.tasks.prompt import Prompt, Reply

_HELD = 512  # Prompts whose tokens are in memory at once, besides those being answered.


class Writer:
    """Writes the likeliest token at each step, whatever the model's generation config says."""

    def __init__(self, model: Any, tokenizer: Any, batch_size: int, max_tokens: int) -> None:
        self.model, self.batch_size, self.max_tokens = model, batch_size, max_tokens
        self.budget = token_budget(model)  # Only a row that is alone can take more.
        self.transcriber = Transcriber(tokenizer, is_causal=not model.config.is_encoder_decoder)
        self.has_chat = self.transcriber.has_chat
        ends = model.generation_config.eos_token_id
        self._ends = {tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}

    def render(self, prompt: Prompt) -> str:
        """The text that the model reads."""
        return self.transcriber.render(prompt)

    def generate(self, prompts: Sequence[Prompt]) -> Iterator[tuple[int, Reply]]:
        """Each prompt's place and its reply, as they end. All prompts are checked first."""
        for prompt in sorted(prompts, key=lambda prompt: -len(prompt.as_lines())):
            self._check(prompt)
        return ((draft.place, draft.reply()) for draft in self.write(self._drafts(prompts)))

    def room_after(self, read: int) -> int:
        """How many tokens the model can write after it has read so many."""
        raise NotImplementedError

    def write(self, groups: Iterable[list[Draft]]) -> Iterator[Draft]:
        """Write each draft to its end. Those of a group have the same solved examples."""
        raise NotImplementedError

    def _check(self, prompt: Prompt) -> None:
        read = len(self.transcriber.encode(prompt))
        if self.room_after(read) < prompt.answer_tokens:
            raise UserError(
                f"{self.model.name_or_path} cannot hold a prompt of {read:,} tokens with an answer "
                f"of {prompt.answer_tokens:,}. Give fewer --shots, or shorten the question that "
                f"begins {prompt.question[:40]!r}."
            )

    def _drafts(self, prompts: Sequence[Prompt]) -> Iterator[list[Draft]]:
        """Empty drafts, a group at a time. Long questions come first, so none is left to last."""
        groups = defaultdict(list)
        for place, prompt in enumerate(prompts):
            groups[prompt.style, prompt.instruction, prompt.solved].append(place)
        for (style, *_), places in groups.items():
            ends, opening = self._ends, ""
            if style == "chat":
                ends = ends | {*self.transcriber.end_of_turn}
                opening = opened_thinking(self.transcriber.before_a_reply)
            places.sort(key=lambda place: -len(prompts[place].question))
            for first in range(0, len(places), _HELD):
                held = places[first : first + _HELD]
                yield [self._draft(place, prompts[place], ends, opening) for place in held]

    def _draft(self, place: int, prompt: Prompt, ends: set[int], opening: str) -> Draft:
        read = self.transcriber.encode(prompt)
        least = prompt.answer_tokens if prompt.style == "plain" else 0
        most = min(max(self.max_tokens, least), self.room_after(len(read)))
        return Draft(place, prompt, read, self.transcriber, ends, most, opening)
