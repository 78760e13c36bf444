"""A language model with a prompt, as a model that predicts."""

import re
from collections.abc import Collection, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

from numbench.backends.model import Model
from numbench.io.errors import UserError
from numbench.tasks.audit_answers import MOST_CLASSES
from numbench.tasks.inputs import Gives, Input
from numbench.tasks.prompt import Prompt, Reply, Style, as_kept
from numbench.text.exact import format_exact
from numbench.text.reader import read_exact
from numbench.text.thinking import without_thinking

FIELD = re.compile(r"\{([^{}\n]{1,100})\}")
_NO_ANSWER = "no answer"
_PLAIN_TOKENS = 32


def prompted_model(
    model: Model, template: str, labels: Collection[str], style: Style | None, gives: Gives | None
) -> Model:
    """Have a model that writes answer a template for each row. A reply is read for `labels`."""
    named = {*labels} if len({*labels}) <= MOST_CLASSES and gives in (None, "label") else set()
    are_numbers = gives == "score" or (labels and not named and all(map(_is_number, labels)))
    read = _number_in if are_numbers else partial(_label_in, named) if named else _first_line

    def predict(rows: Sequence[Input]) -> Generator[tuple[int, str], None, None]:
        if (chosen := style or model.styles()[-1]) not in model.styles():
            raise UserError(f"{model.about['model']} has no style {chosen}. Leave --style out.")
        texts = (_filled(template, row) for row in rows)
        prompts = [Prompt(text, "", (), chosen, _PLAIN_TOKENS, "{question}") for text in texts]
        with closing(model.answers["generate"](prompts)) as replies:
            yield from ((place, read(as_kept(reply))) for place, reply in replies)

    # The journal is kept under `about`, and another prompt gives other answers.
    asked = {"prompt": template, "labels": sorted(named), "style": style, "gives": gives}
    return replace(
        model,
        about=model.about | asked,
        answers={"predict": predict},
        load=lambda request: model.load("generate"),
        gives=gives,
    )


def _filled(template: str, row: Input) -> str:
    """Put a row's values in their fields. Other braces are text."""
    values = {} if isinstance(row, str) else dict(zip(row.names, row, strict=True))
    return FIELD.sub(lambda field: str(values.get(field[1], field[0])), template)


def _label_in(labels: set[str], reply: Reply) -> str:
    """The label that a reply names first. One that is denied, as in `not spam`, is the other."""
    text = without_thinking(reply.text)
    by_length = sorted(labels, key=lambda label: (-len(label), label))
    choices = "|".join(f"({re.escape(label).replace('_', '[_ ]')})" for label in by_length)
    pattern = re.compile(rf"(?i)(?<!\w)(?:{choices})(?!\w)")
    denied = set()
    for found in pattern.finditer(text):
        label = by_length[(found.lastindex or 1) - 1]
        if not re.search(r"(?i)(?:\bnot|n['’]t|\bnon)[ -](?:an? )?\Z", text[: found.start()][-12:]):
            return label
        denied.add(label)
    return min(labels - denied) if denied and len(labels - denied) == 1 else _NO_ANSWER


def _first_line(reply: Reply) -> str:
    return without_thinking(reply.text).strip().partition("\n")[0].strip(" *") or _NO_ANSWER


def _number_in(reply: Reply) -> str:
    values = read_exact(reply.text, is_cut_short=reply.ending == "cut_short")
    return format_exact(values[0]) if values else _NO_ANSWER


def _is_number(label: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9][0-9.,]*", label))
