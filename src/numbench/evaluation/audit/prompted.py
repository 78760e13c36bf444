"""A language model with a prompt, as a model that predicts."""

import re
from collections.abc import Collection, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

from numbench.backends.model import Model
from numbench.evaluation.audit.replies import label_in, lines_of, number_in, opening_of
from numbench.io.errors import UserError
from numbench.tasks.audit_answers import MOST_CLASSES, NO_ANSWER
from numbench.tasks.inputs import Gives, Input
from numbench.tasks.prompt import Prompt, Reply, Style, as_kept

FIELD = re.compile(r"\{([^{}\n]{1,100})\}")
_PLAIN_TOKENS = 32
_FIRST_REPLIES = 40


def prompted_model(
    model: Model, template: str, labels: Collection[str], style: Style | None, gives: Gives | None
) -> Model:
    """Have a model that writes answer a template for each row. A reply is read for `labels`."""
    named = {*labels} if len({*labels}) <= MOST_CLASSES and gives in (None, "label") else set()
    are_numbers = gives == "score" or (labels and not named and all(map(_is_number, labels)))
    read = number_in if are_numbers else partial(label_in, named) if named else opening_of
    first_replies = _FirstReplies(model.about["model"], named)

    def predict(rows: Sequence[Input]) -> Generator[tuple[int, str], None, None]:
        if (chosen := style or model.styles()[-1]) not in model.styles():
            raise UserError(f"{model.about['model']} has no style {chosen}. Leave --style out.")
        texts = (_filled(template, row) for row in rows)
        prompts = [Prompt(text, "", (), chosen, _PLAIN_TOKENS, "{question}") for text in texts]
        with closing(model.answers["generate"](prompts)) as replies:
            for place, reply in replies:
                answer = NO_ANSWER if reply.ending == "refused" else read(as_kept(reply))
                first_replies.note(reply, answer, of=len(prompts))
                yield place, answer

    # The journal is kept under `about`, and another prompt gives other answers.
    asked = {"prompt": template, "labels": sorted(named), "style": style, "gives": gives}
    return replace(
        model,
        about=model.about | asked,
        answers={"predict": predict},
        load=lambda request: model.load("generate"),
        gives=gives,
    )


class _FirstReplies:
    """Stops an audit as soon as most replies prove to hold no answer, before more are paid for."""

    def __init__(self, model_name: str, labels: Collection[str]) -> None:
        self._model_name, self._labels = model_name, sorted(labels)
        self._count = 0
        self._unread: list[Reply] = []

    def note(self, reply: Reply, answer: str, of: int) -> None:
        """Count a reply to one `of` so many prompts."""
        self._count += 1
        if answer == NO_ANSWER and self._count <= _FIRST_REPLIES:
            self._unread.append(reply)
        if self._count == min(of, _FIRST_REPLIES) and 2 * len(self._unread) > self._count:
            raise UserError(
                f"{len(self._unread)} of the first {self._count} replies of {self._model_name} "
                f"hold no answer. {self._cause(self._unread[0])}"
            )

    def _cause(self, reply: Reply) -> str:
        if reply.ending == "refused":
            return "The server refused the prompt. Word it another way."
        if not (lines := lines_of(reply)) or reply.ending == "cut_short":
            return (
                f"One ends before it answers: {reply.text[-80:]!r}. Give it more room with "
                "--max-tokens, in --style chat, or ask it to answer at once."
            )
        said = f"One is {' '.join(lines)[:80]!r}."
        if not self._labels:
            return f"{said} Have the prompt ask for the answer alone."
        return (
            f"{said} Have the prompt ask for one of {', '.join(self._labels)}, or say what the "
            "model's own words mean, as in --map ITS=YOURS."
        )


def _filled(template: str, row: Input) -> str:
    """Put a row's values in their fields. Other braces are text."""
    values = {} if isinstance(row, str) else dict(zip(row.names, row, strict=True))
    return FIELD.sub(lambda field: str(values.get(field[1], field[0])), template)


def _is_number(label: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9][0-9.,]*", label))
