"""Using a model on your own text: predicting numerals, and auditing a classifier."""

from numbench.inference.auditing.audit import Audit, audit
from numbench.inference.predictor import Guess, NumeralPredictor

__all__ = ["Audit", "Guess", "NumeralPredictor", "audit"]
