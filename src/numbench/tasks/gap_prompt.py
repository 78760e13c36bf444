"""Putting a gap to a model that can only write, and reading its guesses."""

from numbench.io.predictions import RANKS
from numbench.tasks.prompt import Prompt, Reply
from numbench.text.guesses import read_guesses
from numbench.text.numerals import join_at_mask
from numbench.text.question import Question
from numbench.text.thinking import without_thinking

PROMPT = """\
A number in the text below has been replaced by [MASK].

Text: {text}

Which number was it? {form} Give up to ten different guesses, the likeliest first, one on each \
line, and nothing else."""
IN_DIGITS = "Write it in digits, with no sign or unit."
ONE_OF = "It is one of these words: {words}."


def prompt_for(question: Question) -> Prompt:
    form = ONE_OF.format(words=", ".join(question.choices)) if question.choices else IN_DIGITS
    return Prompt(PROMPT.format(text=join_at_mask(question.before, question.after), form=form))


def read_reply(question: Question, reply: Reply) -> tuple[list[float], list[str]]:
    """The guesses of a reply, and its faults. Where it quotes the text, that holds no guess."""
    if reply.ending == "refused":
        return [], ["refused"]
    content, is_cut_short = reply.text, reply.ending == "cut_short"
    quoted = join_at_mask(question.before, question.after).strip()
    values = read_guesses(content.replace(quoted, " "), question.choices, is_cut_short)
    faults = ["cut_short"] if is_cut_short else []
    if not without_thinking(content):
        faults.append("empty")
    elif not values:
        faults.append("no_number")
    return values[:RANKS], faults
