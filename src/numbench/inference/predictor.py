"""Predict a masked numeral with a model of any kind."""

import os
from typing import NamedTuple, Self

from numbench.backends.loading import find_model
from numbench.backends.model import Model
from numbench.config.evaluated import ModelEntry, check_server
from numbench.io.errors import UserError
from numbench.runs.runner import Runner
from numbench.tasks.gap_prompt import prompt_for_several, read_reply
from numbench.text.numerals import MASK
from numbench.text.question import Question, Ranking


class Guess(NamedTuple):
    """A value that a model predicts for the mask, with its probability."""

    value: float
    probability: float | None  # None from a model that gives none, such as `reg` or a served one.


class NumeralPredictor:
    """Predicts the masked numeral of a text. Make one with `load`."""

    def __init__(self, model: Model) -> None:
        self._runner = Runner(model)
        self._request = self._runner.choose(("rank", "generate"), "Predicting a numeral")
        self._backend = model.load(self._request)

    @classmethod
    def load(cls, source: str | os.PathLike[str], *, url: str | None = None) -> Self:
        """Load a trained model's folder, or any model that `numbench eval` takes."""
        entry = ModelEntry(model=str(source), url=url)
        check_server(entry, "the URL")
        return cls(find_model(entry))

    def predict(self, text: str, top: int = 5) -> list[Guess]:
        """Return the likeliest numerals for the one `[MASK]` in `text`, the best first."""
        require_one_mask(text)
        if top < 1:
            raise UserError(f"top is {top}. Ask for one numeral or more.")
        before, _, after = text.partition(MASK)
        question = Question(before, after)
        if likeliest := getattr(self._backend, "_likeliest", None):  # It can give more than ten.
            ranking = likeliest(question, top)
        elif self._request == "rank":
            ((_, ranking),) = self._runner.model.answers["rank"]([question])
        else:
            prompt = prompt_for_several(question, self._runner.model.styles()[-1])
            (reply,) = self._runner.ask("generate", [prompt], "predicting")
            ranking = Ranking(read_reply(question, reply)[0])
        shares = ranking.probabilities
        return [
            Guess(float(value), None if shares is None else float(shares[rank]))
            for rank, value in enumerate(ranking.values[:top])
        ]


def require_one_mask(text: str) -> None:
    """Refuse a text that does not have exactly one mask."""
    if text.count(MASK) != 1:
        raise UserError(f"the text has {text.count(MASK)} masks. Write {MASK} exactly once.")
