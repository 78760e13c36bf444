"""Methods of predicting a masked numeral, one to a file, and what it takes to write another."""

from numbench.common.settings import Settings as Options
from numbench.models.prediction.distribution import Distribution
from numbench.models.prediction.method import Answers, Masks, Method, Setup, VocabularyMethod

__all__ = ["Answers", "Distribution", "Masks", "Method", "Options", "Setup", "VocabularyMethod"]
