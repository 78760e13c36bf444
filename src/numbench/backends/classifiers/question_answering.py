"""Extractive question answering with a model of transformers, which picks a span of the context."""

from typing import Any

import torch

from numbench.backends.classifiers.sequence import longest_input
from numbench.io.errors import UserError
from numbench.tasks.inputs import Fields, Input

_WINDOW, _LONGEST_ANSWER = 384, 15  # Tokens.
_NO_ANSWER = "no answer"


class HubReader:
    """Answers with the likeliest span. A long context is read in overlapping windows."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self._model, self._tokenizer = model, tokenizer
        self._window = min(_WINDOW, longest_input(model, tokenizer))

    def __call__(self, rows: list[Input]) -> list[str]:
        return [self._answer(*_question_and_context(row)) for row in rows]

    @torch.inference_mode()
    def _answer(self, question: str, context: str) -> str:
        windows = self._tokenizer(
            question,
            context,
            truncation="only_second",
            max_length=self._window,
            stride=self._window // 4,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        spans = [(-torch.inf, _NO_ANSWER)]
        for at, offsets in enumerate(windows["offset_mapping"]):
            inside = [place for place, part in enumerate(windows.sequence_ids(at)) if part == 1]
            if not inside:
                continue
            names = [name for name in self._tokenizer.model_input_names if name in windows]
            given = {x: torch.tensor([windows[x][at]], device=self._model.device) for x in names}
            output = self._model(**given)
            scores = output.start_logits[0].cpu()[inside, None] + output.end_logits[0].cpu()[inside]
            allowed = torch.ones_like(scores, dtype=torch.bool).triu().tril(_LONGEST_ANSWER - 1)
            best = int(scores.masked_fill(~allowed, -torch.inf).argmax())
            first, last = (offsets[inside[place]] for place in divmod(best, len(inside)))
            spans.append((float(scores.flatten()[best]), context[first[0] : last[1]].strip()))
        return max(spans)[1] or _NO_ANSWER


def _question_and_context(row: Input) -> tuple[str, str]:
    """Return a row's question and context. The question is the column so named, or the first."""
    if not isinstance(row, Fields) or len(row.text_at) != 2:
        raise UserError("a question answerer takes two columns: --text question --text context.")
    first, second = sorted(row.text_at, key=lambda at: row.names[at].casefold() != "question")
    return row[first], row[second]
