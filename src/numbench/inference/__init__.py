"""Using a model on your own text: predicting numerals, auditing a model, and mending it."""

from numbench.evaluation.audit.auditing import Audit
from numbench.inference.auditing import audit
from numbench.inference.predictor import Guess, NumeralPredictor
from numbench.inference.rewriter import NumberRewriter

__all__ = ["Audit", "Guess", "NumberRewriter", "NumeralPredictor", "audit"]
