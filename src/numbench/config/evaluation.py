"""The section `evaluation` of params.yaml: models as they come, on tasks that need no corpus."""

from pydantic import Field

from numbench.config.base import Name, Settings
from numbench.config.evaluated import ModelEntry


class Evaluation(Settings):
    """The tasks, and the models that are asked them. docs/tasks.md explains each key."""

    tasks: list[str] = Field(default_factory=list)
    models: dict[Name, ModelEntry] = Field(default_factory=dict)
    files: dict[Name, str] = Field(default_factory=dict)  # The user's own, whose edits rerun them.
