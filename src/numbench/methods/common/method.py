"""The base classes of the methods that predict numerals, their inputs, and how one is found."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from numbench.config.base import Settings
from numbench.io.errors import UserError
from numbench.io.importing import import_named
from numbench.methods.common.distribution import Distribution


@dataclass
class OutputRows:
    """Rows of the pretrained head, and the numeral that each stands for."""

    values: np.ndarray
    weight: Tensor
    bias: Tensor

    def as_layer(self) -> nn.Linear:
        """Return a trainable layer that starts from these rows."""
        layer = nn.Linear(self.weight.shape[1], len(self.values))
        layer.load_state_dict({"weight": self.weight, "bias": self.bias})
        return layer


@dataclass
class Setup:
    """The vocabulary, statistics and options that a method is built from."""

    vocabulary: OutputRows  # The numeric vocabulary, ascending.
    own_tokens: OutputRows  # The encoder's numeral tokens. Two can have one value.
    largest: float  # The largest training numeral.
    mean_log: float  # The mean of log(1 + x) over the training numerals.
    encoder_width: int
    options: Any

    @property
    def width(self) -> int:
        """The size of a mask's vector."""
        return self.vocabulary.weight.shape[1]


@dataclass
class Visible:
    """The unmasked numerals in each mask's window, padded to [masks, numerals]."""

    values: np.ndarray
    present: Tensor
    vectors: Tensor  # The encoder's output at each numeral.
    own_vectors: Tensor  # The encoder's output at the mask: [masks, width].
    steps: Tensor  # How many numerals away it is; negative before the mask.
    distances: Tensor  # How many tokens away it is.
    same_neighbours: Tensor  # Whether the tokens at -2, -1, +1 and +2 are those round the mask.
    features: dict[str, Tensor] = field(default_factory=dict)  # From `visible_features`.


@dataclass
class Masks:
    """The masks of one batch, as the encoder sees them."""

    vectors: Tensor  # [masks, width], after the pretrained head's transform; float32.
    passages: np.ndarray  # A hash of each mask's passage.
    visible: Visible | None  # For a method that sets `reads_visible`.


@dataclass
class Answers:
    """The numerals that the masks of one batch hide."""

    values: np.ndarray  # float64: compare numerals by these alone.
    logs: Tensor  # log(1 + value)
    rows: Tensor  # The place in the vocabulary; -1 outside it, which training never is.
    features: dict[str, Tensor] = field(default_factory=dict)  # From `answer_features`.


BatchSource = Callable[[], Iterable[tuple[Masks, Answers]]]


class Method(nn.Module):
    """A head and a loss. Override `loss`, and `distributions` or `rankings`."""

    Options: ClassVar[type[Settings]] = Settings
    reads_visible: ClassVar[bool] = False
    chooses_epoch_by_loss: ClassVar[bool] = False  # Otherwise by hit@1.
    # The loss takes each mask alone and reads nothing but tensors, so a GPU may add spare masks
    # and replay it. A subclass can break that, and so does not inherit it.
    _replayable: ClassVar[bool] = False

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self.values = setup.vocabulary.values
        self.options = setup.options

    def loss(self, masks: Masks, answers: Answers) -> Tensor:
        """Return one loss for each mask. Training takes their mean."""
        raise NotImplementedError

    def distributions(self, masks: Masks) -> list[Distribution]:
        """Return a distribution over values for each mask."""
        raise NotImplementedError

    def rankings(self, masks: Masks) -> list[np.ndarray]:
        """Return up to ten values for each mask, the best first."""
        return [distribution.likeliest() for distribution in self.distributions(masks)]

    def after_training(self, train: BatchSource, validation: BatchSource | None) -> None:
        """Internal: hook that runs after the last step, such as to build a retrieval index.

        Keep what is learnt here in buffers. If training goes on over the validation split, the hook
        also runs before that, and its last call has None for `validation`.
        """

    def visible_features(self, values: np.ndarray) -> dict[str, np.ndarray]:
        """Internal: return the method's features of the visible values, a row for each mask.

        Values are exact only in float64 on the host, so this is worked out as a batch is made.
        """
        return {}

    def answer_features(
        self, values: np.ndarray, visible: np.ndarray | None
    ) -> dict[str, np.ndarray]:
        """Internal: return the loss's features of the answers, computed on the host."""
        return {}

    @classmethod
    def gives_distribution(cls) -> bool:
        """Return whether the method overrides `distributions`."""
        return cls.distributions is not Method.distributions


class VocabularyMethod(Method):
    """A softmax over the numeric vocabulary, whose rows start from the pretrained head."""

    log_values: Tensor

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.output = setup.vocabulary.as_layer()
        logs = torch.from_numpy(np.log1p(self.values)).float()
        self.register_buffer("log_values", logs, persistent=False)

    def logits(self, masks: Masks) -> Tensor:
        """Return a score for each mask and each value of the vocabulary."""
        return self.output(masks.vectors)

    def distributions(self, masks: Masks) -> list[Distribution]:
        rows = self.logits(masks).softmax(-1).cpu().numpy()
        return [Distribution(self.values, row) for row in rows]


def find_method(path: str) -> type[Method]:
    """Import a method from `package.module:Class`."""
    method = import_named(path, "method")
    if not (isinstance(method, type) and issubclass(method, Method)):
        raise UserError(f"{path} is not a subclass of numbench.methods.Method.")
    return method
