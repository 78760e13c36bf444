"""A reply that is being generated, and the rules for when it stops."""

import time
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field
from itertools import takewhile

from numbench.backends.generation.tokenizer import PromptTokenizer
from numbench.io.usage import Usage
from numbench.tasks.prompt import Ending, Prompt, Reply
from numbench.text.loops import until_stuck
from numbench.text.thinking import has_finished_thinking, without_thinking

_LONGEST_MARK = 32  # Tokens in a mark that opens or ends thinking.
# A reply is checked for a loop each time it has grown by this share, so the cost stays linear.
_GROWTH_BETWEEN_LOOKS = 1 / 16
_FIRST_LOOK = 64  # Tokens.


def is_thinking(text: str) -> bool:
    """Return whether a text ends inside an open block of thinking."""
    return not without_thinking(f"{text} .").endswith(".")


def opened_thinking(text: str) -> str:
    """Return a text from the mark that opens its unclosed thinking, or "" if there is none."""
    if not is_thinking(text):
        return ""
    return next(text[start:] for start in reversed(range(len(text))) if is_thinking(text[start:]))


def common_prefix(texts: Iterable[list[int]]) -> tuple[int, ...]:
    """Return the tokens with which all texts begin, leaving each at least one of its own."""
    columns = zip(*(text[:-1] for text in texts), strict=False)
    return tuple(same[0] for same in takewhile(lambda each: len(set(each)) == 1, columns))


@dataclass(eq=False)
class Generation:
    """The tokens of a prompt, and those that the model has generated after it so far."""

    place: int
    prompt: Prompt
    prompt_ids: list[int]
    prompt_tokenizer: PromptTokenizer
    ends: Set[int]
    most_tokens: int  # The limit on generated tokens, thinking included.
    opening: str = ""  # The start of any thinking that the chat template has opened.
    prefix: tuple[int, ...] = ()  # The start of `prompt_ids` that other prompts share.
    stem: tuple[int, ...] = ()  # If `prefix` holds a document, the part that all documents follow.
    generated: list[int] = field(default_factory=list)
    ending: Ending | None = None
    seconds: float = 0  # Its share of the time of the batches that it was in.

    def __post_init__(self) -> None:
        self._is_thinking = self._has_thought = bool(self.opening)
        self._answer_start, self._next_look = 0, _FIRST_LOOK
        self._tokens_chosen = 0  # With the one that ends the reply, as a server counts.

    def __len__(self) -> int:
        return len(self.prompt_ids) + len(self.generated)

    def token_at(self, position: int) -> int:
        """Return a token of the prompt, or of the reply after it."""
        if position < len(self.prompt_ids):
            return self.prompt_ids[position]
        return self.generated[position - len(self.prompt_ids)]

    def add(self, token: int) -> None:
        """Take the model's next token, and set `ending` if the reply ends with it."""
        self._tokens_chosen += 1
        if token in self.ends:
            self.ending = "finished"
            return
        self.generated.append(token)
        if self._is_thinking:
            if has_finished_thinking(self._last_words()):
                self._is_thinking, self._answer_start = False, len(self.generated)
        elif is_thinking(self._last_words()):
            self._is_thinking = self._has_thought = True
        if self.prompt.style == "plain" and not self._is_thinking:
            self.ending = self._ending_of_line()
        elif self._is_stuck():  # Otherwise it has the room that a served reply has.
            self.ending = "cut_short"
        if not self.ending and len(self.generated) >= self.most_tokens:
            self.ending = "cut_short"

    def reply(self) -> Reply:
        """Return the reply. Thinking keeps its marks, so that it can be told from the answer."""
        thought = len(self.generated) if self._is_thinking else self._answer_start
        usage = Usage(len(self.prompt_ids), self._tokens_chosen, thought, self.seconds)
        return Reply(*self._text_and_ending(), usage)

    def _text_and_ending(self) -> tuple[str, Ending]:
        assert self.ending
        if self.prompt.style == "plain" and not self._is_thinking:
            thinking = self.prompt_tokenizer.decode(self.generated[: self._answer_start], True)
            answer = self._answer()
            blank, line = answer.removesuffix(answer.lstrip()), answer.lstrip().partition("\n")[0]
            opening = self.prompt.opening
            if opening and "\n" in blank and line.startswith(opening):  # The answer was left blank.
                return thinking.strip(), "finished"
            return f"{thinking}{blank}{line}".strip(), self.ending
        return self._text_so_far(), self.ending

    def _text_so_far(self) -> str:
        return self.opening + self.prompt_tokenizer.decode(
            self.generated, with_special=self._has_thought
        )

    def _ending_of_line(self) -> Ending | None:
        """Return how a plain answer has ended, at a line break or its token limit, if it has."""
        if "\n" in self._answer().lstrip():
            return "finished"
        if len(self.generated) - self._answer_start >= self.prompt.answer_tokens:
            return "cut_short"
        return None

    def _is_stuck(self) -> bool:
        """Return whether the reply has begun to loop. It is checked only now and then."""
        if len(self.generated) < self._next_look:
            return False
        self._next_look = int(len(self.generated) * (1 + _GROWTH_BETWEEN_LOOKS))
        # With the special tokens, since a model can loop on those too.
        text = self.opening + self.prompt_tokenizer.decode(self.generated, with_special=True)
        return until_stuck(text) is not None

    def _last_words(self) -> str:
        """Return enough of the latest text to hold a thinking mark that was just generated."""
        start = max(self._answer_start, len(self.generated) - _LONGEST_MARK)
        words = self.prompt_tokenizer.decode(self.generated[start:], with_special=True)
        # One mark counts only at the start of a reply.
        return words if start == self._answer_start else f"...{words}"

    def _answer(self) -> str:
        return self.prompt_tokenizer.decode(
            self.generated[self._answer_start :], with_special=False
        )


def share_time(generations: Sequence[Generation], started: float) -> None:
    """Divide the time since `started` evenly among the generations that it was spent on."""
    seconds = time.monotonic() - started
    for generation in generations:
        generation.seconds += seconds / len(generations)
