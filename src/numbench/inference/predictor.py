"""Predict a masked numeral with a trained model or an untuned encoder."""

import os
import tempfile
from pathlib import Path
from typing import NamedTuple, Self

from numbench.backends.masked.fetch import fetch_encoder
from numbench.config.training import EncoderSettings
from numbench.io.errors import UserError
from numbench.text import Numeral, find_numerals
from numbench.text.numerals import MASK
from numbench.training.models.numerals import NumeralModel, untuned_model
from numbench.training.models.store import is_trained_model, read_description

_WINDOW = 512


class Guess(NamedTuple):
    """A value for the mask."""

    value: float
    probability: float | None  # None from a method that gives no distribution, such as `reg`.


class NumeralPredictor:
    """Predicts the masked numeral of a text. Make one with `load`."""

    def __init__(self, model: NumeralModel) -> None:
        self._model = model

    @classmethod
    def load(cls, source: str | os.PathLike[str]) -> Self:
        """Load a trained model's folder, or an untuned encoder's Hub name or folder."""
        return cls(load_model(str(source)))

    def predict(self, text: str, top: int = 5) -> list[Guess]:
        """The likeliest numerals for the one `[MASK]` in `text`, the best first."""
        require_one_mask(text)
        if top < 1:
            raise UserError(f"top is {top}. Ask for one numeral or more.")
        before, _, after = text.partition(MASK)
        shift = len(before) + len(MASK)
        earlier = find_numerals(before)
        later = [
            numeral._replace(start=numeral.start + shift, end=numeral.end + shift)
            for numeral in find_numerals(after)
        ]
        numerals = [*earlier, Numeral("0", 0.0, len(before), shift), *later]
        model, method = self._model, self._model.method
        examples = model.examples_of([text], [numerals], [(0, len(earlier))])
        if not method.gives_distribution():
            (ranking,) = model.map_masks(examples, lambda masks, _: method.rankings(masks))
            return [Guess(float(value), None) for value in ranking[:top]]
        (found,) = model.map_masks(examples, lambda masks, _: method.distributions(masks))
        return [Guess(float(value), found.probability(value)) for value in found.likeliest(top)]


def require_one_mask(text: str) -> None:
    if text.count(MASK) != 1:
        raise UserError(f"the text has {text.count(MASK)} masks. Write {MASK} exactly once.")


def load_model(source: str) -> NumeralModel:
    """A trained model, or else an untuned encoder, which is fetched if need be."""
    folder = Path(source)
    if is_trained_model(folder):
        if read_description(folder)["task"] != "numerals":
            raise UserError(f"{source} does not predict numerals. Name one in models/prediction.")
        return NumeralModel.load(folder)
    if (folder / "encoder.json").is_file():
        return untuned_model(folder, _WINDOW).to_device()
    with tempfile.TemporaryDirectory() as scratch:
        fetch_encoder(EncoderSettings(model=source), Path(scratch, "encoder"))
        return untuned_model(Path(scratch, "encoder"), _WINDOW).to_device()
