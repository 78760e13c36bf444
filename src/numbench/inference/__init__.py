"""Using a model of numerals on your own text."""

from numbench.inference.predictor import Guess, NumeralPredictor

__all__ = ["Guess", "NumeralPredictor"]
