"""Nearest-neighbour votes of the training masks, for methods that mix them in."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from numbench.methods.common.distribution import Distribution
from numbench.methods.common.method import BatchSource, Masks

WEIGHTS = (0.0, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
TEMPERATURES = (0.3, 1.0, 3.0)
_DISTANCES_AT_ONCE = 2**26


class Datastore(nn.Module):
    """The vector, answer and passage of each training mask. It is saved with the model."""

    keys: Tensor
    rows: Tensor
    passages: Tensor
    mixing: Tensor  # The weight and the temperature.

    def __init__(self, values: np.ndarray, neighbours: int) -> None:
        super().__init__()
        self.values, self.neighbours = values, neighbours
        self.register_buffer("keys", torch.empty(0))
        self.register_buffer("rows", torch.empty(0, dtype=torch.long))
        self.register_buffer("passages", torch.empty(0, dtype=torch.long))
        self.register_buffer("mixing", torch.tensor([0.0, 1.0]))

    def fill(self, train: BatchSource) -> None:
        """Store every training mask."""
        parts = [
            (masks.vectors, answers.rows, torch.from_numpy(masks.passages))
            for masks, answers in train()
        ]
        self.keys, self.rows, self.passages = (
            torch.cat(column).to(self.mixing.device) for column in zip(*parts, strict=True)
        )

    def nearest(self, masks: Masks) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return the answers and distances of each mask's neighbours in other passages."""
        passages = torch.from_numpy(masks.passages).to(self.keys.device)
        step, neighbours = max(1, _DISTANCES_AT_ONCE // len(self.keys)), []
        for vectors, own in zip(masks.vectors.split(step), passages.split(step), strict=True):
            distances = torch.cdist(vectors, self.keys)
            distances.masked_fill_(own[:, None] == self.passages, torch.inf)
            found = distances.topk(min(self.neighbours, len(self.keys)), largest=False)
            answers = self.values[self.rows[found.indices].cpu().numpy()]
            neighbours += [
                (values[np.isfinite(apart)], apart[np.isfinite(apart)])
                for values, apart in zip(answers, found.values.cpu().numpy(), strict=True)
            ]
        return neighbours

    def mix(self, masks: Masks, distributions: list[Distribution]) -> list[Distribution]:
        """Mix each mask's distribution with its neighbours' votes."""
        weight, temperature = self.mixing.tolist()
        if not weight:
            return distributions
        return [
            _mix_in_votes(own, neighbours, weight, temperature)
            for own, neighbours in zip(distributions, self.nearest(masks), strict=True)
        ]

    def tune(self, validation: BatchSource, predict: Callable[[Masks], list[Distribution]]) -> None:
        """Choose the weight and temperature with the most hits; on a tie, the least weight."""
        hits, weights = np.zeros((len(WEIGHTS), len(TEMPERATURES))), np.array(WEIGHTS)[:, None]
        for masks, answers in validation():
            rows = zip(predict(masks), self.nearest(masks), answers.values, strict=True)
            for own, neighbours, answer in rows:
                # No other value can come first in a mixture.
                values = np.union1d(own.likeliest(1), neighbours[0])
                shares = (1 - weights) * np.interp(values, own.values, own.probabilities)
                voters = values[:, None] == neighbours[0]
                for column, temperature in enumerate(TEMPERATURES):
                    mixed = shares + weights * (voters @ _votes(neighbours[1], temperature))
                    hits[:, column] += values[mixed.argmax(axis=1)] == answer
        row, column = divmod(int(hits.argmax()), len(TEMPERATURES))
        self.mixing.copy_(torch.tensor([WEIGHTS[row], TEMPERATURES[column]]))


def _votes(distances: np.ndarray, temperature: float) -> np.ndarray:
    """Return each neighbour's vote: a softmax of the negative distances."""
    weights = np.exp((distances.min(initial=np.inf) - distances) / temperature)
    return weights / weights.sum()


def _mix_in_votes(
    own: Distribution, neighbours: tuple[np.ndarray, np.ndarray], weight: float, temperature: float
) -> Distribution:
    values, distances = neighbours
    if not len(values):
        return own
    return own.mixed_with(Distribution(values, _votes(distances, temperature)), weight)
