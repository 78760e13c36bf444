"""What `numbench audit` takes as a model, made into a function from texts to labels."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numbench.inference.auditing.answers import Classify
from numbench.io.errors import UserError
from numbench.io.importing import import_named, is_import_path


def load_classifier(name: str, revision: str | None) -> Classify:
    """A user's function, a model that the pipeline trained, or one from the Hub or a folder."""
    if is_import_path(name):
        return _users_function(name)

    from numbench.inference.auditing.transformer import HubClassifier, TrainedClassifier
    from numbench.training.models.store import is_trained_model

    if is_trained_model(Path(name)):
        return TrainedClassifier(Path(name))
    return HubClassifier(name, revision)


def _users_function(path: str) -> Classify:
    """Its failure is given as a message: a traceback's exit status would read as --fail-on's."""

    def failure(error: Exception) -> UserError:
        return UserError(f"{path} failed with {type(error).__name__}: {error}")

    try:
        found = import_named(path, "classifier")
    except UserError:
        raise
    except Exception as error:
        raise failure(error) from None
    function = getattr(found, "predict", found)  # As a scikit-learn pipeline has.
    if not callable(function):
        raise UserError(f"{path} is neither a function nor an object with a method `predict`.")

    def classify(texts: list[str]) -> Any:
        try:
            answers = function(texts)
            return list(answers) if isinstance(answers, Iterator) else answers
        except Exception as error:
            raise failure(error) from None

    return classify
