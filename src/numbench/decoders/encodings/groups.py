"""A token for up to three digits, counted from the right."""

import re

from numbench.decoders import Encoding

_GROUP = re.compile(r"[0-9]{1,3}|[.,]")


class Groups(Encoding):
    new_tokens = tuple(f"{value:0{size}}" for size in (2, 3) for value in range(10**size))

    def spell(self, numeral: str) -> list[str]:
        return [group[::-1] for group in _GROUP.findall(numeral[::-1])][::-1]


ENCODING = Groups
