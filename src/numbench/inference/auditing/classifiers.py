"""What `numbench audit` takes as a model, made into a function from texts to labels."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from numbench.inference.auditing.audit import Classify
from numbench.io.errors import UserError
from numbench.io.importing import import_named, is_import_path


class LoadedClassifier:
    """A classifier by its name. Whatever goes wrong in it is a message, and never a verdict."""

    def __init__(self, name: str, revision: str | None) -> None:
        self._name = name
        with self._reporting_failure():
            self._classify = _load(name, revision)
        self._all_labels = getattr(self._classify, "_all_labels", None)

    def __call__(self, texts: list[str]) -> Any:
        with self._reporting_failure():
            answers = self._classify(texts)
            return list(answers) if isinstance(answers, Iterator) else answers

    @contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except (UserError, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {str(error)[:300]}"
            raise UserError(f"{self._name} failed with {cause}") from None


def _load(name: str, revision: str | None) -> Classify:
    """Load a user's function, a model that the pipeline trained, or a pretrained one."""
    if is_import_path(name):
        found = import_named(name, "classifier")
        function = getattr(found, "predict", found)  # As a scikit-learn pipeline has.
        if not callable(function):
            raise UserError(f"{name} is neither a function nor an object with a method `predict`.")
        return function

    from numbench.inference.auditing.transformer import HubClassifier, TrainedClassifier
    from numbench.training.models.store import is_trained_model

    if is_trained_model(Path(name)):
        return TrainedClassifier(Path(name))
    return HubClassifier(name, revision)
