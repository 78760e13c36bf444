"""What a model is asked to write an answer to, and what it writes."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Style = Literal["plain", "chat"]
Ending = Literal["finished", "cut_short", "refused"]


@dataclass(frozen=True)
class Prompt:
    """A question, after an instruction and solved examples. It is the same for every model."""

    question: str
    instruction: str = ""
    solved: tuple[tuple[str, str], ...] = ()  # Each is a question and its answer.
    style: Style = "chat"
    answer_tokens: int = 64  # The room that an answer needs, without any thinking.

    def as_lines(self) -> str:
        """The `plain` style: question and answer lines, the last of which is left open."""
        blocks = [f"Question: {question}\nAnswer: {answer}" for question, answer in self.solved]
        return "\n\n".join(
            filter(None, [self.instruction, *blocks, f"Question: {self.question}\nAnswer:"])
        )

    def as_turns(self) -> list[dict[str, str]]:
        """The `chat` style. The instruction opens the first turn, since not all take a system's."""
        texts = [*(text for pair in self.solved for text in pair), self.question]
        texts[0] = "\n\n".join(filter(None, [self.instruction, texts[0]]))
        return [
            {"role": "assistant" if place % 2 else "user", "content": text}
            for place, text in enumerate(texts)
        ]

    def as_text(self) -> str:
        """The prompt as a transcript shows it. Each turn of a chat follows its speaker's name."""
        if self.style == "plain":
            return self.as_lines()
        return "\n\n".join(f"{turn['role']}: {turn['content']}" for turn in self.as_turns())


class Reply(NamedTuple):
    """What a model wrote, and why it stopped."""

    text: str
    ending: Ending = "finished"
