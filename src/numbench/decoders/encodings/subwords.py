"""The pieces that a pretrained model's tokenizer makes of a numeral."""

from numbench.decoders import Encoding


class Subwords(Encoding):
    is_tokenizers_own = True


ENCODING = Subwords
