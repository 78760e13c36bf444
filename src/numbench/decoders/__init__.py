"""Losses and number encodings for decoders, and the public names for writing your own."""

from numbench.config.base import Settings as Options
from numbench.decoders.common.encoding import Encoding, Setup, ValueEncoding
from numbench.decoders.common.loss import Loss, Targets

__all__ = ["Encoding", "Loss", "Options", "Setup", "Targets", "ValueEncoding"]
