"""A token for each digit."""

from numbench.decoders import Encoding
from numbench.decoders.common.encoding import places_of


class Digits(Encoding):
    def places(self, numeral: str) -> list[int]:
        return places_of(numeral)


ENCODING = Digits
