"""The prompt that a model is given, and the reply that it generates."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from numbench.io.errors import UserError
from numbench.io.usage import Usage
from numbench.text.loops import until_stuck

# What a model can be asked: a Ranking for a Question, a Reply to a Prompt, or a label for a text.
Request = Literal["rank", "generate", "predict"]
Style = Literal["plain", "chat"]
Ending = Literal["finished", "cut_short", "refused"]
_FIELD = "{question}"
_LINES = f"Question: {_FIELD}\nAnswer:"


@dataclass(frozen=True)
class Prompt:
    """A question, after an instruction and solved examples. It is the same for every model."""

    question: str
    instruction: str = ""
    solved: tuple[tuple[str, str], ...] = ()  # Each is a question and its answer.
    style: Style = "chat"
    # The room that an answer needs without thinking. In plain style it gets no more.
    answer_tokens: int = 64
    template: str = ""  # A user's own wording of each question, in either style.
    system: str = ""  # A user's system prompt. In plain style it is the first paragraph.
    # The document with which `question` begins. Prompts that share one can share its reading.
    context: str = field(default="", compare=False, repr=False)

    @property
    def opening(self) -> str:
        """The words with which each question begins in `plain` style, such as `Question:`."""
        return (self.template or _LINES).partition(_FIELD)[0].partition("\n")[0].strip()

    def as_lines(self) -> str:
        """Write the prompt in `plain` style: question and answer lines, the last one left open."""
        template = self.template or _LINES
        blocks = [f"{template.replace(_FIELD, asked)} {answer}" for asked, answer in self.solved]
        last = template.replace(_FIELD, self.question)
        return "\n\n".join(filter(None, [self.system, self.instruction, *blocks, last]))

    def as_turns(self) -> list[dict[str, str]]:
        """Write the prompt in `chat` style, as a list of turns.

        The instruction opens the first turn, since not every model takes a system prompt.
        """
        texts = [*(text for pair in self.solved for text in pair), self.question]
        texts[::2] = [(self.template or _FIELD).replace(_FIELD, asked) for asked in texts[::2]]
        texts[0] = "\n\n".join(filter(None, [self.instruction, texts[0]]))
        turns = [
            {"role": "assistant" if place % 2 else "user", "content": text}
            for place, text in enumerate(texts)
        ]
        return [{"role": "system", "content": self.system}, *turns] if self.system else turns

    def as_text(self) -> str:
        """Return the prompt as a transcript shows it.

        Each turn of a chat follows its speaker's name.
        """
        if self.style == "plain":
            return self.as_lines()
        return "\n\n".join(f"{turn['role']}: {turn['content']}" for turn in self.as_turns())


@dataclass(frozen=True)
class Reply:
    """What a model wrote, why it stopped, and what that cost."""

    text: str
    ending: Ending = "finished"
    usage: Usage = field(default_factory=Usage, compare=False, repr=False)


def as_kept(reply: Reply) -> Reply:
    """Cut an unfinished reply where it got stuck, as a local model is and a served one is not."""
    stuck = until_stuck(reply.text) if reply.ending == "cut_short" else None
    return Reply(stuck, "cut_short") if stuck else reply


def read_prompt(file: Path) -> str:
    """Read the text of a user's prompt."""
    try:
        return file.read_text(encoding="utf-8-sig").strip()
    except OSError as error:
        raise UserError(
            f"the prompt {file} cannot be read: {error.strerror}. Name a text file."
        ) from None
    except UnicodeError:
        raise UserError(f"the prompt {file} is not UTF-8 text. Save it as that.") from None


def read_system_prompt(file: Path) -> str:
    """Read a user's system prompt, and refuse an empty one."""
    if not (text := read_prompt(file)):
        raise UserError(f"the system prompt {file} is empty. Write one, or leave it out.")
    return text


def read_template(file: Path) -> str:
    """Read a user's wording of a question. All but `{question}` is text, other braces too."""
    if _FIELD not in (template := read_prompt(file)):
        raise UserError(f"the prompt {file} has no {_FIELD}. Put that where the question goes.")
    return template
