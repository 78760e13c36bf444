"""A token for each digit, the last first, so that a carry is known before it is needed."""

from numbench.decoders import Encoding
from numbench.decoders.common.encoding import places_of


class Reversed(Encoding):
    def spell(self, numeral: str) -> list[str]:
        return list(numeral[::-1])

    def read(self, tokens: list[str]) -> str:
        return "".join(reversed(tokens))

    def places(self, numeral: str) -> list[int]:
        return places_of(numeral)[::-1]


ENCODING = Reversed
