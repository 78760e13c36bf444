"""The section `evaluation` of params.yaml: models as they come, on tasks that need no corpus."""

from pydantic import Field

from numbench.config.base import Name, Settings
from numbench.config.evaluated import ModelEntry


class AskedModel(ModelEntry):
    """A model, with any tasks that it is asked besides those of the section."""

    more_tasks: list[str] = Field(default_factory=list)


class Evaluation(Settings):
    """The tasks, and the models that are asked them. docs/reference/tasks.md explains each key."""

    tasks: list[str] = Field(default_factory=list)
    models: dict[Name, AskedModel] = Field(default_factory=dict)
    files: dict[Name, str] = Field(default_factory=dict)  # The user's own, whose edits rerun them.

    @property
    def every_task(self) -> list[str]:
        """The tasks that any model is asked, as they are named."""
        return [*self.tasks, *(task for model in self.models.values() for task in model.more_tasks)]
