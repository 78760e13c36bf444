"""Using a model on your own text: predicting numerals, and auditing a classifier."""

from numbench.evaluation.audit.auditing import Audit
from numbench.inference.auditing import audit
from numbench.inference.predictor import Guess, NumeralPredictor

__all__ = ["Audit", "Guess", "NumeralPredictor", "audit"]
