"""A numeral takes one position, whose vector is the mean of its subwords' vectors.

After Sakamoto and Aizawa 2021. A numeral that training never saw has a vector too.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor


def assign_ids(subwords: Sequence[list[int]]) -> tuple[list[int], list[list[int]]]:
    """Give each numeral one id, from the ids of its subwords.

    A numeral of one subword keeps that id. Any other is a compound: it gets the negative id `~k`,
    and its subwords are entry k of the second list that is returned.
    """
    ids = []
    compounds: list[list[int]] = []
    for pieces in subwords:
        if len(pieces) == 1:
            ids.append(pieces[0])
        else:
            ids.append(~len(compounds))
            compounds.append(pieces)
    return ids, compounds


def mean_vectors(subwords: Tensor, starts: Tensor) -> Tensor:
    """One vector for each compound. Its subwords' vectors lie end to end, from `starts`."""
    every_subword = torch.arange(len(subwords), device=subwords.device)
    return F.embedding_bag(every_subword, subwords, starts, mode="mean")
