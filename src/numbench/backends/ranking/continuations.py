"""Score continuations of a prefix, which the model reads only once."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence


class NextTokenModel:
    """A model that predicts the next token. Without `caches`, it rereads each text whole."""

    def __init__(self, model: Any, caches: bool) -> None:
        self.model, self.caches = model, caches

    def read(self, ids: Tensor, cache: Any, last: int) -> tuple[Tensor, Any]:
        """Return the logits after the `last` tokens, and the cache with `ids` added to it."""
        given = {} if cache is None else {"cache": cache}
        output = self.model(input_ids=ids, use_cache=self.caches, logits_to_keep=last, **given)
        return output.logits[:, -last:], output.cache if self.caches else None

    def branch(self, cache: Any, rows: Tensor) -> Any:
        """Copy these rows of a cache, since `read` changes one in place. Rows may repeat."""
        branched = copy.deepcopy(cache)
        branched.reorder_cache(rows)
        return branched


@dataclass(frozen=True)
class Continuations:
    """Token sequences of one length that a model has read, with its next-token predictions."""

    predictor: NextTokenModel
    ids: Tensor
    cache: Any
    expected: Tensor  # For each row, the log probability of each next token.

    @classmethod
    def of(cls, predictor: NextTokenModel, prefix: Sequence[int]) -> Self:
        """Read a prefix, as a single row."""
        ids = torch.tensor([prefix], device=predictor.model.device)
        logits, cache = predictor.read(ids, None, last=1)
        return cls(predictor, ids, cache, logits[:, -1].float().log_softmax(-1))

    def extended(self, rows: Sequence[int], tokens: Sequence[int]) -> Self:
        """Return the continuations in which each of `rows` has one more token."""
        new = torch.tensor(tokens, device=self.ids.device)[:, None]
        ids, logits, cache = self._read(rows, new)
        return type(self)(self.predictor, ids, cache, logits[:, -1].float().log_softmax(-1))

    def log_probabilities(
        self, suffixes: Sequence[Sequence[int]], batch_size: int, then_any_of: Tensor | None = None
    ) -> np.ndarray:
        """Return the log probability of each suffix after the first row.

        With `then_any_of`, one of those tokens must follow the suffix. Suffixes of similar length
        are batched. Padding comes last, where no real token can see it.
        """
        totals = np.empty(len(suffixes))
        order = sorted(range(len(suffixes)), key=lambda index: len(suffixes[index]))
        for first in range(0, len(order), batch_size):
            batch = order[first : first + batch_size]
            totals[batch] = self._score_batch([suffixes[index] for index in batch], then_any_of)
        return totals

    def _score_batch(
        self, suffixes: Sequence[Sequence[int]], then_any_of: Tensor | None
    ) -> list[float]:
        targets = [torch.tensor(suffix, device=self.ids.device) for suffix in suffixes]
        read = [tokens[:-1] if then_any_of is None else tokens for tokens in targets]
        firsts = self.expected[0, [suffix[0] for suffix in suffixes]]
        following, endings = [], []
        if any(map(len, read)):
            _, logits, _ = self._read([0] * len(read), pad_sequence(read, batch_first=True))
            for row, tokens in enumerate(targets):
                expected = logits[row, : len(read[row])].float().log_softmax(-1)
                following.append(expected.gather(1, tokens[1:, None])[:, 0])
                if then_any_of is not None:
                    endings.append(expected[-1, then_any_of].logsumexp(0))
        # They are added up on the host: Apple's GPUs have no float64.
        totals = firsts.cpu().double()
        if following:
            rows = torch.cat(following).cpu().double().split(list(map(len, following)))
            totals += torch.stack([row.sum() for row in rows])
        if endings:
            totals += torch.stack(endings).cpu()
        return totals.tolist()

    def _read(self, rows: Sequence[int], new: Tensor) -> tuple[Tensor, Tensor, Any]:
        """Append `new` tokens to these rows. Return the ids, the new logits and the cache."""
        chosen = torch.tensor(rows, device=self.ids.device)
        ids, last = torch.cat([self.ids[chosen], new], dim=1), new.shape[1]
        if self.cache is None:
            return ids, *self.predictor.read(ids, None, last)
        return ids, *self.predictor.read(new, self.predictor.branch(self.cache, chosen), last)
