"""One distribution over the vocabulary, the visible numerals and the integers next to them.

Cross-entropy treats numerals as unrelated words, and regression cannot name one exactly. Here a
gate chooses between pointing at a visible numeral and the vocabulary, and the vocabulary's logits
are bent by a smooth function of magnitude, so that a miss tends to be a near one.
"""

import numpy as np
import torch
from torch import Tensor, nn

from numbench import methods
from numbench.methods import Answers, Distribution, Masks, Setup, VocabularyMethod
from numbench.models.prediction.method import Pass, Visible
from numbench.models.prediction.retrieval import Datastore

BUMPS = 48  # Smooth features of magnitude,
BUMP_SPACING = 0.3  # this far apart in log(1 + x).
KERNEL_WIDTHS = (0.01, 0.1, 0.5)  # What "near" can mean, in log(1 + x).
LARGEST_OFFSET = 5
FARTHEST_STEP = 6
POINTER_WIDTH = 32
NEVER = -1e4


def magnitude_features(values: np.ndarray) -> Tensor:
    """Overlapping bumps along log(1 + x), then whether the value is an integer, and a year."""
    place = np.minimum(np.log1p(values) / BUMP_SPACING, BUMPS - 1)
    bumps = np.exp(-0.5 * ((place[..., None] - np.arange(BUMPS)) / 1.5) ** 2)
    integer = values == np.floor(values)
    kinds = np.stack([integer, integer & (values >= 1000) & (values <= 2100)], axis=-1)
    return torch.from_numpy(np.concatenate([bumps, kinds], axis=-1)).float()


def _zeroed(inputs: int, outputs: int) -> nn.Linear:
    """A part that starts at zero leaves the pretrained model as it was."""
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class Pointer(nn.Module):
    """Scores each visible numeral once for each head, from both vectors and where it stands."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, POINTER_WIDTH)
        self.key = nn.Linear(width, POINTER_WIDTH)
        self.step = nn.Embedding(2 * FARTHEST_STEP + 1, POINTER_WIDTH)
        self.clues = nn.Linear(8, POINTER_WIDTH)
        self.score = nn.Sequential(
            nn.Linear(2 * POINTER_WIDTH, 2 * POINTER_WIDTH),
            nn.GELU(),
            _zeroed(2 * POINTER_WIDTH, heads),
        )
        nn.init.normal_(self.step.weight, std=0.5)
        nn.init.normal_(self.clues.weight, std=1.0)

    def forward(self, visible: Visible) -> Tensor:
        device = visible.vectors.device
        query, key = self.query(visible.own_vectors)[:, None], self.key(visible.vectors)
        equal = torch.from_numpy(visible.values[:, :, None] == visible.values[:, None]).to(device)
        repeats = (equal & visible.present[:, None]).sum(-1).clamp(min=1)
        gaps = visible.distances.abs().clamp(min=1)
        likeness = torch.cosine_similarity(visible.own_vectors[:, None], visible.vectors, dim=-1)
        clues = torch.stack([repeats.log(), gaps.log() - 3, 2 / gaps, 2 * likeness], dim=-1)
        steps = visible.steps.clamp(-FARTHEST_STEP, FARTHEST_STEP) + FARTHEST_STEP
        place = self.step(steps) + self.clues(torch.cat([clues, visible.same_neighbours], dim=-1))
        scores = self.score(torch.cat([query * key, query + key + place], dim=-1))
        return scores.masked_fill(~visible.present[..., None], NEVER)


class Hybrid(VocabularyMethod):
    reads_visible = True
    features: Tensor

    class Options(methods.Options):
        copying: bool = True
        offsets: bool = True
        nearness: bool = True
        smooth_output: bool = True
        magnitude_input: bool = True
        retrieval: bool = False

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        reach = LARGEST_OFFSET * self.options.offsets
        self.offsets = np.arange(-reach, reach + 1)
        self.register_buffer("features", magnitude_features(self.values), persistent=False)
        self.magnitude_in = _zeroed(self.features.shape[1], setup.input_width)
        self.magnitude_out = _zeroed(setup.width, self.features.shape[1])
        self.pointer = Pointer(setup.encoder_width, len(self.offsets) + len(KERNEL_WIDTHS))
        self.datastore = Datastore(self.values, 50)

    def input_offsets(self, values: np.ndarray) -> Tensor | None:
        if not self.options.magnitude_input:
            return None
        return self.magnitude_in(magnitude_features(values).to(self.features.device))

    def logits(self, masks: Masks) -> Tensor:
        logits = self.output(masks.vectors)
        if self.options.smooth_output:
            logits = logits + self.magnitude_out(masks.vectors) @ self.features.T
        return logits

    def _mixture(self, masks: Masks) -> tuple[Tensor, Tensor, np.ndarray]:
        """Probabilities of the vocabulary and of the pointed values, and those values."""
        visible = masks.visible
        assert visible is not None
        device = self.features.device
        scores = self.pointer(visible) - 3
        pointing, nearness = scores.split([len(self.offsets), len(KERNEL_WIDTHS)], dim=-1)
        pointed = visible.values[..., None] + self.offsets
        is_integer = (visible.values == np.floor(visible.values))[..., None]
        allowed = np.where(self.offsets == 0, self.options.copying, is_integer & (pointed >= 0))
        prior = torch.from_numpy(
            np.where(allowed, -1.0 * np.abs(self.offsets) ** 0.5, NEVER)
        ).float()
        pointing = (pointing + prior.to(device)).flatten(1)
        logits = self.logits(masks)
        if self.options.nearness:
            logits = logits + self._nearness(visible, nearness)
        gate = torch.cat([torch.zeros_like(pointing[:, :1]), pointing], dim=1).softmax(-1)
        return gate[:, :1] * logits.softmax(-1), gate[:, 1:], pointed.reshape(len(gate), -1)

    def _nearness(self, visible: Visible, scores: Tensor) -> Tensor:
        """A bonus for vocabulary values that lie near the visible numerals that matter."""
        device = scores.device
        grid = torch.arange(0, 14, 0.05, device=device)
        logs = torch.from_numpy(np.log1p(visible.values)).float().to(device)
        apart = (grid - logs[..., None]).abs()
        boost = 0
        for head, width in enumerate((0.05, 0.2, 0.7)):
            kernel = torch.exp(-(apart / width).clamp(max=30))
            boost = boost + ((scores[..., head] + 2).clamp(max=15).exp()[:, None] @ kernel)[:, 0]
        cells = (self.log_values / 0.05).round().long().clamp(max=len(grid) - 1)
        return boost.log1p().index_select(1, cells)

    def loss(self, masks: Masks, answers: Answers) -> Tensor:
        vocabulary, pointing, pointed = self._mixture(masks)
        right = torch.from_numpy(pointed == answers.values[:, None]).to(pointing.device)
        probability = vocabulary.gather(1, answers.rows[:, None])[:, 0] + (pointing * right).sum(1)
        return -(probability + 1e-30).log()

    def _own_distributions(self, masks: Masks) -> list[Distribution]:
        vocabulary, pointing, pointed = self._mixture(masks)
        return [
            Distribution(np.r_[self.values, values[shares > 0]], np.r_[own, shares[shares > 0]])
            for own, shares, values in zip(
                vocabulary.cpu().numpy(), pointing.cpu().numpy(), pointed, strict=True
            )
        ]

    def after_training(self, train: Pass, validation: Pass) -> None:
        if self.options.retrieval:
            self.datastore.fill(train)
            self.datastore.tune(validation, self._own_distributions)

    def distributions(self, masks: Masks) -> list[Distribution]:
        return self.datastore.mix(masks, self._own_distributions(masks))


METHOD = Hybrid
