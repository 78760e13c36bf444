"""Using a model on your own text: predicting numerals, auditing a model, and mending it."""

from numbench.audit.api import audit
from numbench.audit.results import Audit
from numbench.inference.predictor import Guess, NumeralPredictor
from numbench.inference.rewriter import NumberRewriter

__all__ = ["Audit", "Guess", "NumberRewriter", "NumeralPredictor", "audit"]
