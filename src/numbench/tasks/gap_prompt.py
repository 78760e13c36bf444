"""Put a hidden numeral to a model that generates text, and read its guesses."""

from numbench.io.predictions import RANKS
from numbench.tasks.prompt import Prompt, Reply, Style
from numbench.tasks.task import TaskOptions
from numbench.text.guesses import read_guesses
from numbench.text.numerals import join_at_mask
from numbench.text.question import Question
from numbench.text.thinking import without_thinking

INSTRUCTION = "A number in each text has been replaced by [MASK]. Answer with that number alone."
TEMPLATE = "Text: {question}\nWhich number is [MASK]?"
SEVERAL = """\
A number in the text below has been replaced by [MASK].

Text: {text}

Which number was it? {form} Give up to ten different guesses, the likeliest first, one on each \
line, and nothing else."""
IN_DIGITS = "Write it in digits, with no sign or unit."
ONE_OF = "It is one of these words: {words}."
# For texts that have no training split.
STOCK_EXAMPLES = (
    ("The shop is open [MASK] days a week, from Monday to Friday.", "5"),
    ("She joined the firm in 2009 and left two years later, in [MASK].", "2011"),
    ("Tickets cost $[MASK] each, so we paid $25 for two.", "12.50"),
    ("Of the 40 pupils, 10 walk to school, which is [MASK]% of them.", "25"),
    ("The hall seats 1,200, and all [MASK] seats were sold.", "1,200"),
)
_ANSWER_TOKENS = 32


def prompt_for(
    question: Question, solved: tuple[tuple[str, str], ...], options: TaskOptions
) -> Prompt:
    """Ask for one answer, after solved examples."""
    instruction = "" if options.template else f"{INSTRUCTION} {_form(question)}"
    style, template = options.style or "plain", options.template or TEMPLATE
    return Prompt(masked_text(question), instruction, solved, style, _ANSWER_TOKENS, template)


def prompt_for_several(question: Question, style: Style = "chat") -> Prompt:
    """Ask for a list of guesses, as `numbench predict` shows them."""
    return Prompt(SEVERAL.format(text=masked_text(question), form=_form(question)), style=style)


def masked_text(question: Question) -> str:
    return join_at_mask(question.before, question.after).strip()


def read_reply(question: Question, reply: Reply) -> tuple[list[float], list[str]]:
    """Return the guesses of a reply, and its faults. A quotation of the text holds no guess."""
    if reply.ending == "refused":
        return [], ["refused"]
    content, is_cut_short = reply.text, reply.ending == "cut_short"
    unquoted = content.replace(masked_text(question), " ")
    values = read_guesses(unquoted, question.choices, is_cut_short)
    faults = ["cut_short"] if is_cut_short else []
    if not without_thinking(content):
        faults.append("empty")
    elif not values:
        faults.append("no_number")
    return values[:RANKS], faults


def _form(question: Question) -> str:
    return ONE_OF.format(words=", ".join(question.choices)) if question.choices else IN_DIGITS
