"""The section `probes` of params.yaml. docs/reference/probes.md explains each key."""

from pydantic import Field

from numbench.config.base import Name, Settings
from numbench.config.probed import ProbedModel
from numbench.probes.examples import FEWEST_DIGITS, MOST_DIGITS, USUAL_DIGITS


class Probes(Settings):
    """The models that are probed: some as they come, and those of the prediction study."""

    digits: int = Field(default=USUAL_DIGITS, ge=FEWEST_DIGITS, le=MOST_DIGITS)
    models: dict[Name, ProbedModel] = Field(default_factory=dict)
    trained_on: dict[Name, Settings] = Field(default_factory=dict)  # Corpora of `prediction`.
    files: dict[Name, str] = Field(default_factory=dict)  # The user's own, whose edits rerun them.
