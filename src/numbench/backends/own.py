"""A user's own model: a class, function, scikit-learn estimator, pipeline or pickle.

A class can have any of the methods `rank`, `generate` and `predict`.
"""

import inspect
import math
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, get_args

from numbench.backends.classifiers.answers import classify_in_batches
from numbench.backends.model import Answering, Model, hosted_elsewhere
from numbench.io.errors import UserError
from numbench.io.files import digest_files
from numbench.io.importing import import_named, reporting_failure, search_this_folder
from numbench.io.provenance import Provenance
from numbench.tasks.inputs import Gives, Input
from numbench.tasks.prompt import Reply, Request
from numbench.text.question import Ranking


class BrokenContract(UserError):
    """A user's model gave something else than one answer for each question."""


def import_own_model(path: str) -> tuple[Any, Provenance]:
    """Import `module:name`, and return it with its provenance."""
    with reporting_failure(path):
        found = import_named(path, "model", " For a served model, give its URL too.")
    file = sys.modules[path.partition(":")[0]].__file__
    return found, hosted_elsewhere("own", path, digest_files([Path(file)]) if file else None)


def is_pickle(name: str) -> bool:
    return Path(name).suffix.lower() in (".joblib", ".pkl", ".pickle") and not Path(name).is_dir()


def load_pickle(path: str) -> tuple[Any, Provenance]:
    """Load a pickle that the user named, which runs its code. Return it with its provenance."""
    import joblib

    if not Path(path).is_file():
        raise UserError(f"{path}: no such file. Check the model's path.")
    search_this_folder()  # For the classes that it names.
    with reporting_failure(f"loading {path}"):
        found = joblib.load(path)
    return found, hosted_elsewhere("own", path, digest_files([Path(path)]))


def requests_of(path: str, found: Any) -> tuple[dict[Request, Answering], Callable[[], Any]]:
    """Return an object's `rank` and `generate` requests, and a function that instantiates it."""
    requests = [request for request in get_args(Request) if callable(getattr(found, request, None))]
    is_class = isinstance(found, type)
    if not requests and (is_class or not callable(found)):
        raise UserError(
            f"{path} is no function, and has no method `rank`, `generate` or `predict`. See "
            "numbench.backends.Backend."
        )
    if is_class:
        try:
            inspect.signature(found).bind()
        except TypeError as error:
            raise UserError(f"{path} is made without arguments, but is {error}.") from None
    load = cache(reporting_failure(path)(found)) if is_class else lambda: found
    return {x: partial(_in_order, path, load, x) for x in requests if x != "predict"}, load


def _in_order(
    path: str, load: Callable[[], Any], request: Request, questions: Sequence[Any]
) -> Generator[tuple[int, Any], None, None]:
    """Yield each question's index and its answer, checking the answers' type and number."""
    name, count = f"{type(load()).__name__}.{request}", 0
    checked, plural = {"rank": (_ranking, "rankings"), "generate": (_reply, "replies")}[request]
    for answer in _reported(path, lambda: getattr(load(), request)(questions)):
        if (count := count + 1) > len(questions):
            raise BrokenContract(f"{name} gave more {plural} than the {len(questions)} questions.")
        yield count - 1, checked(name, answer)
    if count < len(questions):
        raise BrokenContract(f"{name} gave {count} {plural} for {len(questions)} questions.")


def _reported(path: str, ask: Callable[[], Any]) -> Iterator[Any]:
    with reporting_failure(path):
        answers = ask()
        yield from [None] if answers is None else answers


def _ranking(name: str, answer: Any) -> Ranking:
    if not isinstance(answer, Ranking) or not _are_numbers(answer.values):
        raise BrokenContract(
            f"{name} gave {repr(answer)[:80]}. It must give a Ranking of finite numbers."
        )
    return answer


def _reply(name: str, answer: Any) -> Reply:
    if not isinstance(answer, str):
        raise BrokenContract(f"{name} gave {repr(answer)[:80]}. It must give a string.")
    return Reply(answer)


def _are_numbers(values: Any) -> bool:
    try:
        return len(values) >= 0 and all(map(math.isfinite, values))
    except TypeError:
        return False


def own_model(found: Any, about: Provenance, batch_size: int, gives: Gives | None) -> Model:
    """Wrap an object that the user named on the command line. Its failures become messages."""
    name = about["model"]
    answers, load = requests_of(name, found)
    if answers and not callable(getattr(found, "predict", None)):
        return Model(about, answers, lambda request: load(), can_change=True)
    model = _predicting(found, load, about, batch_size, gives, partial(reporting_failure, name))
    return replace(model, answers={**answers, **model.answers}, can_change=True)


def passed_model(found: Any, batch_size: int, gives: Gives | None, as_table: bool) -> Model:
    """Wrap an object that was passed in Python. Its exceptions are left to the caller."""
    about = hosted_elsewhere("own", "a function", None)
    return _predicting(found, lambda: found, about, batch_size, gives, nullcontext, as_table)


def _predicting(
    found: Any,
    load: Callable[[], Any],
    about: Provenance,
    batch_size: int,
    gives: Gives | None,
    guard: Callable[[], Any],
    as_table: bool = False,
) -> Model:
    """Return a `Model` that answers `predict` by calling the user's object inside `guard`."""
    if type(found).__module__ == "transformers.pipelines.text_classification":
        from numbench.backends.classifiers.sequence import model_of_pipeline

        return model_of_pipeline(found, about, batch_size, gives)
    estimator = getattr(found, "__self__", found)  # The owner of a bound method.
    columns = tuple(map(str, getattr(estimator, "feature_names_in_", ())))
    methods = ["predict_proba", "decision_function", "predict"] if gives == "score" else ["predict"]

    def classify(rows: list[Input]) -> Any:
        with guard():
            predict = next(filter(None, (getattr(load(), x, None) for x in methods)), found)
            answers = predict(_table(rows, columns) if columns or as_table else rows)
            return list(answers) if isinstance(answers, Iterator) else answers

    return Model(
        about,
        {"predict": partial(classify_in_batches, classify, batch_size=batch_size)},
        lambda request: load(),
        gives=gives or ("score" if _is_regressor(estimator) else None),
        columns=columns,
    )


def _table(rows: list[Any], columns: tuple[str, ...]) -> Any:
    import pandas as pd

    if isinstance(rows[0], str):
        return pd.DataFrame({columns[0]: rows})
    table = pd.DataFrame(list(map(tuple, rows)), columns=rows[0].names)
    table = table.where(table.notna(), float("nan")).infer_objects()
    return table[list(columns)] if columns else table


def _is_regressor(estimator: Any) -> bool:
    tags = getattr(estimator, "__sklearn_tags__", None)
    is_instance = tags is not None and not isinstance(estimator, type)
    return is_instance and estimator.__sklearn_tags__().estimator_type == "regressor"
