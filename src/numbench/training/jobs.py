"""What one model is trained from."""

from dataclasses import dataclass
from pathlib import Path

from numbench.config.models import ModelSettings
from numbench.config.training import Training


@dataclass(frozen=True)
class Job:
    """One model to train."""

    pretrained: Path  # The folder of the model that it starts from.
    examples: Path  # The table, with every split.
    settings: ModelSettings  # Those of params.yaml, and what else its stage has read for it.
    seed: int
    learning_rate: float | None = None  # One of the settings' `learning_rates`.

    @property
    def training(self) -> Training:
        rate = {"learning_rate": self.learning_rate} if self.learning_rate else {}
        return Training(**self.settings["training"] | rate)
