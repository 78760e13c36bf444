"""Methods of predicting a masked numeral, one to a file, and the public names for writing more."""

from numbench.config.base import Settings as Options
from numbench.methods.common.distribution import Distribution
from numbench.methods.common.method import Answers, Masks, Method, Setup, VocabularyMethod

__all__ = ["Answers", "Distribution", "Masks", "Method", "Options", "Setup", "VocabularyMethod"]
