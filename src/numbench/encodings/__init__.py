"""Number encodings for encoders, one to a file, and the public names for writing your own."""

from numbench.config.base import Settings as Options
from numbench.encodings.common.encoding import Encoding, Setup

__all__ = ["Encoding", "Options", "Setup"]
