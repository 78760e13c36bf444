"""A numeral is the tokenizer's own pieces, each in a position of its own."""

from numbench.encodings import Encoding


class Subwords(Encoding):
    """Overrides nothing, since subwords are what `Encoding` gives by default."""


ENCODING = Subwords
