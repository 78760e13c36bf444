"""The section `masking` of params.yaml. docs/reference/parameters.md explains each key."""

from pydantic import Field, PositiveInt

from numbench.config.base import Name, Settings
from numbench.config.training import Training
from numbench.studies.encoders.params import EncoderSection


class Transfer(Settings):
    """Test the models of the corpus `source` on the corpus `target`."""

    source: str
    target: str
    sample: PositiveInt | None = None


class ArmSection(EncoderSection):
    """A study that trains on some arms of each corpus, and tests on others."""

    token: str = Field(pattern=r"^\S+$")
    train_arms: dict[Name, Training]
    test_arms: list[Name] = Field(min_length=1)


class MaskingSection(ArmSection):
    """Pei, Shi and Yang's study: arms, with baselines and transfers between corpora."""

    baselines: list[Name]
    transfers: dict[Name, Transfer]
