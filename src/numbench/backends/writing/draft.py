"""A reply that is being written, and the rules for when it ends."""

from collections.abc import Set
from dataclasses import dataclass, field

from numbench.backends.writing.transcriber import Transcriber
from numbench.tasks.prompt import Ending, Prompt, Reply
from numbench.text.loops import until_stuck
from numbench.text.thinking import has_finished_thinking, without_thinking

_LONGEST_MARK = 32  # Tokens in a mark that opens or ends thinking.
# A reply is checked for a loop each time it has grown by this share, so the cost stays linear.
_GROWTH_BETWEEN_LOOKS = 1 / 16
_FIRST_LOOK = 64  # Tokens.


def is_thinking(text: str) -> bool:
    """Whether what comes after a text would be inside thinking."""
    return not without_thinking(f"{text} .").endswith(".")


def opened_thinking(text: str) -> str:
    """The end of a text, from the mark that opens thinking, if it leaves thinking open."""
    if not is_thinking(text):
        return ""
    return next(text[start:] for start in reversed(range(len(text))) if is_thinking(text[start:]))


@dataclass(eq=False)
class Draft:
    """The tokens of a prompt, and those that the model has written after it so far."""

    place: int
    prompt: Prompt
    read: list[int]
    transcriber: Transcriber
    ends: Set[int]
    most_tokens: int  # With thinking.
    opening: str = ""  # Of thinking that the template has begun.
    prefix: tuple[int, ...] = ()  # The first of `read`, which other prompts begin with too.
    written: list[int] = field(default_factory=list)
    ending: Ending | None = None

    def __post_init__(self) -> None:
        self._is_thinking = self._has_thought = bool(self.opening)
        self._answer_start, self._next_look = 0, _FIRST_LOOK

    def __len__(self) -> int:
        return len(self.read) + len(self.written)

    def add(self, token: int) -> None:
        """Take the model's next token, and set `ending` if the reply ends with it."""
        if token in self.ends:
            self.ending = "finished"
            return
        self.written.append(token)
        if self._is_thinking:
            if has_finished_thinking(self._last_words()):
                self._is_thinking, self._answer_start = False, len(self.written)
        elif is_thinking(self._last_words()):
            self._is_thinking = self._has_thought = True
        if self.prompt.style == "plain" and not self._is_thinking:
            self.ending = self._ending_of_line()
        elif self._is_stuck():  # Otherwise it has the room that a served reply has.
            self.ending = "cut_short"
        if not self.ending and len(self.written) >= self.most_tokens:
            self.ending = "cut_short"

    def reply(self) -> Reply:
        """What was written. Thinking keeps its marks, so that it can be told from the answer."""
        assert self.ending
        if self.prompt.style == "plain" and not self._is_thinking:
            thinking = self.transcriber.decode(self.written[: self._answer_start], True)
            answer = self._answer()
            blank, line = answer.removesuffix(answer.lstrip()), answer.lstrip().partition("\n")[0]
            opening = self.prompt.opening
            if opening and "\n" in blank and line.startswith(opening):  # The answer was left blank.
                return Reply(thinking.strip())
            return Reply(f"{thinking}{blank}{line}".strip(), self.ending)
        return Reply(self._text_so_far(), self.ending)

    def _text_so_far(self) -> str:
        return self.opening + self.transcriber.decode(self.written, with_special=self._has_thought)

    def _ending_of_line(self) -> Ending | None:
        if "\n" in self._answer().lstrip():
            return "finished"
        if len(self.written) - self._answer_start >= self.prompt.answer_tokens:
            return "cut_short"
        return None

    def _is_stuck(self) -> bool:
        if len(self.written) < self._next_look:
            return False
        self._next_look = int(len(self.written) * (1 + _GROWTH_BETWEEN_LOOKS))
        # With the special tokens, since a model can loop on those too.
        text = self.opening + self.transcriber.decode(self.written, with_special=True)
        return until_stuck(text) is not None

    def _last_words(self) -> str:
        """Enough of the text since thinking last ended to hold a mark that was just written."""
        start = max(self._answer_start, len(self.written) - _LONGEST_MARK)
        words = self.transcriber.decode(self.written[start:], with_special=True)
        # One mark counts only at the start of a reply.
        return words if start == self._answer_start else f"...{words}"

    def _answer(self) -> str:
        return self.transcriber.decode(self.written[self._answer_start :], with_special=False)
