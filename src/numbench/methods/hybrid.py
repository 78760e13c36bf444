"""One distribution over the vocabulary, the visible numerals and their neighbours.

Cross-entropy treats numerals as unrelated words, and regression cannot name one exactly. Here a
gate chooses between the vocabulary and pointing at a visible numeral or an integer next to it. The
vocabulary's values gain by lying near a visible numeral, so that a miss tends to be a near one.
After training, the votes of the nearest training masks are mixed in.
"""

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor, nn

from numbench import methods
from numbench.methods import Answers, Distribution, Masks, Setup, VocabularyMethod
from numbench.methods.common.method import BatchSource, Visible
from numbench.methods.common.retrieval import Datastore

KERNEL_WIDTHS = (0.05, 0.2, 0.7)  # What "near" can mean, in log(1 + x),
GRID_STEP, GRID_CELLS = 0.05, 280  # on a grid that ends at about a million.
LARGEST_OFFSET = 5
FARTHEST_STEP = 6
POINTER_WIDTH = 32
NEIGHBOURS = 50
# Logits to start from: at first the vocabulary has nearly all the say.
POINTING_START, NEARNESS_START = -3.0, -1.0
# The vocabulary's advice on a value: its log probability, with a floor, less a neutral one.
LEAST_ADVICE, NEUTRAL_ADVICE = 1e-3, -2.0
NEVER, LARGEST_LOGIT = -1e4, 15.0


class Pointer(nn.Module):
    """Scores each visible numeral once for each head, from both vectors and where it stands."""

    def __init__(self, width: int, heads: int, gain: float) -> None:
        super().__init__()
        self.gain = gain
        self.query = nn.Linear(width, POINTER_WIDTH)
        self.key = nn.Linear(width, POINTER_WIDTH)
        self.step = nn.Embedding(2 * FARTHEST_STEP + 1, POINTER_WIDTH)
        self.clues = nn.Linear(8, POINTER_WIDTH)
        both, output = 2 * POINTER_WIDTH, nn.Linear(2 * POINTER_WIDTH, heads)
        self.score = nn.Sequential(nn.Linear(both, both), nn.GELU(), output)
        nn.init.normal_(self.step.weight, std=0.5)
        nn.init.normal_(self.clues.weight, std=1.0)
        nn.init.zeros_(output.weight)
        nn.init.zeros_(output.bias)

    def forward(self, visible: Visible) -> Tensor:
        query, key = self.query(visible.own_vectors)[:, None], self.key(visible.vectors)
        ranks = visible.features["ranks"]
        equal = ranks[:, :, None] == ranks[:, None]
        repeats = (equal & visible.present[:, None]).sum(-1).clamp(min=1)
        gaps = visible.distances.abs().clamp(min=1)
        likeness = torch.cosine_similarity(visible.own_vectors[:, None], visible.vectors, dim=-1)
        # Each is scaled to vary by about one.
        clues = torch.stack([repeats.log(), gaps.log() - 3, 2 / gaps, 2 * likeness], dim=-1)
        steps = visible.steps.clamp(-FARTHEST_STEP, FARTHEST_STEP) + FARTHEST_STEP
        place = self.step(steps) + self.clues(torch.cat([clues, visible.same_neighbours], dim=-1))
        scores = self.gain * self.score(torch.cat([query * key, query + key + place], dim=-1))
        return scores.masked_fill(~visible.present[..., None], NEVER)


def grid_cells(values: np.ndarray) -> np.ndarray:
    """Return each value's cell on the grid of logarithms."""
    return (np.log1p(values) / GRID_STEP).round().astype(np.int64).clip(max=GRID_CELLS - 1)


class Hybrid(VocabularyMethod):
    reads_visible = True
    _replayable = True
    kernels: Tensor
    cells: Tensor

    class Options(methods.Options):
        """Each part can be switched off, to measure what it contributes."""

        pointing: bool = True
        nearness: bool = True
        retrieval: bool = True
        # The pointer starts from zero, and would hardly move at a large encoder's learning rate.
        pointer_gain: PositiveFloat = 1.0
        # A large encoder copies well untuned, and a new pointer does better to start from that.
        vocabulary_advice: NonNegativeFloat = 0.0

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.offsets = np.arange(-LARGEST_OFFSET, LARGEST_OFFSET + 1)
        heads = len(self.offsets) + len(KERNEL_WIDTHS)
        self.pointer = Pointer(setup.encoder_width, heads, self.options.pointer_gain)
        self.datastore = Datastore(self.values, NEIGHBOURS)
        grid = GRID_STEP * torch.arange(GRID_CELLS)
        widths = torch.tensor(KERNEL_WIDTHS)[:, None]
        # From a visible numeral's cell and a width, to every cell. The floor avoids denormals.
        kernels = (-(grid[:, None, None] - grid).abs() / widths).clamp(min=-30).exp()
        self.register_buffer("kernels", kernels.flatten(0, 1), persistent=False)
        self.register_buffer("cells", torch.from_numpy(grid_cells(self.values)), persistent=False)

    def _pointed(self, visible: np.ndarray) -> np.ndarray:
        """Return the values that each mask can point at: every visible one, at every offset."""
        return (visible[..., None] + self.offsets).reshape(len(visible), -1)

    def visible_features(self, values: np.ndarray) -> dict[str, np.ndarray]:
        is_integer = (values == np.floor(values))[..., None]
        allowed = (self.offsets == 0) | (is_integer & (values[..., None] >= -self.offsets))
        start = (POINTING_START - np.sqrt(np.abs(self.offsets))).astype(np.float32)
        features = {
            "prior": np.where(allowed & self.options.pointing, start, NEVER),
            "cells": grid_cells(values),
            "ranks": np.unique(values).searchsorted(values),  # Equal where the values are.
        }
        if self.options.vocabulary_advice:
            features["rows"] = self._rows(self._pointed(values))
        return features

    def _rows(self, values: np.ndarray) -> np.ndarray:
        """Return each value's row in the vocabulary, or the one past its end."""
        rows = self.values.searchsorted(values)
        return np.where(self.values.take(rows, mode="clip") == values, rows, len(self.values))

    def answer_features(
        self, values: np.ndarray, visible: np.ndarray | None
    ) -> dict[str, np.ndarray]:
        assert visible is not None
        return {"is_pointed_at": self._pointed(visible) == values[:, None]}

    def _mixture(self, masks: Masks) -> tuple[Tensor, Tensor]:
        """Return the probabilities of the vocabulary, and of the values that can be pointed at."""
        visible = masks.visible
        assert visible is not None
        pointing, nearness = self.pointer(visible).split(len(self.offsets), dim=-1)
        pointing = (pointing + visible.features["prior"]).flatten(1)
        logits = self.logits(masks)
        if self.options.nearness:
            logits = logits + self._nearness(visible.features["cells"], nearness)
        vocabulary = logits.softmax(-1)
        if self.options.vocabulary_advice:
            pointing = pointing + self._advice(vocabulary, visible.features["rows"])
        gate = torch.cat([torch.zeros_like(pointing[:, :1]), pointing], dim=1).softmax(-1)
        return gate[:, :1] * vocabulary, gate[:, 1:]

    def _advice(self, vocabulary: Tensor, rows: Tensor) -> Tensor:
        """Return a bonus for pointing at each value, from its probability in the vocabulary."""
        shares = nn.functional.pad(vocabulary, (0, 1)).gather(1, rows)
        return self.options.vocabulary_advice * ((shares + LEAST_ADVICE).log() - NEUTRAL_ADVICE)

    def _nearness(self, cells: Tensor, scores: Tensor) -> Tensor:
        """Return a bonus for each vocabulary value, from a kernel round each visible numeral."""
        heights = (scores + NEARNESS_START).clamp(max=LARGEST_LOGIT).exp()
        places = cells[..., None].expand_as(heights)
        on_grid = heights.new_zeros(len(heights), GRID_CELLS, len(KERNEL_WIDTHS))
        boost = on_grid.scatter_add(1, places, heights).flatten(1) @ self.kernels
        return boost.log1p().index_select(1, self.cells)

    def loss(self, masks: Masks, answers: Answers) -> Tensor:
        """Return minus the log of the answer's probability, from the vocabulary and the pointer."""
        vocabulary, pointing = self._mixture(masks)
        right = answers.features["is_pointed_at"]
        probability = vocabulary.gather(1, answers.rows[:, None])[:, 0] + (pointing * right).sum(1)
        return -(probability + 1e-30).log()

    def _own_distributions(self, masks: Masks) -> list[Distribution]:
        """Return the distributions before the neighbours' votes are mixed in."""
        assert masks.visible is not None
        vocabulary, pointing = self._mixture(masks)
        pointed = self._pointed(masks.visible.values)
        return [
            Distribution(np.r_[self.values, values[shares > 0]], np.r_[own, shares[shares > 0]])
            for own, shares, values in zip(
                vocabulary.cpu().numpy(), pointing.cpu().numpy(), pointed, strict=True
            )
        ]

    def after_training(self, train: BatchSource, validation: BatchSource | None) -> None:
        if self.options.retrieval:
            self.datastore.fill(train)
            if validation:
                self.datastore.tune(validation, self._own_distributions)

    def distributions(self, masks: Masks) -> list[Distribution]:
        return self.datastore.mix(masks, self._own_distributions(masks))


METHOD = Hybrid
